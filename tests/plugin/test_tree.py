"""The header tree: its fields, their values and their bytes."""
import json
import random
import re
import struct
import unittest
import xml.etree.ElementTree as ElementTree

from wireshark import ROOT, PluginTest, frames_of, rewrap, sample


class Tree(PluginTest):
    def registered(self):
        return {line.split("\t")[2] for line in self.home.tshark("-G", "fields").splitlines()
                if "\troce." in line}

    def test_every_documented_field_exists(self):
        for page in ("fields.md", "wireshark.md"):
            text = (ROOT / "docs" / page).read_text()
            named = set(re.findall(r"(?<![\w/])roce(?:\.[a-z0-9_]+)+(?![\w:*]|\.[*A-Z])", text))
            preferences = {"roce.analyze", "roce.check_icrc", "roce.link_speed", "roce.strict"}
            self.assertGreater(len(named), 20)
            self.assertEqual(named - preferences - self.registered(), set())

    def test_each_number_is_in_the_bytes_that_it_highlights(self):
        seen = set()
        for name in ("cm_rping", "atomic_cmp_swap", "rnr_recovery", "pfc_timers",
                     "iwarp_rping_crc"):
            packets = json.loads(self.home.read(sample(name), "-c", "60", "-Tjson", "-x", "-Jroce"))
            for packet in packets:
                for group in packet["_source"]["layers"].get("roce", {}).values():
                    seen |= self.check_group(group) if isinstance(group, dict) else set()
        self.assertLessEqual({"roce.bth.psn", "roce.bth.ackreq", "roce.aeth.rnr_timer",
                              "roce.atomiceth.compare", "roce.cm.req.starting_psn",
                              "roce.pfc.quanta3", "roce.rdmap.read.size"}, seen)

    def check_group(self, group):
        worked_out = ("roce.icrc", "roce.cm.port", "roce.cm.private_data", "roce.data.bytes",
                      "roce.mpa.crc", "roce.rdmap.data", "roce.mpa.setup.private")
        numbers = {name: value for name, value in group.items()
                   if isinstance(value, str) and re.fullmatch(r"\d+|0x[0-9a-f]+", value)
                   and not name.startswith(worked_out) and name + "_raw" in group}
        for name, value in numbers.items():
            self.assertEqual(int(group[name + "_raw"][0], 16), int(value, 0), name)
        return set(numbers)

    def test_bit_fields_and_positions(self):
        capture = sample("cm_rping")
        frames = list(frames_of(capture))
        checked = 0
        packets = ElementTree.fromstring(self.home.read(capture, "-Tpdml")).iter("packet")
        for packet, frame in zip(packets, frames, strict=True):
            for name, offset, size, value in (
                    ("opcode", 42, 1, lambda data: data[0]),
                    ("pad", 43, 1, lambda data: data[0] >> 4 & 3),
                    ("destqp", 47, 3, lambda data: int.from_bytes(data, "big")),
                    ("psn", 51, 3, lambda data: int.from_bytes(data, "big"))):
                for field in packet.findall(f".//field[@name='roce.bth.{name}']"):
                    self.assertEqual((int(field.get("pos")), int(field.get("size"))),
                                     (offset, size))
                    self.assertEqual(int(field.get("show"), 0), value(frame[offset:offset + size]))
                    checked += 1
        self.assertGreater(checked, 100)

    def test_bad_icrc_shows_the_expected_value(self):
        fields = ["roce.icrc", "roce.icrc.expected", "roce.analysis.bad_icrc"]
        rows = self.home.rows(sample("corrupt_payload.receiver-side"), fields,
                              "-Y", 'roce.icrc.status == "bad"')
        self.assertTrue(rows)
        for row in rows:
            self.assertTrue(all(row.values()))
            self.assertNotEqual(row["roce.icrc"], row["roce.icrc.expected"])

    def test_outer_headers_can_be_filtered(self):
        capture = sample("ecn_answered")
        marked = self.home.read(capture, "-Y", "ip.dsfield.ecn == 3")
        self.assertTrue(marked)
        self.assertEqual(self.home.read(capture, "-Y", "roce.ip.ecn == 3"), marked)

    def test_a_tunnel_that_wireshark_cannot_open_gets_columns(self):
        folder = self.scratch()
        rewrap(sample("cm_rping"), folder)
        lines = self.home.read(next(folder.glob("*gre-8949.pcap")), "-Y", "roce.bth.opcode == 4")
        self.assertRegex(lines, r"RoCE .* 192\.0\.2\.1/\d+ > 192\.0\.2\.2/\d+ RC SEND Only psn")

    def test_damaged_frames_raise_no_exception(self):
        """Every header is cut and corrupted, in every wrapper."""
        folder, generator = self.scratch(), random.Random(1)
        rewrap(sample("cm_rping"), folder)
        parts = [sample("cm_rping").read_bytes()[:24]]
        sources = [path for kind in ("vlan", "erspan3", "gre-8949", "geneve", "rocev1")
                   for path in folder.glob(f"*{kind}.pcap")]
        sources += map(sample, ("pfc_timers", "one_qp_on_wrong_dscp", "iwarp_rping_crc"))
        for frame in (frame for path in sources for frame in list(frames_of(path))[:80] * 6):
            damaged = bytearray(frame)
            for _ in range(generator.randrange(4)):
                damaged[generator.randrange(min(len(frame), 130))] = generator.randrange(256)
            kept = generator.choice([len(frame), generator.randrange(min(len(frame), 200))])
            parts += [struct.pack("<IIII", generator.randrange(9), 0, kept, len(frame)),
                      damaged[:kept]]
        capture = folder / "damaged.pcap"
        capture.write_bytes(b"".join(parts))
        done = self.home.run("tshark", "-n2Vr", self.home.copy(capture), "-zroce,tree",
                             "-zroce,srt", "-zroce,report", "-zconv,roce", "-zendpoints,roce",
                             "-zflow,roce,network", "-zfollow,roce,hex,1")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("Malformed RDMA packet", done.stdout)
        self.assertNotRegex(done.stdout + done.stderr,
                            r"(Malformed Packet|capture|Dissector bug).{0,11} rocescope")


if __name__ == "__main__":
    unittest.main()
