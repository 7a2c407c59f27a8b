"""NCCL's clear-to-send in rocescope dump."""

import json
import re

import nccl
from harness import ProgramTest

BUFFER, KEY = 0x7F06_6000_0000, 0x1066  # of a wire's first channel
HEADERS = 70  # up to the end of the RETH


def channel_of(**options):
    wire = nccl.Wire()
    channel = nccl.Channel(wire, 5, 6, **options)
    nccl.run(wire, [channel], operations=2)
    return wire, channel


class ClearToSend(ProgramTest):
    def packets(self, capture):
        text = self.run_program("dump", "-v", "--format", "json", self.file(capture))[0]
        return [json.loads(line) for line in text.splitlines()]

    def offers(self, capture):
        return [it for it in self.packets(capture) if "NCCL clear-to-send" in it["summary"]]

    def test_the_line(self):
        lines = self.run_program("dump", self.file(channel_of()[0].pcap()))[0].splitlines()
        self.assertRegex(lines[0], "RC WRITE Only psn 0 .* total 64, NCCL clear-to-send index 1: "
                         "rank 5 room 1048576 address 0x7f0660000000 key 0x1066, layout 2.20-2.23$")
        self.assertRegex(lines[4], r"RC WRITE First .* va 0x7f0660000000 .* \[fills #1\]$")

    def test_each_layout(self):
        for layout, (_, names, _, _) in nccl.LAYOUTS.items():
            with self.subTest(layout):
                wire, channel = channel_of(layout=layout)
                last = self.offers(wire.pcap())[-1]["fields"]
                expected = {"roce.nccl.address": f"{channel.slot(7):#018x}",
                            "roce.nccl.room": nccl.SIMPLE, "roce.nccl.key": KEY}
                if "rank" in names:
                    expected |= {"roce.nccl.rank": 5, "roce.nccl.index": 8}
                self.assertEqual((last["roce.nccl.layout"], last["roce.nccl.count"]), (layout, 1))
                self.assertEqual(last["roce.nccl.buffer"], [expected])

    def test_each_buffer_of_a_group(self):
        wire, channel = channel_of(ranks=[4, 5, 7])
        offer = self.offers(wire.pcap())[0]
        self.assertEqual([(it["roce.nccl.rank"], int(it["roce.nccl.address"], 16))
                          for it in offer["fields"]["roce.nccl.buffer"]],
                         [(4, BUFFER), (5, channel.slot(0, 1)), (7, channel.slot(0, 2))])
        self.assertEqual(re.findall(r"[:;] rank (\d)", offer["summary"]), ["4", "5", "7"])
        self.assertIn("; buffers cut off: 2,", self.offers(wire.pcap(snap=128))[0]["summary"])

    def test_data_leads_to_the_offer_of_its_buffer(self):
        for options in ({}, {"qps": 2}):
            packets = self.packets(channel_of(**options)[0].pcap())
            filling = [it for it in packets if it["verdict"]["relation"] == "fills"]
            self.assertEqual(len(filling), 8)
            for index, data in enumerate(filling, 1):
                (buffer,) = packets[data["verdict"]["related_frame"] - 1]["fields"][
                    "roce.nccl.buffer"]
                self.assertEqual((buffer["roce.nccl.index"], buffer["roce.nccl.address"]),
                                 (index, data["fields"]["roce.reth.va"]))

    def test_what_is_cut_off_is_left_out(self):
        wire = channel_of()[0]
        for held, names in ((0, None), (24, {"address", "room", "key"}),
                            (28, {"address", "room", "key", "rank"}),
                            (40, {"address", "room", "key", "rank", "index"})):
            with self.subTest(held):
                buffers = self.offers(wire.pcap(snap=HEADERS + held))[-1]["fields"].get(
                    "roce.nccl.buffer")
                self.assertEqual(buffers and {name.split(".")[2] for name in buffers[0]}, names)

    def test_a_resent_one_is_decoded_too(self):
        wire, channel = channel_of()
        channel.offer()
        offer = wire.frames[-2][1]
        del wire.frames[-1]
        wire.now += 100_000
        wire.add(offer)
        resent = self.packets(wire.pcap())[-1]
        self.assertIn("retransmission", resent["verdict"]["flags"])
        self.assertIn("NCCL clear-to-send index 9", resent["summary"])

    def test_other_small_writes_are_neither_decoded_nor_linked(self):
        wire = nccl.Wire()
        there, back = nccl.connect(wire, nccl.host(0), nccl.host(1))
        for _ in range(8):
            there.write(BUFFER, KEY, bytes(range(64)))
            back.write(BUFFER, KEY, bytes(1000), immediate=True)
        for snap in (65535, HEADERS):
            text = self.run_program("dump", "-v", self.file(wire.pcap(snap=snap)))[0]
            self.assertEqual(re.findall("NCCL|fills", text), [], snap)
