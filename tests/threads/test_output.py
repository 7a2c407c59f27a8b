"""The number of threads must not change one byte of any output."""

import gzip
import os
import subprocess

from harness import ROOT, ProgramTest

THREADS = (1, 2, 7)
REPORTS = [("report",), ("report", "--format", "json"), ("report", "--format", "html"),
           ("report", "--format", "csv", "--max-connections", 50), ("dump",)]
JSON_AND_DUMP = [REPORTS[1], REPORTS[-1]]


class OutputTest(ProgramTest):
    def generate(self, name, *options):
        """Troubled traffic, in more batches than seven threads hold at once."""
        path = self.folder / name
        subprocess.run([os.environ["GENERATE"], "--packets=20000", "--connections=200",
                        "--interleaved=32", "--losses=5000", "--marks=10000", "--pauses=1000",
                        *options, path], check=True, stdout=subprocess.DEVNULL)
        return path

    def assert_identical(self, commands, *arguments, status=0):
        for command in commands:
            first, *others = (self.run_program(*command, "--link-speed", "100G", "--threads", n,
                                               *arguments, status=status) for n in THREADS)
            self.assertGreater(len(first[0]), 1000)
            for threads, other in zip(THREADS[1:], others):
                # assertEqual would take minutes to describe a difference between two dumps.
                self.assertTrue(other == first, f"{command} differs with {threads} threads")

    def test_every_format(self):
        self.assert_identical(REPORTS, self.generate("cut.pcap", "--snaplen=128", "--mixed"))

    def test_whole_packets_in_a_tunnel(self):
        self.assert_identical(JSON_AND_DUMP, self.generate("whole.pcapng", "--pcapng", "--erspan"))

    def test_compressed_and_merged(self):
        plain, zstd, lz4, zipped = (self.generate(f"{seed}.pcap", "--snaplen=96", "--packets=6000",
                                                  f"--seed={seed}") for seed in range(4))
        subprocess.run(["zstd", "-q", zstd], check=True)
        subprocess.run(["lz4", "-q", lz4, f"{lz4}.lz4"], check=True)
        zipped.write_bytes(gzip.compress(zipped.read_bytes(), 1))
        self.assert_identical(JSON_AND_DUMP, f"{zstd}.zst")
        self.assert_identical(JSON_AND_DUMP, plain, f"{zstd}.zst", f"{lz4}.lz4", zipped)

    def test_iwarp_and_storage(self):
        paths = [ROOT / "pcaps" / "lab" / f"{name}.pcap.zst"
                 for name in ("iwarp_write_tcp_loss.receiver-side", "nvme_of", "nfs_rdma")]
        self.assert_identical(JSON_AND_DUMP, *paths)

    def test_damaged_file(self):
        path = self.generate("damaged.pcap", "--snaplen=128")
        os.truncate(path, path.stat().st_size - 7)
        self.assert_identical(JSON_AND_DUMP, path, status=3)
