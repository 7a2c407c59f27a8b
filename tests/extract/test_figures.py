"""An extracted connection gives the same figures as in the whole capture."""

from extracting import ExtractTest, figures
from harness import ROOT, sample
from variants import nano_pcap, rewrap, wrapped

# A sampled connection's figures are estimates, which rest on the rate of the whole mirror.
CAPTURES = sorted(set((ROOT / "pcaps").glob("*/*.pcap*")) - {sample("sampled_mirror")})
SPEED = "--link-speed", "100G"

# These compare a connection with others, or with the checksums that --headers-only removes.
AMONG_PEERS = ("qos-mismatch", "low-entropy")
BY_CHECKSUM = ("corrupt_payload.receiver", "icrc_no_prefix", "icrc_not_reflected")

# In these, a connection's findings rest on its siblings, or on pauses long after its last packet.
JUDGED_BY_THE_REST = ("cnp_paced_per_port", "incomplete_resend", "mtu_on_second_qp",
                      "pause_other_priority", "zero_mac_storm")

# That its sender gave up shows only in how long the other traffic goes on after it.
BY_SILENCE = "rnr-stall:exhausted"


def own_figures(connection):
    result = figures(connection)
    if any(name.startswith(AMONG_PEERS) for name in result["findings"]):
        del result["severity"]
    result["findings"] = [name for name in result["findings"] if not name.startswith(AMONG_PEERS)]
    if BY_SILENCE in result["findings"]:
        del result["findings"], result["severity"]
    del result["paired_by"]  # alone, a connection may pair by other means
    return result


def drop_findings(expected, prefix):
    if any(name.startswith(prefix) for name in expected.get("findings", [])):
        expected["findings"] = [it for it in expected["findings"] if not it.startswith(prefix)]
        del expected["severity"]


class Figures(ExtractTest):
    def assert_same(self, path, *options):
        connections = self.json(*SPEED, "--one-point", path)["connections"]
        for connection in connections[::len(connections) // 3 + 1]:
            with self.subTest(path.name, connection=connection["id"]):
                self.extract(path, *SPEED, "--connection", connection["id"], *options)
                extract = self.json("--one-point", self.out)
                (alone,) = extract["connections"]
                expected = own_figures(connection)
                for time in (end["time"] for end in expected["ends"] if end["time"]):
                    if time["paused_ns"] == 0 and not extract["totals"]["pause_frames"]:
                        time["paused_ns"] = None  # only the pauses of others showed that it was 0
                if path.name.startswith(JUDGED_BY_THE_REST):
                    expected.pop("findings", None)
                    expected.pop("severity", None)
                if "--headers-only" in options and alone["protocol"] is None:
                    del expected["protocol"]  # it may have been read from the data
                    drop_findings(expected, "storage-latency")
                self.assertEqual({key: figures(alone)[key] for key in expected}, expected)

    def test_whole_packets(self):
        self.assertGreater(len(CAPTURES), 50)
        for path in CAPTURES:
            self.assert_same(path)

    def test_headers_only(self):
        for path in CAPTURES:
            if not path.name.startswith(BY_CHECKSUM):
                self.assert_same(path, "--headers-only")

    def test_unwrapped(self):
        frames = rewrap.read(sample("many_qps_drops.receiver-side"))
        self.assert_same(self.file(nano_pcap(wrapped(frames, "erspan3"))), "--unwrap",
                         "--headers-only")

    def test_tshark_agrees(self):
        for name, field in (("write_drops.sender-side", "infiniband.bth.psn"),
                            ("cm_rping_ipv6", "infiniband.cm.req.localqpn"),
                            ("iwarp_rping", "tcp.seq_raw")):
            packets = self.extract(sample(name), "--connection", 1)
            whole = self.tshark("frame.comment", "frame.time_epoch", "frame.len", field)
            self.assertEqual([row[:3] for row in whole],
                             [[p.comment, "%d.%09d" % divmod(p.ns, 10**9), str(p.wire_length)]
                              for p in packets])
            self.assertTrue(any(row[3] for row in whole))
            self.extract(sample(name), "--connection", 1, "--headers-only")
            self.assertEqual(self.tshark("frame.comment", "frame.time_epoch", "frame.len", field),
                             whole)
