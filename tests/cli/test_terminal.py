"""Colour and the progress bar, which only a terminal gets."""

import os
import pty
import re
import select
import subprocess

import frames
from harness import FAILED, PATIENCE, ProgramTest, wait_until

COLOR = re.compile(r"\x1b\[[\d;]*m")


def read_to_end(terminal):
    output = b""
    try:
        while chunk := os.read(terminal, 65536):
            output += chunk
    except OSError:  # how a terminal says that its other side has closed
        pass
    return output.decode().replace("\r\n", "\n")


class Terminal(ProgramTest):
    def start_on_terminal(self, stream, *arguments, variables=None, **options):
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **(variables or {})}
        process = self.start(*arguments, env=environment, **{stream: device}, **options)
        os.close(device)
        return process, terminal

    def shown(self, *arguments, **variables):
        return read_to_end(self.start_on_terminal("stdout", *arguments, variables=variables)[1])

    def test_colour_changes_nothing_else(self):
        for name in ("report", "dump"):
            plain, shown = self.run_program(name, FAILED)[0], self.shown(name, FAILED)
            self.assertNotRegex(plain, COLOR)
            self.assertRegex(shown, COLOR)
            self.assertEqual(COLOR.sub("", shown), plain)
            self.assertEqual(self.run_program(name, "--color", "always", FAILED)[0], shown)

    def test_colour_can_be_refused(self):
        self.assertNotRegex(self.shown("report", FAILED, NO_COLOR="1"), COLOR)
        self.assertNotRegex(self.shown("report", FAILED, TERM="dumb"), COLOR)
        self.assertNotRegex(self.shown("report", "--color", "never", FAILED), COLOR)
        self.assertNotRegex(self.shown("report", "--format", "json", FAILED), COLOR)

    def test_progress_shows_during_a_long_read_and_is_erased(self):
        process, terminal = self.start_on_terminal("stderr", "report", "-", stdin=subprocess.PIPE)
        process.stdin.write(frames.pcap([]))

        def feed_and_look():
            process.stdin.write(frames.records([frames.ARP]))
            process.stdin.flush()
            return select.select([terminal], [], [], 0)[0]

        wait_until(feed_and_look)
        report = process.communicate(timeout=PATIENCE)[0]
        self.assertRegex(read_to_end(terminal), r"\d packets.*\r\x1b\[K\Z")
        self.assertNotIn(b"\x1b", report)

    def test_terminal_is_no_input(self):
        process, _ = self.start_on_terminal("stdin", "report", "-")
        self.assertEqual(process.wait(PATIENCE), 2)
        self.assertIn(b"terminal", process.stderr.read())
