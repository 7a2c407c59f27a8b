"""The connection table: filter, order, groups and the selection."""

import frames
from console import Feed, Top, TopTest
from harness import sample

HEADINGS = ["#", "End A", "End B", "Type", "Prio", "Traffic", "Goodput", "Pkts/s", "Packets",
            "Bytes", "Msgs", "Resent", "Timeouts", "NAKs", "RNR", "CE", "CNPs", "p99", "Idle",
            "Findings"]

# Number, ends, QPs and messages.
CONNECTIONS = [
    (1, "10.0.0.1", "10.0.0.2", (26, 27), 3),
    (2, "10.0.0.10", "10.0.0.2", (30, 31), 9),
    (3, "10.0.0.2", "10.0.0.1", (40, 26 + 100), 5),
    (4, "2001:db8::1", "2001:db8::2", (26, 50), 1),
]


def traffic():
    return [frame for number, a, b, qps, messages in CONNECTIONS
            for frame in frames.exchange(a, b, qps, number * 10000, messages)]


class Table(TopTest):
    def setUp(self):
        super().setUp()
        self.top = self.browse(self.file(frames.pcap(traffic())), size=(160, 24))
        self.sort_by("#")
        self.top.lists([1, 2, 3, 4])

    def sort_by(self, heading):
        self.top.press("s", "Home", *["Down"] * HEADINGS.index(heading), "Enter")
        self.top.shows(f"{heading} ?[▲▼]")

    def test_sorting(self):
        self.sort_by("Packets")
        self.top.lists([2, 3, 1, 4])
        self.top.press("i")
        self.top.lists([4, 1, 3, 2])
        self.sort_by("End A")
        self.top.lists([1, 3, 2, 4])

    def test_every_column_sorts_and_shows_at_80_columns(self):
        self.top.resize(80, 24)
        for heading in HEADINGS[1:] + HEADINGS[:1]:
            self.top.press(">")
            self.top.shows(f" {heading} ?[▲▼]")
        self.top.press("<")
        self.top.shows("Findings ▼")

    def test_filters(self):
        for text, numbers in {
            "10.0.0.1": [1, 3], "10.0.": [1, 2, 3], "DB8:": [4], "2001:db8:0::2": [4],
            "26": [1, 4], "0x1f": [2], "10.0.0.1/26": [1], "10.0.0.2/26": [], "#3": [3],
            "10.0.0.0/24": [1, 2, 3], "10.0.0.0/31": [1, 3], "!2001:db8::/32": [1, 2, 3],
            "10.0.0.1<45678>": [1, 3], "10.0.0.2/31": [2],
            "10.0.0.2 !10.0.0.1": [2], "rc": [1, 2, 3, 4], "ud": [], "%s%n é": [],
        }.items():
            self.top.press("/", "C-u")
            self.top.type(text + "\n")
            self.top.shows(rf"Filter: {text} \({len(numbers)} of 4 connections\)")
            self.top.lists(numbers)
        self.top.shows("No connection matches")
        self.top.press("Escape")
        self.top.lists([1, 2, 3, 4])

    def test_the_filter_applies_while_it_is_typed(self):
        self.top.type("/300")
        self.top.lists([])
        self.top.press("BSpace")
        self.top.lists([2])
        self.top.press("Escape")
        self.top.lists([1, 2, 3, 4])

    def test_groups(self):
        self.sort_by("Packets")
        self.top.press("g")
        self.top.shows("Grouped: 5 hosts", r"^ +10\.0\.0\.2 +3 .* 34 ", r"^ +10\.0\.0\.1 +2 .* 16 ")
        self.top.press("g")
        self.top.shows("Grouped: 3 host pairs", r"^ +10\.0\.0\.1 +10\.0\.0\.2 +2 .* 16 ")
        self.top.press("Down", "Enter")
        self.top.lists([3, 1])
        self.top.escape("Grouped: 3 host pairs")
        self.top.selects(r"10\.0\.0\.1 +10\.0\.0\.2 ")
        self.top.press("g")
        self.top.lists([2, 3, 1, 4])

    def test_the_selection_stays_on_its_row_through_sorting(self):
        self.top.press("Down")
        self.top.selects("^ +2 ")
        self.top.press("i")
        self.top.lists([4, 3, 2, 1])
        self.top.selects("^ +2 ")


