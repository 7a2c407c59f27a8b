"""Whoever has only the page of a large capture must find every answer in it."""

import re

from pages import BrowserTest, generated

NAKS = ("nak_sequence", "nak_rnr", "nak_fatal")
RANKS = {None: 0, "info": 1, "warning": 2, "error": 3}


def both(*keys):
    return lambda it: sum(end[key] or 0 for end in it["ends"] for key in keys)


def end_of(index):
    return lambda it: (*map(int, it["ends"][index]["address"].split(".")),
                       it["ends"][index]["qpn"] or -1)


def p99(connection):
    return max((end[key]["p99_ns"] for end in connection["ends"]
                for key in ("ack_latency", "read_latency") if end[key]), default=None)


COLUMNS = {
    "No.": lambda it: it["id"], "From": end_of(0), "To": end_of(1),
    "Type": lambda it: it["transport"], "Bytes": both("wire_bytes"), "p99": p99,
    "Goodput": lambda it: (both("goodput_bps")(it)
                           if any(end["goodput_bps"] is not None for end in it["ends"]) else None),
    "Resent": both("retransmitted_packets"), "NAKs": both(*NAKS), "Timeouts": both("timeouts"),
    "CE": both("ecn_ce"), "CNPs": both("cnp"), "Unseen": both("unseen_packets"),
    "Findings": lambda it: (RANKS[it["severity"]], both("retransmitted_packets", *NAKS)(it)),
}

# Clicks each link that the selector finds, and returns what the page then shows.
FOLLOW = """(selector, shown) => [...document.querySelectorAll(selector)].map(anchor => {
    const {hash} = anchor;
    anchor.click();
    return [hash, shown()];
})"""
FIRST_ROW = "() => +$('#list tbody tr')?.dataset.id"


class Large(BrowserTest):
    def open_generated(self, **options):
        path = generated(self.folder / "large.pcap", **options)
        self.open("-", input=path.read_bytes())
        self.connections = {it["id"]: it for it in self.json(path)["connections"]}

    def follow(self, selector, shown):
        followed = self.browser.evaluate(f"({FOLLOW})(`{selector}`, {shown})")
        self.assertTrue(followed, selector)
        return followed

    def assert_sorted_as_json(self, heading):
        """The first rows are the top of all connections, or the bottom."""
        self.sort_by("#list", heading)
        descending = self.browser.evaluate("$('#list [aria-sort]').ariaSort") == "descending"
        values = [COLUMNS[heading](it) for it in self.connections.values()]
        shown = [COLUMNS[heading](self.connections[number]) for number in self.listed()]
        self.assertEqual(shown, sorted((it for it in values if it is not None),
                                       reverse=descending)[:25], heading)

    def assert_cells_lead_to_their_top(self, metric, score):
        self.browser.evaluate(f"choose({{metric: '{metric}'}})")
        named = set(self.browser.texts("#matrix tbody th"))
        cells = {}
        for it in self.connections.values():
            hosts = (end["address"] if end["address"] in named else "others" for end in it["ends"])
            cells.setdefault(tuple(sorted(hosts)), []).append(it)
        for link, first in self.follow("#matrix a", FIRST_ROW):
            members = cells[tuple(sorted(re.search("filter=([^&]*)", link)[1].split("+")))]
            self.assertIn(self.connections[first], members)
            self.assertEqual(score(self.connections[first]), max(map(score, members)), link)

    def assert_links_lead_somewhere(self):
        for link, (heading, rows) in self.follow(
                "article a[href*='connection=']",
                "() => [$('#connection h2').textContent, $('#detail tbody')?.rows.length]"):
            self.assertEqual(heading, "Connection " + re.search(r"connection=(\d+)", link)[1])
            self.assertGreater(rows, 10, link)
        for link, first in self.follow(":is(article, #fabric) a[href^='#filter']", FIRST_ROW):
            connection = self.connections[first]
            self.assertIn(link.removeprefix("#filter="),
                          connection["findings"] + [end["address"] for end in connection["ends"]])
        for link, focus in self.follow("a[href^='#']:not([href*='='])",
                                       "() => document.activeElement.id"):
            self.assertEqual(link, "#" + focus)

    def test_thousands_of_connections_are_all_there(self):
        self.open_generated(packets=400_000, connections=4096, losses=5000, pauses=100)
        self.assertLess(self.page.stat().st_size, 5_000_000)
        self.assertEqual(self.browser.evaluate("connections.size"), len(self.connections))
        self.assertGreater(len(self.connections), 4000)
        self.assertRegex(self.words("#left-out"), r"32 of 64 hosts")
        for heading in self.browser.texts("#list th"):
            for _ in ("one way", "the other"):
                self.assert_sorted_as_json(heading)
        self.assert_fits_phone_and_paper()
        self.assert_links_lead_somewhere()
        self.assert_cells_lead_to_their_top("wire_bytes", COLUMNS["Bytes"])

        for index in range(3):
            self.browser.click("#finding-1 li a[href^='#at']", index)
            self.assertGreater(self.pixels("#connection .graph", "purple"), 0)

    def test_beyond_the_cap_the_top_of_each_column_and_cell_stays(self):
        self.open_generated(packets=700_000, connections=80_000, hosts=8, losses=5000)
        self.assertGreater(len(self.connections), 32768)
        self.assertIn(f"of {len(self.connections):,} connections, from the table",
                      self.words("#left-out"))
        for heading in self.browser.texts("#list th"):
            self.assert_sorted_as_json(heading)
        self.assert_links_lead_somewhere()
        self.assert_cells_lead_to_their_top("retransmitted_packets", COLUMNS["Resent"])
