"""The base of the tests that open a report. BROWSER=firefox runs them there, not in Chromium."""

import atexit
import functools
import json
import os
import subprocess

from harness import ROOT, ProgramTest

if os.environ.get("BROWSER") == "firefox":
    from firefox import Firefox as Browser
else:
    from chromium import Chromium as Browser

GENERATE = os.environ.get("GENERATE", str(ROOT / "build/tests/bench/bench_generate"))
GRAPH = "#timeline .graph"
PHONE, DESKTOP = (390, 800), (1280, 900)

# What reaches beyond the page's column, or has more in it than it shows.
TOO_WIDE = """(() => {
    const {left, right} = $('main').getBoundingClientRect();
    return [...$('main').querySelectorAll(':not(.graph *, #marks *, option)')].filter(it => {
        const box = it.getBoundingClientRect();
        return box.width && (box.left < left - 1 || box.right > right + 1
            || it.matches('.fit, .readout') && it.scrollWidth > it.clientWidth + 1);
    }).slice(0, 3).map(it => `${it.closest('[id]')?.id} ${it.outerHTML.slice(0, 80)}`);
})()"""


@functools.cache
def shared_browser():
    browser = Browser()
    atexit.register(browser.close)
    return browser


def generated(path, **options):
    arguments = [f"--{name}={value}" for name, value in {"snaplen": 80, **options}.items()]
    subprocess.run([GENERATE, *arguments, path], check=True, stdout=subprocess.DEVNULL)
    return path


class BrowserTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = shared_browser()

    def setUp(self):
        super().setUp()
        self.page = None
        self.browser.prefer("light")
        self.browser.resize(*DESKTOP)

    def tearDown(self):
        self.assert_quiet()

    def assert_quiet(self):
        """No console message, and no request but for the page itself."""
        if self.page:
            self.browser.evaluate("0")
            self.assertEqual(self.browser.complaints, [])
            fetched = {url for url in self.browser.requests if not url.startswith("data:")}
            self.assertLessEqual(fetched, {self.page.as_uri()})

    def open(self, *arguments, **options):
        self.assert_quiet()
        self.page = self.folder / "report.html"
        self.text("--format", "html", "-o", self.page, *arguments, **options)
        self.browser.open(self.page)
        self.assertTrue(self.browser.evaluate("$('#plain').hidden"), self.browser.complaints)

    def words(self, selector="main"):
        return " ".join(self.browser.texts(selector))

    def axis(self):
        """The time that is in view, which must be the same on all graphs."""
        ranges = self.browser.evaluate("[...view.plots].map(plot => plot.graph.xAxisRange())")
        (shared,) = {tuple(it) for it in ranges}
        return shared

    def pixels(self, selector, colour):
        """How many of a graph's pixels have this colour of the style sheet."""
        return self.browser.evaluate(f"""(() => {{
            const canvas = $('{selector} canvas'), pen = canvas.getContext('2d');
            pen.fillStyle = colour('{colour}');
            const rgb = parseInt(pen.fillStyle.slice(1), 16);
            const bytes = pen.getImageData(0, 0, canvas.width, canvas.height).data;
            return groupsOf(4, bytes).filter(([r, g, b]) => (r << 16 | g << 8 | b) === rgb).length;
        }})()""")

    def listed(self):
        return self.browser.evaluate(
            "[...document.querySelectorAll('#list tbody tr')].map(row => +row.dataset.id)")

    def sort_by(self, table, heading):
        self.browser.click(f"{table} th button", self.browser.texts(f"{table} th").index(heading))

    def rows(self, table):
        """Each as its cells' texts by their headings."""
        headings = self.browser.texts(f"{table} thead th")
        rows = self.browser.evaluate(f"[...$({json.dumps(table)}).querySelector('tbody').rows]"
                                     ".map(row => [...row.cells].map(it => it.textContent))")
        return [dict(zip(headings, row)) for row in rows]

    def assert_fits_phone_and_paper(self):
        self.browser.resize(*PHONE)
        self.browser.evaluate("dispatchEvent(new Event('resize'))")
        self.assertEqual(self.browser.evaluate(TOO_WIDE), [])
        self.assertTrue(self.browser.evaluate(
            "document.documentElement.scrollWidth <= innerWidth && innerWidth === 390"))
        self.browser.resize(*DESKTOP)
        self.browser.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.assertEqual(self.browser.evaluate(TOO_WIDE), [])
        self.browser.evaluate("dispatchEvent(new Event('afterprint'))")

    def printed_sheets(self):
        path = self.folder / "report.pdf"
        path.write_bytes(self.browser.pdf())
        return subprocess.check_output(["pdftotext", "-layout", path, "-"], text=True).split("\f")
