"""The tables of storage and of rules."""

from harness import sample, unwrapped
from pages import BrowserTest

STORAGE = ("nvme_slow_target", "nvme_lost_completions.host-side", "nvme_of", "nfs_rdma")


class Sections(BrowserTest):
    def assert_in_text(self, table, headings, text):
        rows = self.rows(table)
        self.assertTrue(rows)
        for row in rows:
            cells = " ".join(row[it] for it in headings if it in row)
            self.assertIn(cells.replace("µs", "us").replace("–", "-"), text)

    def test_storage_has_the_text_reports_figures(self):
        for path in map(sample, STORAGE):
            with self.subTest(path.name):
                self.open(path)
                text = unwrapped(self.text("-v", "--top=all", path))
                self.assert_in_text("#targets", ["Address", "Protocol", "Kind", "Commands", "p50",
                                                 "p99", "Max", "Target", "Network"], text)
                self.assert_in_text("#slowest", ["Latency", "Target", "Network", "Unclear",
                                                 "Frames"], text)
                self.assert_in_text("#queues", ["No.", "Host", "Target", "Protocol", "Queue",
                                                "Mean depth", "Max depth"], text)
                self.assert_in_text("#commands", ["IOPS", "Bytes", "Min size", "Mean size"], text)
                self.assert_in_text("#latencies", ["Kind", "p50", "p99", "Max", "Target p50",
                                                   "Target p99", "Network p50", "Network p99"],
                                    text)
                self.assert_fits_phone_and_paper()

    def test_storage_sorts_and_leads_to_connections_and_frames(self):
        path = sample("nvme_slow_target")
        self.open(path)
        report = self.json(path)
        self.sort_by("#targets", "Commands")
        self.assertEqual([int(it["Commands"].replace(",", "")) for it in self.rows("#targets")],
                         sorted((it["commands"] for it in report["storage_targets"]), reverse=True))
        self.browser.click("#queues td a")
        self.assertEqual(self.words("#connection h2"),
                         f"Connection {report['nvme'][0]['connection']}")
        self.browser.click("#slowest td a[href^='#at']")
        slowest = report["slowest_commands"][0]
        self.assertEqual(self.browser.evaluate("view.frames"), slowest["frames"])
        first, last = self.axis()
        self.assertTrue(slowest["latency_ns"] < last - first < 3 * slowest["latency_ns"])

    def test_broken_rules_come_first_and_lead_to_their_findings(self):
        path = sample("psn_reused")
        self.open("--strict", path)
        broken = [it["id"] for it in self.json("--strict", path)["rules"]
                  if it["result"] == "broken"]
        self.assertEqual([it["Rule"] for it in self.rows("#rulings")[:len(broken)]], broken)
        self.browser.click("#rulings td a")
        self.assertIn(broken[0], self.browser.evaluate("document.activeElement.textContent"))
        self.assert_fits_phone_and_paper()
