"""The Storage screen."""

from console import TopTest
from harness import HEALTHY, sample


class Storage(TopTest):
    def test_a_target_and_its_slowest_commands(self):
        top = self.browse(sample("nvme_slow_target"))
        top.shows("6 Storage")
        top.press("6")
        top.shows(r"198\.18\.1\.1 .*read .* 80\.3 us +8\.00 ms", r"865 .*Read .*8\.00 ms +600 ns")
        top.press("Down", "Enter")
        top.shows("Connection 1 ", "865")

    def test_without_storage(self):
        top = self.browse(HEALTHY)
        top.press("6", "Down", "Enter")
        top.shows("No NVMe-oF, NFS or SMB Direct commands")
