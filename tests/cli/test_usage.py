"""Help, and wrong usage."""

import re

from harness import HEALTHY, ROOT, ProgramTest

COMMANDS = ("report", "dump", "extract", "compare", "diff")


class Help(ProgramTest):
    def test_version(self):
        self.assertRegex(self.run_program("--version")[0], r"\Arocescope \d+\.\d+\.\d+\n\Z")

    def test_overview_lists_commands_and_exit_statuses(self):
        text = self.run_program("--help")[0]
        self.assert_fits(text)
        for word in (*COMMANDS, "Exit status"):
            self.assertIn(word, text)

    def test_no_arguments_is_wrong_usage(self):
        output, errors = self.run_program(status=2)
        self.assertEqual((output, errors), ("", self.run_program("--help")[0]))

    def test_each_command_has_help_with_examples(self):
        for name in COMMANDS:
            text = self.run_program(name, "--help")[0]
            self.assert_fits(text)
            self.assertRegex(text, rf"Examples:\n  rocescope {name} ")
            self.assertEqual(text, self.run_program(name, "-h")[0])
            self.assertEqual(text, self.run_program("help", name)[0])

    def test_manual_mentions_every_option(self):
        manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
        for name in COMMANDS:
            for option in re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", self.run_program(name, "-h")[0],
                                     re.MULTILINE):
                self.assertTrue(f"`{option}" in manual, option)


class WrongUsage(ProgramTest):
    def test_unknown_command(self):
        self.assert_refused(["frobnicate"], "'frobnicate'", "--help")
        self.assert_refused(["help", "frobnicate"], "'frobnicate'")
        self.assert_refused(["--top", "3"], "expected a command")

    def test_file_in_place_of_a_command(self):
        self.assert_refused(["capture.pcap"], "rocescope report capture.pcap")

    def test_no_file(self):
        for name in COMMANDS:
            self.assert_refused([name], "no capture file")

    def test_unknown_option(self):
        self.assert_refused(["report", "--frobnicate", HEALTHY], "'--frobnicate'", "report --help")
        self.assert_refused(["dump", "-vz", HEALTHY], "'-z'")
        self.assert_refused(["dump", "--fail-on", "error", HEALTHY], "'--fail-on'")

    def test_missing_and_surplus_values(self):
        self.assert_refused(["report", HEALTHY, "--link-speed"], "--link-speed needs a value")
        self.assert_refused(["report", HEALTHY, "-o"], "--output needs a value")
        self.assert_refused(["report", "--no-icrc=1", HEALTHY], "--no-icrc takes no value")

    def test_bad_values_name_the_option_and_the_value(self):
        cases = {
            "--format": ["xml", ""],
            "--top": ["0", "-1", "3x", "1.5", "99999999999999999999"],
            "--sort": ["size"],
            "--fail-on": ["info"],
            "--color": ["blue"],
            "--output": [""],
            "--host": ["192.0.2", "example", "192.0.2.0/33", "::/129", "lid:1/8", "::1<x>",
                       "192.0.2.0/", "192.0.2.1:65536", ",", "1" * 200],
            "--qp": ["1a", "0x", "0x1000000", "-1", "nowhere/3", "192.0.2.1/", "/3"],
            "--connection": ["0", "first"],
            "--udp-port": ["0", "65536"],
            "--link-speed": ["100", "-1G", "fast", "nan", "0x10G", "1.2.3G", "12GB/s", "9999T"],
            "--dscp-priority": ["26", "64=1", "26=8", "=3", "26=", "00000000026x=3"],
            "--min-timeout": ["5", "-1ms", "1 fortnight", "99999999999h"],
            "--pause-reaction": ["soon"],
            "--storm-time": ["100", "0"],
            "--ignore": ["loss", "packet-loss:somewhere"],
            "--max-connections": ["0", "4294967296"],
        }
        for option, values in cases.items():
            for value in values:
                with self.subTest(option=option, value=value):
                    self.assert_refused(["report", option, value, HEALTHY], f"{option} '{value}'")

    def test_choices_are_listed(self):
        self.assert_refused(["report", "--sort", "x", HEALTHY], "goodput", "timeouts")
        self.assert_refused(["report", "--ignore", "x", HEALTHY], "packet-loss", "low-entropy")

    def test_lists_have_limits(self):
        for option, value in (("--qp", "1"), ("--host", "::1"), ("--connection", "1")):
            self.assert_refused(["report", option, ",".join([value] * 65), HEALTHY], "at most 64")
        self.assert_refused(["report", "--udp-port", ",".join(["1"] * 17), HEALTHY], "at most 16")

    def test_bad_filter(self):
        self.assert_refused(["report", "--filter", "udp prot 1", HEALTHY], "udp prot 1")
        self.assert_refused(["report", "--filter", "udp", "--filter", "ip", HEALTHY], "only one")
