"""Runs the real program, as a user would."""

import json
import os
import subprocess
import tempfile
import time
import unicodedata
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("ROCESCOPE", str(ROOT / "build" / "rocescope"))
PATIENCE = 120  # seconds; only a hang takes this long
os.environ.pop("COLUMNS", None)  # it would set the width of every report


def sample(name):
    """A capture in pcaps/, compressed or not."""
    (path,) = (ROOT / "pcaps").glob(f"*/{name}.pcap*")
    return path


HEALTHY = sample("cm_rping")
LOSSY = sample("write_drops.sender-side")
FAILED = sample("retry_exceeded.sender-side")
STORM = sample("pfc_storm")
MANY = sample("many_qps_drops.receiver-side")


def command(*arguments):
    return [PROGRAM, *(a if isinstance(a, bytes) else str(a) for a in arguments)]


def columns(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def unwrapped(text):
    return " ".join(text.split())


def section(text, heading):
    """The lines of a text report under the heading that starts with these words."""
    lines = text.splitlines()
    start = next(i for i, line in enumerate(lines) if line.startswith(heading)) + 1
    end = next((i for i in range(start, len(lines)) if lines[i][:1].strip()), len(lines))
    return [line for line in lines[start:end] if line]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(0.005)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, content, name="capture.pcap"):
        path = self.folder / name
        path.write_bytes(content)
        return path

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(command(*arguments), **options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def run_program(self, *arguments, status=0, **options):
        """Returns standard output and standard error, which must both be valid UTF-8."""
        options = {"stdout": subprocess.PIPE, **options}
        result = subprocess.run(command(*arguments), stderr=subprocess.PIPE, timeout=PATIENCE,
                                check=False, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return (result.stdout or b"").decode(), result.stderr.decode()

    def brief(self, *arguments, **options):
        return self.run_program("report", *arguments, **options)[0]

    def text(self, *arguments, **options):
        """The report with all its sections."""
        return self.brief("-v", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.text("--format", "json", *arguments, **options))

    def findings(self, *arguments):
        return {finding["id"] for finding in self.json(*arguments)["findings"]}

    def assert_refused(self, arguments, *words, **options):
        """Exit status 2, no output, and one line that holds all these words."""
        output, errors = self.run_program(*arguments, status=2, **options)
        self.assertEqual(output, "")
        self.assertRegex(errors, r"\Arocescope: [^\n]+\n\Z")
        for word in words:
            self.assertIn(str(word), errors)

    def assert_fits(self, text, width=100):
        for line in text.splitlines():
            self.assertLessEqual(columns(line), width, line)
            self.assertEqual(line, line.rstrip())
            self.assertTrue(line.isprintable(), repr(line))
