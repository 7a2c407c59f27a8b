"""Making summaries, and taking them apart and putting them together with zstd's own program."""

import json
import subprocess

from harness import PATIENCE, ProgramTest

MARK = b"R*M\x18\x12\0\0\0rocescope summary\n"


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, stdout=subprocess.PIPE,
                          timeout=PATIENCE, check=True).stdout


def records_of(path):
    return [json.loads(line) for line in zstd(path.read_bytes(), "-d").splitlines()]


def packed(records):
    return MARK + zstd("".join(json.dumps(record) + "\n" for record in records).encode())


def first(records, kind):
    return next(record[kind] for record in records if kind in record)


def results(report):
    """A report without what tells a summary from its capture."""
    del report["capture"]["files"]
    for point in report["points"]:
        for key in ("files", "formed_by"):
            point.pop(key, None)
    return report


class SummaryTest(ProgramTest):
    maxDiff = None

    def summarise(self, *arguments, name="point.summary", **options):
        path = self.folder / name
        self.run_program("report", "--format", "summary", "-o", path, *arguments, **options)
        return path

    def names(self, *arguments):
        return [point["name"] for point in self.json(*arguments)["points"]]
