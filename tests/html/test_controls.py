"""Back and the address, the keyboard, and what must stay legible on any screen and on paper."""

import re

import frames
from harness import FAILED, LOSSY, MANY, STORM, sample
from pages import DESKTOP, GRAPH, PHONE, TOO_WIDE, BrowserTest, generated

SHOWN = """[view.range, chosen.id, $('#filter').value, $('#only-troubled').checked,
    $('#metric').value, $('#list tbody').textContent]"""

# The least contrast of any text colour with any background, as WCAG defines it.
CONTRAST = """(() => {
    const pen = document.createElement('canvas').getContext('2d');
    const luminance = name => {
        pen.fillStyle = colour(name);
        const [r, g, b] = pen.fillStyle.match(/\\w\\w/g).map(it => parseInt(it, 16) / 255)
            .map(it => it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return Math.min(...['text', 'faint', 'link', 'blue', 'green', 'red', 'amber'].flatMap(ink =>
        ['page', 'card', 'pause-wash'].map(paper => luminance(ink) / luminance(paper))
            .map(it => Math.max(it, 1 / it))));
})()"""

# The mean opacity of a row of pixels near the top of the PSN graph, out of 255.
SHADE = """(() => {
    const canvas = $('#connection .graph canvas');
    const {data} = canvas.getContext('2d').getImageData(100, 6, canvas.width - 120, 1);
    return sum(groupsOf(4, data).map(it => it[3])) / (data.length / 4);
})()"""


