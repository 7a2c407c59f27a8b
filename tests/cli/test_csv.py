"""--format csv, read as a script would, and held against the JSON report."""

import csv
import io
import struct

import pandas

import frames
from harness import HEALTHY, LOSSY, MANY, ROOT, STORM, ProgramTest, sample

TABLES = ("connections", "findings", "pause", "timeline")
TIMELINE_COUNTERS = ("packets", "wire_bytes", "retransmitted_packets", "timeouts", "nak_sequence",
                     "nak_rnr", "nak_fatal", "ecn_ce", "cnp", "icrc_bad")


def cell(value):
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def total(rows, column):
    return sum(int(row[column]) for row in rows)


class CsvTest(ProgramTest):
    def csv(self, table, *arguments):
        return self.text("--format", "csv", "--table", table, *arguments)

    def rows(self, table, *arguments):
        heading, *rows = csv.reader(io.StringIO(self.csv(table, *arguments)), strict=True)
        self.assertEqual(len(set(heading)), len(heading))
        return [dict(zip(heading, row, strict=True)) for row in rows]

    def assert_agrees(self, row, record, prefix=""):
        shared = [key for key, value in record.items()
                  if prefix + key in row and not isinstance(value, (list, dict))]
        self.assertGreater(len(shared), 8)
        for key in shared:
            self.assertEqual(row[prefix + key], cell(record[key]), key)

    def test_connections_agree_with_json(self):
        for path in (MANY, sample("mixed_bidirectional"), sample("iwarp_rping"), sample("nvme_of")):
            connections = self.json(path)["connections"]
            for row, connection in zip(self.rows("connections", path), connections, strict=True):
                self.assert_agrees(row, connection)
                self.assertEqual(row["findings"].split(), connection["findings"])
                for prefix, end in zip(("a_", "b_"), connection["ends"]):
                    self.assert_agrees(row, end, prefix)
                    self.assertEqual(row[prefix + "write_bytes"],
                                     cell(end["completed"]["write"]["bytes"]))
                    self.assertEqual(row[prefix + "ack_latency_p99_ns"],
                                     cell((end["ack_latency"] or {}).get("p99_ns")))

    def test_connections_are_the_default_and_take_the_usual_options(self):
        self.assertEqual(self.text("--format", "csv", MANY), self.csv("connections", MANY))
        for options in (["--sort", "trouble", "--top", 3], ["--connection", 2]):
            self.assertEqual([int(row["id"]) for row in self.rows("connections", *options, MANY)],
                             [it["id"] for it in self.json(*options, MANY)["connections"]])

    def test_findings_and_pauses_agree_with_json(self):
        for arguments in ([STORM], [STORM, "--link-speed", "100G"], [sample("global_pause")]):
            report = self.json(*arguments)
            for table in ("findings", "pause"):
                self.assertTrue(report[table])
                for row, record in zip(self.rows(table, *arguments), report[table], strict=True):
                    self.assert_agrees(row, record)

    def test_the_timeline_of_every_sample_sums_to_its_totals(self):
        for path in sorted((ROOT / "pcaps").glob("*/*.pcap*")):
            with self.subTest(path.name):
                rows, totals = self.rows("timeline", path), self.json(path)["totals"]
                # The timeline has the packets that were captured, and no estimates.
                if "packets" in totals.get("estimated", []):
                    self.assertEqual(total(rows, "packets"),
                                     self.json(path)["capture"]["rdma_packets"])
                    continue
                # Only its second resend shows that the first was a timeout too.
                totals["timeouts"] -= path.name.startswith("connectx_timeout_22")
                for counter in TIMELINE_COUNTERS:
                    self.assertEqual(total(rows, counter), totals[counter], counter)
                for point in {row.get("point") for row in rows}:
                    own = [row for row in rows if row.get("point") == point]
                    steps = {int(b["start_ns"]) - int(a["start_ns"]) for a, b in zip(own, own[1:])}
                    self.assertEqual(steps, {int(row["width_ns"]) for row in own[1:]})

    def test_goodput_leaves_out_resends(self):
        self.assertEqual(total(self.rows("timeline", LOSSY), "goodput_bytes"),
                         self.json(LOSSY)["totals"]["completed"]["write"]["bytes"])

    def test_paused_time_needs_the_link_speed(self):
        arguments = (STORM, "--link-speed", "100G")
        (pause,) = self.json(*arguments)["pause"]
        timed, untimed = self.rows("timeline", *arguments), self.rows("timeline", STORM)
        self.assertEqual(total(timed, "paused_3_ns"), pause["paused_ns"])
        self.assertEqual(total(untimed, "xoff_3"), pause["xoff"])
        self.assertEqual({row["paused_3_ns"] for row in untimed}, {""})

    def test_frames_days_away_get_rows_of_their_own(self):
        packets = frames.exchange("192.0.2.1", "192.0.2.2", (17, 18), 100, messages=5)
        start_us, month_us = 1_700_000_000 * 10**6, 30 * 86400 * 10**6
        path = self.file(frames.pcap(packets[:1], start_us - month_us)
                         + frames.records(packets[1:-1], start_us)
                         + frames.records(packets[-1:], start_us + month_us))
        rows = self.rows("timeline", path)
        self.assertEqual((len(rows), total(rows, "packets")), (1 + 701 + 1, 10))

    def test_wild_timestamps_go_with_their_neighbours(self):
        packets = frames.exchange("192.0.2.1", "192.0.2.2", (17, 18), 100, messages=5)
        last = packets[-1]
        path = self.file(frames.pcap(packets[:-2]) + frames.records(packets[-2:-1])
                         + struct.pack("<4I", 2**32 - 1, 0, len(last), len(last)) + last)
        rows = self.rows("timeline", path)
        self.assertEqual((len(rows), total(rows, "packets")), (701, 10))

    def test_pandas_finds_numbers(self):
        for table, column in zip(TABLES, ("a_packets", "first_s", "quanta", "throughput_bps")):
            frame = pandas.read_csv(io.StringIO(self.csv(table, STORM)))
            self.assertEqual(len(frame), len(self.rows(table, STORM)))
            self.assertGreater(frame[column].max(), 0)

    def test_an_empty_table_keeps_its_heading(self):
        for table in TABLES:
            heading = self.csv(table, STORM).splitlines(keepends=True)[0]
            self.assertEqual(self.csv(table, self.file(frames.pcap([frames.ARP]))), heading)

    def test_wrong_usage(self):
        self.assert_refused(["report", "--table", "pause", HEALTHY], "--format csv")
        self.assert_refused(["report", "--format", "csv", "--table", "x", HEALTHY], *TABLES)
