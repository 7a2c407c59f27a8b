"""A simulated link at hardware speeds, where no packet has an IPv4 ID to tell it by."""

import gzip
import heapq
import itertools
import os
import random
import struct
import subprocess

from comparing import HOUR, CompareTest, changed, fates, frames_of
from frames import ACKNOWLEDGE, ARP, LLDP, roce
from harness import command

A, B = "2001:db8::1", "2001:db8::2"
START = 1_700_000_000 * 10**9
WIRE_NS = 1500
CNP = 0x81


def request(psn):
    return roce(A, B, 24, psn, body=struct.pack(">Q", psn))


def response(psn, syndrome=0x1F):
    return roce(B, A, 20, psn, ACKNOWLEDGE, struct.pack(">I", syndrome << 24 | psn))


class Link:
    """Go-back-N from A to B, captured at both ends, with a queue that wanders."""

    def __init__(self, seed, packets=3000, loss=0.01, gap_ns=400, queue_ns=20_000):
        self.first, self.second, self.lost = [], [], []
        rng, events, order = random.Random(seed), [], itertools.count()
        psn = expected = queue = 0
        refused = False

        def at(ns, *event):
            heapq.heappush(events, (ns, next(order), *event))

        at(START, "send", 0)
        while events:
            now, _, kind, value = heapq.heappop(events)
            if kind == "send" and psn < packets:
                self.first.append((now, request(psn)))
                queue = min(max(queue + rng.randint(-gap_ns + 1, gap_ns - 1), 0), queue_ns)
                if 200 < psn < packets - 200 and not refused and rng.random() < loss:
                    self.lost.append(len(self.first))
                else:
                    at(now + WIRE_NS + queue, "request", psn)
                psn += 1
                at(now + gap_ns, "send", 0)
            elif kind == "request":
                self.second.append((now, request(value)))
                if value == expected:
                    expected, refused = expected + 1, False
                    answer = response(value) if value % 8 == 7 else None
                else:
                    answer, refused = None if refused else response(expected, 0x60), True
                if answer:
                    self.second.append((now + 1, answer))
                    at(now + 1 + WIRE_NS, "response", (answer, expected if refused else None))
            elif kind == "response":
                self.first.append((now, value[0]))
                psn = psn if value[1] is None else value[1]


