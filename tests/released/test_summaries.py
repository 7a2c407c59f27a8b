"""Summaries that users have stored. The one in files/ is of seven captures in pcaps/."""

import sys

from harness import ROOT
from promises import HERE, ReleasedTest

sys.path.append(str(ROOT / "tests" / "summary"))

from summarising import SummaryTest, records_of  # noqa: E402
from tables import stored_names  # noqa: E402

STORED = HERE / "files" / "points-version-1.summary"


def leaves(value, path=()):
    if not isinstance(value, (dict, list)):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    if path and path[-1] in ("findings", "ignored", "wrappers", "withheld"):
        items = ((name, name) for name in value)  # sets, whose order is free
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


def contents(summary):
    """Each record's values, by its point and kind."""
    point, found = None, {}
    for record in records_of(summary):
        ((kind, fields),) = record.items()
        point = fields["name"] if kind == "point" else point
        if point:
            found.setdefault((point, kind), []).append(leaves(fields))
    return found


class Summaries(ReleasedTest, SummaryTest):
    def test_no_key_or_name_is_gone(self):
        self.assert_kept("summary_names.txt", stored_names())

    def test_a_stored_one_is_reported(self):
        report = self.json(STORED)
        self.assertTrue(report["capture"]["complete"])
        self.assertEqual([point["name"] for point in report["points"]],
                         ["sender", "receiver", "storm", "storage", "refused", "dcbx", "retries"])
        self.assertLessEqual({"packet-loss", "pfc-storm", "fatal-nak", "retry-exceeded"},
                             {finding["id"] for finding in report["findings"]})

    def test_nothing_of_a_stored_one_is_lost(self):
        stored, again = contents(STORED), contents(self.summarise(STORED))
        self.assertIn(("storage", "nvme"), stored)
        for place, records in stored.items():
            for record in records:
                self.assertTrue(any(record <= other for other in again[place]), (place, record))
