"""Whichever allocation fails, the program gives its whole output or says that memory ran out."""

import os
import subprocess

import frames
from harness import LOSSY, PATIENCE, ProgramTest, command, sample
from limited import FORMATS, MIB, ulimit

FOREVER = 1 << 40
LOADER_FAILED = 127

# Between them, these reach every part of the engine that allocates.
SAMPLES = [sample(name) for name in ("cm_rping", "lost_nak.receiver-side", "pfc_timers")]
STREAMS = [sample(name) for name in ("iwarp_write_tcp_loss.receiver-side", "iwarp_rping")]
STORAGE = [sample(name) for name in ("nvme_of", "nfs_rdma")]


class MemoryTest(ProgramTest):
    def attempt(self, arguments, **options):
        return subprocess.run(command(*arguments), capture_output=True, timeout=PATIENCE,
                              check=False, **options)

    def assert_whole_or_explained(self, result, whole):
        if result.returncode == 0:
            self.assertTrue(result.stdout == whole, "the output changed without a word")
        else:
            self.assertIn(result.returncode, (2, 3), result.stderr)
            self.assertRegex(result.stderr, rb"(?m)^rocescope: .*memory")

    def fail_each_allocation(self, *arguments):
        """Each one alone, and every fourth also with all that follow it."""
        count_file = self.folder / "count"
        environment = {**os.environ, "LD_PRELOAD": os.environ["FAILING_MALLOC"]}
        whole = self.attempt(arguments, env={**environment, "COUNT_FILE": str(count_file)})
        self.assertEqual(whole.returncode, 0, whole.stderr)
        statuses = set()
        for first in range(1, int(count_file.read_text()) + 1):
            for last in (first, FOREVER) if first % 4 == 0 else (first,):
                with self.subTest(arguments=arguments, first=first, last=last):
                    result = self.attempt(arguments, env={**environment, "FAIL_FIRST": str(first),
                                                          "FAIL_LAST": str(last)})
                    statuses.add(result.returncode)
                    self.assert_whole_or_explained(result, whole.stdout)
        self.assertLessEqual({2, 3}, statuses)

    def test_each_allocation_of_each_format(self):
        for arguments in FORMATS.values():
            self.fail_each_allocation(*arguments, "--threads=1", "--link-speed=100G", *SAMPLES[1:])

    def test_each_allocation_of_each_protocol(self):
        for paths in (SAMPLES[:1], STREAMS, STORAGE):
            self.fail_each_allocation(*FORMATS["json"], "--threads=1", *paths)

    def test_each_allocation_with_threads_and_eviction(self):
        self.fail_each_allocation("report", "--threads=3", "--max-connections=2",
                                  sample("many_qps_overlap"))

    def test_shrinking_address_space(self):
        many = self.file(frames.pcap(frame for qp in range(2, 2000) for frame in frames.exchange(
            "192.0.2.1", "192.0.2.2", (qp, qp), 1000 * qp, messages=1)))
        for name, arguments in FORMATS.items():
            arguments = (*arguments, "--threads=2", many, LOSSY)
            whole = self.attempt(arguments).stdout
            statuses = set()
            memory = 256 * MIB
            while LOADER_FAILED not in statuses:
                result = self.attempt(arguments, **ulimit(memory))
                statuses.add(result.returncode)
                if result.returncode != LOADER_FAILED:
                    with self.subTest(name, memory=memory):
                        self.assert_whole_or_explained(result, whole)
                memory -= memory // (2 if memory > 64 * MIB else 12)
            self.assertLessEqual({0, 2}, statuses, name)
