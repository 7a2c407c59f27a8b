"""Runs extract, and reads what it wrote."""

import collections
import struct
import subprocess

from harness import ProgramTest

Packet = collections.namedtuple("Packet", "ns data wire_length interface comment")
Interface = collections.namedtuple("Interface", "link_type options")


def read_options(data):
    options = {}
    while data:
        code, size = struct.unpack_from("<HH", data)
        options[code], data = data[4:4 + size], data[4 + size + -size % 4:]
    return options


def read_pcapng(data):
    interfaces, packets, at = [], [], 0
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        body, at = data[at + 8:at + size - 4], at + size
        if kind == 1:
            interfaces.append(Interface(struct.unpack_from("<H", body)[0], read_options(body[8:])))
        elif kind == 6:
            index, high, low, kept, wire = struct.unpack_from("<5I", body)
            comment = read_options(body[20 + kept + -kept % 4:])[1].decode()
            packets.append(Packet(high << 32 | low, body[20:20 + kept], wire, interfaces[index],
                                  comment))
    return packets


def numbers(packets):
    """Of the frames in the original."""
    return [int(packet.comment[1:].replace(";", ":").split(":")[0]) for packet in packets]


def figures(connection):
    """All that the report says of a connection, but for its place in the file."""
    if isinstance(connection, dict):
        return {key: figures(value) for key, value in connection.items()
                if key != "id" and not key.endswith("frame")}
    return [figures(value) for value in connection] if isinstance(connection, list) else connection


class ExtractTest(ProgramTest):
    @property
    def out(self):
        return self.folder / "out.pcapng"

    def extract(self, *arguments, **options):
        self.run_program("extract", *arguments, "-o", self.out, **options)
        return read_pcapng(self.out.read_bytes())

    def tshark(self, *fields):
        arguments = [word for field in fields for word in ("-e", field)]
        result = subprocess.run(["tshark", "-n", "-r", self.out, "-T", "fields", *arguments],
                                capture_output=True, text=True, check=True)
        return [line.split("\t") for line in result.stdout.splitlines()]
