"""Preferences, other ports, a clean start, and a name that is taken."""
import json
import struct
import unittest

from wireshark import BUILD, PluginTest, report, sample

LOSSY = "write_drops.receiver-side"
RESENDS = "roce.analysis.retransmission"


class Settings(PluginTest):
    def count(self, capture, display_filter, *arguments, home=None):
        return len((home or self.home).read(capture, "-Y", display_filter, *arguments).splitlines())

    def test_analysis_off_keeps_the_headers(self):
        capture, off = sample(LOSSY), ("-o", "roce.analyze:false")
        self.assertEqual(self.count(capture, "roce.analysis || roce.connection", "-2", *off), 0)
        packets = report(capture)["capture"]["rdma_packets"]
        self.assertEqual(self.count(capture, "roce.bth", *off), packets)
        self.assertRegex(self.home.read(capture, "-q", "-zroce,srt", "-zroce,tree", *off),
                         rf"Packets by opcode +{packets} ")
        done = self.home.run("tshark", "-qr", self.home.copy(capture), "-zroce,report", *off)
        self.assertIn('"analyze" is off', done.stderr)

    def test_icrc_check_off(self):
        capture, off = sample("corrupt_payload.receiver-side"), ("-o", "roce.check_icrc:false")
        self.assertGreater(self.count(capture, "roce.analysis.bad_icrc"), 0)
        self.assertEqual(self.count(capture, "roce.analysis.bad_icrc", *off), 0)
        self.assertEqual(self.count(capture, 'roce.icrc.status == "good"', *off), 0)

    def test_strict_gives_each_rule_an_expert_item(self):
        capture, on = sample("strict_tver_1"), ("-o", "roce.strict:true")
        item = "roce.expert.finding.protocol_violation."
        self.assertEqual(self.count(capture, "roce.finding"), 0)
        for rule, frame in ("header_version", "11"), ("bad_request_accepted", "12"):
            rows = self.home.rows(capture, ["frame.number"], "-Y", item + rule, *on)
            self.assertEqual([row["frame.number"] for row in rows], [[frame]])
        at_the_end = sample("strict_nak_ignored")
        self.assertEqual(self.count(at_the_end, item + "nak_ignored", "-2", *on), 1)

    def test_link_speed_turns_quanta_into_time(self):
        capture, fields = sample("pfc_storm"), ["roce.pfc.quanta3", "roce.analysis.pause_time"]
        self.assertEqual(self.count(capture, "roce.analysis.pause_time > 0"), 0)
        rows = self.home.rows(capture, fields, "-Y", "roce.pfc.quanta3 > 0",
                              "-o", "roce.link_speed:25G")
        self.assertTrue(rows)
        for row in rows:
            self.assertAlmostEqual(float(row[fields[1]][0]), int(row[fields[0]][0]) * 512 / 25e9,
                                   delta=1e-9)

    def test_bad_arguments_are_named(self):
        capture = self.home.copy(sample(LOSSY))
        done = self.home.run("tshark", "-qr", capture, "-o", "roce.link_speed:fast")
        self.assertIn('"fast" is not a link speed', done.stderr)
        done = self.home.run("tshark", "-qr", capture, "-z", "roce,report,xml")
        self.assertIn("roce,report,json", done.stderr)
        self.assertNotEqual(done.returncode, 0)

    def test_other_udp_ports_follow_the_builtin(self):
        capture = self.scratch() / "moved.pcap"
        capture.write_bytes(sample("cm_rping").read_bytes().replace(struct.pack(">H", 4791),
                                                                    struct.pack(">H", 5000)))
        packets = report(sample("cm_rping"))["capture"]["rdma_packets"]
        self.assertEqual(self.count(capture, "roce.bth"), 0)
        for option in ("-dudp.port==5000,infiniband", "-oinfiniband.rroce.port:5000"):
            self.assertEqual(self.count(capture, "roce.bth", option), packets)

    def test_each_file_starts_clean(self):
        """sharkd, like the GUI, opens one file after another and visits frames in any order."""
        lossy, other = (str(self.home.copy(sample(name))) for name in (LOSSY, "many_qps_srq"))
        frames = ("frames", {"filter": "roce.connection == 1 && roce.analysis.flags"})
        steps = [("load", {"file": lossy}), frames, ("load", {"file": other}),
                 ("load", {"file": lossy}), frames,
                 ("setconf", {"name": "roce.analyze", "value": "FALSE"}),
                 ("load", {"file": lossy}), ("frames", {"filter": "roce.connection"})]
        requests = "".join(json.dumps({"jsonrpc": "2.0", "id": number, "method": method,
                                       "params": parameters}) + "\n"
                           for number, (method, parameters) in enumerate(steps, 1))
        answers = [json.loads(line)["result"] for line in
                   self.home.run("sharkd", "-", input=requests).stdout.splitlines() if line]
        flagged = self.count(sample(LOSSY), "roce.analysis.flags")
        self.assertEqual([len(answers[step]) for step in (1, 4, 7)], [flagged, flagged, 0])

    def test_a_taken_name_moves_the_fields(self):
        resends = report(sample(LOSSY))["totals"]["retransmitted_packets"]
        for name in ("a.so", "z.so"):
            home = self.new_home()
            home.add_plugin(BUILD / "tests/plugin/name_taker.so", name)
            self.assertEqual(self.count(sample(LOSSY), RESENDS.replace("roce", "rocescope"),
                                        home=home), resends)
            self.assertIn("Packet loss", home.read(sample(LOSSY), "-qz", "rocescope,report"))

    def test_a_second_copy_does_nothing(self):
        home = self.new_home()
        home.add_plugin(BUILD / "plugin/rocescope.so", "copy.so")
        self.assertEqual(home.read(sample(LOSSY)), self.home.read(sample(LOSSY)))


if __name__ == "__main__":
    unittest.main()
