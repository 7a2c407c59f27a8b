"""Wireshark's own dissectors, and the storage protocols above them, are left alone."""
import re
import unittest

from wireshark import PluginTest, sample

OUR_TREE = re.compile(r"^RDMA \(rocescope\)\n(?: .*\n)*", re.M)


class Builtin(PluginTest):
    def test_trees_are_unchanged(self):
        plain = self.new_home(plugin=None)
        for name, protocol in (("nvme_of", "NVM Express"), ("nfs_rdma", "Network File System"),
                               ("write_drops.receiver-side", "InfiniBand"),
                               ("cm_rping", "CM ConnectRequest"), ("iwarp_rping", "iWARP"),
                               ("pfc_storm", "MAC Control")):
            for passes in ([], ["-2"]):
                with self.subTest(name, passes=passes):
                    expected = plain.read(sample(name), "-V", *passes)
                    rest, removed = OUR_TREE.subn("", self.home.read(sample(name), "-V", *passes))
                    self.assertIn(protocol, expected)
                    self.assertGreater(removed, 0)
                    self.assertTrue(rest == expected)

    def test_columns_gain_only_tags(self):
        capture = sample("write_drops.receiver-side")
        tagged = self.home.read(capture, "-2")
        tags = re.compile(r"\[(cause: lossy-link|packet-loss|Gap|NAK|Retransmission)\] ")
        self.assertEqual(len(set(tags.findall(tagged))), 5)
        self.assertEqual(tags.sub("", tagged),
                         self.home.read(capture, "-2", "--disable-protocol", "roce"))

    def test_works_without_the_builtin(self):
        capture, fields = sample("write_drops.receiver-side"), ["roce.analysis.retransmission"]
        self.assertEqual(self.home.rows(capture, fields, "--disable-protocol", "infiniband"),
                         self.home.rows(capture, fields))


if __name__ == "__main__":
    unittest.main()
