"""What librocescope.so exports. tests/released checks that none of it goes."""

import os
import re
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["BUILD_DIR"])
LIBRARY = BUILD / "library" / "librocescope.so.0"


def defined_symbols(*arguments):
    listing = subprocess.check_output(["nm", "--defined-only", *arguments], text=True)
    return set(re.findall(r"^[0-9a-f]+ [^A] (\S+)$", listing, re.MULTILINE))


EXPORTS = defined_symbols("--dynamic", LIBRARY)
NAMES = {symbol.split("@")[0] for symbol in EXPORTS}


class Symbols(unittest.TestCase):
    def test_every_export_has_a_version(self):
        self.assertEqual([symbol for symbol in EXPORTS if "@ROCESCOPE_" not in symbol], [])

    def test_header_declares_them_all_and_no_more(self):
        header = (HERE.parents[1] / "library/include/rocescope/rocescope.h").read_text()
        code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
        self.assertEqual(set(re.findall(r"(roce_\w+)\(", code)), NAMES)

    def test_program_has_no_internal_symbol_of_a_public_name(self):
        internal = defined_symbols(BUILD / "rocescope")
        self.assertIn("roce_engine_create", internal)
        self.assertEqual(internal & NAMES, set())

    def test_soname(self):
        self.assertIn("soname: [librocescope.so.0]",
                      subprocess.check_output(["readelf", "--dynamic", LIBRARY], text=True,
                                              env={**os.environ, "LC_ALL": "C"}))
