"""The plugin says what the report says, on every capture, however tshark reads it."""
import collections
import json
import unittest

from wireshark import (PCAPS, PluginTest, field_options, frames_of, parse_rows, plain_bytes,
                       report, rewrap, sample)

# Each flag, and the report's count of it.
FLAGS = {
    "roce.analysis.retransmission": "retransmitted_packets",
    "roce.analysis.timeout": "timeouts",
    "roce.analysis.nak": "nak_sequence",
    "roce.analysis.rnr": "nak_rnr",
    "roce.analysis.fatal_nak": "nak_fatal",
    "roce.analysis.ce": "ecn_ce",
    "roce.analysis.cnp": "cnp",
    "roce.analysis.out_of_order": "out_of_order_packets",
    "roce.analysis.bad_icrc": "icrc_bad",
}
FIELDS = [*FLAGS, "frame.number", "roce.analysis.duplicate", "roce.bth.opcode", "roce.mad",
          "roce.packet.carrier", "roce.analysis.bad_mpa_crc",
          "roce.icrc.status", "roce.pfc", "roce.pause", "roce.connection", "roce.srcqp",
          "roce.bth.destqp", "roce.analysis.ack_rtt", "roce.analysis.read_rtt", "roce.finding.id",
          "roce.finding.detail", "roce.cause", "roce.cause.id", "roce.cause.summary",
          "roce.cause.advice", "roce.cause.host"]
SLOW_TIMER = PCAPS / "field" / "connectx_timeout_22.pcapng.zst"
SAMPLED = PCAPS / "field" / "sampled_mirror.pcap.zst"
UNTIMED = PCAPS / "field" / "strict_zero_timestamps.pcap.zst"
TROUBLE = "roce.analysis.flags"
SEVERITIES = {"Errors": "error", "Warns": "warning", "Notes": "info", "Chats": "none"}
RANKS = ["none", "info", "warning", "error"]


def count(rows, *fields):
    return sum(any(row[name] for name in fields) for row in rows)


def without_file_details(whole):
    """Wireshark tells a plugin nothing about the file, and takes ERF headers off."""
    left_out = ("files", "interfaces", "bytes")
    capture = {key: value for key, value in whole["capture"].items() if key not in left_out}
    return {**whole, "capture": capture}


def expert_items(text):
    """The severity and words of the plugin's items in the output of -z expert."""
    items, severity = set(), None
    for words in map(str.split, text.splitlines()):
        if words and words[0] in SEVERITIES:
            severity = SEVERITIES[words[0]]
        elif words[2:3] == ["rocescope"]:
            items.add((severity, " ".join(words[3:])))
    return items


