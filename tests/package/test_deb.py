"""Makes the Debian packages, and looks inside them."""

import os
import re
import unittest

from built import BUILD, HAS_PLUGIN, run, scratch_folder


class Packages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = scratch_folder(cls)
        os.umask(0o077)
        run("cpack", "-G", "DEB", "-B", cls.folder, cwd=BUILD)
        cls.debs = {path.name.split("_")[0]: path for path in cls.folder.glob("*.deb")}

    def depends(self, name):
        return run("dpkg-deb", "--field", self.debs[name], "Depends")

    def contents(self, name):
        return run("dpkg-deb", "--contents", self.debs[name])

    def test_dependencies(self):
        for name in ("rocescope", "librocescope0"):
            self.assertIn("libpcap0.8", self.depends(name))
            self.assertNotIn("wireshark", self.depends(name))
        self.assertNotIn("curses", self.depends("librocescope0"))
        self.assertIn("librocescope0 (= ", self.depends("librocescope-dev"))

    @unittest.skipUnless(HAS_PLUGIN, "built without the plugin")
    def test_plugin_is_where_wireshark_looks(self):
        folder = re.search(r"Global Plugins:\s*(.*)", run("tshark", "-G", "folders"))[1]
        self.assertIn(f".{folder}/epan/rocescope.so\n", self.contents("rocescope-wireshark"))
        self.assertIn("libwireshark", self.depends("rocescope-wireshark"))

    def test_each_has_its_notices(self):
        for name in self.debs:
            for file in ("copyright", "changelog.gz"):
                self.assertIn(f"./usr/share/doc/{name}/{file}\n", self.contents(name))
        self.assertIn("./usr/share/man/man1/rocescope.1.gz\n", self.contents("rocescope"))

    def test_all_is_under_usr_and_open_to_all(self):
        for name in self.debs:
            for line in self.contents(name).splitlines():
                self.assertRegex(line, r"^(l.{9}|.rw.r-.r-.) root/root .* \./(usr/|$)")

    def test_no_script_could_start_a_service(self):
        for name, path in self.debs.items():
            run("dpkg-deb", "--control", path, self.folder / name)
            for file in (self.folder / name).iterdir():
                if file.name not in ("control", "md5sums"):
                    self.assertNotRegex(file.read_text(), r"systemctl|systemd|invoke-rc|service")
            self.assertNotIn(".wants", self.contents(name))
