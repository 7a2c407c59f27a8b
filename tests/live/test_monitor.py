"""The stream of findings, fed from files and pipes."""

import json
import os
import subprocess
import time

import frames
from harness import FAILED, LOSSY, PATIENCE, ROOT
from rig import Monitor, MonitorTest, lossy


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
