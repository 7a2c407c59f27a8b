"""`report` takes batches, and roce_analysis_next() decodes each packet in full. Both must agree."""

import random
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

from test_same_as_program import BUILD, library, program

FILE_HEADER, RECORD_HEADER, IP = 24, 16, 16 + 14
IP_AND_UDP_LENGTHS = (IP + 2, IP + 24)
ICRC_MASKED = (1, 8, 10, 11, 26, 27, 32)

# Cut, whole, and with QPs that are slow to pair.
STYLES = (("--snaplen=96",), (), ("--snaplen=96", "--hosts=2", "--psn-zero", "--ports=constant"))

# Offsets in a record, of the bytes that the fast path has to look at.
TARGETS = {"seconds": 0, "fraction": 5, "class": IP + 1, "ID": IP + 4, "port": IP + 21,
           "opcode": IP + 28, "pad": IP + 29, "FECN": IP + 32, "QP": IP + 35, "PSN": IP + 39,
           "syndrome": IP + 40, "MSN": IP + 43, "DMA length": IP + 54, "its low byte": IP + 55}


def records_of(content):
    at = FILE_HEADER
    while at < len(content):
        end = at + RECORD_HEADER + struct.unpack_from("<I", content, at + 8)[0]
        yield bytearray(content[at:end])
        at = end


def repair_icrc(record):
    """Or a changed ACK would only ever be a damaged one."""
    end = IP + struct.unpack_from(">H", record, IP + 2)[0]
    if IP + 44 <= end <= len(record):
        masked = bytearray(record[IP:end - 4])
        for at in ICRC_MASKED:
            masked[at] = 0xFF
        struct.pack_into("<I", record, end - 4, zlib.crc32(b"\xff" * 8 + masked))


def disturb(record, rng):
    """The records that stand in the place of one: none, two, or one with a change."""
    what = rng.choice([*TARGETS, "opcode", "opcode", "size", "size", "drop", "repeat"])
    if what in ("drop", "repeat"):
        return [record] * (2 if what == "repeat" else 0)
    if what == "size":
        change = rng.choice((-4, 4, 1))
        for at in IP_AND_UDP_LENGTHS:
            size = struct.unpack_from(">H", record, at)[0]
            struct.pack_into(">H", record, at, (size + change) % 65536)
    elif TARGETS[what] < len(record):
        record[TARGETS[what]] ^= 1 << rng.randrange(5 if what == "opcode" else 8)
    repair_icrc(record)
    return [record]


class FastPath(unittest.TestCase):
    def test_steady_traffic_with_odd_packets_among_it(self):
        for seed in range(36):
            with self.subTest(seed=seed), tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "odd.pcap"
                subprocess.run([BUILD / "tests/bench/bench_generate", "--packets=12000", "--mixed",
                                "--connections=24", "--interleaved=8", "--pauses=500",
                                f"--seed={seed}", *STYLES[seed % len(STYLES)], path],
                               check=True, stdout=subprocess.DEVNULL)
                content, rng = path.read_bytes(), random.Random(seed)
                path.write_bytes(content[:FILE_HEADER] + b"".join(
                    part for record in records_of(content)
                    for part in (disturb(record, rng) if rng.random() < 0.01 else [record])))
                # Every fourth time, threads take over in the middle of a batch.
                singly = "1000" if seed % 4 == 0 else "1000000"
                self.assertEqual(library("json", path, singly).splitlines(),
                                 program("report", "--format", "json", path).splitlines())
