"""The reports that the README and the worked cases show, held to the program's output."""

import glob
import re

from fabrics import simulated
from harness import ROOT, ProgramTest

EXAMPLE = re.compile(r"^\$ build/rocescope ((?:report|diff) [^\n]+)\n(.*?)^```",
                     re.MULTILINE | re.DOTALL)


def paths_for(word):
    """The pages put the simulator's output in build/sim."""
    if word.startswith("build/sim/"):
        scenario, rest = word.removeprefix("build/sim/").split("/", 1)
        return sorted(glob.glob(f"{simulated(scenario).folder}/{rest}"))
    return [word]


class Examples(ProgramTest):
    def test_each_shows_what_the_program_prints(self):
        for page, least in ("README.md", 1), ("docs/cases.md", 5), ("docs/strict.md", 1):
            examples = EXAMPLE.findall((ROOT / page).read_text())
            self.assertGreaterEqual(len(examples), least)
            for command, shown in examples:
                with self.subTest(page=page, command=command):
                    arguments = [path for word in command.split() for path in paths_for(word)]
                    output = self.run_program(*arguments, cwd=ROOT, status="--expect" in command)[0]
                    for excerpt in re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE):
                        self.assertIn(excerpt, output)
