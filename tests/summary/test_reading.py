"""Summaries that are damaged, newer or forged."""

import json

from harness import HEALTHY, LOSSY, STORM, sample
from summarising import MARK, SummaryTest, first, packed, records_of, results, zstd


def changed(kind, *path, to):
    def change(records):
        value = first(records, kind)
        for key in path[:-1]:
            value = value[key]
        value[path[-1]] = to
    return change


def without(kind):
    return lambda records: records.remove({kind: first(records, kind)})


def doubled(kind):
    return lambda records: records.append({kind: first(records, kind)})


FORGERIES = [
    (LOSSY, changed("connection", "number", to=0), "order of their numbers"),
    (LOSSY, changed("connection", "number", to=2**32), '"number" is out of range'),
    (LOSSY, changed("connection", "number", to="1"), '"number" has the wrong type'),
    (LOSSY, changed("connection", "last_ns", to=0), "ends before it begins"),
    (LOSSY, changed("connection", "transport", to=1), '"transport" is not a name'),
    (LOSSY, changed("connection", "ends", to=[{}] * 3), '"ends" has too many items'),
    (LOSSY, changed("connection", "ends", 0, "dscp", to=64), '"dscp" is out of range'),
    (LOSSY, changed("connection", "ends", 0, "address", to="host"), "is not an address"),
    (LOSSY, changed("connection", "flows", to=["0x" + "f" * 17]), "no hexadecimal number"),
    (LOSSY, changed("trail", "samples", "psn", to=[1]), "one item for each sample"),
    (LOSSY, changed("trail", "samples", to={"time_ns": [1] * 9999}), "too many items"),
    (LOSSY, changed("trail", "samples", to={"time_ns": [1, 2**63 - 1]}), "out of range"),
    (LOSSY, changed("digest", "worst", "connection", to=99), "not listed"),
    (LOSSY, changed("finding", "worst", "kind", to="duplicates"), "does not fit"),
    (LOSSY, changed("finding", "frames", to=[1] * 999), "too many items"),
    (LOSSY, changed("counts", "capture", "packets", to=-1), '"packets" is out of range'),
    (LOSSY, changed("point", "name", to="a%00b"), "bad escape"),
    (LOSSY, changed("point", "name", to="a%4"), "bad escape"),
    (sample("nvme_of"), changed("connection", "protocol", to="unknown"), "names no protocol"),
    (LOSSY, doubled("finding"), "listed twice"),
    (LOSSY, doubled("counts"), "one record each"),
    (LOSSY, without("trail"), "two trails"),
    (LOSSY, without("point"), "belongs to no point"),
    (LOSSY, without("rocescope_summary"), "version is missing"),
    (STORM, changed("pause", "priority", to=9), '"priority" is out of range'),
    (sample("nvme_of"), changed("nvme", "connection", to=999), "no connection"),
    (sample("nvme_of"), changed("nvme", "host_end", to=2), "out of range"),
]


class Damage(SummaryTest):
    def refuses(self, content, *words):
        path = self.file(content, "bad.summary")
        self.assert_refused(["report", path], path, *words)

    def test_a_cut_anywhere(self):
        whole = self.summarise(LOSSY).read_bytes()
        for size in (4, 10, len(MARK), len(MARK) + 3, len(whole) // 2, len(whole) - 1):
            with self.subTest(size):
                self.refuses(whole[:size], "cut short", f"after {size} bytes")

    def test_a_changed_byte_is_refused_or_changes_nothing(self):
        path = self.summarise(LOSSY)
        whole, report = path.read_bytes(), self.brief(path)
        for at in [*range(len(MARK)), *range(len(MARK), len(whole), len(whole) // 60)]:
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1:])
            process = self.start("report", path)
            output, errors = (text.decode() for text in process.communicate(timeout=60))
            if process.returncode == 0:
                self.assertEqual(output, report, at)
            else:
                self.assertEqual((process.returncode, output), (2, ""))
                self.assertRegex(errors, "point.summary: the summary is (damaged|cut short)")

    def test_bytes_after_the_end(self):
        self.refuses(self.summarise(LOSSY).read_bytes() + b"srun: job done\n", "damaged")

    def test_a_line_that_is_not_json(self):
        lines = zstd(self.summarise(LOSSY).read_bytes(), "-d").splitlines(keepends=True)
        self.refuses(MARK + zstd(b"".join([*lines[:2], b"{\n", *lines[2:]])), "JSON (line 3)")

    def test_a_small_file_cannot_take_much_memory(self):
        records = records_of(self.summarise(LOSSY))
        self.refuses(packed(records + [{"dcbx": {}}] * 300_000), "unpacks to far more")
        self.refuses(packed(records + [{"note": "a" * 2**21}]), "too long")

    def test_records_that_no_engine_makes(self):
        for capture, change, words in FORGERIES:
            with self.subTest(words):
                records = records_of(self.summarise(capture))
                change(records)
                self.refuses(packed(records), "is not valid", words)

    def test_the_other_inputs_are_still_reported(self):
        good = self.summarise(LOSSY)
        bad = self.file(good.read_bytes()[:-9], "bad.summary")
        for other in (good, LOSSY):
            with self.subTest(other.name):
                output, errors = self.run_program("report", "--format", "json", bad, other,
                                                  status=3)
                self.assertIn(f"{bad}: the summary is cut short", errors)
                report = json.loads(output)
                self.assertFalse(report["capture"]["complete"])
                self.assertEqual(report["connections"], self.json(LOSSY)["connections"])

    def test_an_empty_file_from_a_host_that_failed(self):
        self.summarise(LOSSY, name="host1.summary")
        self.file(b"", "host2.summary")
        output, errors = self.run_program("report", "--format", "json", self.folder, status=3)
        self.assertIn("host2.summary", errors)
        self.assertEqual(json.loads(output)["connections"], self.json(LOSSY)["connections"])

    def test_a_newer_version(self):
        records = [{"rocescope_summary": {"version": 2, "written_by": "9.1"}}, {"point": []}]
        self.refuses(packed(records), "too new", "version 2", "written by 9.1")

    def test_a_finding_of_a_later_release_is_not_dropped_in_silence(self):
        records = records_of(self.summarise(LOSSY))
        first(records, "finding")["kind"] = "gremlins\x1b[2J"
        self.refuses(packed(records), "too new", "gremlins\\x1b")


class Tolerance(SummaryTest):
    def test_unknown_fields_and_records_are_skipped(self):
        path = self.summarise(LOSSY)
        records = records_of(path)
        for record in records:
            next(iter(record.values()))["later"] = {"anything": [1.5, None]}
        records.insert(3, {"weather": {"rain": True}})
        self.assertEqual(results(self.json(self.file(packed(records), "later.summary"))),
                         results(self.json(path)))

    def test_a_figure_that_an_older_release_lacked_is_unknown(self):
        records = records_of(self.summarise(HEALTHY))
        end = first(records, "connection")["ends"][0]
        del end["counters"]["timeouts"], end["goodput"]
        end = self.json(self.file(packed(records), "older.summary"))["connections"][0]["ends"][0]
        self.assertEqual((end["unknown"], end["goodput_bps"]), (["timeouts"], None))
