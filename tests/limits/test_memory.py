"""Whichever allocation fails, the program gives its whole output or says that memory ran out."""

import os
import re
import subprocess
import sys

import frames
from harness import LOSSY, PATIENCE, ROOT, ProgramTest, command, sample
from limited import FORMATS, MIB, ulimit

sys.path.append(str(ROOT / "tests" / "live"))
from rig import lossy  # noqa: E402

FOREVER = 1 << 40
LOADER_FAILED = 127

# Between them, these reach every part of the engine that allocates.
SAMPLES = [sample(name) for name in ("cm_rping", "lost_nak.receiver-side", "pfc_timers")]
STREAMS = [sample(name) for name in ("iwarp_write_tcp_loss.receiver-side", "iwarp_rping")]
STORAGE = [sample(name) for name in ("nvme_of", "nfs_rdma")]

# The other commands, up to the name of the capture. They write to standard output.
COMMANDS = {
    "window": ("report", "--format=json", "--from=1ms"),
    "dump of a connection": ("dump", "--connection=1"),
    "extract": ("extract", "--headers-only"),
    "extract of findings": ("extract", "--finding=all"),
    "compare": ("compare", "--format=json", LOSSY),
    "diff": ("diff", "--format=json", "--fail-on=never", LOSSY),
    "monitor": ("monitor", "--report=-", "-r"),
}


def timeless(output):
    """When the monitor tells of a finding depends on the clock, so only its report is compared."""
    return re.sub(rb'(?m)^\{"time_ns".*\n', b"", output)


def ever_new_connections():
    """Up to --max-connections, by replacing a host's address in the same packets."""
    block = frames.records(frames.roce("10.0.0.1", "10.255.255.1", qp, 0) for qp in range(2, 1002))
    for host in range(1000):
        yield block.replace(bytes([10, 255, 255, 1]), bytes([10, 1, *divmod(host, 256)]))


class MemoryTest(ProgramTest):
    def attempt(self, arguments, **options):
        return subprocess.run(command(*arguments), capture_output=True, timeout=PATIENCE,
                              check=False, **options)

    def assert_whole_or_explained(self, result, whole):
        if result.returncode == 0:
            self.assertTrue(timeless(result.stdout) == timeless(whole),
                            "the output changed without a word")
        else:
            self.assertIn(result.returncode, (2, 3), result.stderr)
            # A thread that gets no stack fails with EAGAIN.
            self.assertRegex(result.stderr, rb"(?m)^rocescope: .*(memory|temporarily unavailable)")

    def fail_each_allocation(self, *arguments, expected=(2, 3)):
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
        self.assertLessEqual(set(expected), statuses)

    def test_each_allocation_of_each_format(self):
        for arguments in FORMATS.values():
            self.fail_each_allocation(*arguments, "--threads=1", "--link-speed=100G", *SAMPLES[1:])

    def test_each_allocation_of_each_protocol(self):
        for paths in (SAMPLES[:1], STREAMS, STORAGE):
            self.fail_each_allocation(*FORMATS["json"], "--threads=1", *paths)

    def test_each_allocation_of_each_command(self):
        for name, *options in COMMANDS.values():
            self.fail_each_allocation(name, "--threads=1", *options, LOSSY, expected=[2])

    def test_each_allocation_with_threads_and_eviction(self):
        self.fail_each_allocation("report", "--threads=3", "--max-connections=2",
                                  sample("many_qps_overlap"))

    def assert_ends_well_at_any_cap(self, name, arguments):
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

    def test_shrinking_address_space(self):
        many = self.file(frames.pcap(frame for qp in range(2, 2000) for frame in frames.exchange(
            "192.0.2.1", "192.0.2.2", (qp, qp), 1000 * qp, messages=1)))
        for name, arguments in FORMATS.items():
            self.assert_ends_well_at_any_cap(name, (*arguments, "--threads=2", many, LOSSY))

    def test_shrinking_address_space_for_each_command(self):
        """Lossy connections fill the heap with small blocks, which leave the stack no room."""
        many = self.file(frames.pcap(lossy(6000)))
        for name, (word, *options) in COMMANDS.items():
            options = [many if option == LOSSY else option for option in options]
            self.assert_ends_well_at_any_cap(name, (word, "--threads=2", *options, many))

    def test_it_stops_reading_once_memory_has_run_out(self):
        """Going on would fail one allocation for each packet, which is slow."""
        for name, *options in ("report",), ("dump",), ("extract",), ("monitor", "-r"):
            with self.subTest(name):
                process = self.start(name, "--threads=2", "--no-icrc", *options, "-", bufsize=0,
                                     stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                                     **ulimit(64 * MIB))
                with self.assertRaises(BrokenPipeError):
                    process.stdin.write(frames.pcap([]))
                    for block in ever_new_connections():
                        process.stdin.write(block)
                self.assertIn(process.wait(PATIENCE), (2, 3))
                self.assertIn(b"memory", process.stderr.read())
