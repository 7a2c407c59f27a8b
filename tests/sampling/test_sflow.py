"""sFlow in a capture of the collector's traffic."""

import json
import os
import random
import struct
import subprocess

import frames
import sflow
from harness import LOSSY, ProgramTest, unwrapped

A, B = "10.0.0.1", "10.0.1.2"
LEAF, SPINE, FAR_LEAF = "192.0.2.1", "192.0.2.2", "2001:db8::3"
DATA = sflow.packet(A, B, 20, 1000)


def routed(rate, count, seed=1, marked=False):
    """One QP's WRITEs and ACKs over three switches, from a PSN that wraps."""
    rng, samples = random.Random(seed), []
    for hops, agent in enumerate([LEAF, SPINE, FAR_LEAF]):
        for n in sflow.chosen(rng, count, rate):
            frame = sflow.packet(A, B, 20, 2**24 - 500 + n, hops=hops,
                                 marked=marked and hops == 2 and n % 4 == 0)
            samples.append((n, agent, sflow.flow(frame, rate, (1, 2), expanded=hops == 1)))
        for n in sflow.chosen(rng, count // 16, rate):
            frame = sflow.packet(B, A, 21, 2**24 - 500 + 16 * n, frames.ACKNOWLEDGE,
                                 b"\x1f\0\0\0", hops=2 - hops)
            samples.append((16 * n, agent, sflow.flow(frame, rate, (2, 1))))
    return list(sflow.datagrams([sample[1:] for sample in sorted(samples)]))


def sender(report):
    (end,) = (end for it in report["connections"] for end in it["ends"] if end["address"] == A)
    return end


def ports(report):
    return {point["name"]: point for point in report["points"] if "port" in point}


class Sflow(ProgramTest):
    def saved(self, payloads, name="sflow.pcap"):
        return self.file(sflow.capture(payloads), name)

    def report(self, payloads, *arguments):
        return self.json(self.saved(payloads), *arguments)

    def test_psns_give_a_qps_packets_at_any_rate(self):
        for rate in 100, 1000, 4096:
            with self.subTest(rate):
                report = self.report(routed(rate, 100 * rate))
                self.assertAlmostEqual(sender(report)["packets"], 100 * rate, delta=2 * rate)
                self.assertIn("packets", sender(report)["estimated"])
                self.assertIn("retransmitted_packets", sender(report)["unknown"])
                self.assertEqual([(it["id"], it["severity"]) for it in report["findings"]],
                                 [("sampled", "info")])
                self.assertEqual((report["causes"], report["sampling"]["rate"],
                                  report["totals"]["connections"]), ([], rate, 1))

    def test_lost_datagrams_are_counted_and_cost_the_estimate_nothing(self):
        payloads = routed(1000, 200_000)
        report = self.report(payloads[:30] + payloads[90:])
        self.assertEqual(report["sampling"]["sflow"]["lost_datagrams"], 60)
        self.assertAlmostEqual(sender(report)["packets"], 200_000, delta=4000)

    def test_late_repeated_and_restarted_datagrams(self):
        def numbered(sequence, uptime_ms):
            return sflow.datagram([sflow.flow(DATA, 10)], sequence, uptime_ms=uptime_ms)

        counts = self.report([numbered(*it) for it in [
            (1, 9000), (3, 9002), (2, 9001), (3, 9002), (4, 9003), (1, 5), (2, 6),
        ]])["sampling"]["sflow"]
        self.assertEqual((counts["lost_datagrams"], counts["repeated_datagrams"],
                          counts["rdma_samples"]), (0, 1, 6))

    def test_a_qp_that_is_used_again_does_not_count_the_leap(self):
        psns = [start + 100 * n for start in (0, 5_000_000) for n in range(50)]
        report = self.report(sflow.datagrams(
            [(LEAF, sflow.flow(sflow.packet(A, B, 20, psn), 100)) for psn in psns]))
        self.assertAlmostEqual(sender(report)["packets"], 10_000, delta=200)

    def test_the_path_the_ports_and_where_the_marks_are(self):
        path = self.saved(routed(100, 40_000, marked=True))
        report = self.json(path)
        self.assertEqual([(it["agent"], it["input"], it["output"], it["marked_samples"] > 0)
                          for it in sender(report)["path"]],
                         [(LEAF, 1, 2, False), (SPINE, 1, 2, False), (FAR_LEAF, 1, 2, True)])
        self.assertAlmostEqual(sender(report)["ecn_ce"], 10_000, delta=2500)
        self.assertEqual({name: it["host"] for name, it in ports(report).items() if it["host"]},
                         {f"{LEAF}-port1": A, f"{FAR_LEAF}-port2": B})
        self.assertEqual(len(ports(report)), 6)
        text = self.text(path)
        self.assert_fits(text)
        self.assertIn(f"{LEAF} (1 > 2), then {SPINE} (1 > 2), then", unwrapped(text))
        self.assertRegex(text, r"Packets sent, .* ~[34]\d,\d\d\d ")

    def test_sampling_at_both_ends_of_a_switch_counts_once(self):
        report = self.report(sflow.datagrams(
            [(LEAF, sflow.flow(sflow.packet(A, B, 20, 100 * n), 100, source=source))
             for n in range(40) for source in (1, 2)]))
        self.assertEqual(ports(report)[f"{LEAF}-port1"]["directions"][0]["packets"], 4000)

    def test_a_drop_is_tied_to_its_connection_with_its_reason(self):
        discarded = sflow.flow(DATA, 100, (1, 1 << 30 | 262))
        for sample, cause, words in [(sflow.drop(DATA, 259), "buffer", "port 2: no buffer space"),
                                     (sflow.drop(DATA, 9999), None, "reason 9999"),
                                     (discarded, "mtu", "packet too big")]:
            with self.subTest(words):
                report = self.report([*routed(100, 5000), sflow.datagram([sample])])
                finding = report["findings"][0]
                self.assertEqual((finding["id"], finding["cause"], finding["connections"]),
                                 ("switch-drop", cause, [1]))
                self.assertIn(words, finding["summary"])
                self.assertEqual(report["causes"][0]["id"], "switch-drop")
                self.assertEqual(len(report["causes"][0]["points"]), 1)

    def test_beside_a_full_capture_it_adds_drops_and_changes_no_count(self):
        alone = self.json(LOSSY)
        ends = alone["connections"][0]["ends"]
        frame = sflow.packet(ends[0]["address"], ends[1]["address"], ends[1]["qpn"], 7)
        payloads = [sflow.datagram([sflow.flow(frame, 1000), sflow.drop(frame, 258)])]
        start_us = alone["connections"][0]["start_ns"] // 1000
        both = self.json(LOSSY, self.file(frames.pcap(map(sflow.in_udp, payloads), start_us)))
        for key in "connections", "packets", "retransmitted_packets", "completed":
            self.assertEqual(both["totals"][key], alone["totals"][key], key)
        self.assertEqual(both["capture"]["withheld"], [])
        self.assertLessEqual({"switch-drop", *alone["connections"][0]["findings"]},
                             set(both["connections"][0]["findings"]))

    def test_counters_queues_and_delays(self):
        name = sflow.item(1005, sflow.opaque(b"swp\x1b[2J1"))
        gauges = [[sflow.number(1040, 1000 * n), sflow.number(1039, 500 * n)] for n in (1, 3)]
        payloads = [
            sflow.datagram([sflow.counters(1, 1, name, errors=2**32 - 3, discards=50)], 1),
            sflow.datagram([sflow.flow(DATA, 10, (1, 2), *more) for more in gauges], 2),
            sflow.datagram([sflow.counters(1, 2, errors=4, discards=10, expanded=True)], 3),
        ]
        report = self.report(payloads)
        first, second = (it["port"] for it in ports(report).values())
        self.assertEqual([first["counters"][key] for key in
                          ("in_errors", "out_discards", "in_discards", "out_octets")],
                         [7, 0, None, 2000])
        self.assertEqual((second["queue_bytes"], second["transit_ns"]["mean"]),
                         ({"samples": 2, "mean": 2000, "max": 3000}, 1000))
        self.assertEqual([(it["id"], it["host"]) for it in report["causes"]], [("lossy-link", A)])
        self.assertEqual(report["hosts"][0]["speed_bps"], 100 * 10**9)
        for arguments in ["report", "-v"], ["dump"], ["report", "--format=csv", "--table=points"]:
            self.assertNotIn("\x1b", self.run_program(*arguments, self.saved(payloads))[0])

    def test_damage_is_counted_and_named_and_stops_nothing(self):
        good = sflow.flow(DATA, 10)
        short = sflow.item(1, struct.pack(">8I", 1, 1, 10, 10, 0, 1, 2, 3))
        payloads = [b"\0\0\0\4" + bytes(40), b"\0\0\0\5\0\0\0\7" + bytes(40), b"",
                    sflow.datagram([good, good], 1)[:-8], sflow.datagram([short, good], 2),
                    sflow.datagram([sflow.item(4413 << 12 | 1, bytes(12)), good], 3)]
        cut = sflow.in_udp(sflow.datagram([good, good], 4))
        record = struct.pack("<4I", 1_700_000_001, 0, 300, len(cut)) + cut[:300]
        path = self.file(sflow.capture(payloads) + record)
        counts = self.json(path)["sampling"]["sflow"]
        self.assertEqual(counts["damaged_datagrams"],
                         {"cut": 1, "version": 1, "header": 2, "length": 1, "sample": 1})
        self.assertEqual(counts["rdma_samples"], 4)
        self.assertIn("1 sFlow datagram cut short by the capture", self.brief(path))

    def test_another_port_is_recognised_by_a_whole_datagram_only(self):
        whole = sflow.datagram([sflow.flow(DATA, 10)])
        path = self.file(frames.pcap([sflow.in_udp(it, 9999) for it in (whole, whole + bytes(4))]))
        self.assertEqual(self.json(path)["capture"]["other_packets"], {"UDP": 1, "sFlow": 1})

    def test_files_summaries_and_threads_give_one_result(self):
        def essence(report):
            return report["connections"], report["sampling"], ports(report)

        payloads = routed(100, 20_000, marked=True)
        path, summary = self.saved(payloads), self.folder / "made.summary"
        records = [sflow.in_udp(it) for it in payloads]
        halves = [self.file(frames.pcap(records[n:n + 100], 17 * 10**14 + 100 * n), f"{n}")
                  for n in range(0, len(records), 100)]
        self.run_program("report", "--format", "summary", "-o", summary, path)
        for others in [summary], ["--threads", "4", path], halves:
            self.assertEqual(essence(self.json(*others)), essence(self.json(path)), others)

    def test_the_ways_of_one_qp_have_a_cap(self):
        report = self.report(sflow.datagrams(
            [(LEAF, sflow.flow(sflow.packet(A, B, 20, 10 * n), 10, (1, n))) for n in range(2, 42)]))
        self.assertEqual((len(sender(report)["path"]), report["capture"]["over_limit"]["sflow"],
                          sender(report)["samples"]), (32, 8, 40))

    def test_tshark_reads_the_same(self):
        keys = {"sflow_245.sequence_number": "sequence", "sflow.flow_sample.sampling_rate": "rate",
                "infiniband.bth.psn": "psn", "sflow_245.ifinerr": "in_errors"}
        path = self.saved([*routed(100, 1000), sflow.datagram([sflow.counters(1, 1, errors=9)])])
        theirs = subprocess.run(
            ["tshark", "-r", path, "-T", "fields", *(f"-e{key}" for key in keys)], check=True,
            capture_output=True, text=True, env={**os.environ, "WIRESHARK_EXTCAP_DIR": os.devnull})
        ours = []
        for line in self.run_program("dump", "--format", "json", path)[0].splitlines():
            datagram = json.loads(line)["sflow"]
            rows = [{**it, **(it.get("packet") or {})} for it in datagram["samples"]]
            ours.append("\t".join([str(datagram["sequence"]), *(
                ",".join(str(row[key]) for row in rows if key in row)
                for key in list(keys.values())[1:])]))
        self.assertEqual(ours, theirs.stdout.splitlines())
