"""`report --format summary`, and that a summary stands in for its capture."""

import os
import pty
import shutil
import subprocess

from harness import FAILED, HEALTHY, LOSSY, PATIENCE, PROGRAM, ROOT, STORM, sample
from summarising import SummaryTest, records_of, results, zstd

RECEIVER = sample("write_drops.receiver-side")


class SameReport(SummaryTest):
    def test_every_sample(self):
        for capture in sorted((ROOT / "pcaps").glob("*/*.pcap*")):
            with self.subTest(capture.name):
                self.assertEqual(results(self.json(self.summarise(capture))),
                                 results(self.json(capture)))

    def test_the_options_of_the_analysis_are_kept(self):
        options = ["--link-speed", "25G", "--ignore", "pfc-pause", "--filter", "len > 1", STORM]
        self.assertEqual(results(self.json(self.summarise(*options))), results(self.json(*options)))

    def test_connections_are_selected_when_it_is_read(self):
        capture = sample("many_qps_drops.receiver-side")
        for options in (["--connection", "2"], ["--sort", "timeouts", "--top", "3"]):
            self.assertEqual(results(self.json(*options, self.summarise(capture))),
                             results(self.json(*options, capture)))

    def test_findings_are_ignored_when_it_is_read(self):
        capture = sample("many_qps_drops.receiver-side")
        self.assertLess({"packet-loss"}, self.findings(capture))
        self.assertEqual(results(self.json("--ignore", "packet-loss", self.summarise(capture))),
                         results(self.json("--ignore", "packet-loss", capture)))

    def test_a_stretch_of_time(self):
        options = ["--from", "0.01", "--to", "0.05", sample("many_qps_drops.receiver-side")]
        got, want = self.json(self.summarise(*options)), self.json(*options)
        self.assertLess(want["totals"]["packets"], want["capture"]["window"]["whole"]["packets"])
        self.assertEqual(got["totals"], want["totals"])
        self.assertEqual(*([(finding["id"], finding["count"]) for finding in report["findings"]]
                           for report in (got, want)))

    def test_html_says_that_it_has_no_series(self):
        page, errors = self.run_program("report", "--format", "html", self.summarise(LOSSY))
        self.assertIn("packet-loss", page)
        self.assertIn("no series", errors)

    def test_fail_on_and_csv(self):
        summary = self.summarise(FAILED)
        self.text("--fail-on", "error", summary, status=1)
        self.assertEqual(self.text("--format", "csv", summary),
                         self.text("--format", "csv", FAILED))

    def test_several_points_in_one_summary_or_in_their_own_or_mixed(self):
        expected = results(self.json(LOSSY, RECEIVER))
        self.assertEqual(len(expected["points"]), 2)
        near, far = self.summarise(LOSSY, name="a.summary"), self.summarise(RECEIVER, name="b")
        joined = self.file(near.read_bytes() + far.read_bytes(), "joined.summary")
        for inputs in ([self.summarise(LOSSY, RECEIVER)], [near, far], [near, RECEIVER], [joined],
                       [self.summarise(near, far, name="again.summary")]):
            with self.subTest(inputs):
                self.assertEqual(results(self.json(*inputs)), expected)

    def test_a_capture_that_was_cut_stays_incomplete(self):
        summary = self.summarise(self.file(LOSSY.read_bytes()[:-9]), status=3)
        self.assertFalse(self.json(summary, status=3)["capture"]["complete"])


class Contents(SummaryTest):
    def test_it_is_the_same_on_any_number_of_threads(self):
        capture = sample("many_qps_drops.receiver-side")
        self.assertEqual(self.summarise("--threads", "1", capture).read_bytes(),
                         self.summarise("--threads", "5", capture).read_bytes())

    def test_it_holds_no_payload(self):
        original = HEALTHY.read_bytes()
        self.assertIn(b"rdma-ping", original)
        made = [self.summarise("--no-icrc", self.file(content)).read_bytes()
                for content in (original, original.replace(b"rdma-ping", b"RDMA-PONG"))]
        self.assertEqual(*made)

    def test_it_does_not_grow_with_the_packets(self):
        generator = os.path.join(os.path.dirname(PROGRAM), "tests", "bench", "bench_generate")
        capture, sizes = self.folder / "generated.pcap", []
        for packets in (20_000, 200_000):
            subprocess.run([generator, f"--packets={packets}", "--connections=8", "--losses=5000",
                            "--snaplen=128", capture], stdout=subprocess.DEVNULL,
                           timeout=PATIENCE, check=True)
            sizes.append(len(zstd(self.summarise(capture).read_bytes(), "-d")))
        self.assertLess(sizes[1], 1.5 * sizes[0])


