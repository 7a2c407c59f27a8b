"""The lists of what releases have promised. ROCE_RELEASING=1 adds what this build has to them."""

import os
from pathlib import Path

from harness import PROGRAM, ProgramTest

HERE = Path(__file__).resolve().parent
BUILD = Path(PROGRAM).parent
RELEASING = "ROCE_RELEASING" in os.environ


def listed(name):
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


class ReleasedTest(ProgramTest):
    maxDiff = None

    def assert_kept(self, name, present):
        """Every line of the list must be among those that describe this build."""
        if RELEASING:
            lines = sorted({*listed(name), *present})
            (HERE / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        self.assertTrue(listed(name))
        self.assertEqual([line for line in listed(name) if line not in present], [],
                         f"these lines of {name} no longer hold")
