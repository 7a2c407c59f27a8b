"""NCCL's clear-to-send: its fields, its Info, and its links to the data."""
import unittest
import xml.etree.ElementTree as ElementTree

import nccl
from wireshark import PluginTest

FILLS, FILLED_IN = "roce.analysis.fills", "roce.analysis.filled_in"


class ClearToSend(PluginTest):
    def capture(self, snap=65535, **options):
        self.wire = nccl.Wire()
        nccl.run(self.wire, [nccl.Channel(self.wire, 5, 6, **options)], operations=2)
        path = self.scratch() / "job.pcap"
        path.write_bytes(self.wire.pcap(snap))
        return path

    def test_links_lead_both_ways(self):
        """The oldest layouts are known only once data has come, which a second pass makes good."""
        for options in ({"snap": 128}, {"layout": "2.9-2.11"}):
            with self.subTest(options):
                rows = self.home.rows(self.capture(**options), [
                    FILLS, FILLED_IN, "roce.nccl.address", "roce.reth.va"], "-2")
                offers = [(number, row) for number, row in enumerate(rows, 1)
                          if row["roce.nccl.address"]]
                self.assertEqual(len(offers), 8)
                for number, offer in offers:
                    (data,) = (rows[int(later) - 1] for later in offer[FILLED_IN])
                    self.assertEqual(data[FILLS], [str(number)])
                    self.assertEqual(data["roce.reth.va"], offer["roce.nccl.address"])

    def test_info_and_filters(self):
        for snap in (65535, 128):
            self.assertEqual(
                self.home.infos(self.capture(snap), "-Y", "roce.nccl.rank == 5 && roce.nccl.index "
                                '== 2 && roce.nccl.layout == "2.20-2.23"'),
                {3: "QP 102: NCCL clear-to-send index 2: rank 5 room 1048576 address "
                    "0x7f0660800000 key 0x1066, layout 2.20-2.23, in RC WRITE Only psn 1"})

    def test_each_buffer_highlights_its_bytes(self):
        text = self.home.read(self.capture(layout="2.30", ranks=[4, 5, 7]), "-c1", "-Tpdml")
        frame = self.wire.frames[0][1]
        fields = ElementTree.fromstring(text).findall(".//field[@name='roce.nccl.buffer']/field")
        self.assertEqual([it.get("show") for it in fields if it.get("name") == "roce.nccl.rank"],
                         ["4", "5", "7"])
        self.assertEqual(len(fields), 15)
        for field in fields:
            held = frame[int(field.get("pos")):][:int(field.get("size"))]
            self.assertEqual(int(field.get("show"), 0), int.from_bytes(held, "little"))


if __name__ == "__main__":
    unittest.main()
