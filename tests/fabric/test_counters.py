"""Counters beside the hosts' taps, where those hide the pause frames."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PATIENCE, PROGRAM, ProgramTest, unwrapped

HERE = Path(__file__).resolve().parent


def run(script, *arguments):
    return subprocess.run([sys.executable, "-B", HERE / script, *arguments], text=True,
                          capture_output=True, timeout=PATIENCE, check=False)


class HiddenPauses(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.runs = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("simulate", cls.runs, "4", "--hide-pauses", "--leaves", "3", "--snap-length", "128",
            "--only", "slow_receiver,pause_storm").check_returncode()
        cls.slow = cls.runs / "slow_receiver"
        cls.culprit = json.loads((cls.slow / "truth.json").read_text())["causes"][0]["host"]

    def test_the_counters_show_the_origin(self):
        result = run("check-causes", PROGRAM, self.runs, "--view", "hosts+counters")
        self.assertEqual(result.stdout, "2 passed, 0 failed\n")
        self.assertIn("the capture hides pause frames",
                      unwrapped(self.brief(self.slow / "hosts", self.slow / "counters")))

    def rewritten(self, pattern, replacement):
        for path in (self.slow / "counters").iterdir():
            self.file(re.sub(pattern, replacement, path.read_bytes()), path.name)
        return self.json(self.slow / "hosts", self.folder)["causes"]

    def test_without_addresses_or_dates_the_names_of_the_files_tie_them(self):
        cause = self.rewritten(rb"(?m)^(2026|eth2).*\n", b"")[0]
        self.assertEqual((cause["id"], cause["severity"], cause["host"]),
                         ("slow-receiver", "warning", self.culprit))

    def test_dumps_of_another_time_explain_no_connection(self):
        (cause,) = [it for it in self.rewritten(b"2026-09-21", b"2026-09-01")
                    if it["id"] == "slow-receiver"]
        self.assertEqual(cause["connections"], [])
        self.assertIn("The capture is of another time", cause["summary"])
