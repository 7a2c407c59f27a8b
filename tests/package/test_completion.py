"""Bash completion, called as bash calls it."""

import re
import socket
import unittest

from built import PROGRAM, ROOT, commands, run, scratch_folder

# Outside a real completion compopt fails, and compgen does not undo bash-completion's quoting.
DRIVER = r"""
. /usr/share/bash-completion/bash_completion
. "$SCRIPT"
compopt() { :; }
_quote_readline_by_ref() { printf -v "$2" %s "$1"; }
COMP_LINE=$LINE COMP_POINT=${#LINE} COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_rocescope "$1"
printf '%s\n' "${COMPREPLY[@]}"
"""


class Completion(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = scratch_folder(cls)
        (cls.folder / "a capture.pcap").touch()
        (cls.folder / "archive").mkdir()

    def complete(self, line):
        words = re.split(r" |(?=[=])|(?<=[=])", line)
        output = run("bash", "-c", DRIVER, "bash", PROGRAM, *words, cwd=self.folder,
                     SCRIPT=str(ROOT / "contrib/bash/rocescope.bash"), LINE=f"{PROGRAM} {line}")
        return set(output.splitlines()) - {""}

    def test_commands(self):
        self.assertEqual(self.complete(""), {*commands(), "help", "--help", "--version"})
        self.assertEqual(self.complete("re"), {"report"})
        self.assertEqual(self.complete("help "), set(commands()))
        self.assertEqual(self.complete("frobnicate --"), set())

    def test_every_option_of_every_command(self):
        for name in commands():
            options = re.findall(r"^(?:  -\w,|     ) (--\S+)", run(PROGRAM, name, "-h"), re.M)
            self.assertEqual(self.complete(f"{name} -"), set(options), name)

    def test_choices(self):
        for line, expected in {
            "report --format ": "text json csv html summary junit",
            "dump --format ": "text json",
            "report --format=j": "json junit",
            "report --fail-on w": "warning",
            "report --fail-on error,prot": "error,protocol-violation",
            "report --expect no-": "no-rdma",
            "report --color a": "auto always",
            "report --sort tim": "timeouts",
            "report --top ": "all",
            "top --timestamps ": "auto host adapter",
            "monitor --save-on ": "info warning error",
            "diff --fail-on ": "worse change not-better never",
            "compare --upstream ": "first second",
            "report --link-speed ": "",
            "report --filter ": "",
            "report --host ": "",
        }.items():
            self.assertEqual(self.complete(line), set(expected.split()), line)

    def test_finding_ids(self):
        page = (ROOT / "docs/findings.md").read_text()
        documented = set(re.findall(r"^\| `([a-z-]+)[`:]", page, re.M))
        self.assertEqual(self.complete("report --ignore "), documented)
        self.assertEqual(self.complete("extract --finding "), documented | {"all"})
        self.assertEqual(self.complete("report --ignore timeout,low-"), {"timeout,low-entropy"})

    def test_interfaces_and_users(self):
        self.assertLessEqual({name for _, name in socket.if_nameindex()}, self.complete("top -i "))
        self.assertIn("lo", self.complete("monitor --interface l"))
        self.assertIn("root", self.complete("monitor --user ro"))

    def test_files(self):
        for line in ("report a", "dump -v a", "extract a", "compare a", "report -o a", "top -r a",
                     "report --point leaf=a"):
            self.assertEqual(self.complete(line), {"a capture.pcap", "archive"}, line)
        self.assertEqual(self.complete("monitor --save-dir a"), {"archive"})
        self.assertEqual(self.complete("top a"), set())
