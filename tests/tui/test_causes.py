"""The Causes and Points screens."""

import json
import os
import re

import frames
from console import Feed, Top, TopTest
from harness import HEALTHY, LOSSY, MANY, STORM, sample, unwrapped
from rig import run, two_links


class Causes(TopTest):
    def test_a_cause_is_in_the_words_of_the_report(self):
        cause, = self.json("--link-speed=100G", STORM)["causes"]
        top = self.browse(STORM, "--link-speed=100G")
        top.shows(r"4 Causes \(1\)")
        top.press("4")
        screen = top.shows(r"^ error +Pause storm at 192\.0\.2\.2 ", r"Explains .*\[pfc-storm\]: 1")
        for key in "summary", "advice":
            self.assertIn(cause[key], unwrapped(screen))
        top.press("f")
        top.shows("Finding, worst first", "─ pfc-storm ─")

    def test_it_leads_to_its_connections(self):
        cause = self.json(MANY)["causes"][0]
        top = self.browse(MANY)
        top.press("4", "c")
        top.shows("Filter: #" + ",".join(map(str, cause["connections"])),
                  rf"\({len(cause['connections'])} of 16 connections\)")
        top.press("4", "Enter")
        top.shows(rf"Connection {cause['connections'][0]} ")
        top.escape("Cause, worst first")

    def test_a_healthy_capture_has_none(self):
        top = self.browse(HEALTHY)
        top.press("4", "Enter", "c", "f", "Down")
        top.shows("Nothing was found to fix", "4 Causes  5 Points")

    def test_they_come_while_it_runs_and_go_with_a_reset(self):
        feed = Feed(self)
        top = Top(self, "-r", feed.path, "--link-speed=100G")
        top.shows("4 Causes")
        top.press("4")
        feed.add([frames.pfc(3, 65535)] * 400)
        feed.add([frames.pfc(3, 65535)] * 700)
        top.shows("error +Pause storm")
        top.press("R", "y")
        top.lacks("Pause storm")

    def test_a_saved_report_has_them(self):
        top = self.browse(STORM, "--link-speed=100G")
        top.press("w")
        top.type("saved.json\n")
        top.shows("Saved the report")
        saved = json.loads((self.folder / "saved.json").read_bytes())
        self.assertEqual(saved["causes"], self.json("--link-speed=100G", STORM)["causes"])
        self.assertTrue(saved["causes"])


class Points(TopTest):
    def test_each_direction_has_its_rate_and_use(self):
        point, = self.json("--link-speed=1G", STORM)["points"]
        top = self.browse(STORM, "--link-speed=1G")
        top.press("5")
        row = re.search(r"([\d.]+) (.)b/s +\S+% +([\d.]+) (.)b/s +\S+% +(\S+) ",
                        top.shows("Speed +1.00 Gb/s"))
        for i, direction in enumerate(point["directions"]):
            shown = float(row[2 * i + 1]) * {"k": 1e3, "M": 1e6}[row[2 * i + 2]]
            self.assertAlmostEqual(shown / direction["mean_bps"], 1, delta=0.01)
        self.assertEqual(row[5], str(point["xoff"]))

    def test_a_name_stays_text(self):
        capture = self.file(LOSSY.read_bytes(), os.fsdecode(b"a\x1b[2J\xff.pcap"))
        top = self.browse(os.fsencode(capture.name), "-r", sample("write_drops.receiver-side"),
                          size=(140, 24))
        for key, words in ("4", "between points "), ("5", "─ "):
            top.press(key)
            top.shows(re.escape(words + r"a\x1b[2J\xff"), "rocescope top")

    def test_two_links_of_one_sender_are_two_rows(self):
        top = self.browse(self.file(two_links()), "--link-speed=100G")
        top.press("2")
        top.shows(r"Sender +Link +Prio", r":02 0 +3 .* 5 ", r":02 1 +3 .* 2000 ")
        top.press("Down")
        top.selects(":02 1 ")


class SeveralFiles(TopTest):
    def test_two_places_with_two_clocks_are_two_points(self):
        near, far = self.file(LOSSY.read_bytes(), "near.pcap"), self.folder / "far.pcap"
        run("editcap", "-F", "pcap", "-t", "0.03", sample("write_drops.receiver-side"), far)
        report = self.json(near, far)
        top = self.browse(near, "-r", far, size=(100, 30))
        top.shows(rf"Resent +{report['totals']['retransmitted_packets']} ", r"Connections \(1\)")
        top.press("5")
        sent = report["points"][0]["directions"][0]["packets"]
        top.shows(r"^. near ", r"^. far ", f": {sent} packets")
        top.press("4")
        cause, = report["causes"]
        self.assertEqual(cause["points"], ["near", "far"])
        self.assertIn(cause["summary"], unwrapped(top.shows("between points near and far")))
        top.press("f", "Enter")
        top.shows("Connection 1 ", "WRITE")

    def test_rotated_files_are_one_point(self):
        run("editcap", "-F", "pcap", "-c", 200, LOSSY, self.folder / "part.pcap")
        first, second = sorted(self.folder.glob("part_*"))
        top = self.browse(first, "-r", second)
        top.press("5")
        self.assertEqual(len(re.findall(r"b/s +\S+ +\S+ .?b/s", top.shows("XOFF"))), 1)