class Health(TopTest):
    def test_the_worst_is_first_and_findings_filter(self):
        capture = sample("many_qps_drops.sender-side")
        timeouts = next(f for f in self.json(capture)["findings"] if f["id"] == "timeout")
        top = self.browse(capture)
        top.selects(rf"^W +{timeouts['connections'][0]} .* timeout")
        self.assertRegex(top.screen("-e"), r"\x1b\[33m(\x1b\[\d+m)*W")
        top.type("/timeout\n")
        top.lists(timeouts["connections"])

    def test_a_group_of_one_host_pair_has_its_mean_rate(self):
        # Two bursts, a second apart: the sum of their own rates would be 20,000 packets a second.
        capture = (frames.pcap(frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 0, 25), 0)
                   + frames.records(frames.exchange("10.0.0.1", "10.0.0.2", (7, 8), 9000, 25),
                                    995_100))
        top = self.browse(self.file(capture), size=(200, 24))
        top.press("g", "g")
        top.shows(r"^ +10\.0\.0\.1 +10\.0\.0\.2 +2 .*b/s +100 +100 ")


class WhileItRuns(TopTest):
    def setUp(self):
        super().setUp()
        self.feed = Feed(self)
        self.feed.add(traffic())
        self.top = Top(self, "-r", self.feed.path, size=(160, 24))
        self.top.shows("reading: 36 packets", r"Connections \(4\)")
        self.top.press("s", "Home", *["Down"] * 8, "Enter")
        self.top.lists([2, 3, 1, 4])

    def make_first_the_busiest(self):
        self.feed.add(frames.exchange("10.0.0.1", "10.0.0.2", (26, 27), 10003, 20))

    def test_the_selection_follows_its_row(self):
        self.top.press("Down")
        self.top.selects("^ +3 ")
        self.make_first_the_busiest()
        self.top.lists([1, 2, 3, 4])
        self.top.selects("^. +3 ")

    def test_freezing_stops_the_view_but_not_the_capture(self):
        self.top.press("Space")
        self.top.shows("FROZEN, 0 packets since", "Thaw")
        self.make_first_the_busiest()
        self.top.shows("FROZEN, 40 packets since", "36 in all")
        self.top.press("i")
        self.top.lists([4, 1, 3, 2])
        self.top.press("Space")
        self.top.lists([4, 3, 2, 1])
        self.top.shows("76 in all")

    def test_an_open_connection_is_kept_up_to_date(self):
        self.top.press("Down", "Down", "Enter")
        self.top.shows("Connection 1 ", r"Packets +3 +3")
        self.make_first_the_busiest()
        self.top.shows(r"Packets +23 +23")

    def test_a_packet_that_is_being_looked_at_stays(self):
        self.top.press("Down", "Down", "Enter")
        self.top.shows("Connection 1 ")
        self.top.press("Enter", "Down")
        self.top.selects("^ +2 ")
        self.feed.add(frames.exchange("10.0.0.1", "10.0.0.2", (26, 27), 10003, 2500))
        self.top.shows("held; End resumes", "reading: 5,036 packets")
        self.top.selects("^ +2 ")
        self.top.press("End")
        self.top.selects("^ +5036 ")
        self.top.shows("Only the newest 4,096 packets")

    def test_reset(self):
        self.top.press("R")
        self.top.shows(r"Forget all .*\(y/n\)")
        self.top.press("n")
        self.top.shows("Quit", r"Connections \(4\)")
        self.top.press("Enter", "Space", "R", "y")
        self.top.shows(r"Connections \(0\)", "start again", "reading: 0 packets")
        self.make_first_the_busiest()
        self.top.lists([1])
        self.top.shows("40 in all")
        self.top.quit()
