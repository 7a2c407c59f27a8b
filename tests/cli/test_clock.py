"""Each command and format on a bad clock. tests/captures/check-clocks has the many variations."""

import csv
import io
import json
import random

import frames
from clocks import spoiled
from harness import LOSSY, ProgramTest, unwrapped

FORMS = spoiled(LOSSY.read_bytes())
MENDED = [f"capture-clock:{cause}" for cause in ("order", "stray", "step", "offset")]
NAKS = ["nak_sequence", "nak_rnr", "nak_fatal"]
START_US = 1_700_000_000 * 10**6


def names(report):
    return {":".join(filter(None, (it["id"], it["cause"]))) for it in report["findings"]}


def stamped(pairs):
    return frames.pcap([]) + b"".join(frames.records([frame], us) for us, frame in pairs)


def interleaved(connections, messages):
    """Each connection's message and its ACK in turn."""
    each = [frames.exchange("10.0.0.1", "10.0.0.2", (2 + n, 2 + n), 1000 * n, messages=messages)
            for n in range(connections)]
    return [frame for at in range(0, 2 * messages, 2) for one in each for frame in one[at:at + 2]]


class Commands(ProgramTest):
    def form(self, name):
        return self.file(FORMS[name])

    def test_a_window_counts_from_the_earliest_frame(self):
        window = "--from", "1ms", "--to", "100ms"
        self.assertEqual(self.json(self.form("capture-clock:order"), *window)["totals"],
                         self.json(LOSSY, *window)["totals"])
        self.assertIn("latency", self.json(self.form("capture-clock:offset"), *window)
                      ["capture"]["withheld"])

    def test_extract_has_the_reports_findings(self):
        def extracted(capture):
            out = self.folder / "out.pcapng"
            errors = self.run_program("extract", "--finding", "packet-loss", "-o", out, capture)[1]
            return self.json(out)["totals"]["retransmitted_packets"], errors

        resent = extracted(LOSSY)[0]
        self.assertGreater(resent, 0)
        for name in MENDED:
            with self.subTest(name):
                count, errors = extracted(self.form(name))
                self.assertEqual(count, resent)
                self.assertIn(name, errors)

    def test_dump_and_a_plain_extract_keep_the_times_and_say_so(self):
        capture, out = self.form("capture-clock:stray"), self.folder / "out.pcapng"
        self.assertIn("capture-clock:stray", self.run_program("extract", "-o", out, capture)[1])
        for path in capture, out:
            lines, errors = self.run_program("dump", "--format", "json", path)
            self.assertIn(0, [json.loads(line)["time_ns"] for line in lines.splitlines()])
            self.assertIn("capture-clock:stray", errors)

    def test_monitor_names_the_fault_and_streams_no_loss_that_it_made(self):
        packets = interleaved(4, 50)
        pairs = [(START_US + 1000 * n + n % 7, frame) for n, frame in enumerate(packets)]
        lines = self.run_program("monitor", "-r", self.file(stamped(pairs[200:] + pairs[:200])))[0]
        self.assertEqual({json.loads(line)["id"] for line in lines.splitlines()}, {"capture-clock"})

    def test_compare_is_not_misled(self):
        def totals(capture):
            output, _ = self.run_program("compare", "--format=json", LOSSY, capture)
            return json.loads(output)["totals"]

        for name in "capture-clock:order", "capture-clock:stray":
            with self.subTest(name):
                self.assertEqual(totals(self.form(name)), totals(LOSSY))


class Unknown(ProgramTest):
    def test_a_count_stays_a_number_and_is_named_as_unknown(self):
        capture = self.file(FORMS["short-snaplen"])
        totals = self.json(capture)["totals"]
        self.assertEqual(totals["unknown"], ["timeouts", *NAKS])
        self.assertEqual({totals[key] for key in totals["unknown"]}, {0})
        self.assertNotIn("unknown", self.json(LOSSY)["totals"])

        row, = csv.DictReader(io.StringIO(self.text("--format", "csv", capture)))
        self.assertEqual((row["a_timeouts"], row["a_unknown"].split()), ("0", totals["unknown"]))
        self.assertIn("cannot tell: timeouts, NAKs", unwrapped(self.text(capture)))

    def test_the_timeline_has_no_resends_that_the_totals_withhold(self):
        with self.file(FORMS["capture-clock:order"]).open("rb") as stream:
            table = self.text("--format", "csv", "--table", "timeline", "-", stdin=stream)
        rows = list(csv.DictReader(io.StringIO(table)))
        self.assertEqual({row["retransmitted_packets"] for row in rows}, {"0"})
        self.assertEqual({row["paused_3_ns"] for row in rows}, {""})

    def test_a_storm_in_milliseconds_is_a_storm_without_a_share(self):
        pauses = [(START_US + 300 * n // 1000 * 1000, frames.pfc(3, 65535)) for n in range(900)]
        work = [(START_US, frame) for frame in interleaved(1, 5)]
        report = self.json("--link-speed", "100G", self.file(stamped(work + pauses)))
        self.assertLessEqual({"pfc-storm", "capture-clock:coarse"}, names(report))
        self.assertIsNone(report["pause"][0]["paused_ns"])


class Evidence(ProgramTest):
    def assert_sound(self, pairs):
        capture = self.json(self.file(stamped(pairs)))
        self.assertNotIn("capture-clock", {it["id"] for it in capture["findings"]})
        times = [us for us, _ in pairs]
        self.assertEqual(capture["capture"]["duration_ns"], 1000 * (max(times) - min(times)))

    def test_silences_between_messages_are_real(self):
        for seconds in 3, 37, 3600, 30 * 86400:
            with self.subTest(seconds):
                self.assert_sound([(START_US + n // 20 * seconds * 10**6 + 3 * n, frame)
                                   for n, frame in enumerate(interleaved(2, 100))])

    def test_a_few_answers_held_back_are_no_second_clock(self):
        packets = interleaved(8, 1)
        self.assert_sound([(START_US + 5 * 10**6 * (n >= 8) + 3 * n, frame)
                           for n, frame in enumerate(packets[::2] + packets[1::2])])

    def test_a_queue_that_delivers_late_is_no_step(self):
        rng, packets = random.Random(1), interleaved(3, 2000)
        lags = [rng.choice((0, 0, 4000)) for _ in range(len(packets) // 40)]
        self.assert_sound([(START_US + 7 * n - lags[n // 40], frame)
                           for n, frame in enumerate(packets)])

    def test_a_step_among_thousands_of_connections_is_no_disorder(self):
        packets = interleaved(5000, 4)
        times = (START_US + 3 * n - 37 * 10**6 * (n >= 21000) for n in range(len(packets)))
        report = self.json(self.file(stamped(zip(times, packets))))
        self.assertEqual(names(report) - {"low-entropy"}, {"capture-clock:step"})
        self.assertEqual(report["totals"]["retransmitted_packets"], 0)

    def test_many_parts_in_any_order_with_any_threads(self):
        pairs = [(START_US + 3 * n, frame) for n, frame in enumerate(interleaved(16, 1000))]
        parts = [pairs[at:at + 1001] for at in range(0, len(pairs), 1001)]
        random.Random(2).shuffle(parts)
        capture = self.file(stamped(pair for part in parts for pair in part))
        expected = self.json(self.file(stamped(pairs), "sorted.pcap"))["connections"]
        for threads in "1", "3":
            self.assertEqual(self.json("--threads", threads, capture)["connections"], expected)
