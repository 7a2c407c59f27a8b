"""The library and the program must say the same of every capture."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests" / "cli"))
import frames  # noqa: E402
from clocks import spoiled  # noqa: E402

BUILD = Path(os.environ["BUILD_DIR"])
CAPTURES = sorted(ROOT.glob("pcaps/*/*.pcap*"))
NO_VALUE = -1
PACKET_NUMBERS = ("source_qp", "dest_qp", "opcode", "psn")


def program(*arguments):
    return subprocess.check_output([BUILD / "rocescope", *arguments], text=True)


def library(*arguments):
    return subprocess.check_output([BUILD / "tests/library/library_retell", *arguments], text=True)


def report(capture, form):
    """The library takes all the interfaces of a file for one point."""
    described = json.loads(program("report", "--format", "json", capture))["capture"]
    as_one = ["--one-point"] if len(described["interfaces"]) > 1 else []
    return program("report", "-v", "--format", form, *as_one, capture)


def number(value):
    return NO_VALUE if value is None else int(value)


def numbers_by_path(value, path=()):
    if isinstance(value, (dict, list)):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers_by_path(member, (*path, str(key)))
    elif isinstance(value, float):
        yield ".".join(path), value
    elif not isinstance(value, str):
        yield ".".join(path), number(value)


def packet_row(packet, names):
    verdict = packet["verdict"]
    return " ".join(map(str, (
        *(packet[key] for key in ("frame", "time_ns", "length", "captured_length", "source",
                                  "destination")),
        *(number(packet.get(key)) for key in PACKET_NUMBERS), verdict["relation"],
        *(number(verdict.get(name, name in verdict["flags"])) for name in names))))


class SameAsProgram(unittest.TestCase):
    def setUp(self):
        self.assertGreater(len(CAPTURES), 50)

    def assert_same_reports(self, capture):
        for form in ("text", "json"):
            with self.subTest(capture=capture.name, form=form):
                self.assertEqual(library(form, capture), report(capture, form))

    def test_reports(self):
        for capture in CAPTURES:
            self.assert_same_reports(capture)

    def test_bad_clocks_and_cuts(self):
        lossy, = (it for it in CAPTURES if it.name == "write_drops.sender-side.pcap")
        for name, content in spoiled(lossy.read_bytes()).items():
            with self.subTest(name), tempfile.NamedTemporaryFile(suffix=".pcap") as file:
                Path(file.name).write_bytes(content)
                self.assert_same_reports(Path(file.name))

    def test_interface_speeds_and_drops(self):
        packets = [*frames.exchange("192.0.2.1", "192.0.2.2", (5, 6), 0), frames.pfc(3, 1000)]
        with tempfile.NamedTemporaryFile(suffix=".pcapng") as file:
            Path(file.name).write_bytes(frames.pcapng(packets, b"tap0", 25 * 10**9, 7))
            self.assert_same_reports(Path(file.name))
            Path(file.name).write_bytes(frames.pcapng(packets, b"tap0", 2**64 - 1, 2**64 - 2))
            self.assertEqual(library("numbers", file.name, "capture.dropped_packets").split()[0],
                             str(2**63 - 1))

    def test_packets_and_verdicts(self):
        for capture in CAPTURES:
            packets = list(map(json.loads, program("dump", "--format", "json", capture)
                               .splitlines()))
            names = {name for packet in packets for name in packet["verdict"]["flags"]}
            names = sorted((names | set(packets[0]["verdict"])) - {"flags", "relation"})
            rows = library("packets", capture, *names).splitlines()
            self.assertEqual(len(rows), len(packets), capture.name)
            for row, packet in zip(rows, packets):
                self.assertEqual(row, packet_row(packet, names), (capture.name, names))

    def test_every_number_by_its_path(self):
        for capture in CAPTURES:
            summary = json.loads(report(capture, "json"))
            connections = summary.pop("connections")
            records = [dict(numbers_by_path(record)) for record in (summary, *connections)]
            paths = sorted({path for record in records for path in record})
            rows = library("numbers", capture, *paths).splitlines()
            self.assertEqual(len(rows), len(records), capture.name)
            for row, record in zip(rows, records):
                found = dict(zip(paths, map(json.loads, row.split())))
                self.assertEqual({path: found[path] for path in record}, record, capture.name)
