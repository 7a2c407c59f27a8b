"""Mirrors that pass one packet in N, and captures that only look a little like one."""

import random
import struct

import frames
import sflow
from harness import ProgramTest

A, B = "10.0.0.1", "10.0.1.2"
ACK, SEQUENCE_NAK = b"\x1f\0\0\0", b"\x60\0\0\0"
HEADERS = 96
FETCH_AND_ADD = 0x14


def cut_pcap(packets):
    return frames.pcap([]) + b"".join(
        struct.pack("<4I", 1_700_000_000, 10 * n, len(it[:HEADERS]), len(it)) + it[:HEADERS]
        for n, it in enumerate(packets))


def write(qp, position):
    """Every 17th packet of a connection is an ACK. All begin at one PSN, as NCCL's do."""
    psn = position - position // 17
    if position % 17 < 16:
        return sflow.packet(A, B, 2 * qp, psn)
    return sflow.packet(B, A, 2 * qp + 1, psn - 1, frames.ACKNOWLEDGE, ACK + bytes(64))


def read(qp, position):
    psn = position - position // 17
    if position % 17:
        return sflow.packet(A, B, 2 * qp, psn - 1, sflow.READ_MIDDLE)
    return sflow.packet(B, A, 2 * qp + 1, psn, sflow.READ_REQUEST,
                        struct.pack(">QII", 0, 1, 16384) + bytes(64))


def mirrored(kept, packet=write, qps=3):
    return [packet(10 + n % qps, n // qps) for n in kept]


class Mirror(ProgramTest):
    def report(self, packets, *arguments):
        return self.json(self.file(cut_pcap(packets)), *arguments)

    def assert_sampled(self, report, rate, packets):
        self.assertEqual([(it["id"], it["severity"]) for it in report["findings"]],
                         [("sampled", "info")])
        self.assertEqual(report["causes"], [])
        self.assertAlmostEqual(report["sampling"]["rate"], rate, delta=rate / 8)
        ends = [end for it in report["connections"] for end in it["ends"]
                if end["address"] == A and end["packets"]]
        self.assertEqual(len(ends), 3)
        for end in ends:
            self.assertAlmostEqual(end["packets"], packets, delta=packets / 20)

    def test_it_is_recognised_and_its_qps_are_measured(self):
        for rate in 100, 1000, 4096:
            for packet in write, read:
                with self.subTest(rate=rate, verb=packet.__name__):
                    kept = sflow.chosen(random.Random(rate), 3 * 17 * 16 * rate, rate)
                    self.assert_sampled(self.report(mirrored(kept, packet)), rate, 16 * 16 * rate)

    def test_every_nth_packet_is_a_sample_too(self):
        report = self.report(mirrored(range(0, 3 * 17 * 1000, 100)))
        self.assert_sampled(report, 100, 16_000)
        self.assertEqual((report["totals"]["connections"], report["totals"]["unpaired"]), (3, 0))

    def test_a_handful_of_samples_draws_no_warning(self):
        report = self.report(mirrored([0, 3001, 4097, 6000, 9998, 12_001, 15_000]))
        self.assertEqual([it["id"] for it in report["findings"]], ["sampled"])

    def test_a_sample_of_a_flow_that_goes_back_is_one_too(self):
        psns = [100 * n - 450 * (n // 10) for n in range(200)]
        report = self.report([sflow.packet(A, B, 20, psn) for psn in psns])
        self.assertEqual([it["id"] for it in report["findings"]], ["sampled"])

    def test_deep_reordering_is_no_sampling(self):
        rng = random.Random(3)
        kept = sorted(range(3000), key=lambda n: n + rng.uniform(0, 900))
        self.assertIsNone(self.report(mirrored(kept))["sampling"])

    def test_a_low_rate_has_to_be_declared(self):
        packets = mirrored(sflow.chosen(random.Random(1), 3 * 17 * 60, 4))
        self.assertIsNone(self.report(packets)["sampling"])
        for typed in "4", "1:4", "1/4":
            self.assert_sampled(self.report(packets, "--sampled", typed), 4, 960)
        self.assert_refused(["report", "--sampled", "0", "x"], "1:1024")

    def test_one_declared_complete_is_not_taken_for_a_sample(self):
        report = self.report(mirrored(range(0, 30_000, 100)), "--sampled", "1")
        self.assertIsNone(report["sampling"])
        self.assertIn("sequence-gap", {it["id"] for it in report["findings"]})

    def test_heavy_drops_are_no_sampling(self):
        rng = random.Random(1)
        cases = {"70% at random": [n for n in range(6000) if rng.random() < 0.3],
                 "98% in bursts": [n for n in range(60_000) if n % 1000 < 20]}
        for name, kept in cases.items():
            with self.subTest(name):
                self.assertIsNone(self.report(mirrored(kept))["sampling"])

    def test_reads_alone_are_no_sampling(self):
        self.assertIsNone(self.report([read(10, 17 * n) for n in range(200)])["sampling"])

    def test_writes_among_atomics_are_no_sampling(self):
        add = struct.pack(">QIQQ", 0, 1, 1, 0)
        packets = [sflow.packet(A, B, 20, psn, FETCH_AND_ADD, add) if psn % 40
                   else sflow.packet(A, B, 20, psn) for psn in range(800)]
        self.assertIsNone(self.report(packets)["sampling"])

    def test_retries_that_end_in_a_read_are_no_sampling(self):
        attempt = [sflow.packet(A, B, 21, 2), sflow.packet(A, B, 21, 80, sflow.READ_REQUEST,
                                                           struct.pack(">QII", 0, 1, 64))]
        self.assertIsNone(self.report(8 * attempt)["sampling"])

    def test_a_sampled_nak_is_a_finding(self):
        packets = mirrored(range(0, 30_000, 100))
        packets.append(sflow.packet(B, A, 21, 9400, frames.ACKNOWLEDGE, SEQUENCE_NAK))
        report = self.report(packets)
        self.assertEqual([(it["id"], it["cause"]) for it in report["findings"]],
                         [("packet-loss", "sampled"), ("sampled", None)])
        self.assertAlmostEqual(report["totals"]["nak_sequence"], 100, delta=10)

    def test_threads_and_a_pipe_change_nothing(self):
        data = cut_pcap(mirrored(sflow.chosen(random.Random(2), 400_000, 40)))
        expected = self.json(self.file(data), "--threads", "1")["connections"]
        self.assertEqual(self.json(self.file(data), "--threads", "4")["connections"], expected)
        self.assertEqual(self.json("-", input=data)["connections"], expected)