class Controls(BrowserTest):
    def focus(self):
        return self.browser.evaluate("document.activeElement.closest('section')?.id")

    def test_back_undoes_each_choice_and_the_address_repeats_it(self):
        self.open(MANY)
        steps = [lambda: self.browser.drag(GRAPH, 0.2, 0.6),
                 lambda: self.browser.click("#list tbody a", 3),
                 lambda: self.sort_by("#list", "Bytes"),
                 lambda: self.browser.type("#filter", "packet-loss"),
                 lambda: self.browser.click("#only-troubled"),
                 lambda: self.browser.click("#matrix a"),
                 lambda: self.browser.click("#findings li a", 2),
                 lambda: self.browser.click("#zoom [title='Whole capture']")]
        history = []
        for step in [lambda: None, *steps]:
            step()
            self.browser.wait_for("choice.timer === null")
            history.append(self.browser.evaluate(f"[location.hash, {SHOWN}]"))
        for before, after in zip(history, history[1:]):
            self.assertNotEqual(before[1], after[1], after[0])
        for _, shown in reversed(history[:-1]):
            self.browser.back()
            self.assertEqual(self.browser.evaluate(SHOWN), shown)
        for fragment, shown in history[3::2]:
            self.browser.open(self.page, fragment)
            self.assertEqual(self.browser.evaluate(SHOWN), shown)

    def test_a_mistyped_address_shows_the_report(self):
        self.open(LOSSY)
        whole = self.axis()
        self.browser.open(self.page, "#zoom=9,x&at=1e3&sort.list=Nothing&metric=0&point=7&%E0")
        self.assertEqual((self.axis(), self.listed()), (whole, [1]))

    def test_another_connection_keeps_the_zoom(self):
        self.open(MANY)
        for zoom in (lambda: self.browser.click("#findings li a"),
                     lambda: self.browser.drag(GRAPH, 0.4, 0.6)):
            zoom()
            before, number = self.axis(), self.browser.evaluate("chosen.id")
            self.browser.click(f"#list tbody tr:not([data-id='{number}']) a")
            self.assertNotEqual(self.browser.evaluate("chosen.id"), number)
            for time, expected in zip(self.axis(), before):
                self.assertAlmostEqual(time, expected, delta=1)
        self.browser.open(self.page, "#zoom=-9000,-8000")
        self.browser.click("#elsewhen a")
        self.assertGreater(self.pixels("#connection .graph", "blue"), 0)

    def test_keys_zoom_and_pan_but_not_in_a_field(self):
        self.open(LOSSY)
        start, end = self.axis()
        for key, first, last in (("+", 0.25, 0.75), ("ArrowRight", 0.45, 0.95),
                                 ("ArrowLeft", 0.25, 0.75), ("-", 0, 1)):
            self.browser.press(key)
            for time, share in zip(self.axis(), (first, last)):
                self.assertAlmostEqual(time, start + share * (end - start), delta=5, msg=key)
        before = self.axis()
        self.browser.click("#filter")
        self.browser.press("+")
        self.assertEqual(self.axis(), before)

    def test_tab_goes_on_from_where_a_link_led(self):
        self.open(MANY)
        for link, section in (("#findings li a", "timeline"), ("#list tbody a", "connection"),
                              ("#matrix a", "connections"), ("nav [href='#hosts']", "hosts")):
            self.browser.click(link)
            self.browser.press("Tab")
            self.assertEqual(self.focus(), section)

    def test_the_matrix_is_one_stop_with_arrow_keys_inside(self):
        self.open(generated(self.folder / "hosts.pcap", packets=3000, connections=64, hosts=4))
        whole = self.axis()
        self.browser.evaluate("$('#metric').focus()")
        visited = set()
        for key in ("Tab", "ArrowRight", "ArrowDown", "ArrowLeft"):
            self.browser.press(key)
            visited.add(self.words("#cell"))
        self.assertEqual((len(visited), self.axis()), (4, whole))
        self.browser.press("Tab")
        self.assertNotEqual(self.focus(), "hosts")

    def test_a_fatal_nak_is_shown_with_the_refused_request(self):
        path = sample("remote_access_error")
        self.open(path)
        self.browser.click("#findings li a")
        self.assertIn("Frames in question", self.browser.texts("#connection .key"))
        in_view = self.browser.evaluate("""pointsOf(seen.graphs.get(1))
            .filter(it => it.time > view.range[0] && it.time < view.range[1])
            .map(it => it.frame)""")
        self.assertLessEqual(set(self.json(path)["findings"][0]["frames"]), set(in_view))
        self.assertTrue(self.browser.evaluate(
            "$('#connection .graph').getBoundingClientRect().bottom <= innerHeight + 1"))

    def test_pauses_shade_by_their_share_of_the_time(self):
        exchange = frames.exchange("192.0.2.1", "192.0.2.2", (17, 18), 100, messages=1500)
        path = self.file(frames.pcap([it for sent in exchange for it in (sent, frames.pfc(3, 1))]))
        for arguments in (["--link-speed", "400G", path], [path]):
            self.open(*arguments)
            self.assertRegex(self.words("#connection .key"), "by any sender")
            self.assertLess(self.browser.evaluate(SHADE), 16)
        self.open("--link-speed", "100G", STORM)
        self.assertGreater(self.browser.evaluate(SHADE), 32)

    def test_the_value_under_the_pointer_is_whole_at_any_width(self):
        self.open(LOSSY)
        for size in (DESKTOP, (1024, 768), PHONE):
            self.browser.resize(*size)
            self.browser.open(self.page)
            self.browser.click("#findings li a")
            self.browser.hover(self.browser.evaluate("""(() => {
                const {graph, surface} = chosen.plots[0];
                surface.scrollIntoView({block: 'center'});
                const {left, top, height} = surface.getBoundingClientRect();
                const psn = pointsOf(seen.graphs.get(1)).find(it => it.frame === view.frames[0]);
                return {x: left + graph.toDomXCoord(psn.time), y: top + graph.toDomYCoord(
                    psn.psn - connections.get(1).ends[0].first_psn)};
            })()"""))
            self.assertRegex(self.words("#connection .readout"), r"^Frame \d+, .* PSN \d+$")
            self.assertEqual(self.browser.evaluate(TOO_WIDE), [])

    def test_all_kinds_of_page_fit_a_phone_and_the_paper(self):
        hosts = [f"2001:db8:1234:5678:9abc:def0:1234:{i:04x}" for i in range(0x1000, 0x1009)]
        wide = self.file(frames.pcap([packet for i, pair in enumerate(zip(hosts, hosts[1:]))
                                      for packet in frames.exchange(*pair, (i + 9, i + 99), 5)]))
        for path in (wide, FAILED, STORM, *map(sample, ("nvme_of", "trust_dscp", "lossy_class"))):
            with self.subTest(path.name):
                self.open(path)
                self.assert_fits_phone_and_paper()
        self.browser.resize(*PHONE)
        self.open(FAILED)
        self.assertLess(self.browser.evaluate("$('#finding-1 code').offsetHeight"), 30)

    def test_a_table_has_its_headings_on_every_sheet(self):
        self.open(generated(self.folder / "rows.pcap", packets=9000, connections=150, hosts=4))
        self.browser.click("#list .more")
        row = re.compile(r"\d+\.\d+/\d+ +[\d.]+/\d+ +RC")
        sheets = [sheet for sheet in self.printed_sheets() if row.search(sheet)]
        self.assertGreater(len(sheets), 1)
        for sheet in sheets:
            self.assertRegex(sheet, r"From +To +Type .*Findings")

    def test_text_has_enough_contrast_in_both_themes(self):
        self.open(LOSSY)
        for _ in ("light", "dark"):
            self.assertGreaterEqual(self.browser.evaluate(CONTRAST), 4.5)
            self.browser.click("#theme")
