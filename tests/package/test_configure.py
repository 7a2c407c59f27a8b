"""The plain CMake line works on a machine that has only what the program itself needs."""

import unittest

from built import CACHE, ROOT, run, scratch_folder


class WithoutCriterion(unittest.TestCase):
    def test_the_tests_are_skipped_unless_they_are_required(self):
        folder = scratch_folder(type(self))
        hider = folder / "pkg-config"
        hider.write_text('#!/bin/sh\ncase "$*" in *criterion*) exit 1 ;; esac\n'
                         f'exec {CACHE["PKG_CONFIG_EXECUTABLE"]} "$@"\n')
        hider.chmod(0o755)
        configure = CACHE["CMAKE_COMMAND"], "-S", ROOT, "-B", folder / "build"

        run(*configure, PKG_CONFIG=str(hider))
        targets = run(CACHE["CMAKE_COMMAND"], "--build", folder / "build", "--target", "help")
        self.assertIn("rocescope", targets)
        self.assertNotIn("test_", targets)
        with self.assertRaisesRegex(AssertionError, "libcriterion-dev"):
            run(*configure, "-DROCE_REQUIRE_TESTS=ON", PKG_CONFIG=str(hider))
