"""The build under test, and what its program says of itself."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD_DIR"])
PROGRAM = BUILD / "rocescope"
LOSSY = ROOT / "pcaps/lab/write_drops.sender-side.pcap"
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
HAS_PLUGIN = (BUILD / "plugin/rocescope.so").exists()


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, "LC_ALL": "C.UTF-8", **variables},
                          capture_output=True, text=True, check=False)
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def scratch_folder(test_class):
    folder = tempfile.TemporaryDirectory(prefix="rocescope-package-")
    test_class.addClassCleanup(folder.cleanup)
    return Path(folder.name)


def commands():
    listing = run(PROGRAM, "--help").split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)
