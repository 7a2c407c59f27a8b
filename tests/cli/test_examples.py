"""The reports that the README and the worked cases show, and the links between the pages."""

import glob
import re
import unittest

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
        for page, least in ("README.md", 1), ("docs/cases.md", 13):
            examples = EXAMPLE.findall((ROOT / page).read_text())
            self.assertGreaterEqual(len(examples), least)
            for command, shown in examples:
                with self.subTest(page=page, command=command):
                    arguments = [path for word in command.split() for path in paths_for(word)]
                    output = self.run_program(*arguments, cwd=ROOT, status="--expect" in command)[0]
                    for excerpt in re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE):
                        self.assertIn(excerpt, output)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        patterns = "*.md", "docs/*.md", "pcaps/**/*.md", "tests/*/*.md"
        links = [(page, link) for pattern in patterns for page in ROOT.glob(pattern)
                 for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())]
        self.assertGreater(len(links), 100)
        for page, link in links:
            with self.subTest(page=page.name, link=link):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors(target))
