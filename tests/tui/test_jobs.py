"""The Jobs screen."""

from console import TopTest
from harness import HEALTHY, unwrapped
from nccl import host, with_straggler


class Jobs(TopTest):
    def test_it_marks_the_straggler_and_leads_to_its_connections(self):
        capture = self.file(with_straggler(8).pcap())
        cause, = self.json(capture)["causes"]
        top = self.browse(capture, size=(80, 24))
        top.shows("7 Jobs")
        top.press("7")
        screen = top.shows(rf"^\S +1 +2 +{host(2)} .* 704 us", rf"^ +1 +0 +{host(0)} .* -\s*$",
                           "Job: an NCCL ring, 3 hosts", "8 operations took")
        self.assertIn(cause["summary"], unwrapped(screen))
        top.press("Down", "Enter")
        top.shows(f"Filter: {host(2)}", r"\(2 of 3 connections\)")

    def test_other_traffic_has_none(self):
        top = self.browse(HEALTHY)
        top.press("7", "Down", "Enter")
        top.shows("No NCCL or RCCL traffic so far")
