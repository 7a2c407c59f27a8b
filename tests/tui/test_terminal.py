"""Sizes, fallbacks and signals, and the state in which the terminal is left."""

import os
import re
import signal
import termios
from pathlib import Path

from console import Top, TopTest
from harness import LOSSY, STORM, wait_until

COLOR = r"\x1b\[(\d+;)*[34][0-7]m"
TOUR = [("Enter", "Completed"), ("Tab", "p99"), ("Tab", "across"), ("Tab", "WRITE"),
        ("Enter", "Ethernet"), ("2", "Sender"), ("3", "Advice"), ("4", "Explains"),
        ("5", "XOFF"), ("?", "Everywhere")]


def tour(top, *options):
    screens = top.screen(*options)
    for key, words in TOUR:
        top.press(key)
        top.shows(words)
        screens += top.screen(*options)
    return screens


class Appearance(TopTest):
    def test_ascii(self):
        for arguments, environment in (["--ascii"], []), ([], ["LC_ALL=C"]), ([], ["TERM=vt100"]):
            top = self.browse(LOSSY, *arguments, environment=environment)
            self.assertTrue(tour(top).isascii())

    def test_monochrome(self):
        self.assertRegex(self.browse(LOSSY).screen("-e"), COLOR)
        for arguments, environment in (["--no-color"], []), ([], ["NO_COLOR=1"]):
            top = self.browse(LOSSY, *arguments, environment=environment)
            top.until(lambda screen: re.search(r"\x1b\[(\d+;)*7m(\x1b\[\d+m)*W +1 ", screen),
                      "a selection in reverse", "-e")
            self.assertNotRegex(tour(top, "-e"), COLOR)

    def test_names_stay_text(self):
        name = os.fsencode(self.folder) + b"/\x1b[2J\x07%n\xff\xe6\x97\xa5.pcap"
        Path(os.fsdecode(name)).write_bytes(STORM.read_bytes())
        shown = re.escape(r"\x1b[2J\x07%n\xff")
        self.browse(name, size=(120, 24)).shows(shown + "日.pcap")
        self.browse(name, "--ascii", size=(120, 24)).shows(shown + r"\\xe6\\x97\\xa5.pcap")

    def test_every_screen_survives_resizing(self):
        top = self.browse(LOSSY)
        for key, words in TOUR:
            top.press(key)
            top.shows(words, "Quit")
            for width, height in (1, 1), (200, 50), (7, 2), (80, 24):
                top.resize(width, height)
                wait_until(lambda size=(height, width): termios.tcgetwinsize(top.tty) == size)
                if width >= 80:
                    top.until(lambda screen, width=width: len(screen.splitlines()[0]) == width - 1
                              and "Quit" in screen.splitlines()[-1], "a full screen")
            top.shows(words)
        top.resize(1, 1)
        wait_until(lambda: termios.tcgetwinsize(top.tty) == (1, 1))
        top.press("q")
        wait_until(lambda: top.variable("alternate_on") == "0")
        self.assertEqual(termios.tcgetattr(top.tty), top.modes)


class Leaving(TopTest):
    def test_keys_that_quit(self):
        for key in "q", "F10", "C-c":
            top = self.browse(LOSSY)
            self.assertNotEqual(termios.tcgetattr(top.tty), top.modes)
            top.press(key)
            top.assert_ends()

    def test_signals(self):
        for number, status in [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
                               (signal.SIGQUIT, 131), (signal.SIGABRT, 134), (signal.SIGUSR1, 138)]:
            top = self.browse(LOSSY)
            os.kill(top.pid, number)
            top.assert_ends(status)

    def test_suspend_and_resume_at_another_size(self):
        top = self.browse(LOSSY)
        top.press("3")
        for width in 120, 90:
            top.shows("Advice")
            top.press("C-z")
            top.assert_restored()
            top.resize(width, 30)
            top.type("fg\n")
            top.until(lambda screen, width=width: "Advice" in screen
                      and len(screen.splitlines()[0]) == width - 1, "the new size")
            self.assertEqual(top.variable("cursor_flag"), "0")
        top.press("Down", "1")
        top.lists([1])
        top.quit()

    def test_a_stalled_terminal_cannot_keep_it_alive(self):
        top = self.browse(LOSSY)
        top.stall()
        top.press("3")
        os.kill(top.pid, signal.SIGTERM)
        wait_until(lambda: not Path(f"/proc/{top.pid}").exists())
        self.assertEqual(termios.tcgetattr(top.tty), top.modes)

    def test_it_ends_with_its_terminal(self):
        top = self.browse(LOSSY)
        top.tmux("new-window", "-d", ";", "kill-pane")
        stat = Path(f"/proc/{top.pid}/stat")

        def is_gone():
            try:
                return ") Z " in stat.read_text(encoding="ascii")
            except OSError:
                return True

        wait_until(is_gone)


class Starting(TopTest):
    def test_without_a_terminal(self):
        self.assert_refused(["top", "-r", LOSSY], "needs a terminal", "rocescope monitor")

    def test_a_terminal_that_cannot_draw(self):
        for name in "dumb", "no-such-terminal":
            top = Top(self, "-r", LOSSY, environment=[f"TERM={name}"], size=(160, 24))
            top.shows(f"cannot draw on a terminal of type '{name}'.*rocescope monitor")
            top.assert_ends(2)

    def test_a_file_that_cannot_be_read(self):
        top = Top(self, "-r", "missing.pcap")
        top.shows("rocescope: .*missing.pcap")
        top.assert_ends(2)

    def test_the_capture_on_standard_input(self):
        top = self.browse("-", redirect=f"<{self.file(LOSSY.read_bytes()).name}")
        top.press("3")
        top.shows("standard input", "Advice")
        top.quit()

    def test_wrong_options(self):
        self.assert_refused(["top", "-r", LOSSY, "--interval", "0"], "--interval", "20ms")
        self.assert_refused(["top", "-r", LOSSY, "--ring", "1"], "--ring", "64K")
