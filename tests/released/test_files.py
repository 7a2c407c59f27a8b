"""Files that a release wrote, from pcaps/lab/retry_exceeded.sender-side.pcap."""

import json

import jsonschema

from harness import ROOT, ProgramTest
from promises import HERE


def written(pattern):
    paths = sorted((HERE / "files").glob(pattern))
    assert paths, pattern
    return paths


class Files(ProgramTest):
    def test_reports_are_still_valid(self):
        schema = json.loads((ROOT / "docs" / "report.schema.json").read_bytes())
        for path in written("*.json"):
            with self.subTest(path.name):
                jsonschema.validate(json.loads(path.read_bytes()), schema)

    def test_saved_captures_still_show_what_they_were_saved_for(self):
        for path in written("*.pcapng"):
            with self.subTest(path.name):
                report = self.json(path)
                self.assertTrue(report["capture"]["complete"])
                self.assertIn("retry-exceeded", [finding["id"] for finding in report["findings"]])

    def test_the_recorder_counts_older_recordings_as_its_own(self):
        for path in written("rocescope-*.pcapng"):
            with self.subTest(path.name):
                # Zeros after the blocks take it over the quota.
                older = self.file(path.read_bytes() + bytes(2**21), path.name)
                self.run_program("monitor", "-r", path, "--save-dir", self.folder,
                                 "--save-quota=1M")
                self.assertFalse(older.exists() and older.stat().st_size > 2**21)
