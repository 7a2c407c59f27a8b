"""The names that people's display filters, colouring rules and profiles use."""

import re
import sys

from harness import ROOT
from promises import ReleasedTest

sys.path.append(str(ROOT / "tests" / "plugin"))
from wireshark import Home  # noqa: E402


class Plugin(ReleasedTest):
    @classmethod
    def setUpClass(cls):
        cls.home = Home()
        cls.addClassCleanup(cls.home.remove)

    def test_fields(self):
        fields = re.findall(r"^F\t[^\t]*\t(roce\.\S+)\t(\w+)", self.home.tshark("-G", "fields"),
                            re.M)
        self.assert_kept("wireshark_fields.txt", {" ".join(field) for field in fields})

    def test_preferences(self):
        self.assert_kept("wireshark_preferences.txt",
                         re.findall(r"^#?(roce\.\w+):", self.home.tshark("-G", "defaultprefs"),
                                    re.M))
