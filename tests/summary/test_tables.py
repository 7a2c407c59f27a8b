"""A member that is added to a result must be added to analyzer/summary/src/shapes*.c too."""

import re
import unittest

from tables import DECLARED, TABLES, body_of, described_members, enum_with, members_of, name_tables

NOT_IN_A_ROW = {
    # Records of their own, or stored in a way of their own.
    "roce_point": {"snapshot"},
    "roce_inputs": {"files", "file_count", "interfaces", "interface_count",
                    "points", "point_count", "skipped", "skipped_count"},
    "roce_snapshot": {"connections", "copies", "connection_count", "trails", "pauses",
                      "pause_count", "dcbx", "dcbx_count", "queues", "queue_count", "findings",
                      "channels", "channel_count", "bursts", "burst_count",
                      "finding_count", "digests", "digest_count", "ports", "port_count",
                      "crossings", "crossing_count"},
    "roce_trail": {"samples", "sample_count"},
    "roce_counters": {"key", "unknown"},
    # The reader works these out.
    "roce_finding": {"connections", "connection_count"},
    "roce_input_file": {"first_point", "point_count"},
    "roce_storage_queue": {"index", "point", "protocol"},
    "roce_channel": {"index", "first_burst"},
    # `point` is set only when points are merged.
    "roce_occurrence": {"facts", "point"},
    "roce_pause_row": {"point"},
}


class Tables(unittest.TestCase):
    def test_every_member_of_a_struct_has_a_row(self):
        described = described_members()
        self.assertLessEqual(NOT_IN_A_ROW.keys(), described.keys())
        for struct, members in described.items():
            with self.subTest(struct):
                self.assertEqual(members_of(struct), members | NOT_IN_A_ROW.get(struct, set()))

    def test_every_member_of_the_facts_has_a_shape(self):
        facts = body_of("union", "roce_facts")
        structs = set(re.findall(r"struct (\w+)", facts))
        self.assertIn("roce_resend_facts", structs)
        self.assertEqual(structs - described_members().keys(), set())
        self.assertEqual(re.findall(r"^\s+(?!struct)(\w.*);", facts, re.M),
                         ["enum roce_mpa_fault mpa_fault"])

    def test_every_kind_of_finding_says_which_facts_it_has(self):
        self.assertEqual(set(re.findall(r"\[(ROCE_FINDING_\w+)\] = &", TABLES)),
                         enum_with("ROCE_FINDING_TIMEOUT"))

    def test_every_member_of_an_enum_has_a_name_of_its_own(self):
        tables = name_tables()
        self.assertIn("transport", tables)
        for table, names in tables.items():
            with self.subTest(table):
                self.assertEqual(set(names), enum_with(next(iter(names))))
                self.assertEqual(len(set(names.values())), len(names))

    def test_every_withheld_figure_has_a_name(self):
        names = re.search(r"withheld_names\[\w+\] = {(.*?)}", TABLES, re.S)[1]
        self.assertEqual(re.findall(r'"(\w+)"', names.upper()),
                         re.findall(r"ROCE_WITHHELD_(\w+) = 1 <<", DECLARED))

    def test_no_enum_is_stored_as_its_number(self):
        for struct, members in described_members().items():
            for member in re.findall(r"enum \w+ (\w+);", body_of("struct", struct)):
                with self.subTest(f"{struct}.{member}"):
                    shape = re.search(rf"\({struct}, {member},[^)]*as_(\w+)\)", TABLES)[1]
                    self.assertIn(shape, [*name_tables(), "finding_kind"])
