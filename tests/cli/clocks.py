"""A capture with each fault of a clock or a snap length, for the tests of every front end."""

import struct

HEADER = 24


def records_of(content):
    at = HEADER
    while at < len(content):
        end = at + 16 + struct.unpack_from("<I", content, at + 8)[0]
        yield content[at:end]
        at = end


def moved(record, seconds):
    return struct.pack("<I", struct.unpack_from("<I", record)[0] + seconds) + record[4:]


def spoiled(content):
    """The bytes of a little-endian pcap in microseconds, by the finding that each form has."""
    records = list(records_of(content))
    half = len(records) // 2
    early, late = records[:half], records[half:]
    forms = {
        "capture-clock:order": late + early,
        "capture-clock:stray": [*early, bytes(8) + late[0][8:], *late[1:]],
        "capture-clock:step": early + [moved(it, -37) for it in late],
        "capture-clock:offset": [moved(it, 37 * (it[16:22] > it[22:28])) for it in records],
        "capture-clock:coarse": [it[:4] + bytes(4) + it[8:] for it in records],
        "short-snaplen": [it[:8] + struct.pack("<I", len(it[16:70])) + it[12:70] for it in records],
    }
    return {name: content[:HEADER] + b"".join(form) for name, form in forms.items()}
