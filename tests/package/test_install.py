"""Installs to a scratch prefix, and uses what is there from another folder."""

import re
import shlex
import unittest

from built import BUILD, CACHE, HAS_PLUGIN, LOSSY, PROGRAM, ROOT, commands, run, scratch_folder

SANITIZE = [f"-fsanitize={CACHE['ROCE_SANITIZE']}"] if CACHE["ROCE_SANITIZE"] else []
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", *SANITIZE]
COMPILER = CACHE["CMAKE_C_COMPILER"]
MANUAL = (ROOT / "docs/library.md").read_text()


def manual_block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = scratch_folder(cls)
        cls.prefix = scratch_folder(cls)
        cls.libraries = cls.prefix / CACHE["CMAKE_INSTALL_LIBDIR"]
        cls.program = cls.prefix / "bin/rocescope"
        run("cmake", "--install", BUILD, "--prefix", cls.prefix)
        (cls.work / "naks.c").write_text(manual_block("c"))

    def pkg_config(self, *options):
        return shlex.split(run("pkg-config", *options, "rocescope",
                               PKG_CONFIG_PATH=str(self.libraries / "pkgconfig")))

    def assert_prints_the_naks(self, example):
        output = run(example, LOSSY, cwd=self.work, LD_LIBRARY_PATH=str(self.libraries))
        self.assertEqual(output, manual_block("text"))
        naks = [line for line in run(PROGRAM, "dump", LOSSY).splitlines() if "NAK: " in line]
        self.assertEqual(re.findall(r"frame (\d+)", output), [line.split()[0] for line in naks])

    def test_everything_is_delivered(self):
        patterns = ["lib/systemd/system/rocescope@.service", "share/doc/rocescope/findings.md",
                    "share/bash-completion/completions/rocescope",
                    "share/rocescope/report.schema.json", "share/rocescope/grafana/*.json",
                    "share/rocescope/prometheus/*.yml"]
        if HAS_PLUGIN:
            patterns += ["**/wireshark/plugins/*/epan/rocescope.so",
                         "share/wireshark/profiles/rocescope/colorfilters"]
        for pattern in patterns:
            self.assertTrue(list(self.prefix.glob(pattern)), pattern)
        self.assertEqual(files_in(self.prefix / "include"), {"rocescope/rocescope.h"})
        self.assertIn("dygraphs", (self.prefix / "share/doc/rocescope/copyright").read_text())

    def test_destdir_stages_the_same_files(self):
        stage = self.work / "stage"
        prefix = self.work / "never-made"
        run("cmake", "--install", BUILD, "--prefix", prefix, DESTDIR=str(stage))
        self.assertFalse(prefix.exists())
        self.assertEqual(files_in(stage),
                         {f"{str(prefix)[1:]}/{name}" for name in files_in(self.prefix)})

    def test_reports(self):
        for form in ("text", "json", "html"):
            arguments = ("report", "--format", form, LOSSY)
            output = run(self.program, *arguments, cwd=self.work)
            self.assertIn("packet-loss", output)
            self.assertTrue(output == run(PROGRAM, *arguments), form)
        self.assertIn("Dygraph", output)

    def test_header_compiles_alone(self):
        (self.work / "alone.c").write_text(
            "#include <rocescope/rocescope.h>\n"
            "int main(void) { return puts(roce_version()) < 0; }\n")
        for compiler in ((COMPILER, "-std=c11"), ("c++", "-std=c++11", "-xc++")):
            run(*compiler, *STRICT, "alone.c", "-oalone", *self.pkg_config("--cflags", "--libs"),
                cwd=self.work)
            self.assertEqual(run(self.work / "alone", LD_LIBRARY_PATH=str(self.libraries)).split(),
                             self.pkg_config("--modversion"))

    def test_example_through_pkg_config(self):
        run(COMPILER, "-std=c11", *STRICT, "naks.c", "-onaks",
            *self.pkg_config("--cflags", "--libs"), cwd=self.work)
        self.assert_prints_the_naks(self.work / "naks")

    def test_example_through_cmake(self):
        (self.work / "CMakeLists.txt").write_text(manual_block("cmake"))
        run("cmake", "-Bbuild", "-G", CACHE["CMAKE_GENERATOR"], f"-DCMAKE_C_COMPILER={COMPILER}",
            f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_C_FLAGS={' '.join(STRICT)}",
            cwd=self.work)
        run("cmake", "--build", "build", cwd=self.work)
        self.assert_prints_the_naks(self.work / "build/naks")

    def test_man_page_has_every_word_of_the_help(self):
        page = self.prefix / "share/man/man1/rocescope.1"
        run("mandoc", "-Tlint", "-Wwarning", page)
        text = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=1000", page))

        def words(part):
            return " ".join(re.findall(r"[^\s():.]+", part.lower()))

        for name in commands():
            usage = run(PROGRAM, name, "--help").removeprefix("Usage:")
            self.assertIn(words(usage), words(text))
        self.assertIn(words(run(PROGRAM, "--help").split("Exit status:")[1]), words(text))

    @unittest.skipUnless(CACHE.get("ROCE_HARDEN") == "ON", "built without hardening")
    def test_hardening(self):
        fortified = not SANITIZE and CACHE["CMAKE_BUILD_TYPE"] != "Debug"
        for binary in (self.program, *self.prefix.rglob("*rocescope.so")):
            with self.subTest(binary=binary.name):
                elf = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", binary)
                for sign in ("type is DYN", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail",
                             *(["printf_chk"] if fortified else [])):
                    self.assertTrue(sign in elf, sign)
                self.assertFalse(re.search(r"GNU_STACK.*RWE|RPATH|RUNPATH|TEXTREL", elf))
