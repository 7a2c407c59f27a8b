"""rocescope dump"""

import json
import re
import select
import subprocess

import frames
from harness import HEALTHY, LOSSY, MANY, PATIENCE, ROOT, ProgramTest, sample

A, B = "192.0.2.1", "192.0.2.2"
TRAFFIC = frames.exchange(A, B, (17, 18), 1000)


class DumpTest(ProgramTest):
    def lines(self, *arguments, **options):
        return self.run_program("dump", *arguments, **options)[0].splitlines()

    def packets(self, *arguments, **options):
        return [json.loads(line) for line in self.lines("--format", "json", *arguments, **options)]


class Text(DumpTest):
    def test_lines(self):
        path = self.file(frames.pcap([*TRAFFIC, frames.pfc(3, 1000), frames.pfc(3, 0), frames.ARP]))
        self.assertEqual(self.lines("--link-speed", "100G", path)[4:], [
            "     5 0.000400000 192.0.2.1/17 > 192.0.2.2/18 RC SEND Only psn 1002 len 64",
            "     6 0.000500000 192.0.2.2/18 > 192.0.2.1/17 RC Acknowledge psn 1002 msn 3"
            " [acknowledges #5, rtt 100 us]",
            "     7 0.000600000 02:00:00:00:00:02 > 01:80:c2:00:00:01 PFC, priority 3 XOFF 1000"
            " quanta [for 5.120 us]",
            "     8 0.000700000 02:00:00:00:00:02 > 01:80:c2:00:00:01 PFC, priority 3 XON",
            "     9 0.000800000 02:00:00:00:00:01 > 02:00:00:00:00:02 ARP, frame length 60",
        ])

    def test_absolute_time(self):
        line = self.lines("--absolute-time", self.file(frames.pcap(TRAFFIC)))[1]
        self.assertEqual(line.split()[1], "1700000000.000100000")

    def test_time_may_run_backwards(self):
        path = self.file(frames.pcap([frames.ARP], 500) + frames.records([frames.ARP], 200))
        self.assertEqual(self.lines(path)[1].split()[1], "-0.000300000")

    def test_trouble_is_spelled_out(self):
        cases = {
            "write_drops.sender-side": r"NAK: sequence error \[",
            "write_drops.receiver-side": r"\[gap of \d",
            "rnr_recovery": r"RNR NAK: wait [\d.]+ [mu]s",
            "remote_access_error": r"va 0x\w+ rkey 0x\w+ total \d+(.|\n)*NAK: remote access error",
            "cm_reject": r"CM REQ qp \d+ .*port \d+(.|\n)*CM REJ, \w",
            "global_pause": r"Pause, all priorities XOFF",
            "ecn_answered": r" CNP \[cnp",
        }
        for name, pattern in cases.items():
            self.assertTrue(re.search(pattern, "\n".join(self.lines(sample(name)))), name)

    def test_verbose_adds_fields_under_each_line(self):
        path = self.file(frames.pcap(TRAFFIC))
        lines = self.lines("-v", path)
        self.assertEqual([line for line in lines if line[:6].strip()], self.lines(path))
        self.assertRegex("\n".join(lines), r"\n {11}\S.* +1002\n")

    def test_lines_appear_while_the_pipe_is_open(self):
        process = self.start("dump", "-", stdin=subprocess.PIPE)
        process.stdin.write(frames.pcap(TRAFFIC))
        process.stdin.flush()
        self.assertTrue(select.select([process.stdout], [], [], PATIENCE)[0])
        self.assertIn(b"psn 1000", process.stdout.readline())


class Json(DumpTest):
    def test_verdicts_agree_with_the_report(self):
        packets, report = self.packets(LOSSY), self.json(LOSSY)
        self.assertEqual([p["frame"] for p in packets], list(range(1, len(packets) + 1)))
        self.assertEqual(len(packets), report["capture"]["packets"])
        self.assertEqual(sum("retransmission" in p["verdict"]["flags"] for p in packets),
                         report["totals"]["retransmitted_packets"])

    def test_fields(self):
        path = self.file(frames.pcap([TRAFFIC[0], frames.LLDP]))
        request, lldp = self.packets("-v", path)
        self.assertEqual((request["psn"], request["fields"]["roce.bth.psn"]), (1000, 1000))
        self.assertEqual(request["icrc"], "ok")
        self.assertEqual(len(lldp["fields"]["roce.dcbx.app"]), 2)
        self.assertNotIn("fields", self.packets(path)[0])

    def test_wide_fields_are_strings(self):
        write = next(p for p in self.packets("-v", HEALTHY) if "roce.reth.va" in p["fields"])
        self.assertIn(f"va {int(write['fields']['roce.reth.va'], 16):#x} ", write["summary"])

    def test_every_kind_of_packet_is_valid_json(self):
        for name in ("cm_ud_sidr", "cm_reject", "atomic_cmp_swap", "iwarp_rping", "pfc_timers",
                     "vlan_rping", "snaplen_128.sender-side", "corrupt_payload.receiver-side"):
            self.assertEqual(len(self.packets("-v", sample(name))),
                             self.json(sample(name))["capture"]["packets"])

    def test_manual_describes_every_key(self):
        packet = self.packets("-v", self.file(frames.pcap(TRAFFIC)))[0]
        described = set(re.findall(r"\w+", (ROOT / "docs" / "dump.md").read_text()))
        self.assertEqual({*packet, *packet["verdict"]} - described, set())


class Selection(DumpTest):
    def test_connection_is_the_reports(self):
        for connection in self.json(MANY)["connections"][-3:]:
            packets = self.packets("--connection", connection["id"], MANY)
            self.assertEqual(len(packets), sum(end["packets"] for end in connection["ends"]))
            self.assertEqual(packets[0]["frame"], connection["first_frame"])
            end = connection["ends"][0]
            self.assertEqual(self.packets("--qp", f"{end['address']}/{end['qpn']}", MANY), packets)

    def test_connection_includes_its_setup(self):
        self.assertIn("CM REQ", self.lines("--connection", "1", HEALTHY)[0])

    def test_host(self):
        path = self.file(frames.pcap([frames.ARP, *TRAFFIC, frames.roce("10.0.0.1", B, 5, 5)]))
        self.assertEqual([p["frame"] for p in self.packets("--host", A, path)], [2, 3, 4, 5, 6, 7])

    def test_on_a_pipe(self):
        capture = frames.pcap([frames.roce("10.0.0.1", B, 5, 5), *TRAFFIC])
        chosen = {p["frame"] for p in self.packets("--qp", "18", "-", input=capture)}
        self.assertTrue({2, 4, 6, 7} <= chosen <= {2, 3, 4, 5, 6, 7}, chosen)
        self.assert_refused(["dump", "--connection", "1", "-"], "needs a file", input=b"")

    def test_no_match_is_said(self):
        output, errors = self.run_program("dump", "--connection", "99", HEALTHY)
        self.assertEqual(output, "")
        self.assertIn("no packet matches", errors)
