"""report --from and --to."""

import csv
import io

import frames
from harness import FAILED, LOSSY, MANY, STORM, ProgramTest, sample, unwrapped

SEVERITIES = [None, "info", "warning", "error"]


def names(report):
    return {(finding["id"], finding["cause"]): SEVERITIES.index(finding["severity"])
            for finding in report["findings"]}


def ends(connection):
    return {(end["address"], end["qpn"]) for end in connection["ends"] if end.get("qpn")}


class Window(ProgramTest):
    def window(self, path, start_ns, end_ns, *options):
        return self.json("--link-speed=100G", f"--from=@{start_ns}ns", f"--to=@{end_ns}ns",
                         *options, path)

    def cuts(self, path, count):
        """Windows of three lengths, which begin and end at frames all over the capture."""
        lines = self.run_program("dump", "--absolute-time", path)[0].splitlines()
        times = sorted(int(line.split()[1].replace(".", "")) for line in lines)
        for i in range(count):
            first = i * len(times) // count
            yield times[first], times[min(first + (1, 9, len(times) // 3)[i % 3], len(times) - 1)]

    def test_edges_raise_no_findings(self):
        for name in ("cm_rping", "rc_read", "many_qps_overlap", "iwarp_rping", "nvme_of",
                     "ecn_answered", "rnr_recovery", "lost_tail.sender-side", "pfc_timers",
                     "lost_retransmission.receiver-side", "retry_exceeded.sender-side",
                     "many_qps_drops.sender-side", "iwarp_write_tcp_loss.receiver-side"):
            whole = self.json("--link-speed=100G", sample(name))
            known = {connection["id"]: connection for connection in whole["connections"]}
            for cut in self.cuts(sample(name), 12):
                with self.subTest(name, cut=cut):
                    report = self.window(sample(name), *cut)
                    for kind, severity in names(report).items():
                        self.assertLessEqual(severity, names(whole).get(kind, 0), kind)
                    for connection in report["connections"]:
                        original = known[connection["id"]]
                        self.assertLessEqual(ends(connection), ends(original))
                        self.assertLessEqual(set(connection["findings"]), set(original["findings"]))

    def test_a_window_over_everything_changes_nothing(self):
        for path in LOSSY, MANY, FAILED, STORM, sample("ecn_answered"), sample("nvme_of"):
            with self.subTest(path.name):
                report = self.json("--link-speed=100G", "--from=0", path)
                self.assertIsNotNone(report["capture"]["window"])
                report["capture"]["window"] = None
                self.assertEqual(report, self.json("--link-speed=100G", path))

    def test_figures_are_those_of_the_same_frames_cut_out(self):
        options = ("--from", "30ms", "--to", "+0.050000 s")
        part = self.folder / "part"
        self.run_program("extract", *options, "-o", part, LOSSY)
        report = self.json(*options, "-", input=LOSSY.read_bytes())
        self.assertEqual(report["totals"], self.json(part)["totals"])
        start_ns = self.json(LOSSY)["capture"]["start_ns"]
        window = report["capture"]["window"]
        self.assertEqual((window["from_ns"] - start_ns, window["to_ns"] - start_ns),
                         (30_000_000, 50_000_999))
        self.assertEqual((window["whole"]["start_ns"], window["whole"]["packets"]), (start_ns, 391))

    def test_it_has_the_episodes_that_touch_it(self):
        first, second, third = self.json(LOSSY)["findings"][0]["occurrences"]
        middle_ns = second["start_ns"] + second["cost"]["time_ns"] // 2
        for start_ns, end_ns, expected in (
            (0, middle_ns, [first, second]), (middle_ns, middle_ns + 10**9, [second, third]),
            (middle_ns, middle_ns, [second]), (0, first["start_ns"] - 1, []),
        ):
            findings = self.window(LOSSY, start_ns, end_ns)["findings"]
            self.assertEqual([o for f in findings for o in f["occurrences"]], expected)
            self.assertEqual(sum(f["cost"]["resent_packets"] for f in findings),
                             sum(o["cost"]["resent_packets"] for o in expected))

    def test_a_failure_keeps_the_cause_that_only_earlier_frames_show(self):
        moment = self.json(FAILED)["findings"][0]["first_ns"]
        report = self.json("--from", moment + 10**8, "--qp=192.0.2.1/17", "--fail-on=error", FAILED,
                           status=1)
        self.assertEqual(report["totals"]["unpaired"], 0)
        self.assertEqual(names(report), {("retry-exceeded", "path-lost"): 3})
        self.assertEqual(report["connections"][0]["severity"], "error")
        self.assertIn("Nothing wrong was found in the window",
                      self.text("--to", moment - 1, "--fail-on=warning", FAILED))

    def test_a_connection_keeps_its_number(self):
        path = self.file(frames.pcap(frame for i in range(3) for frame in frames.exchange(
            "192.0.2.1", "192.0.2.2", (10 + i, 20 + i), 1000 * i)))
        (connection,) = self.json("--from=700us", "--connection=3", path)["connections"]
        self.assertEqual((connection["id"], ends(connection)),
                         (3, {("192.0.2.1", 12), ("192.0.2.2", 22)}))

    def test_pauses_use_the_speed_of_the_interface(self):
        path = self.file(frames.pcapng([frames.pfc(3, 1000)] * 4, b"tap0", 10**10, 7))
        report = self.json("--from=200us", path)
        self.assertEqual(report["pause"][0]["paused_ns"], 2 * 51_200)
        self.assertEqual(report["capture"]["dropped_packets"], 7)

    def test_each_format_says_so_and_counts_from_the_first_frame(self):
        options = ("--from=30ms", "--to=50ms", LOSSY)
        text = self.text(*options)
        self.assert_fits(text)
        self.assertIn("Window Only +0.030000 s to +0.050000 s", unwrapped(text))
        self.assertIn("+0.038149 s, connection 1, frames 213,", text)
        self.assertIn('"window":{"from_ns"', self.text("--format=html", *options))
        rows = list(csv.DictReader(io.StringIO(
            self.text("--format=csv", "--table=timeline", *options))))
        self.assertAlmostEqual(float(rows[0]["start_s"]), 0.03, delta=0.002)
        self.assertEqual(sum(int(row["packets"]) for row in rows),
                         self.json(*options)["capture"]["rdma_packets"])

    def test_a_silence_is_no_fault_of_the_capture(self):
        text = self.text("--from=100ms", "--to=101ms", LOSSY)
        self.assertIn("No RDMA packets in this window", text)
        self.assertNotIn("bypasses", text)

    def test_refusals(self):
        self.assert_refused(["report", "--from=2", "--to=1", LOSSY], "later than")
        self.assert_refused(["report", "--from=0.1", "--to=2001-01-01", LOSSY], "later than")
        self.assert_refused(["report", "--from=1h", LOSSY], "outside", "274 ms from 2026-12-25")
        self.assert_refused(["report", "--to=1", self.file(frames.pcap([]))], "no packets")
