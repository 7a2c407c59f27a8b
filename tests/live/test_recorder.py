"""The flight recorder, fed from files and pipes."""

import shutil
from pathlib import Path

import frames
from harness import FAILED, LOSSY, MANY, STORM, sample
from rig import PCAP_HEADER, Monitor, MonitorTest, lossy, run

START_US = 1_700_000_000 * 10**6


def corrupted(frame):
    return frame[:-5] + b"\x01" + frame[-4:]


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
