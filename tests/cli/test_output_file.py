"""What an output may replace, and what its name suggests."""

import bz2
import gzip
import lzma

import frames
from harness import FAILED, HEALTHY, LOSSY, MANY, ProgramTest

PCAP = HEALTHY.read_bytes()
CAPTURES = {
    "pcap": PCAP, "pcapng": frames.pcapng([frames.ARP], b"tap0", 10**9, 0), "cut": PCAP[:4],
    "big-endian": bytes.fromhex("a1b23c4d") + PCAP[4:], "zstd": MANY.read_bytes(),
    "gzip": gzip.compress(PCAP), "xz": lzma.compress(PCAP), "bzip2": bz2.compress(PCAP),
    "snoop": b"snoop\0\0\0" + PCAP, "not yet written.pcap07": b"",
}
WRITERS = [("report", LOSSY, "-o"), ("report", "--format=html", LOSSY, "-o"), ("dump", LOSSY, "-o"),
           ("compare", LOSSY, LOSSY, "-o"), ("monitor", "-r", LOSSY, "--report"),
           ("extract", LOSSY, "-o")]


class Replacing(ProgramTest):
    def assert_spared(self, path, writers):
        before = path.read_bytes()
        for writer in writers:
            with self.subTest(path.name, command=writer[0]):
                self.assert_refused([*writer, path], "will not replace", path, "a capture")
                self.assertEqual(path.read_bytes(), before)

    def test_no_command_replaces_a_capture_whatever_its_name(self):
        for name, content in CAPTURES.items():
            self.assert_spared(self.file(content, name), WRITERS)

    def test_nor_through_a_link(self):
        link = self.folder / "report.txt"
        link.symlink_to(self.file(PCAP))
        self.assert_spared(link, WRITERS)

    def test_nor_adds_to_one(self):
        path = self.file(PCAP)
        for writer in WRITERS:
            with path.open("ab") as appended:
                self.assert_refused(writer[:-1], "is a capture", stdout=appended)
                self.assert_refused([*writer, "/dev/stdout"], "is a capture", stdout=appended)
        self.assertEqual(path.read_bytes(), PCAP)

    def test_a_log_with_zeros_in_it_is_no_capture(self):
        with self.file(bytes(100), "log").open("ab") as log:
            self.run_program("monitor", "-r", LOSSY, stdout=log)

    def test_each_replaces_its_own_output_and_other_text(self):
        for writer in (*WRITERS, ("report", "--color=always", LOSSY, "-o")):
            for content in b"", "übrig\n".encode():
                path = self.file(content, "out")
                self.run_program(*writer, path)
                written = path.read_bytes()
                self.assertGreater(len(written), 100)
                self.run_program(*writer, path)
                self.assertEqual(path.read_bytes(), written)

    def test_only_an_extract_replaces_an_extract(self):
        path = self.folder / "part.pcapng"
        self.run_program("extract", "--headers-only", HEALTHY, "-o", path)
        self.assert_spared(path, WRITERS[:-1])
        self.run_program("extract", LOSSY, "-o", path)
        self.assertEqual(self.json(path)["totals"], self.json(LOSSY)["totals"])

    def test_a_flight_recording_is_an_original(self):
        self.run_program("monitor", "-r", FAILED, "--save-dir", self.folder)
        self.assert_spared(next(self.folder.glob("*.pcapng")), WRITERS)


class Hints(ProgramTest):
    def errors(self, name, *arguments):
        return self.run_program(*arguments, self.folder / name)[1]

    def test_a_name_does_not_choose_the_format(self):
        for name, meant in (("r.html", "html"), ("R.HTM", "html"), ("r.json", "json"),
                            ("r.csv", "csv")):
            self.assertIn(f"--format {meant}", self.errors(name, "report", LOSSY, "-o"))
            self.assertEqual((self.folder / name).read_text(encoding="utf-8"), self.brief(LOSSY))
        self.assertIn("--format json", self.errors("d.jsonl", "dump", LOSSY, "-o"))
        self.assertIn("--format json", self.errors("c.json", "compare", LOSSY, LOSSY, "-o"))
        self.assertIn("gets JSON", self.errors("m.html", "monitor", "-r", LOSSY, "--report"))
        self.assertIn("rocescope extract", self.errors("d.pcap", "dump", LOSSY, "-o"))

    def test_none_where_nothing_suggests_a_slip(self):
        for name in "r.txt", "r.text", "r", "html":
            self.assertEqual(self.errors(name, "report", LOSSY, "-o"), "")
        self.assertEqual(self.errors("r.html", "report", "--format=text", LOSSY, "-o"), "")
        self.assertEqual(self.errors("d.html", "dump", LOSSY, "-o"), "")
