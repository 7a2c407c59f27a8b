"""A training job on the page: its ranks against time, and its tables."""

from fabrics import simulated
from harness import unwrapped
from nccl import Wire, host, ring, run
from pages import BrowserTest

# The rows of the ranks' graph that have red in them.
RED_ROWS = """(() => {
    const {graph, surface} = jobPlots[0], canvas = surface.querySelector('canvas');
    const pen = canvas.getContext('2d');
    pen.fillStyle = colour('red');
    const red = parseInt(pen.fillStyle.slice(1), 16);
    const pixels = groupsOf(4, pen.getImageData(0, 0, canvas.width, canvas.height).data);
    const lines = groupsOf(canvas.width, pixels.map(([r, g, b]) => r << 16 | g << 8 | b));
    return jobs[0].members.filter(it => lines[graph.toDomYCoord(-it.index) | 0].includes(red))
        .map(it => it.address);
})()"""


class JobPage(BrowserTest):
    def built(self, size, operations, late=None):
        wire = Wire()
        channels = ring(wire, tuple(range(size)))
        run(wire, channels, operations, late and channels[late - 1], 4000, size=64)
        return "--one-point", self.file(wire.pcap())

    def test_a_straggler_has_the_only_red_row(self):
        self.open(*self.built(4, 6, late=2))
        self.assertEqual(self.browser.texts("section:not([hidden]) h2")[:2], ["Causes", "Jobs"])
        self.assertEqual(self.browser.evaluate(RED_ROWS), [host(2)])
        self.assertIn("▲ A rank 2", self.browser.texts("#job .dygraph-axis-label"))
        self.browser.hover(self.browser.point_in("#job .graph", 0.1))
        self.assertRegex(self.words("#job .readout"), r"^Operation 1, \S+ \(rank \d\): entered ")
        self.assert_fits_phone_and_paper()

    def test_it_shows_among_many_ranks_and_narrow_operations(self):
        self.open(*self.built(40, 12, late=33))
        self.browser.open(self.page, "#zoom=0,10000000000")
        self.assertEqual(self.browser.evaluate(RED_ROWS), [host(33)])
        self.assertIn("▲ A rank 33", self.browser.texts("#job .dygraph-axis-label"))
        self.assertIn(host(33), self.rows("#ranks-1")[0]["Host"])

    def test_a_healthy_job_has_none(self):
        self.open(*self.built(3, 3))
        self.assertEqual(self.browser.evaluate(RED_ROWS), [])
        self.assertEqual(self.browser.texts("#job .plot:first-of-type .key"),
                         ["Ready, and waiting", "In the operation"])

    def test_a_hang_names_the_rank_that_never_entered(self):
        taps = simulated("hung_rank").taps
        self.open(*taps)
        self.assertEqual(self.browser.evaluate(RED_ROWS), [self.json(*taps)["causes"][0]["host"]])
        self.assertIn("Never entered", self.browser.texts("#job .key"))

    def test_the_tables_agree_with_the_text_and_sort(self):
        arguments = self.built(4, 6, late=2)
        self.open(*arguments)
        text = unwrapped(self.text("-v", *arguments)).replace(" us", " µs")
        for row in self.rows("#ranks-1"):
            self.assertIn(" ".join([row["Rank"], row["Host"].split()[0], row["Sending"],
                                    row["For receiver"], row["For upstream"]]), text)
        for row in self.rows("#operations-1"):
            self.assertIn(" ".join([row["No."], row["Began"], row["Last to enter"].split()[0],
                                    row["By"], row["Then took"], row["Data"]]), text)
        self.sort_by("#ranks-1", "Last in")
        self.assertEqual(self.rows("#ranks-1")[0]["Rank"], "2")

    def test_an_operation_links_to_its_time(self):
        arguments = self.built(4, 6, late=2)
        self.open(*arguments)
        report = self.json(*arguments)
        starts = [it["start_ns"] - report["capture"]["start_ns"]
                  for it in report["jobs"][0]["operations"]]
        self.browser.click("#operations-1 td a", 3)
        first, last = self.axis()
        self.assertEqual([it for it in starts if first < it < last], [starts[3]])

    def test_another_job_is_chosen_and_back_undoes_it(self):
        wire = Wire()
        run(wire, ring(wire) + ring(wire, (5, 6, 7, 8)))
        self.open("--one-point", self.file(wire.pcap()))
        self.browser.evaluate("$('#chosen-job').focus()")
        self.browser.press("ArrowDown")
        self.browser.wait_for("$('#ranks-2') !== null")
        self.assertEqual(len(self.rows("#ranks-2")), 4)
        self.browser.back()
        self.assertEqual(len(self.rows("#ranks-1")), 3)

    def test_a_summary_has_the_job_without_a_timeline(self):
        summary = self.folder / "job.summary"
        self.text("--format=summary", "-o", summary, *self.built(4, 6, late=2))
        self.open(summary)
        self.assertEqual(self.browser.evaluate(RED_ROWS), [host(2)])
