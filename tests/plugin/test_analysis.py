"""Frame links, the values beside them, and the statistics."""
import re
import unittest

from wireshark import PluginTest, report, report_text, sample

PSN = "roce.bth.psn"
# A link, the link that leads back, and a capture that has them.
LINKS = [
    ("acknowledges", "acknowledged_in", "rc_write"),
    ("answers", "answered_in", "rc_read"),
    ("resends", "resent_in", "write_drops.sender-side"),
    ("refuses", "refused_in", "write_drops.sender-side"),
    ("refuses", "refused_in", "cm_reject"),
    ("notifies", "notified_in", "ecn_answered"),
    ("duplicates", "duplicated_in", "duplicate.receiver-side"),
    ("accepts", "accepted_in", "cm_rping"),
    ("accepts", "accepted_in", "iwarp_rping"),
    ("answers", "answered_in", "iwarp_read_crc"),
    ("resends", "resent_in", "iwarp_write_tcp_loss.sender-side"),
]


class Analysis(PluginTest):
    def test_storage_latency(self):
        fields = ["roce.storage.latency", "roce.storage.completes", "roce.storage.command"]
        rows = self.home.rows(sample("nfs_rdma"), fields)
        self.assertEqual(sum(1 for row in rows if row[fields[0]]), 39)
        self.assertEqual([rows[155][field] for field in fields],
                         [["0.009193000"], ["120"], ["WRITE"]])

    def links(self, name, back, forward, *arguments):
        """Pairs of rows, the earlier first. Asserts that each link leads both ways."""
        back, forward = f"roce.analysis.{back}", f"roce.analysis.{forward}"
        rows = self.home.rows(sample(name), [back, forward, PSN], "-2", *arguments)
        pairs = []
        for number, row in enumerate(rows, 1):
            for earlier in map(int, row[back]):
                self.assertLess(earlier, number)
                self.assertIn(str(number), rows[earlier - 1][forward])
                pairs.append((rows[earlier - 1], row))
        self.assertTrue(pairs)
        return pairs

    def test_links_lead_both_ways(self):
        for back, forward, name in LINKS:
            with self.subTest(back):
                pairs = self.links(name, back, forward)
                if back in ("acknowledges", "resends", "duplicates"):
                    self.assertTrue(all(earlier[PSN] == later[PSN] for earlier, later in pairs))

    def test_every_request_names_its_ack(self):
        unacknowledged = "roce.data && !roce.analysis.acknowledged_in"
        for name in ("rc_write", "write_drops.sender-side"):
            self.assertEqual(self.home.read(sample(name), "-2", "-Y", unacknowledged), "")
        self.assertNotEqual(
            self.home.read(sample("retry_exceeded.sender-side"), "-2", "-Y", unacknowledged), "")

    def test_links_survive_a_read_filter(self):
        """The filter renumbers the frames, and drops the ends of some links."""
        pairs = self.links("write_drops.sender-side", "resends", "resent_in",
                           "-R", "roce.bth.opcode == 7")
        self.assertTrue(all(earlier[PSN] == later[PSN] for earlier, later in pairs))
        rows = self.home.rows(sample("rc_write"), ["roce.analysis.acknowledges"], "-2",
                              "-R", "roce.aeth")
        self.assertEqual({len(row["roce.analysis.acknowledges"]) for row in rows}, {0})

    def test_relative_psn_does_not_wrap(self):
        rows = self.home.rows(sample("psn_wrap.sender-side"), [PSN, "roce.relative_psn"],
                              "-Y", "roce.data")
        psns = [int(row[PSN][0]) for row in rows]
        self.assertLess(min(psns), psns[0])
        self.assertEqual([int(row["roce.relative_psn"][0]) for row in rows],
                         [(psn - psns[0]) % 2**24 for psn in psns])

    def test_messages_and_bytes_in_flight(self):
        capture, flight = sample("rc_write"), "roce.analysis.bytes_in_flight"
        rows = self.home.rows(capture, ["roce.message", flight], "-Y", "roce.bth")
        messages = report(capture)["totals"]["completed"]["write"]["messages"]
        self.assertEqual({int(number) for row in rows for number in row["roce.message"]},
                         set(range(1, messages + 1)))
        self.assertGreater(max(int(size) for row in rows for size in row[flight]), 0)
        self.assertEqual(rows[-1][flight], ["0"])

    def test_healthy_traffic_has_no_flags(self):
        for name in ("rc_read", "mixed_bidirectional", "nvme_of", "iwarp_rping_crc"):
            self.assertEqual(self.home.read(sample(name), "-2", "-Y", "roce.analysis.flags"), "")

    def test_one_pass_raises_the_alarm(self):
        for name, severity in (("write_drops.receiver-side", "Warning"),
                               ("lost_tail.sender-side", "Warning"),
                               ("rnr_recovery", "Warning"), ("remote_access_error", "Error")):
            shown = self.home.read(sample(name), "-Y",
                                   f"roce && _ws.expert.severity == {severity}")
            self.assertNotEqual(shown, "", name)

    def test_text_report(self):
        capture = sample("many_qps_drops.receiver-side")
        self.assertEqual(self.home.read(capture, "-q", "-z", "roce,report"),
                         re.sub(r"  File .*\n( {16}.*\n)*", "", report_text(capture)))

    def test_statistics_tree(self):
        capture = sample("write_drops.receiver-side")
        text = self.home.read(capture, "-2", "-q", "-z", "roce,tree")
        counts = {name: int(count)
                  for name, count in re.findall(r"^ ?(\S.*?)  +(\d+) ", text, re.M)}
        expected = report(capture)
        for row in expected["totals"]["opcodes"]:
            self.assertEqual(counts[row["name"]], row["packets"])
        self.assertEqual(counts["Retransmission"], expected["totals"]["retransmitted_packets"])
        finding, = expected["findings"]
        self.assertEqual(counts[finding["title"]], finding["occurrence_total"])

    def test_response_times_by_verb(self):
        for name, verb, kind in (("rc_write", "write", "ack"), ("rc_send_bw", "send", "ack"),
                                 ("rc_read", "read", "read"), ("iwarp_read_crc", "read", "read"),
                                 ("atomic_fetch_add", "atomic", "read")):
            text = self.home.read(sample(name), "-2", "-q", "-z", "roce,srt")
            calls, least, most = re.search(rf"{verb} +(\d+) +(\S+) +(\S+)", text).groups()
            latency, = (end[f"{kind}_latency"] for connection in report(sample(name))["connections"]
                        for end in connection["ends"] if end[f"{kind}_latency"])
            self.assertEqual((int(calls), round(float(least) * 1e9), round(float(most) * 1e9)),
                             (latency["samples"], latency["min_ns"], latency["max_ns"]))


if __name__ == "__main__":
    unittest.main()
