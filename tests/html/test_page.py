"""Opens HTML reports in a browser, and uses them with the mouse and the keyboard."""

import os
import pty
import subprocess

import frames
from clocks import spoiled
from harness import FAILED, HEALTHY, LOSSY, MANY, ROOT, STORM, sample, unwrapped
from pages import GRAPH, BrowserTest

EXCHANGE = frames.exchange("192.0.2.1", "192.0.2.2", (17, 18), 100, messages=5)

# Follows the first link of each finding, and names those whose view lacks a frame or is too wide.
EVIDENCE_OUT_OF_VIEW = """report.findings.filter((finding, i) => {
    const anchor = $(`#finding-${i + 1} li:first-child a[href^="#at"]`), [from, to] = homeRange();
    if (!anchor) return false;
    anchor.click();
    const {frames, connection} = finding.occurrences[0], graph = seen.graphs.get(connection);
    const times = (graph ? pointsOf(graph) : []).filter(it => frames.includes(it.frame));
    return view.range[0] < from || view.range[1] > to
        || times.some(({time}) => time < view.range[0] || time > view.range[1]);
}).map(findingName)"""


class PageTest(BrowserTest):
    def test_every_sample_opens_and_shows_its_findings(self):
        for path in sorted((ROOT / "pcaps").glob("*/*.pcap*")):
            if "receiver-side" in path.name:
                continue
            with self.subTest(path.name):
                self.open("--link-speed", "100G", path)
                findings = self.json("--link-speed", "100G", path)["findings"]
                self.assertEqual(len(self.browser.texts("#findings article")), len(findings))
                told = self.browser.texts("article > p")
                for finding in findings:  # by its cause, if that has the same words
                    self.assertEqual(told.count(finding["summary"]), 1)
                self.assertNotRegex(self.words(), r"undefined|NaN|null|\[object")
                self.assertGreater(self.pixels(GRAPH, "blue"), 0)
                self.assertEqual(self.browser.evaluate(EVIDENCE_OUT_OF_VIEW), [])

    def test_healthy_lossy_and_paused_captures_look_it(self):
        self.open(HEALTHY)
        self.assertIn("Nothing wrong was found", self.words("#findings"))
        self.assertEqual(self.browser.texts("#timeline h3"), ["Rate"])
        self.assertEqual(self.browser.texts(".good dt"), ["Trust", "Pauses"])
        for caveat in self.browser.texts(".good dd"):
            self.assertIn(caveat, unwrapped(self.text(HEALTHY)))

        self.open(LOSSY)
        self.assertEqual(self.browser.texts("#connection .key"),
                         ["Acknowledged", "Sent", "Resent", "NAK"])
        self.assertGreater(self.pixels("#connection .graph", "purple"), 0)
        self.assertTrue(self.browser.texts(".latency rect"))

        self.open(STORM)
        self.assertIn("--link-speed", self.words("#timeline"))
        self.open("--link-speed", "100G", STORM)
        self.browser.hover(self.browser.point_in(".strip .graph"))
        self.assertIn("paused 100%", self.words(".strip .readout"))

    def test_sequence_numbers_rise_through_a_wrap_and_on_iwarp(self):
        for name in ("psn_wrap.sender-side", "iwarp_write_tcp_loss.sender-side"):
            self.open(sample(name))
            low, high = self.browser.evaluate("chosen.plots[0].values")
            end = self.browser.evaluate("connections.get(chosen.id).ends[0]")
            sent = (end["payload_bytes"] - end["retransmitted_bytes"] if "port" in end
                    else end["packets"] - end["retransmitted_packets"])
            self.assertAlmostEqual(high + low, sent, delta=sent / 50)

    def test_zooming_moves_all_graphs(self):
        self.open(LOSSY)
        start, end = whole = self.axis()
        for graph in (GRAPH, "#connection .graph"):
            self.browser.drag(graph, 0.4, 0.6)
            first, last = self.axis()
            self.assertAlmostEqual((last - first) / (end - start), 0.2, delta=0.03)
            self.browser.drag(graph, 0.6, 0.4, shift=True)
            self.assertGreater(self.axis()[0], first)
            self.assertAlmostEqual(self.axis()[1] - self.axis()[0], last - first, delta=1)
            self.browser.click(graph, times=2)
            self.assertEqual(self.axis(), whole)
        self.browser.click("#zoom [title='Zoom in']")
        self.assertAlmostEqual(self.axis()[1] - self.axis()[0], (end - start) / 2, delta=1)

    def test_a_finding_links_to_its_moment_and_connection(self):
        self.open(MANY)
        report = self.json(MANY)
        number, finding = next((i, it) for i, it in enumerate(report["findings"], 1)
                               if len(it["occurrences"]) > 1)
        occurrence = finding["occurrences"][1]
        moment = occurrence["start_ns"] - report["capture"]["start_ns"]
        whole = self.axis()
        self.assertNotEqual(self.words("#connection h2"), f"Connection {occurrence['connection']}")
        for _ in range(2):  # the second time, the address does not change
            self.browser.click(f"#finding-{number} li a[href^='#at']", 1)
            self.browser.wait_for(f"view.range[1] - view.range[0] < {whole[1] - whole[0] - 1}")
            first, last = self.axis()
            self.assertTrue(first < moment < moment + occurrence["cost"]["time_ns"] < last)
            self.assertEqual(self.words("#connection h2"), f"Connection {occurrence['connection']}")
            self.browser.click("#zoom [title='Whole capture']")

    def test_the_table_sorts(self):
        self.open(MANY)
        resent = {it["id"]: sum(end["retransmitted_packets"] for end in it["ends"])
                  for it in self.json(MANY)["connections"]}
        self.browser.evaluate("$('#list .more').click()")
        for descending in (True, False):
            self.sort_by("#list", "Resent")
            self.assertEqual([resent[number] for number in self.listed()],
                             sorted(resent.values(), reverse=descending))
        self.sort_by("#list", "No.")
        self.assertEqual(self.listed(), sorted(resent))

    def test_the_table_filters(self):
        self.open(self.file(frames.pcap(
            EXCHANGE + frames.exchange("192.0.2.10", "192.0.2.2", (30, 31), 5000)
            + frames.exchange("2001:db8::1", "2001:db8::2", (17, 40), 9000))))
        for words, numbers in (("192.0.2.1", [1]), ("192.0.2.2", [1, 2]), ("0x0011", [1, 3]),
                               ("17 DB8", [3]), ("192.0.2.2/31", [2]), ("ipv6", [3]),
                               ("QP 31", [2]), ("qp 2", []), ("connection 2", [2]),
                               ("192.0.2.1 QP 17 -> 192.0.2.2 QP 18:", [1]), ("x", [])):
            self.browser.type("#filter", words)
            self.assertEqual(sorted(self.listed()), numbers, words)
        self.browser.click("#matrix a[href^='#filter=192.0.2.10+192.0.2.2&']")
        self.browser.wait_for("$('#filter').value !== 'x'")
        self.assertEqual(self.listed(), [2])

    def test_hostile_names_stay_text(self):
        markup = '<img src=x onerror=alert(1)>&amp;{{data}}"start_ns":1<!--<script>'
        interface = "</script></pre><b>'\\"
        path = self.file(frames.pcapng(EXCHANGE, interface.encode() + b"\xff", 10**9, 0), markup)
        self.open(path)
        self.assertEqual(self.words("h1"), markup)
        self.assertIn(markup, self.browser.evaluate("document.title"))
        for selector in ("#capture", "#plain"):
            self.assertIn(interface + "\\xff", self.words(selector))
        self.assertEqual(self.browser.texts("img, b"), [])
        self.assertEqual(len(self.browser.texts("script")), 3)

    def test_frames_days_away_do_not_flatten_the_graphs(self):
        start_us, month_us = 1_700_000_000 * 10**6, 30 * 86400 * 10**6
        self.open(self.file(frames.pcap(EXCHANGE[:1], start_us - month_us)
                            + frames.records(EXCHANGE[1:-1], start_us)
                            + frames.records(EXCHANGE[-1:], start_us + month_us)))
        self.assertLess(self.axis()[1] - self.axis()[0], 10**6)
        self.assertIn("2 RDMA packets timed more than a day away", self.words("#left-out"))
        self.browser.click("#zoom [title='With stray times']")
        self.assertGreater(self.axis()[1] - self.axis()[0], 2 * month_us * 1000)

    def test_a_bad_clock_is_named_and_a_withheld_count_is_not_zero(self):
        forms = spoiled(LOSSY.read_bytes())
        self.open(self.file(forms["capture-clock:stray"]))
        self.assertIn("Some timestamps are wild", self.words("#findings"))
        self.assertLess(self.axis()[1] - self.axis()[0], 10**9)
        self.open(self.file(forms["short-snaplen"]))
        self.assertRegex(self.words("#tiles"), r"NAKs\s*unknown")
        self.open(self.file(forms["capture-clock:coarse"]))
        self.assertIn("An unknown span", self.words("#subtitle"))

    def test_captures_with_little_in_them(self):
        for packets in ([], [frames.ARP, frames.LLDP]):
            self.open(self.file(frames.pcap(packets)))
            self.assertIn("nothing was analysed", self.words("#findings"))
        self.open(self.file(frames.pcap([frames.pfc(3, 100)])))
        self.assertIn("Pauses, priority 3", self.browser.texts("#timeline h3"))
        self.open(self.file(frames.pcap(EXCHANGE[:1])))
        self.assertGreater(self.pixels("#connection .graph", "blue"), 0)
        self.open(self.file(frames.pcap(EXCHANGE)[:-9]), status=3)
        self.assertIn("Incomplete", self.words("#findings"))
        self.open("--connection", 99, HEALTHY)
        self.assertNotIn("Nothing wrong", self.words("#findings"))

    def test_dark_on_screen_is_light_on_paper(self):
        self.browser.prefer("dark")
        self.open(FAILED)
        background = "getComputedStyle(document.body).backgroundColor"
        dark = self.browser.evaluate(background)
        self.browser.evaluate(f"addEventListener('beforeprint', () => window.paper = {background})")
        printed = self.folder / "report.pdf"
        printed.write_bytes(self.browser.pdf())
        self.assertEqual(self.browser.evaluate("window.paper"), "rgb(255, 255, 255)")
        self.assertNotEqual(dark, "rgb(255, 255, 255)")
        self.assertEqual(self.browser.evaluate(background), dark)

        # The fill of the goodput graph.
        image = subprocess.check_output(["pdftoppm", "-r", "96", printed])
        self.assertGreater(image.count(bytes.fromhex("cfe4f3")), 500)

    def test_the_page_is_not_written_to_a_terminal(self):
        for end in (ends := pty.openpty()):
            self.addCleanup(os.close, end)
        self.assert_refused(["report", "--format", "html", HEALTHY], "-o", stdout=ends[1])

    def findings_text(self):
        return " ".join(self.browser.texts("#findings"))

    def test_a_window_says_so_and_counts_from_the_first_frame(self):
        self.open("--from=30ms", "--to=50ms", LOSSY)
        self.assertIn("a window, from +0.030000 s to +0.050000 s", self.findings_text())
        self.assertIn("+0.038149 s", self.findings_text())

    def test_a_window_on_a_silence_within_an_episode(self):
        self.open("--from=38.15ms", "--to=38.151ms", LOSSY)
        self.assertIn("No RDMA packets in this window", self.findings_text())
        self.assertIn("+0.038149 s", self.words("#findings li"))
        self.assertEqual(self.browser.texts("#findings a"), [])

    def test_a_finding_in_a_window_leads_to_its_connection(self):
        occurrence = self.json(MANY)["findings"][0]["occurrences"][-1]
        number = occurrence["connection"]
        self.open("--from", occurrence["start_ns"], "--connection", number, MANY)
        self.browser.click(f"#findings a[href='#connection={number}']")
        self.browser.wait_for("!$('#connection').hidden")
        self.assertRegex(self.browser.texts("#connection h2")[0], rf"Connection {number}\b")