def other_clock(frames, offset_ns=HOUR, ppm=0):
    return [(ns + offset_ns + (ns - START) * ppm // 10**6, frame) for ns, frame in frames]


def without(frames, numbers):
    return [entry for number, entry in enumerate(frames, 1) if number not in numbers]


def requests(frames):
    return [number for number, (_, frame) in enumerate(frames, 1) if frame[62] != ACKNOWLEDGE]


class Model(CompareTest):
    def test_a_resend_is_told_from_its_original(self):
        for seed in range(5):
            with self.subTest(seed):
                link = Link(seed)
                result = self.compare(link.first, other_clock(link.second))
                self.assertGreater(len(link.lost), 5)
                self.assertEqual(frames_of(result, "first"), link.lost)
                self.assertEqual(fates(result), {"lost": len(link.lost)})

    def test_offset_and_delay_come_apart(self):
        link = Link(1, loss=0, queue_ns=2000)  # a queue that is often empty
        result = self.compare(link.first, other_clock(link.second, -HOUR - 123))
        self.assertTrue(result["clock"]["separated"])
        self.assertEqual(result["clock"]["offset_ns"], -HOUR - 123)
        self.assertIsNone(result["clock"]["drift_ppb"])
        back = result["delay"]["second_to_first"]
        self.assertEqual((back["min_ns"], back["max_ns"]), (WIRE_NS, WIRE_NS))
        sent = {frame: ns for ns, frame in link.first}
        self.assertEqual(result["delay"]["first_to_second"]["max_ns"],
                         max(ns - sent[frame] for ns, frame in link.second))

    def test_drift_of_far_more_than_the_delay(self):
        link = Link(2, gap_ns=100_000_000, queue_ns=5000)
        for ppm in (-80, 3):
            result = self.compare(link.first, other_clock(link.second, ppm=ppm))
            self.assertAlmostEqual(result["clock"]["drift_ppb"], ppm * 1000, delta=2)
            self.assertEqual(frames_of(result, "first", "lost"), link.lost)
            self.assertEqual(fates(result), {"lost": len(link.lost)})
            self.assertAlmostEqual(result["delay"]["second_to_first"]["p50_ns"], WIRE_NS, delta=200)

    def test_a_step_beyond_the_window_accuses_nobody(self):
        link = Link(3, loss=0, gap_ns=10_000_000)
        second = link.second[:1200] + other_clock(link.second[1200:], 5 * 10**9)
        result = self.compare(link.first, second)
        self.assertFalse(result["clock"]["steady"])
        self.assertNotIn("lost", fates(result))
        self.assertEqual(self.compare(link.first, second, "--window", "10s")["missing"], [])

    def test_one_wild_timestamp(self):
        link = Link(3, loss=0)
        link.second[500] = (START + HOUR, link.second[500][1])
        self.assertEqual(self.compare(link.first, link.second)["missing"], [])

    def test_partial_overlap(self):
        link = Link(4)
        first, second = link.first[:len(link.first) * 2 // 3], link.second[len(link.second) // 3:]
        result = self.compare(first, other_clock(second))
        self.assertEqual(set(fates(result)), {"lost", "outside_overlap"})
        lost = frames_of(result, "first", "lost")
        self.assertLessEqual(set(lost), set(link.lost))
        self.assertLessEqual(
            {n for n in link.lost if n <= len(first) and first[n - 1][0] > second[0][0]}, set(lost))
        for packet in result["missing"]:
            self.assertEqual(packet["outside_overlap"], packet["fate"] != "lost")

    def test_a_short_piece_of_a_long_capture(self):
        link = Link(5, packets=80_000, loss=0)
        for start in (30_000, 30_001, 30_002, 30_003):
            result = self.compare(link.first, other_clock(link.second[start:start + 1]))
            self.assertEqual(result["totals"]["matched"], 1)
            self.assertEqual(set(fates(result)), {"outside_overlap"})

    def test_no_overlap(self):
        link = Link(6, loss=0)
        result = self.compare([(START - 9, ARP)] + link.first[:500],
                              link.second[2000:] + [(link.second[-1][0], ARP)])
        self.assertIsNone(result["clock"]["offset_ns"])
        self.assertEqual(set(fates(result)), {"outside_overlap"})

    def test_a_dead_link_is_no_stopped_capture(self):
        link = Link(7, loss=0)
        death = START + 400_000
        second = [(ns, frame) for ns, frame in link.second if ns < death]
        arrived = {frame for _, frame in second}
        first = [(ns, f) for ns, f in link.first if f[62] != ACKNOWLEDGE or f in arrived]
        gone = [n for n, (_, frame) in enumerate(first, 1) if frame not in arrived]
        result = self.compare(first, other_clock(second + [(START + 10**10, LLDP)]))
        self.assertEqual(frames_of(result, "first", "lost"), gone)
        self.assertEqual(frames_of(self.compare(first, second), "first", "outside_overlap"), gone)

    def test_what_a_capture_missed_is_no_loss(self):
        link = Link(8, loss=0)
        missed = requests(link.second)[300:2500:100]
        result = self.compare(link.first, without(link.second, missed))
        self.assertEqual(fates(result), {"missed_downstream": len(missed)})
        result = self.compare(without(link.first, requests(link.first)[300:2500:100]), link.second)
        self.assertEqual(fates(result), {"missed_upstream": len(missed)})

    def test_a_capture_that_drops_is_not_trusted_about_acks(self):
        link = Link(9, loss=0)
        acks = sorted(set(range(1, len(link.first))) - set(requests(link.first)))
        self.assertEqual(fates(self.compare(without(link.first, acks[50:51]), link.second)),
                         {"lost": 1})
        first = without(link.first, [acks[50], requests(link.first)[900]])
        self.assertEqual(fates(self.compare(first, link.second)),
                         {"unknown": 1, "missed_upstream": 1})

    def test_a_run_of_identical_packets(self):
        link = Link(10, loss=0)
        cnp = roce(B, A, 20, 0, CNP, bytes(16))
        sent = [(START + 50_000 + 8000 * i, cnp) for i in range(100)]
        arrived = [(ns + WIRE_NS, cnp) for ns, _ in without(sent, [40])]
        second = sorted(link.second + sent)
        result = self.compare(sorted(link.first + arrived), second)
        self.assertEqual(frames_of(result, "second"), [second.index(sent[39]) + 1])

    def test_a_pause_that_outlasts_the_prompt_matches(self):
        link = Link(11, loss=0, gap_ns=100_000)
        pause, end = START + 100_000_000, START + 120_000_000
        second = sorted(
            (end + (ns - pause) // 1000 if pause <= ns < end + 100_000 and frame[62] != ACKNOWLEDGE
             else ns, frame) for ns, frame in link.second)
        self.assertEqual(fates(self.compare(link.first, second)), {})

    def test_one_packet_that_is_very_late(self):
        link = Link(12, loss=0, gap_ns=100_000)
        number = requests(link.second)[100]
        ns, frame = link.second[number - 1]
        second = sorted(without(link.second, [number]) + [(ns + 200_000_000, frame)])
        result = self.compare(link.first, second)
        self.assertEqual(fates(result), {"reordered": 1})
        self.assertEqual(second[changed(result, "reordered")[0][1] - 1][1], frame)
        self.assertEqual(len(self.compare(link.first, second, "--window", "10ms")["missing"]), 2)

    def test_memory_does_not_grow_with_the_packets_that_are_missing(self):
        def peak_kib(count):
            template = request(0)
            first = [(START + 100_000 * n, template[:71] + n.to_bytes(3, "big") + template[74:])
                     for n in range(count)]
            files = self.files(first, [first[0], (first[-1][0] + 10**6, LLDP)])
            packed = self.file(gzip.compress(files[0].read_bytes(), 1))  # a mapping would count
            out, peak = self.folder / "out.json", self.folder / "peak"
            subprocess.run(["/usr/bin/time", "-f%M", "-o", peak,
                            *command("compare", "--format", "json", packed, files[1], "-o", out)],
                           check=True, env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"})
            self.assertEqual(out.read_bytes().count(b'"only_in"'), count - 1)
            return int(peak.read_text())

        self.assertLess(peak_kib(400_000), peak_kib(100_000) * 1.3)
