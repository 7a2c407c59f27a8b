"""The stream of findings and the flight recorder, fed from files and pipes."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import frames
from harness import FAILED, LOSSY, MANY, PATIENCE, ROOT, STORM, ProgramTest, sample
from rig import PCAP_HEADER, Monitor, lossy, run

START_US = 1_700_000_000 * 10**6


def corrupted(frame):
    return frame[:-5] + b"\x01" + frame[-4:]


class MonitorTest(ProgramTest):
    def monitor(self, *arguments, **options):
        """The lines about findings. Those about causes have tests of their own."""
        output, _ = self.run_program("monitor", *arguments, **options)
        return [line for line in map(json.loads, output.splitlines()) if line["event"] != "cause"]


class Stream(MonitorTest):
    def test_a_file_gives_the_report_and_the_findings_that_report_gives(self):
        report = self.folder / "report.json"
        for capture in sorted(ROOT.glob("pcaps/*/*.pcap*")):
            with self.subTest(capture=capture.name):
                lines = self.monitor("-r", capture, "--report", report)
                offline = self.json(capture)
                self.assertEqual(json.loads(report.read_bytes()), offline)
                self.assertEqual({(line["id"], line["cause"]) for line in lines},
                                 {(found["id"], found["cause"]) for found in offline["findings"]})

    def test_what_the_rate_limit_holds_back_is_counted(self):
        lines = self.monitor("-r", self.file(frames.pcap(lossy(50))), "--rate-limit=3",
                             "--ignore=low-entropy")
        self.assertEqual([(line["event"], line["id"], line["count"]) for line in lines],
                         [("ended", "packet-loss", 1)] * 3 + [("suppressed", "packet-loss", 47)])

    def test_a_storm_is_told_while_it_lasts(self):
        xoffs = frames.pcap([frames.pfc(3, 65535)] * 2000)
        monitor = Monitor(self, "--link-speed=100G", feed=xoffs)
        line = monitor.await_line(id="pfc-storm")
        self.assertEqual((line["event"], line["severity"]), ("ongoing", "error"))
        self.assertEqual(monitor.metrics()['findings_total{id="pfc-storm",cause="",'
                                           'severity="error"}'], 1)
        self.assertTrue(monitor.stop()["capture"]["interrupted"])
        self.assertEqual([line["event"] for line in monitor.lines(id="pfc-storm", count=1)],
                         ["ongoing", "ended"])

    def test_a_reader_that_stalls_stops_nothing(self):
        reading, writing = os.pipe()
        monitor = Monitor(self, "--rate-limit=1000000", "--max-connections=100", stdout=writing,
                          feed=frames.pcap(lossy(3000)))
        os.close(writing)
        monitor.await_total("packets_total", 24000)
        self.assertEqual(monitor.stop()["totals"]["nak_sequence"], 3000)
        self.assertIn("standard output did not take", monitor.messages())
        with open(reading, "rb") as taken:
            self.assertEqual(json.loads(taken.readlines()[-1])["id"], "packet-loss")

    def test_a_reader_that_leaves_ends_it(self):
        process = self.start("monitor", "-r", "-", "--max-connections=4", stdin=subprocess.PIPE)
        process.stdout.close()
        process.stdin.write(frames.pcap(lossy(20)))
        process.stdin.flush()
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(process.stderr.read(), b"")

    def test_a_full_disk_is_a_failure_that_spares_the_report(self):
        report = self.folder / "report.json"
        with open("/dev/full", "wb") as full:
            _, errors = self.run_program("monitor", "-r", FAILED, "--report", report, stdout=full,
                                         status=2)
        self.assertIn("No space left", errors)
        self.assertEqual(json.loads(report.read_bytes()), self.json(FAILED))

    def test_speed_paces_a_file(self):
        capture = self.file(frames.pcap([frames.ARP], 0) + frames.records([frames.ARP], 3 * 10**6))
        began = time.monotonic()
        self.monitor("-r", capture, "--speed=10")
        self.assertGreaterEqual(time.monotonic() - began, 0.3)

        monitor = Monitor(self, "-r", capture, "--speed=0.0001")
        monitor.await_total("captured_frames_total", 1)
        self.assertEqual(monitor.stop()["capture"]["packets"], 1)

    def test_a_damaged_file_is_analysed_as_far_as_it_goes(self):
        output, errors = self.run_program("monitor", "-r", self.file(FAILED.read_bytes()[:-9]),
                                          status=3)
        self.assertIn("retry-exceeded", output)
        self.assertIn("capture.pcap", errors)

    def test_wrong_usage(self):
        copy = self.file(LOSSY.read_bytes())
        for arguments, words in (
                (["-i", "a", "-r", LOSSY], "not both"), (["-i", "a", "-i", "a"], "twice"),
                ([LOSSY], "after -r"), (["-i", "a", "--speed=2"], "paces a file"),
                (["-r", LOSSY, "-s", 128], "do not apply"), (["--buffer=12"], "1M to 2G"),
                (["--snaplen=10"], "from 64"), (["--duration=0"], "a time"),
                (["--speed=nan"], "above zero"), (["--listen=::1:9791"], "[::1]:9791"),
                (["--cause-timeout=0"], "from 1s"),
                (["--listen=65536"], "a port"), (["--save-quota=1.5X"], "a size"),
                (["-r", self.folder / "none"], "No such file"),
                (["-r", copy, "--report", copy], "also an input"),
                (["-r", LOSSY, "--report", self.folder / "a" / "b"], "No such file"),
                (["-r", LOSSY, "--save-dir", copy], "Not a directory")):
            with self.subTest(arguments=arguments):
                self.assert_refused(["monitor", *arguments], words)


class Recorder(MonitorTest):
    def record(self, capture, *arguments):
        lines = self.monitor("-r", capture, "--save-dir", self.folder / "saved", *arguments)
        return [Path(line["file"]) for line in lines if line["event"] == "saved"]

    def test_a_recording_shows_its_finding(self):
        for capture, finding in (FAILED, "retry-exceeded"), (LOSSY, "packet-loss"):
            (saved,) = self.record(capture)
            self.assertIn(finding, saved.name)
            self.assertEqual(self.findings(saved), {finding})
        comments = run("tshark", "-r", saved, "-T", "fields", "-e", "frame.comment")
        self.assertRegex(comments, rb"frame \d+: retransmission")

    def test_a_storm_keeps_its_link_speed(self):
        saved = self.record(STORM, "--link-speed=100G", "--save-on=error")
        self.assertEqual([self.findings(path) >= {"pfc-storm"} for path in saved], [True])

    def test_the_moment_outlasts_the_ring(self):
        """Between the trouble and its conclusion, the ring turns many times."""
        capture = self.file(frames.pcap(lossy(1) + [frames.ARP + bytes(1000)] * 20000))
        (saved,) = self.record(capture, "--save-buffer=1M")
        self.assertEqual(self.findings(saved), {"packet-loss"})
        self.assertEqual(self.json(saved)["totals"], self.json(capture)["totals"])

    def test_a_finding_that_grows_is_saved_where_it_grew(self):
        traffic = frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 0, 3000)
        traffic[100], traffic[5000] = corrupted(traffic[100]), corrupted(traffic[5000])
        data = frames.pcap(traffic[:4000])
        monitor = Monitor(self, "--save-dir", self.folder / "saved", "--save-interval=0",
                          "--save-on=info", feed=data)
        monitor.await_line(event="saved")
        monitor.feed(frames.records(traffic[4000:], START_US + 400000))
        monitor.await_total("packets_total", 6000)
        monitor.stop()
        first, second = (run("tshark", "-r", line["file"], "-T", "fields", "-e", "frame.comment")
                         for line in monitor.lines(event="saved"))
        self.assertIn(b"frame 101: bad", first)
        self.assertIn(b"frame 5001: bad", second)

    def test_only_what_is_asked_for_is_saved(self):
        self.assertEqual(self.record(LOSSY, "--save-on=error"), [])
        self.assertEqual(self.record(sample("rc_write")), [])
        (saved,) = self.record(LOSSY, "--save-snaplen=96")
        self.assertGreater(self.json(saved)["capture"]["truncated_packets"], 0)

    def test_the_quota_takes_only_its_own_files_and_errors_last(self):
        (error,) = self.record(FAILED, "--save-quota=100K")
        folder = error.parent
        others = [shutil.copy(error, folder / "rocescope-19990101T000000Z-warning-timeout.pcapng"),
                  shutil.copy(MANY, folder / "rocescope-notes.pcapng"),
                  shutil.copy(error, folder / "kept.pcapng")]
        made = [path for _ in range(12) for path in self.record(LOSSY, "--save-quota=100K")]

        own = set(folder.iterdir()) - set(others)
        self.assertLessEqual(sum(path.stat().st_size for path in own), 100 << 10)
        self.assertLess(len(own), 12)
        for path in error, made[-1], *others:
            self.assertTrue(path.exists(), path)

    def test_a_failed_save_is_told_and_counted(self):
        folder = self.folder / "saved"
        data = frames.pcap(lossy(20))
        monitor = Monitor(self, "--save-dir", folder, "--max-connections=4",
                          feed=data[:PCAP_HEADER])
        folder.rmdir()
        folder.touch()
        monitor.feed(data[PCAP_HEADER:])
        monitor.await_total("failed_saves_total", 1)
        self.assertRegex(monitor.messages(), "cannot save .*packet-loss.*Not a directory")
