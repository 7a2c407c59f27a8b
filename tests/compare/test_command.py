"""Text, usage and bad input."""

import json

from comparing import CompareTest
from harness import LOSSY, sample, section, unwrapped
from variants import nano_pcap, rewrap

OTHER = sample("write_drops.receiver-side")


class Command(CompareTest):
    def test_text(self):
        text, errors = self.run_program("compare", "--top", "2", LOSSY, OTHER)
        self.assertEqual(errors, "")
        self.assert_fits(text)
        self.assertIn("3 packets passed one point and never reached the other: 3 on the way from "
                      "the first to the second", unwrapped(text))
        self.assertRegex(section(text, "Directions")[1], r"192.0.2.1 -> 192.0.2.2 +first +\d+ +3 ")
        self.assertIn("1 more", section(text, "Lost")[-1])

    def test_pipes(self):
        arguments = "compare", "--format", "json"
        whole = json.loads(self.run_program(*arguments, LOSSY, OTHER)[0])
        piped = json.loads(self.run_program(*arguments, LOSSY, "-", input=OTHER.read_bytes())[0])
        self.assertEqual(piped["second"].pop("name"), "standard input")
        del whole["second"]["name"]
        self.assertEqual(piped, whole)

    def test_any_number_of_threads(self):
        arguments = "compare", "--format", "json", LOSSY, OTHER, "--threads"
        alone = self.run_program(*arguments, "1")
        self.assertEqual(self.run_program(*arguments, "4"), alone)
        self.assertEqual(alone[1], "")

    def test_names_stay_text(self):
        path = self.file(LOSSY.read_bytes(), 'a\x1b[31m"\n.pcap')
        self.assert_fits(self.run_program("compare", path, OTHER)[0])
        json.loads(self.run_program("compare", "--format", "json", path, OTHER)[0])

    def test_a_capture_cut_short(self):
        first, second = rewrap.read(LOSSY), nano_pcap(rewrap.read(OTHER))
        result = self.compare(first, second[:len(second) // 10], status=3)
        self.assertEqual((result["first"]["complete"], result["second"]["complete"]), (True, False))
        self.assertEqual(result["totals"]["lost"], 0)
        self.assertGreater(result["totals"]["matched"], 0)

    def test_empty_captures(self):
        self.assertEqual(self.compare([], [])["missing"], [])
        result = self.compare(rewrap.read(LOSSY), [])
        self.assertEqual(result["totals"]["outside_overlap"], result["first"]["rdma_packets"])
        self.assert_fits(self.run_program("compare", *self.files([], []))[0])

    def test_refusals(self):
        copy = self.file(LOSSY.read_bytes())
        self.assert_refused(["compare", LOSSY], "two capture files")
        self.assert_refused(["compare", LOSSY, self.folder / "absent"], "absent")
        self.assert_refused(["compare", "--format", "json", LOSSY, "-"], "standard input",
                            input=b"no capture at all, by any means")
        self.assert_refused(["compare", "-", "-"], "only once", input=b"")
        self.assert_refused(["compare", "--window", "0", LOSSY, OTHER], "--window")
        self.assert_refused(["compare", "--upstream", "left", LOSSY, OTHER], "first or second")
        self.assert_refused(["compare", LOSSY, copy, "-o", copy], "also an input")
        self.assert_refused(["compare", "--format", "json", LOSSY, OTHER, "-o", "/dev/full"],
                            "No space")