class Names(SummaryTest):
    def on_host(self, host, capture, name):
        (self.folder / host).mkdir()
        return self.summarise(self.file(capture.read_bytes(), f"{host}/capture.pcap"), name=name)

    def test_a_point_keeps_its_name(self):
        self.assertEqual(self.names(self.summarise(self.file(LOSSY.read_bytes(), "host3.pcap"))),
                         ["host3"])
        self.assertEqual(self.names(self.summarise(f"--point=rack 7={LOSSY}")), ["rack 7"])

    def test_points_of_one_name_are_called_after_their_summaries(self):
        self.assertEqual(self.names(self.on_host("a", LOSSY, "host3.summary"),
                                    self.on_host("b", RECEIVER, "host4.summary")),
                         ["host3", "host4"])

    def test_point_renames_a_summary(self):
        self.assertEqual(self.names(f"--point=leaf={self.summarise(LOSSY)}"), ["leaf"])

    def test_any_bytes_survive(self):
        capture = self.file(LOSSY.read_bytes(), os.fsdecode(b'\xff\x1b[2J%41"\\\n\xc3\xa9.pcap'))
        summary = self.summarise(capture)
        self.assertEqual(self.names(summary), self.names(capture))
        self.assertNotIn("\x1b", self.text(summary))


class Refusals(SummaryTest):
    def test_not_to_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assert_refused(["report", "--format", "summary", LOSSY], "terminal", "-o",
                            stdout=theirs)

    def test_it_replaces_a_summary_and_no_capture(self):
        summary = self.summarise(LOSSY)
        self.assertEqual(self.summarise(STORM), summary)
        self.assertIn("pause", {kind for record in records_of(summary) for kind in record})
        capture = self.file(LOSSY.read_bytes())
        self.assert_refused(["report", "--format", "summary", "-o", capture, STORM], "a capture")
        self.assert_refused(["report", "-o", summary.rename(self.folder / "kept"), STORM],
                            "will not replace", "it is a summary")

    def test_it_is_of_the_whole_point(self):
        for option in (["--host", "10.0.0.1"], ["--connection", "1"]):
            self.assert_refused(["report", "--format", "summary", *option, LOSSY], "summary")

    def test_a_lone_pipe_is_taken_for_a_capture(self):
        self.assert_refused(["report", "-"], "a rocescope summary", "from the file",
                            input=self.summarise(LOSSY).read_bytes())

    def test_what_needs_packets(self):
        summary = self.summarise(LOSSY)
        for arguments in (["dump"], ["extract", "-o", self.folder / "out.pcapng"],
                          ["compare", LOSSY], ["report", "--from", "0.1"]):
            with self.subTest(arguments):
                self.assert_refused([*arguments, summary], summary, "summary", "no packets")


class FanOut(SummaryTest):
    def test_gnu_parallel(self):
        """As in docs/summaries.md. A folder stands for each host, and nothing leaves this one."""
        for host, capture in (("sender", LOSSY), ("receiver", RECEIVER)):
            (self.folder / host).mkdir()
            shutil.copy(capture, self.folder / host / "capture.pcap")
        (self.folder / "summaries").mkdir()
        job = 'cd {} && "$ROCESCOPE" report --format summary --point {}=capture.pcap'
        subprocess.run(["parallel", "--plain", "--halt", "now,fail=1",
                        f"({job}) > summaries/{{}}.summary", ":::", "sender", "receiver"],
                       cwd=self.folder, timeout=PATIENCE, check=True, stdin=subprocess.DEVNULL,
                       env={**os.environ, "ROCESCOPE": PROGRAM, "HOME": str(self.folder)})
        report = results(self.json(self.folder / "summaries"))
        self.assertEqual(report, results(self.json(f"--point=receiver={RECEIVER}",
                                                   f"--point=sender={LOSSY}")))
        self.assertEqual(report["causes"][0]["id"], "lossy-link")
