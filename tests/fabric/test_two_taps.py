"""The lab's scenarios with a tap at each end, given together."""

import struct
import subprocess

from harness import ROOT, ProgramTest

LAB = ROOT / "pcaps" / "lab"
HOUR = 3600 * 10**9
ENDS = ("sender", "receiver")
NANOSECONDS = {0xA1B2C3D4: 1000, 0xA1B23C4D: 1}

# Which way the lost packets were going, by the faults that the lab injected.
FORTH, BACK = list(ENDS), list(reversed(ENDS))
LOSSES = {
    "corrupt_payload": FORTH, "iwarp_write_tcp_loss": FORTH, "lost_read_request": FORTH,
    "lost_retransmission": FORTH, "lost_tail": FORTH, "many_qps_drops": FORTH, "psn_wrap": FORTH,
    "snaplen_128": FORTH, "uc_drop": FORTH, "write_burst_drop": FORTH, "write_drops": FORTH,
    "write_drops_perftest": FORTH, "lost_ack": BACK, "lost_atomic_ack": BACK,
    "lost_read_response": BACK, "lost_read_response_tail": BACK,
}
DEATHS = {"retry_exceeded": FORTH, "retry_7_blackhole": FORTH, "retry_acks_lost": BACK}
NO_LOSS = ("duplicate", "late_ack", "reorder", "cm_lost_reply")


def retimed(path, change):
    """The capture with nanosecond timestamps, each passed through `change`."""
    content = subprocess.run(["zstd", "-dcf", path], capture_output=True, check=True).stdout
    unit, at = NANOSECONDS[struct.unpack_from("<I", content)[0]], 24
    parts = [struct.pack("<I", 0xA1B23C4D), content[4:24]]
    while at < len(content):
        seconds, fraction, held = struct.unpack_from("<3I", content, at)
        parts += [struct.pack("<2I", *divmod(change(seconds * 10**9 + fraction * unit), 10**9)),
                  content[at + 8:at + 16 + held]]
        at += 16 + held
    return b"".join(parts)


class TwoTapsTest(ProgramTest):
    def taps(self, scenario, change=lambda time: time + HOUR):
        """Only the receiver's clock is changed."""
        paths = [next(LAB.glob(f"{scenario}.{end}-side.pcap*")) for end in ENDS]
        return [self.file(retimed(paths[0], int), "sender.pcap"),
                self.file(retimed(paths[1], change), "receiver.pcap")]

    def causes(self, scenario):
        return [(cause["id"], cause["host"], cause["points"])
                for cause in self.json(*reversed(self.taps(scenario)))["causes"]]

    def test_each_packet_and_connection_counts_once(self):
        for path in sorted(LAB.glob("*.sender-side.pcap*")):
            scenario = path.name.split(".")[0]
            with self.subTest(scenario):
                taps = self.taps(scenario)
                together, (sender, receiver) = self.json(*taps), map(self.json, taps)
                for key in "connections", "retransmitted_packets", "timeouts", "completed":
                    self.assertEqual(together["totals"][key], sender["totals"][key], key)
                self.assertEqual(together["capture"]["packets"],
                                 sender["capture"]["packets"] + receiver["capture"]["packets"])

    def test_an_end_is_counted_at_its_own_tap(self):
        taps = self.taps("lost_ack")
        together, sender, receiver = (report["connections"][0]["ends"]
                                      for report in (self.json(*taps), *map(self.json, taps)))
        self.assertEqual([end["packets"] for end in together],
                         [sender[0]["packets"], receiver[1]["packets"]])
        self.assertEqual(receiver[1]["packets"], sender[1]["packets"] + 1)

    def test_losses_lie_between_the_taps(self):
        for scenario, points in LOSSES.items():
            with self.subTest(scenario):
                self.assertEqual(self.causes(scenario), [("lossy-link", None, points)])

    def test_a_dead_path_lies_between_the_taps(self):
        for scenario, points in DEATHS.items():
            with self.subTest(scenario):
                self.assertEqual(self.causes(scenario), [("dead-link", None, points)])

    def test_what_was_only_late_or_doubled_is_no_loss(self):
        for scenario in NO_LOSS:
            with self.subTest(scenario):
                self.assertEqual(self.causes(scenario), [])

    def test_one_tap_blames_no_host_for_a_loss(self):
        for scenario in LOSSES:
            for tap in self.taps(scenario):
                with self.subTest(scenario, tap=tap.name):
                    self.assertFalse(any(cause["host"] for cause in self.json(tap)["causes"]))

    def test_a_failure_of_one_connection_is_its_own_cause(self):
        self.assertEqual(self.causes("retry_mtu_black_hole"), [("retry-exceeded", None, [])])

    def test_the_offset_and_the_drift_are_found(self):
        true = self.json(*self.taps("many_qps_drops", int))
        start, duration = true["capture"]["start_ns"], true["capture"]["duration_ns"]
        moved = self.json(*self.taps("many_qps_drops", lambda time: time - HOUR))["points"][1]
        self.assertEqual(moved["clock_offset_ns"], true["points"][1]["clock_offset_ns"] - HOUR)
        self.assertLess(abs(true["points"][1]["clock_offset_ns"]), 1_000_000)

        report = self.json(*self.taps("many_qps_drops", lambda time: time + (time - start) // 2000))
        self.assertAlmostEqual(report["points"][1]["clock_drift_ppb"], 500_000, delta=100_000)
        self.assertAlmostEqual(report["capture"]["duration_ns"], duration, delta=duration / 5000)
