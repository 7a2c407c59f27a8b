"""Adapters' counters on the page."""

from harness import LOSSY, ROOT
from pages import BrowserTest


class CounterPage(BrowserTest):
    def test_counters_alone(self):
        self.open(ROOT / "tests/counters/mlx5.txt")
        self.assertEqual(self.browser.texts("section:not([hidden]) h2")[:2], ["Causes", "Counters"])
        self.assertIn({"Adapter": "192.0.2.3", "Event": "FCS errors", "Counted": "14",
                       "Over": "10.0 s"}, self.rows("#counted"))
        self.assert_fits_phone_and_paper()

    def test_beside_a_capture(self):
        self.open(LOSSY, self.file(b"eth0 UP 192.0.2.1/24\nrcvd_seq_err 1\nrcvd_seq_err 4\n", "a"))
        self.assertEqual(self.rows("#counted"), [
            {"Adapter": "192.0.2.1", "Event": "Sequence NAKs received", "Counted": "3",
             "Captured": "3", "Comparison": "agrees"}])
