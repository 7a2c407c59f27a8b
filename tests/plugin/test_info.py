"""The Info column, where Wireshark's own would mislead, and the profile's columns."""
import re
import struct
import unittest

from wireshark import ROOT, PluginTest, frames_of, report, rocescope, sample, write_frames

TAGS = re.compile(r"^(\[[^]]+\] )*")
BTH = 42


class Info(PluginTest):
    def infos(self, capture, *arguments):
        return [TAGS.sub("", info) for info in self.home.infos(capture, *arguments).values()]

    def test_cut_packets_have_the_summary_of_dump(self):
        capture = sample("snaplen_128.receiver-side")
        cut = self.home.infos(capture, "-2", "-Y", "roce.bth && frame.cap_len < frame.len")
        dumped = {int(number): f"QP {qp}: {summary}" for number, qp, summary in re.findall(
            r"^ *(\d+) \S+ \S+ > \S+/(\d+) (.*?)(?: \[.*\])?$", rocescope("dump", capture), re.M)}
        self.assertGreater(len(cut), 100)
        self.assertEqual(cut[22], "QP 17: RC WRITE First psn 206627 len 1024 "
                                  "va 0x7fe9836aa000 rkey 0x2c5 total 16384")
        self.assertTrue(any(info.startswith("[Retransmission] QP ") for info in cut.values()))
        self.assertEqual({number: TAGS.sub("", info) for number, info in cut.items()},
                         {number: dumped[number] for number in cut})

    def test_every_snap_length(self):
        """Whole packets keep Wireshark's words, and so do those that are cut inside the BTH."""
        write = next(frame for frame in frames_of(sample("rc_write")) if len(frame) > 1000)
        lengths = [BTH + 11, BTH + 12, BTH + 20, 128, len(write) - 1, len(write)]
        capture = write_frames(self.scratch() / "cut.pcap", [write] * len(lengths), lengths)
        first, *cut, whole = self.infos(capture, "-o", "roce.analyze:false")
        self.assertIn("Packet size limited", first)
        for info in cut:
            self.assertRegex(info, r"^QP \d+: RC WRITE \w+ psn \d+ len \d+")
        self.assertIn("headers cut by the capture", cut[0])
        self.assertRegex(whole, r"^RC RDMA Write \w+ QP=0x")

    def test_cut_cm_and_iwarp(self):
        frames = [*frames_of(sample("cm_rping")), *frames_of(sample("iwarp_rping"))]
        text = "\n".join(self.infos(write_frames(self.scratch() / "cut.pcap", frames,
                                                 [128] * len(frames))))
        self.assertIn("QP 1: CM REQ qp 17 port 7174", text)
        self.assertIn("51759 > 7174 iWARP Read Response len 1428", text)
        self.assertNotRegex(text, "Malformed|size limited")

    def test_no_opcode_is_left_unknown(self):
        write = next(frame for frame in frames_of(sample("rc_write")) if len(frame) > 1000)
        qp = int.from_bytes(write[BTH + 5:BTH + 8], "big")
        frames = [write[:BTH] + struct.pack("B", opcode) + write[BTH + 1:] for opcode in range(256)]
        infos = self.infos(write_frames(self.scratch() / "opcodes.pcap", frames))
        self.assertEqual([info for info in infos if "Unknown" in info], [])
        for opcode, words in ((0x80, "CNP"), (0x81, "CNP"), (0xA7, "XRC WRITE Middle psn "),
                              (0x18, "Reserved opcode 0x18 psn "), (0xF0, "Vendor opcode 0xf0")):
            self.assertRegex(infos[opcode], f"^QP {qp}: {words}")

    def test_a_source_port_that_belongs_to_another_protocol(self):
        write = next(frame for frame in frames_of(sample("rc_write")) if len(frame) > 1000)
        from_tftp = write[:BTH - 8] + struct.pack(">H", 69) + write[BTH - 6:]
        (info,) = self.infos(write_frames(self.scratch() / "port.pcap", [from_tftp]))
        self.assertRegex(info, r"^QP \d+: RC WRITE First psn ")

    def test_cm_messages_that_wireshark_does_not_name(self):
        infos = self.infos(sample("cm_ud_sidr"), "-Y", "roce.cm")
        self.assertTrue(infos)
        self.assertNotRegex("\n".join(infos), "Unknown")

    def test_the_profile_has_the_qp_numbers_of_the_report(self):
        capture = sample("many_qps_same_psn")
        self.home.copy(ROOT / "plugin/profile",
                       self.home.folder("Personal configuration") / "profiles/rocescope")
        lines = self.home.read(capture, "-2", "-C", "rocescope", "-Y", "roce.bth.opcode == 6")
        self.assertEqual(set(re.findall(r"RRoCE (\d+) (\d+) (\d+) ", lines)),
                         {(str(it["id"]), *(str(end["qpn"]) for end in it["ends"]))
                          for it in report(capture)["connections"]})


if __name__ == "__main__":
    unittest.main()
