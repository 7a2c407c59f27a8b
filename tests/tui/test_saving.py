"""Saving the report and the recent packets."""

import json
import os

from console import TopTest
from harness import LOSSY, MANY


class Saving(TopTest):
    def test_the_report_is_the_offline_one(self):
        top = self.browse(MANY)
        top.type("wout.json\n")
        top.shows("Saved the report as out.json")
        saved, offline = json.loads((self.folder / "out.json").read_bytes()), self.json(MANY)
        for key in "totals", "connections", "findings":
            self.assertEqual(saved[key], offline[key])

        top.press("w", "Enter")
        top.shows(r"Saved the report as rocescope-\d{8}-\d{6}\.txt")
        (path,) = self.folder.glob("rocescope-*.txt")
        self.assertEqual(path.read_text(encoding="utf-8"), self.text(MANY))

    def test_packets(self):
        offline = self.json(MANY)
        top = self.browse(MANY)
        top.type("pall.pcapng\n")
        top.shows(f"Saved {offline['capture']['packets']} packets as all.pcapng")
        self.assertEqual(self.json(self.folder / "all.pcapng")["totals"], offline["totals"])

        top.type("/#3\n")
        top.lists([3])
        top.press("Enter")
        top.shows("Connection 3 ")
        top.type("pone.pcapng\n")
        top.shows("packets as one.pcapng")
        (saved,) = self.json(self.folder / "one.pcapng")["connections"]
        for end, original in zip(saved["ends"], offline["connections"][2]["ends"], strict=True):
            self.assertEqual((end["qpn"], end["packets"]), (original["qpn"], original["packets"]))

    def test_asks_before_it_replaces_a_file(self):
        path = self.file(b"precious", "old.txt")
        top = self.browse(LOSSY)
        top.type("wold.txt\n")
        top.shows("Replace it")
        top.press("n")
        top.shows("Quit")
        self.assertEqual(path.read_bytes(), b"precious")
        top.type("wold.txt\ny")
        top.shows("Saved")
        self.assertIn(b"packet-loss", path.read_bytes())

    def test_refusals(self):
        capture = self.file(LOSSY.read_bytes())
        other = self.file(LOSSY.read_bytes(), "other")
        self.file(MANY.read_bytes(), "packed")
        os.mkfifo(self.folder / "fifo")
        top = self.browse(capture)
        for name, words in {
            "./capture.pcap": "is the capture that is being read", "-": "- is not a regular file",
            "other": "other is a capture", "packed": "may be a capture",
            "fifo": "fifo is not a regular file", "missing/file": "No such file or directory",
        }.items():
            for key in "wp":
                top.type(f"{key}{name}\n")
                top.shows(words)
                top.press("Down")
                top.shows("Quit")
        self.assertEqual(capture.read_bytes(), LOSSY.read_bytes())
        self.assertEqual(other.read_bytes(), LOSSY.read_bytes())
        top.quit()

    def test_quitting_at_once_still_saves(self):
        top = self.browse(LOSSY)
        top.type("wlast.json\nq")
        top.assert_ends()
        self.assertEqual(json.loads((self.folder / "last.json").read_bytes())["totals"],
                         self.json(LOSSY)["totals"])
