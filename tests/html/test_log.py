"""The errors of a job's log, at the top of the page."""

from harness import FAILED
from logs import Failure, content
from test_page import BrowserTest


class Log(BrowserTest):
    def test_the_page_leads_with_why_and_links_to_the_cause(self):
        lines = (Failure("192.0.2.1", 17, "192.0.2.2", 22).ucx_mlx5()
                 + Failure("192.0.2.8", 1, "192.0.2.9", 2).nccl("2.22"))
        self.open("--log", self.file(content(lines), "<b>job.log"), FAILED)
        self.assertEqual(self.browser.evaluate("$('section:not([hidden])').id"), "log")
        self.assertRegex(self.words("#log"), r"(?s)Why: Retries ran out.*<b>job.log:1 UCX on node1"
                                             r".*Not found in the capture.*Capture on node1")
        self.assertEqual(self.browser.evaluate("$('#log a[href^=\"#cause\"]').hash"), "#cause-1")

    def test_without_a_log_there_is_no_section(self):
        self.open(FAILED)
        self.assertTrue(self.browser.evaluate("$('#log').hidden"))

    def test_a_finding_that_is_its_own_cause_is_told_once(self):
        self.open(FAILED)
        self.assertEqual(self.words().count(self.json(FAILED)["causes"][0]["advice"]), 1)