class Counts(PluginTest):
    def read(self, capture, *arguments):
        """tshark prints the rows, and then the statistics in reverse order."""
        text = self.home.read(capture, "-o", "roce.link_speed:100G", "-z", "expert", "-z",
                              "roce,report,json", *field_options(FIELDS), *arguments)
        start = text.index('{"schema"')
        whole, end = json.JSONDecoder().raw_decode(text, start)
        return parse_rows(text[:start], FIELDS), whole, expert_items(text[end:])

    def check_flags(self, rows, expected):
        self.assertEqual({key: count(rows, name) for name, key in FLAGS.items()},
                         {key: expected["totals"][key] for key in FLAGS.values()})
        self.assertEqual(count(rows, "roce.analysis.duplicate"),
                         expected["capture"]["duplicate_packets"])

    def check_packets(self, rows, expected):
        totals = expected["totals"]
        self.assertEqual(count(rows, "roce.packet.carrier"), expected["capture"]["rdma_packets"])
        self.assertEqual(count(rows, "roce.analysis.bad_mpa_crc"), totals["mpa_crc_bad"])
        rows = [row for row in rows if not row["roce.analysis.duplicate"]]
        opcodes = collections.Counter(int(opcode, 16) for row in rows
                                      for opcode in row["roce.bth.opcode"])
        self.assertEqual(opcodes, {row["opcode"]: row["packets"] for row in totals["opcodes"]})
        self.assertEqual(sum(row["roce.icrc.status"] == ["1"] for row in rows), totals["icrc_ok"])
        self.assertEqual(count(rows, "roce.pfc", "roce.pause"), totals["pause_frames"])

    def check_connection(self, rows, connection):
        ends = connection["ends"]
        # A copy is no packet, but a mark that only the copy has counts.
        self.assertEqual({key: count(rows, name) for name, key in FLAGS.items()},
                         {key: sum(end[key] for end in ends) for key in FLAGS.values()})
        rows = [row for row in rows if not row["roce.analysis.duplicate"]]
        self.assertEqual(len(rows), sum(end["packets"] for end in ends))
        for kind in ("ack", "read"):
            latencies = [end[f"{kind}_latency"] for end in ends if end[f"{kind}_latency"]]
            times = [round(float(time) * 1e9) for row in rows
                     for time in row[f"roce.analysis.{kind}_rtt"]]
            self.assertEqual(len(times), sum(latency["samples"] for latency in latencies))
            self.assertEqual(max(times, default=0),
                             max((latency["max_ns"] for latency in latencies), default=0))
        for row in rows if connection["paired_by"] and connection["carrier"] != "iWARP" else []:
            self.assertCountEqual(
                [int(qp, 16) for qp in row["roce.srcqp"] + row["roce.bth.destqp"]],
                [end["qpn"] for end in ends])

    def check_connections(self, rows, expected):
        by_number = collections.defaultdict(list)
        for row in rows:
            if row["roce.connection"] and row["roce.packet.carrier"] and not row["roce.mad"]:
                by_number[int(row["roce.connection"][0])].append(row)
        for connection in expected["connections"]:
            self.check_connection(by_number.pop(connection["id"], []), connection)
        self.assertFalse(by_number)

    def check_findings(self, rows, items, expected):
        occurrences = [(finding, occurrence) for finding in expected["findings"]
                       for occurrence in finding["occurrences"]]
        for finding, occurrence in occurrences:
            self.assertIn((occurrence["severity"], finding["title"]), items)
            for number in occurrence["frames"]:
                self.assertEqual(rows[number - 1]["roce.finding.detail"].count(
                    occurrence["detail"]), 1)
        self.assertEqual({name for row in rows for name in row["roce.finding.id"]},
                         {finding["id"] for finding in expected["findings"]})
        titles = [title for row in rows for title in row["roce.cause"]]
        of_causes = {item for item in items if item[1].removeprefix("Cause: ") in titles
                     and item[1].startswith("Cause: ")}
        self.assertEqual({item for item in items - of_causes if item[0] != "info"},
                         {(finding["severity"], finding["title"])
                          for finding in expected["findings"] if finding["severity"] != "info"})
        self.check_causes(rows, of_causes, expected["causes"])

    def check_causes(self, rows, items, causes):
        for key in "id", "summary", "advice", "host":
            self.assertCountEqual([text for row in rows for text in row[f"roce.cause.{key}"]],
                                  [cause[key] for cause in causes if cause[key]])
        self.assertEqual({item[0] for item in items}, {cause["severity"] for cause in causes})

    def check_no_false_alarm(self, items, expected):
        worst = max((RANKS.index(finding["severity"]) for finding in expected["findings"]),
                    default=RANKS.index("info"))
        self.assertEqual([item for item in items if RANKS.index(item[0]) > worst], [])

    def check_two_passes(self, capture):
        expected = report(capture, "--link-speed", "100G")
        rows, whole, items = self.read(capture, "-2")
        self.assertEqual(without_file_details(whole), without_file_details(expected))
        self.check_flags(rows, expected)
        self.check_packets(rows, expected)
        self.check_connections(rows, expected)
        self.check_findings(rows, items, expected)
        return expected

    def check_every_way(self, capture):
        expected = self.check_two_passes(capture)
        for arguments in ([], ["-Y", TROUBLE]):
            rows, whole, items = self.read(capture, *arguments)
            self.assertEqual(without_file_details(whole), without_file_details(expected))
            self.check_flags(rows, expected)
            self.check_no_false_alarm(items, expected)
            if not arguments:
                self.check_packets(rows, expected)

    def check_as_stamped(self, capture):
        """Wireshark gives frames one at a time and in the file's order, so no clock is mended."""
        rows, whole, _ = self.read(capture, "-2")
        self.check_flags(rows, whole)
        self.check_packets(rows, report(capture))

    def test_every_sample(self):
        self.check_each(sorted(set(PCAPS.glob("*/*.pcap*")) - {SLOW_TIMER, SAMPLED, UNTIMED}),
                        self.check_every_way)

    def test_a_capture_without_times(self):
        self.check_as_stamped(UNTIMED)

    def test_samples_give_the_reports_estimates_and_no_alarm(self):
        expected = report(SAMPLED, "--link-speed", "100G")
        rows, whole, items = self.read(SAMPLED, "-2")
        self.assertEqual(without_file_details(whole), without_file_details(expected))
        self.check_flags(rows, expected)
        self.check_findings(rows, items, expected)

    def test_a_timeout_that_only_the_next_resend_shows_has_no_flag(self):
        expected = report(SLOW_TIMER, "--link-speed", "100G")
        rows, whole, items = self.read(SLOW_TIMER, "-2")
        self.assertEqual(without_file_details(whole), without_file_details(expected))
        self.check_packets(rows, expected)
        self.check_findings(rows, items, expected)
        expected["totals"]["timeouts"] -= 1
        self.check_flags(rows, expected)

    def test_every_carrier_tunnel_and_link_type(self):
        folder = self.scratch()
        rewrap(sample("many_qps_drops.receiver-side"), folder)
        unreadable = ("expected.json", "infiniband-247.pcap", "file-cut-short.pcap")
        mistimed = ("appended-out-of-order.pcap", "one-zero-timestamp.pcap")
        paths = [path for path in sorted(folder.iterdir()) if not path.name.endswith(unreadable)]
        self.check_each([path for path in paths if not path.name.endswith(mistimed)],
                        self.check_two_passes)
        self.check_each([path for path in paths if path.name.endswith(mistimed)],
                        self.check_as_stamped)

    def test_bad_mpa_crc(self):
        data = bytearray(plain_bytes(sample("iwarp_write_crc")))
        longest = max(list(frames_of(sample("iwarp_write_crc")))[30:], key=len)
        data[data.index(longest) + 200] ^= 1
        capture = self.scratch() / "bad.pcap"
        capture.write_bytes(data)
        self.assertEqual(report(capture)["totals"]["mpa_crc_bad"], 1)
        self.check_every_way(capture)

    def test_display_filter_with_two_passes(self):
        capture = sample("many_qps_drops.receiver-side")
        expected = report(capture)
        self.check_flags(self.read(capture, "-2", "-Y", TROUBLE)[0], expected)
        for connection in expected["connections"][:3]:
            rows = self.read(capture, "-2", "-Y", f"roce.connection == {connection['id']}")[0]
            self.check_connection(rows, connection)


if __name__ == "__main__":
    unittest.main()
