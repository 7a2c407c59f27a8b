"""A shell in a tmux server of the test's own, and top in that shell."""

import os
import re
import shlex
import subprocess
import termios

import frames
from harness import PATIENCE, PROGRAM, ROOT, ProgramTest, wait_until

GENERATE = os.environ.get("GENERATE", str(ROOT / "build/tests/bench/bench_generate"))
PROMPT = "shell>"
ROW = re.compile(r"^[EWi ] +(\d+)  ", re.MULTILINE)
SELECTED = "\x1b[46m"


class Top:
    """Once made, top has been started. Each method that checks something waits for it."""

    def __init__(self, test, *arguments, size=(80, 24), environment=(), redirect=""):
        self.test = test
        self.folder = test.folder / f"console{len(list(test.folder.glob('console*')))}"
        self.folder.mkdir()
        # Unlike bash, sh does not repair the terminal after a program that left it broken.
        self.tmux("new-session", "-d", "-c", test.folder, f"exec env PS1='{PROMPT}' ENV= sh -i",
                  ";", "set", "status", "off", ";", "set", "escape-time", 0)
        test.addCleanup(self.tmux, "kill-server")
        self.resize(*size)
        self.shows(PROMPT)
        self.tty = os.open(self.variable("pane_tty"), os.O_RDWR | os.O_NOCTTY)
        test.addCleanup(os.close, self.tty)
        self.modes = termios.tcgetattr(self.tty)

        words = shlex.join(map(os.fsdecode, ["env", *environment, PROGRAM, "top",
                                             *map(self.word, arguments)]))
        script = f"ulimit -c 0; echo $$ >{self.folder.name}/pid; exec {words} {redirect}\n"
        (self.folder / "run").write_bytes(os.fsencode(script))
        self.type(f"sh {self.folder.name}/run\n")

    @staticmethod
    def word(argument):
        return argument if isinstance(argument, bytes) else str(argument)

    def tmux(self, *arguments):
        environment = {name: value for name, value in os.environ.items()
                       if name not in ("TMUX", "NO_COLOR", "LINES", "COLUMNS")}
        environment.update(LC_ALL="C.UTF-8", SHELL="/bin/sh")
        return subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", self.folder / "socket",
                               *map(str, arguments)], env=environment, capture_output=True,
                              check=True, timeout=PATIENCE).stdout.decode()

    def variable(self, name):
        return self.tmux("display", "-p", "#{" + name + "}").strip()

    @property
    def pid(self):
        return int((self.folder / "pid").read_text(encoding="ascii"))

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def until(self, condition, wanted, *options):
        """Returns the first screen that meets the condition."""
        screen = ""

        def look():
            nonlocal screen
            screen = self.screen(*options)
            return condition(screen)

        try:
            wait_until(look)
        except TimeoutError:
            self.test.fail(f"waited for {wanted}, but the screen is:\n{screen}")
        return screen

    def shows(self, *patterns):
        return self.until(lambda screen: all(re.search(p, screen, re.MULTILINE) for p in patterns),
                          patterns)

    def lacks(self, pattern):
        return self.until(lambda screen: not re.search(pattern, screen), f"no {pattern}")

    def lists(self, numbers):
        """The connection table has these rows, in this order."""
        self.until(lambda screen: list(map(int, ROW.findall(screen))) == list(numbers), numbers)

    def selects(self, pattern):
        def is_selected(screen):
            rows = (line for line in screen.splitlines()[6:-1] if line.find(SELECTED) in range(20))
            return any(re.search(pattern, re.sub(r"\x1b\[[\d;]*m", "", row)) for row in rows)

        self.until(is_selected, f"{pattern} selected", "-e")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def escape(self, *patterns):
        """A key that follows Esc too closely would make it the start of a sequence."""
        self.press("Escape")
        return self.shows(*patterns)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def stall(self):
        """As a dead ssh connection does: from now on, writing to the terminal blocks."""
        termios.tcflow(self.tty, termios.TCOOFF)

    def unstall(self):
        termios.tcflow(self.tty, termios.TCOON)

    def assert_restored(self):
        self.shows(PROMPT + r"$")
        self.test.assertEqual(termios.tcgetattr(self.tty), self.modes)
        self.test.assertEqual(
            [self.variable(name) for name in ("alternate_on", "cursor_flag", "keypad_cursor_flag")],
            ["0", "1", "0"])

    def assert_ends(self, status=0):
        """Returns the screen, with long lines whole."""
        self.assert_restored()
        self.type('echo "status $?"\n')
        self.shows(r"^status \d+$")
        screen = self.screen("-J", "-S", "-")
        self.test.assertRegex(screen, rf"\nstatus {status} *\n")
        return screen

    def quit(self, status=0):
        self.press("q")
        return self.assert_ends(status)


class Feed:
    """A capture that grows when the test says so."""

    def __init__(self, test):
        self.path = test.folder / "feed"
        os.mkfifo(self.path)
        self.pipe = test.enterContext(open(self.path, "r+b", buffering=0))
        self.pipe.write(frames.pcap([]))
        self.count = 0

    def add(self, packets):
        self.pipe.write(frames.records(packets, 10**15 + 100 * self.count))
        self.count += len(packets)


class TopTest(ProgramTest):
    def browse(self, capture, *arguments, **options):
        top = Top(self, "-r", capture, *arguments, **options)
        top.shows("ended: ")
        return top

    def generate(self, *options):
        path = self.folder / "generated.pcap"
        subprocess.run([GENERATE, *map(str, options), path], check=True, capture_output=True,
                       timeout=PATIENCE)
        return path
