"""The number of threads must not change one byte of any output."""

import gzip
import os
import subprocess

from harness import ROOT, ProgramTest

THREADS = (1, 2, 5, 16)
JSON = ("report", "--format", "json")
DUMP = ("dump",)
REPORTS = [("report", "-v"), JSON, ("report", "--format", "html"),
           *(("report", "--format", "csv", "--table", table)
             for table in ("connections", "findings", "pause", "timeline", "causes", "hosts",
                           "points"))]


class OutputTest(ProgramTest):
    def generate(self, name, *options):
        """Troubled traffic of hundreds of host pairs, in more batches than there are threads."""
        path = self.folder / name
        subprocess.run([os.environ["GENERATE"], "--packets=40000", "--connections=400",
                        "--interleaved=32", "--losses=5000", "--marks=10000", "--pauses=1000",
                        *options, path], check=True, stdout=subprocess.DEVNULL)
        return path

    def assert_all_equal(self, what, outputs):
        self.assertGreater(len(outputs[0].splitlines()), 1)
        for threads, other in zip(THREADS[1:], outputs[1:]):
            # assertEqual would take minutes to describe a difference between two dumps.
            self.assertTrue(other == outputs[0], f"{what} differs with {threads} threads")

    def assert_identical(self, commands, *arguments, **options):
        for command in commands:
            self.assert_all_equal(command, [
                "".join(self.run_program(*command, "--link-speed", "100G", "--threads", n,
                                         *arguments, **options)) for n in THREADS])

    def test_every_format(self):
        self.assert_identical([*REPORTS, DUMP],
                              self.generate("cut.pcap", "--snaplen=128", "--mixed"))

    def test_few_connections_at_a_time(self):
        path = self.generate("cut.pcap", "--snaplen=128", "--mixed")
        self.assert_identical([*REPORTS[:3], DUMP], "--max-connections", 50, path)

    def test_the_cap_is_reached_on_the_way(self):
        path = self.generate("many.pcap", "--snaplen=96", "--connections=9000", "--packets=160000")
        self.assert_identical([JSON], "--max-connections", 6000, path)

    def test_whole_packets_in_a_tunnel(self):
        path = self.generate("whole.pcapng", "--pcapng", "--erspan", "--ipv6", "--packets=10000")
        self.assert_identical([JSON, (*DUMP, "--format", "json")], path)

    def test_extract(self):
        path = self.generate("cut.pcapng", "--pcapng", "--snaplen=128")
        outputs = [self.folder / f"{n}.pcapng" for n in THREADS]
        for threads, output in zip(THREADS, outputs):
            self.run_program("extract", path, "--finding", "packet-loss", "--around", "5us",
                             "--threads", threads, "-o", output)
        self.assert_all_equal("extract", [output.read_bytes() for output in outputs])

    def test_a_pipe_with_a_filter(self):
        content = self.generate("cut.pcap", "--snaplen=128").read_bytes()
        self.assert_identical([JSON, DUMP], "--filter", "not host 10.0.0.2", "-", input=content)

    def test_compressed_and_merged(self):
        plain, zstd, lz4, zipped = (self.generate(f"{seed}.pcap", "--snaplen=96", "--packets=9000",
                                                  f"--seed={seed}") for seed in range(4))
        subprocess.run(["zstd", "-q", zstd], check=True)
        subprocess.run(["lz4", "-q", lz4, f"{lz4}.lz4"], check=True)
        zipped.write_bytes(gzip.compress(zipped.read_bytes(), 1))
        self.assert_identical([JSON, DUMP], f"{zstd}.zst")
        self.assert_identical([JSON, DUMP], plain, f"{zstd}.zst", f"{lz4}.lz4", zipped)

    def test_iwarp_and_storage(self):
        paths = [ROOT / "pcaps" / "lab" / f"{name}.pcap.zst"
                 for name in ("iwarp_write_tcp_loss.receiver-side", "nvme_of", "nfs_rdma")]
        self.assert_identical([JSON, DUMP], *paths)

    def test_damaged_file(self):
        path = self.generate("damaged.pcap", "--snaplen=128")
        with path.open("r+b") as file:
            file.seek(path.stat().st_size // 2)
            file.write(200 * b"\xee")
        self.assert_identical([JSON, DUMP], path, status=3)
