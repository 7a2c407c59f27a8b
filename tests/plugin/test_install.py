"""The installer, and the profile that it installs."""
import csv
import re
import unittest

from wireshark import PLUGIN, ROOT, PluginTest, sample

PROFILE = ROOT / "plugin/profile"


class Install(PluginTest):
    def setUp(self):
        self.user = self.new_home(plugin=None)
        self.source = self.user.path / "source tree"
        self.user.copy(ROOT / "scripts", self.source / "scripts")
        self.user.copy(PROFILE, self.source / "plugin/profile")
        self.plugin = self.user.copy(PLUGIN)

    def install(self, *arguments, status=0):
        done = self.user.run(self.source / "scripts/install-plugin", *arguments)
        self.assertEqual(done.returncode, status, done.stderr)

    def is_loaded(self):
        return "rocescope.so" in self.user.tshark("-G", "plugins")

    def test_install_and_remove(self):
        self.install("--plugin", self.plugin)
        lines = self.user.read(sample("write_drops.receiver-side"), "-2", "-C", "rocescope")
        self.assertRegex(lines, r"RRoCE 1 20 24 54 7 +1098 "
                                r"\[cause: lossy-link\] \[packet-loss\] \[Gap\] ")
        self.install("--remove")
        self.assertFalse(self.is_loaded())
        self.assertNotEqual(self.user.run("tshark", "-C", "rocescope", "-v").returncode, 0)

    def test_changes_to_the_profile_are_kept(self):
        self.install("--plugin", self.plugin)
        rules = self.user.folder("Personal configuration") / "profiles/rocescope/colorfilters"
        rules.write_text("# mine\n")
        self.install("--plugin", self.plugin)
        self.assertEqual(rules.read_text(), "# mine\n")
        self.install("--plugin", self.plugin, "--reset-profile")
        self.assertEqual(rules.read_text(), (PROFILE / "colorfilters").read_text())

    def test_a_plugin_that_does_not_load_leaves_the_old_one(self):
        self.install("--plugin", self.plugin)
        self.install("--plugin", self.source / "scripts/common.sh", status=2)
        self.assertTrue(self.is_loaded())

    def test_colouring_rules(self):
        self.install("--plugin", self.plugin)
        rule = "frame.coloring_rule.name"
        rows = self.user.rows(sample("write_drops.receiver-side"), [rule], "-2", "--color",
                              "-C", "rocescope")
        self.assertEqual({name for row in rows for name in row[rule]},
                         {"RDMA", "RDMA acknowledgement", "RDMA gap or damage",
                          "RDMA NAK or timeout", "RDMA retransmission"})

    def test_every_filter_compiles(self):
        def column(name, index):
            return [row[index] for row in csv.reader((PROFILE / name).read_text().splitlines())]

        rules = [line.split("@")[2] for line in (PROFILE / "colorfilters").read_text().splitlines()]
        page = (ROOT / "docs/wireshark.md").read_text()
        documented = re.findall(r"^\| [^|]+ \| `(.+)` \|$", page.split("## Filters")[1]
                                .split("\n## ")[0], re.M)
        self.assertGreaterEqual(len(documented), 12)
        filters = [*rules, *column("dfilter_buttons", 2), *column("io_graphs", 2),
                   *column("io_graphs", 6), *documented,
                   *re.findall(r"%Cus:([^:]+)", (PROFILE / "preferences").read_text())]
        self.assertTrue(self.home.read(sample("cm_rping"), "-Y",
                                       " || ".join(f"({text})" for text in filters if text)))


if __name__ == "__main__":
    unittest.main()
