"""Real traffic, against the log of the relay that damaged it."""

import json
import struct

from comparing import HOUR, CompareTest, changed, fates, frames_of
from harness import ROOT, sample
from variants import nano_pcap, rewrap, wrapped

SIDES = ("sender_side_frames", "receiver_side_frames")
# The one delayed packet is held until later ones have passed.
CHANGES = {"reordered": ("reorder", "delay"), "corrupted": ("corrupt",), "ce_marked": ("mark_ce",)}
SCENARIOS = sorted(path.name.removesuffix(".truth.json")
                   for path in (ROOT / "pcaps" / "lab").glob("*.truth.json"))


def load(name):
    return [rewrap.read(sample(f"{name}.{side}-side")) for side in ("sender", "receiver")]


def faults(name):
    return json.loads((ROOT / "pcaps" / "lab" / f"{name}.truth.json").read_text())["faults"]


def without_ids(frames):
    """As RoCEv1, where a resend has the same bytes as its original."""
    return [(ns, f[:12] + b"\x89\x15" + rewrap.with_grh(f) if rewrap.is_roce(f) else f)
            for ns, f in frames]


def routed(frame):
    return frame[:22] + bytes([frame[22] - 1]) + frame[23:] if frame[12:14] == b"\x08\0" else frame


class Lab(CompareTest):
    def assert_true(self, name, result, changes=CHANGES):
        for side, own, other in (("first", *SIDES), ("second", *SIDES[::-1])):
            dropped = sorted(n for fault in faults(name) if not fault[other] for n in fault[own])
            self.assertEqual(frames_of(result, side), dropped)
            self.assertEqual(frames_of(result, side, "lost"), dropped)
        for change in changes:
            self.assertEqual(changed(result, change),
                             sorted((fault[SIDES[0]][0], fault[SIDES[1]][0])
                                    for fault in faults(name)
                                    if fault["action"] in CHANGES[change]))
        self.assertEqual(result["totals"]["dscp_changed"], 0)
        for direction in result["directions"]:
            upstream = "first" if direction["source"] == "192.0.2.1" else "second"
            self.assertEqual(direction["upstream"], upstream)

    def each_scenario(self, skip=()):
        self.assertGreater(len(SCENARIOS), 20)
        for name in SCENARIOS:
            if name not in skip:
                yield name, *load(name)

    def test_as_recorded(self):
        for name, first, second in self.each_scenario():
            with self.subTest(name):
                result = self.compare(first, second)
                self.assert_true(name, result)
                self.assertLess(abs(result["clock"]["offset_ns"]), 20_000)

    def test_an_hour_apart_and_in_erspan(self):
        for name, first, second in self.each_scenario():
            with self.subTest(name):
                result = self.compare(first, wrapped(second, "erspan2", HOUR))
                self.assert_true(name, result)
                self.assertAlmostEqual(result["clock"]["offset_ns"], HOUR, delta=20_000)
                self.assert_true(name, self.compare(wrapped(first, "erspan3", HOUR), second))

    def test_other_tag_and_snap_length(self):
        for name, first, second in self.each_scenario(skip=["iwarp_write_tcp_loss"]):
            with self.subTest(name):
                cut = nano_pcap(wrapped(second, "vlan", -HOUR), snaplen=60)
                self.assert_true(name, self.compare(wrapped(first, "vxlan"), cut),
                                 ["reordered", "ce_marked"])

    def test_without_ip_ids(self):
        """The conversion mends ICRCs, and a late duplicate without an ID looks like a resend."""
        for name, first, second in self.each_scenario(
                skip=["corrupt_payload", "duplicate", "snaplen_128"]):
            with self.subTest(name):
                self.assert_true(name, self.compare(
                    without_ids(first), wrapped(without_ids(second), "erspan2", HOUR)))

    def test_either_order(self):
        first, second = load("lost_nak")
        result = self.compare(second, first)
        self.assertEqual([frames_of(result, side, "lost") for side in ("first", "second")],
                         [[50], [48]])

    def test_a_capture_against_itself(self):
        first, _ = load("write_drops")
        result = self.compare(first, first)
        self.assertEqual((fates(result), result["clock"]["offset_ns"]), ({}, 0))
        self.assertEqual({direction["upstream"] for direction in result["directions"]}, {None})

    def test_clocks_are_set_by_arp_alone(self):
        first, second = load("retry_never_answered")
        first = [(ns, f) for ns, f in first if rewrap.is_roce(f) or f[12:14] == b"\x08\x06"]
        second = [(ns + HOUR, f) for ns, f in second if f[12:14] == b"\x08\x06"]
        ns, frame = first[-1][0] + 10**9, first[0][1][:-1] + b"\x09"
        result = self.compare(first + [(ns, frame)], second + [(ns + HOUR, frame)],
                              "--upstream", "first")
        self.assertAlmostEqual(result["clock"]["offset_ns"], HOUR, delta=50_000)
        self.assertEqual(fates(result), {"lost": len(faults("retry_never_answered"))})

    def test_unrelated_captures(self):
        result = self.compare(load("reorder")[0], load("lost_tail")[1])
        self.assertEqual(set(fates(result)), {"outside_overlap"})
        self.assertEqual((result["totals"]["matched"], result["overlap_ns"]), (0, 0))

    def test_hosts_that_one_point_never_sees_are_set_aside(self):
        first, second = load("write_drops")
        others = [(ns + 1, f[:28] + b"\x09" + f[29:32] + b"\x09" + f[33:])
                  for ns, f in first if rewrap.is_roce(f)]
        first = sorted(first + others)
        directions = self.compare(first, second)["directions"]
        self.assertEqual([it["elsewhere"] for it in directions], [False, False, True, True])
        text, _ = self.run_program("compare", *self.files(first, second))
        self.assertRegex(text, r"\ABetween the two points\n  Lost ")
        self.assertIn("Elsewhere", text)
        self.assertNotIn("Unknown", text)
        self.assertNotIn("192.0.9.", text)

    def test_mirror_duplicates_are_set_aside(self):
        for convert in (list, without_ids):
            first, second = map(convert, load("write_drops"))
            twice = [(ns + delay, frame) for ns, frame in first for delay in (0, 500)]
            result = self.compare(twice, second)
            self.assertEqual(frames_of(result, "first"),
                             [2 * fault[SIDES[0]][0] - 1 for fault in faults("write_drops")])

    def test_one_direction_needs_a_ttl_or_the_option(self):
        first, second = ([(ns, f) for ns, f in side if rewrap.is_roce(f) and f[29] == 1]
                         for side in load("write_drops"))
        count = len(faults("write_drops"))
        result = self.compare(first, second)
        self.assertEqual(fates(result), {"unknown": count})
        self.assertFalse(result["clock"]["separated"])
        self.assertIsNone(result["directions"][0]["delay"]["mean_ns"])
        self.assertEqual(fates(self.compare(first, second, "--upstream", "first")), {"lost": count})
        result = self.compare([(ns, routed(f)) for ns, f in second], first)
        self.assertEqual(len(frames_of(result, "second", "lost")), count)
        self.assertEqual(result["directions"][0]["upstream_by"], "ttl")
        self.assertFalse(result["clock"]["separated"])

    def test_another_dscp(self):
        first, second = load("ecn_marked")
        number = next(n for n, (_, f) in enumerate(second) if rewrap.is_roce(f) and f[29] == 1)
        ns, frame = second[number]
        second[number] = ns, frame[:15] + bytes([10 << 2 | frame[15] & 3]) + frame[16:]
        result = self.compare(first, second)
        self.assertEqual(changed(result, "dscp_changed"), [(number + 1, number + 1)])
        self.assertEqual(result["changed"][0]["second"]["dscp"], 10)

    def test_damage_to_a_header_is_no_loss(self):
        first, second = load("reorder")
        for number, offset in ((24, 52), (60, 48)):  # the PSN, the QP number
            ns, frame = second[number]
            second[number] = ns, frame[:offset] + bytes([frame[offset] ^ 4]) + frame[offset + 1:]
        result = self.compare(first, second)
        self.assertEqual(fates(result), {"corrupted": 2, "reordered": 2})

    def test_a_mirror_that_rewrites_ports_corrupts_nothing(self):
        first, second = load("reorder")
        second = [(ns, f[:34] + struct.pack(">H", 69) + f[36:] if rewrap.is_roce(f) else f)
                  for ns, f in second]
        self.assertEqual(fates(self.compare(first, second)), {"reordered": 2})

    def test_iwarp_damage_and_offload(self):
        first, second = load("iwarp_write_tcp_loss")
        number = next(n for n, (_, f) in enumerate(second) if len(f) > 1000)
        ns, frame = second[number]
        damaged = second[:number] + [(ns, frame[:-9] + bytes([frame[-9] ^ 1]) + frame[-8:])]
        self.assertEqual(fates(self.compare(first, damaged + second[number + 1:])),
                         {"lost": 3, "corrupted": 1})
        joined = frame[:16] + struct.pack(">H", len(frame) - 14 + 2000) + frame[18:] + bytes(2000)
        second[number] = ns, joined
        self.assertEqual(set(fates(self.compare(first, second))), {"unknown"})
