"""The monitor keeps serving and saving, whatever happens to its port and its directory."""

import http.client
import resource
import shutil

import frames
from harness import FAILED, ProgramTest
from rig import Monitor, churn, lossy, stalled_client


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))


class Crowd(ProgramTest):
    def assert_scraped_beside(self, monitor, requests):
        for request in requests:
            self.enterContext(stalled_client(monitor.port, request))
        # Waiting for the server to time the others out would take ten seconds or more.
        scraper = http.client.HTTPConnection("127.0.0.1", monitor.port, timeout=5)
        self.addCleanup(scraper.close)
        scraper.request("GET", "/metrics")
        self.assertIn(b"rocescope_build_info", scraper.getresponse().read())

    def test_a_stalled_scraper_holds_up_nobody(self):
        monitor = Monitor(self, "--max-pairs=4000", feed=frames.pcap(churn(2000)))
        monitor.await_total("captured_frames_total", 12000)
        for request in b"", b"GET /met", b"GET /metrics HTTP/1.0\r\n\r\n":
            self.enterContext(stalled_client(monitor.port, request))
        monitor.feed(frames.records([frames.ARP]))
        monitor.await_total("captured_frames_total", 12001)
        self.assertEqual(monitor.stop()["capture"]["packets"], 12001)

    def test_idle_and_half_sent_connections(self):
        monitor = Monitor(self, feed=frames.pcap([frames.ARP]))
        self.assert_scraped_beside(monitor, [b"", b"GET /metrics HTTP/1.1\r\nHost:"] * 250)

    def test_more_of_them_than_there_are_descriptors(self):
        monitor = Monitor(self, "--save-dir", self.folder / "saved", feed=frames.pcap([]),
                          preexec_fn=few_descriptors)
        self.assert_scraped_beside(monitor, [b"GET /metrics HTTP/1.0\r\n\r\n", b"GET /"] * 250)
        monitor.feed(frames.records(lossy(1)))
        monitor.await_line(event="saved")


class SaveDirectory(ProgramTest):
    def test_missing_parents_are_made(self):
        self.run_program("monitor", "-r", FAILED, "--save-dir", "a//b/./c/", cwd=self.folder)
        self.assertTrue(list((self.folder / "a/b/c").glob("*.pcapng")))
        self.assert_refused(["monitor", "-r", FAILED, "--save-dir", self.file(b"") / "a"],
                            "Not a directory")

    def test_it_is_followed_by_its_name(self):
        saved = self.folder / "parent" / "saved"
        mishaps = [
            lambda: (shutil.rmtree(saved), saved.mkdir()),
            lambda: shutil.rmtree(saved.parent),
            lambda: saved.rename(self.folder / "moved"),
        ]
        traffic = lossy(len(mishaps))
        monitor = Monitor(self, "--save-dir", saved, "--save-interval=0", feed=frames.pcap([]))
        for i, mishap in enumerate(mishaps):
            mishap()
            monitor.feed(frames.records(traffic[8 * i:8 * i + 8], start_us=10**6 * i))
            monitor.wait_until(lambda count=i: len(monitor.lines(event="saved")) > count)
            self.assertTrue(list(saved.glob("*.pcapng")), i)
        self.assertEqual(monitor.total("failed_saves_total"), 0)
