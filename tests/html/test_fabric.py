"""The causes, the drawing of the fabric and the choice of a point."""

import json
import shutil

import sflow
from fabrics import address, ring, simulated
from harness import HEALTHY, LOSSY, sample
from pages import BrowserTest

BOTH_SIDES = (LOSSY, sample("write_drops.receiver-side"))


class Fabric(BrowserTest):
    def labels(self, selector):
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                                     ".map(it => it.getAttribute('aria-label'))")

    def wait_for_point(self, name):
        self.browser.wait_for(f"$('#plots h3').textContent.includes('at point {name},')")

    def test_the_cause_is_first_and_marked_with_the_spread_of_its_pauses(self):
        taps = simulated("pause_storm").taps
        self.open(*taps)
        report = self.json(*taps)
        (cause,) = report["causes"]
        self.assertEqual(self.browser.texts("section:not([hidden]) h2")[:3],
                         ["Causes", "Fabric", "Findings"])
        self.assertEqual(self.browser.texts("#causes article > p"), [cause["summary"]])
        (blamed,) = self.labels(".place.blamed")
        self.assertIn(cause["host"], blamed)
        paused = [point for point in report["points"] if point["xoff"]]
        self.assertEqual(len(self.labels(".place.paused")), len(paused))
        self.assertGreater(len(self.labels(".link.paused")), 1)
        self.assertNotRegex(self.words(), r"undefined|NaN|null|\[object")

    def test_sflow_is_said_to_be_estimated_and_has_its_ports(self):
        self.open(self.file(sflow.capture(sflow.datagrams(
            [("192.0.2.9", sflow.flow(sflow.packet("10.0.0.1", "10.0.0.2", 5, 90 * n), 90))
             for n in range(40)]))))
        self.assertIn("1 packet in 90: counts and rates are estimates", self.words())
        self.assertIn("192.0.2.9-port2", [it["Port"] for it in self.rows("#by-port")])
        self.assertRegex(self.words("#detail"),
                         r"Packetsabout 3,\d+.*Resentunknown.*192.0.2.9 \(in ")
        self.assertNotIn("None of the sFlow samples", self.words())
        self.assert_fits_phone_and_paper()
        self.assertNotRegex(self.words(), r"undefined|NaN|null|\[object")

    def test_a_lossy_link_is_marked_between_its_points(self):
        self.open(*BOTH_SIDES)
        (title,) = self.browser.texts(".link.blamed.lossy title")
        self.assertRegex(title, r"sender-side → \S+receiver-side: 1 flow, 3 lost")

    def test_a_healthy_page_leads_with_the_all_clear(self):
        for arguments in ([HEALTHY], [ring(self.folder / "ring", 4)]):
            self.open(*arguments)
            self.assertIn("Nothing wrong", self.browser.texts("section:not([hidden])")[0])

    def test_every_link_of_a_cause_leads_somewhere(self):
        self.open(*simulated("pause_storm").taps)
        links = self.browser.evaluate("[...$('#causes').querySelectorAll('a')].map(a => a.hash)")
        self.assertGreater(len(links), 5)
        for link in links:
            self.browser.open(self.page, link)
            if link.startswith("#finding"):
                self.assertIn("A. Pause storm", self.words(link))
            else:
                self.assertGreater(self.pixels("#connection .graph", "blue"), 0, link)

    def test_a_point_is_chosen_with_the_keyboard_and_back_undoes_it(self):
        taps = simulated("pause_storm").taps
        self.open(*taps)
        report = self.json(*taps)
        (own,) = (it["name"] for it in report["points"]
                  if it["host"] == report["causes"][0]["host"])
        self.wait_for_point(own)
        self.browser.click("#zoom [title='Zoom in']")
        zoom = self.axis()
        self.assertEqual(len(self.labels("#drawing [tabindex='0']")), 1)
        self.browser.evaluate("$('#drawing [tabindex=\"0\"]').focus()")
        self.browser.press("ArrowRight")
        other = self.browser.evaluate("drawing.current.name")
        self.assertIn(f"Point {other}.", self.words("#place"))
        self.browser.press("Enter")
        self.wait_for_point(other)
        self.assertEqual(self.axis(), zoom)
        self.assertEqual(self.browser.evaluate("document.activeElement.id"), "timeline")
        self.browser.back()
        self.wait_for_point(own)

    def test_points_share_one_time_axis_whatever_their_clocks(self):
        taps = simulated("pause_storm").taps
        self.open(*taps)
        offsets = [it["clock_offset_ns"] for it in self.json(*taps)["points"] if it["host"]]
        self.assertGreater(max(offsets) - min(offsets), 10**6)
        starts = self.browser.evaluate(
            "views.filter(it => report.points[it.point].host).map(it => it.timeline.main[0])")
        self.assertLess(max(starts) - min(starts), 10**5)

    def test_a_finding_leads_to_its_point_and_frame(self):
        self.open(*reversed(BOTH_SIDES))
        occurrence = self.json(*reversed(BOTH_SIDES))["findings"][0]["occurrences"][0]
        self.browser.open(self.page, "#point=0")
        self.wait_for_point("write_drops.receiver-side")
        self.browser.click("#finding-1 li a[href^='#at']")
        self.wait_for_point(occurrence["point"])
        self.assertIn(f"at point {occurrence['point']}", self.words("#finding-1 li"))
        naks = self.browser.evaluate("pointsOf(seen.graphs.get(chosen.id))"
                                     ".filter(it => it.kind === 'nak').map(it => it.frame)")
        self.assertTrue(set(naks) & set(occurrence["frames"]))

    def test_hosts_sort_and_lead_to_their_connections(self):
        taps = simulated("pause_storm").taps
        self.open(*taps)
        hosts = sorted(self.json(*taps)["hosts"], key=lambda it: -it["sent"]["mean_bps"])
        self.sort_by("#by-host", "Sent")
        self.assertEqual(self.browser.texts("#by-host td:first-child"),
                         [host["address"] for host in hosts])
        self.browser.click("#by-host td a")
        self.browser.wait_for("$('#filter').value !== ''")
        self.assertEqual(len(self.browser.texts("#connections tbody tr")), hosts[0]["connections"])

    def test_fits_a_phone_and_the_paper(self):
        self.open(*simulated("pause_storm").taps)
        self.assert_fits_phone_and_paper()

    def test_a_large_fabric_shows_the_neighbourhood_of_the_cause(self):
        self.open(ring(self.folder / "ring", 300, refused=[250]))
        drawn = " ".join(self.labels(".place"))
        self.assertEqual(len(self.labels(".place")), 80)
        for host, is_drawn in (250, True), (240, True), (260, True), (100, False):
            self.assertEqual(f"node{host:04}" in drawn or f"{address(host)}," in drawn, is_drawn)
        self.assertIn("nearest to the causes", self.words("#fabric"))
        self.assertIn("284 of 300 points’ timelines", self.words("#left-out"))
        self.assertLess(self.page.stat().st_size, 5_000_000)

    def test_names_of_points_stay_text(self):
        names = ("<img src=x onerror=alert(1)>", '<b>"since_ns":1')
        self.open(*(shutil.copy(path, self.folder / name) for path, name in zip(BOTH_SIDES, names)))
        for name in names:
            for selector in ("#causes h3", "#by-point", "#point", "#drawing title"):
                self.assertIn(name, self.words(selector))
        self.assertEqual(self.browser.texts("img, b"), [])
