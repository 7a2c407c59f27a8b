"""What a program that was built against a released librocescope relies on."""

import os
import re
import struct
import subprocess
import unittest

from harness import ROOT
from promises import BUILD, ReleasedTest

INCLUDE = ROOT / "library" / "include"
HEADER = re.sub(r"/\*.*?\*/|^#.*?$", "", (INCLUDE / "rocescope/rocescope.h").read_text(),
                flags=re.DOTALL | re.M)


def layout_statements():
    """C that prints where each member of a struct lies, and what each enumerator is."""
    for name in re.findall(r"^    (ROCE_\w+)", HEADER, re.M):
        yield f'printf("{name} = %d\\n", {name});'
    for struct_name, body in re.findall(r"^(struct \w+) \{(.*?)\};", HEADER, re.DOTALL | re.M):
        members = re.findall(r"^\s*(.*?(\w+)(?:\[\d+\])?);", body, re.M)
        for declaration, member in members:
            yield (f'printf("{struct_name} at %4zu: {declaration}\\n", '
                   f"offsetof({struct_name}, {member}));")
        if members[0][1] != "size":  # only a sized struct may grow
            yield f'printf("{struct_name} has %zu bytes\\n", sizeof({struct_name}));'


class Library(ReleasedTest):
    def test_symbols(self):
        listing = subprocess.check_output(["nm", "--defined-only", "--dynamic",
                                           BUILD / "library" / "librocescope.so.0"], text=True)
        self.assert_kept("symbols.txt", re.findall(r"^\w+ [^A] (\S+)$", listing, re.M))

    def test_functions(self):
        declarations = re.findall(r"^\w[^;{\n]*\broce_\w+\([^;]*\)", HEADER, re.M)
        without_names = (re.sub(r"(?<=[ *])\w+(?=[,)])", "", " ".join(declaration.split()))
                         for declaration in declarations)
        self.assert_kept("functions.txt", {re.sub(r" (?=[,)])", "", d) for d in without_names})

    @unittest.skipUnless(struct.calcsize("P") == 8, "the list is that of 64-bit machines")
    def test_layout(self):
        source = ("#include <rocescope/rocescope.h>\nint main(void) {\n"
                  + "\n".join(layout_statements()) + "\n}\n")
        program = self.folder / "layout"
        subprocess.run([os.environ.get("CC", "cc"), "-I", INCLUDE, "-o", program, "-x", "c", "-"],
                       input=source, text=True, check=True)
        self.assert_kept("layout.txt", subprocess.check_output([program], text=True).splitlines())
