"""Just enough of RoCEv2, pcap and pcapng to make the captures that pcaps/ lacks."""

import ipaddress
import struct
import zlib

MACS = bytes.fromhex("020000000002 020000000001")
SEND_ONLY = 0x04
ACKNOWLEDGE = 0x11
ARP = MACS + b"\x08\x06" + bytes(46)
LLDP = bytes.fromhex(
    "0180c200000e 020000000002 88cc"
    "0207 04 020000000002  0407 03 020000000002  0602 0078"  # chassis, port, time to live
    "fe06 0080c2 0b 08 28"  # PFC on priorities 3 and 5
    "fe19 0080c2 09 00 00010002 283c000000000000 0202000000000000"  # ETS: 40%, 60% and strict
    "fe0b 0080c2 0c 00 65001a a18915"  # DSCP 26 on priority 3, RoCEv1 on 5
    "0000")


def ip_header(source, destination, length, dscp, masked):
    """With `masked`, the fields that the ICRC leaves out are all ones."""
    addresses = source.packed + destination.packed
    traffic_class, hops = (0xFF, 0xFF) if masked else (dscp << 2 | 2, 64)
    if source.version == 6:
        first_word = 6 << 28 | traffic_class << 20 | (0xFFFFF if masked else 0)
        return struct.pack(">IHBB", first_word, length, 17, hops) + addresses
    return struct.pack(">BBHHHBBH", 0x45, traffic_class, 20 + length, 0, 0x4000, hops, 17,
                       0xFFFF if masked else 0) + addresses


def roce(source, destination, qp, psn, opcode=SEND_ONLY, body=bytes(64), port=4791, dscp=26):
    source, destination = ipaddress.ip_address(source), ipaddress.ip_address(destination)
    length = 8 + 12 + len(body) + 4

    def packet(masked):
        return (ip_header(source, destination, length, dscp, masked)
                + struct.pack(">HHHH", 49152 + psn // 1000 % 1000, port, length, 0xFFFF * masked)
                + struct.pack(">BBHII", opcode, 0, 0xFFFF, qp | 0xFF000000 * masked, psn) + body)

    icrc = struct.pack("<I", zlib.crc32(b"\xff" * 8 + packet(True)))
    return MACS + (b"\x86\xdd" if source.version == 6 else b"\x08\x00") + packet(False) + icrc


def trimmed(frame, size):
    """An IPv4 frame as a switch trims it: the IP length is corrected, and the UDP length is not."""
    return frame[:16] + struct.pack(">H", size - 14) + frame[18:size]


def exchange(first, second, qps, psn, messages=3, **options):
    """SENDs from the first host and QP to the second, each with its ACK."""
    frames = []
    for i in range(messages):
        frames.append(roce(first, second, qps[1], psn + i, **options))
        aeth = struct.pack(">I", 0x1F << 24 | i + 1)
        frames.append(roce(second, first, qps[0], psn + i, ACKNOWLEDGE, aeth, **options))
    return frames


def in_erspan(frame, session, sequence):
    ip = struct.pack(">BBHIBBH8x", 0x45, 0, 36 + len(frame), 0, 64, 47, 0)
    gre = struct.pack(">HHI", 0x1000, 0x88BE, sequence)
    return MACS + b"\x08\x00" + ip + gre + struct.pack(">HH4x", 0x1000, session) + frame


def pfc(priority, quanta):
    timers = [quanta if i == priority else 0 for i in range(8)]
    header = bytes.fromhex("0180c2000001 020000000002 8808 0101")
    return header + struct.pack(">9H", 1 << priority, *timers) + bytes(26)


def records(frames, start_us=0):
    return b"".join(struct.pack("<IIII", *divmod(start_us + 100 * i, 10**6), len(f), len(f)) + f
                    for i, f in enumerate(frames))


def pcap(frames, start_us=1_700_000_000 * 10**6):
    return struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1) + records(frames, start_us)


def padded(data):
    return data + bytes(-len(data) % 4)


def block(kind, body):
    size = struct.pack("<I", len(padded(body)) + 12)
    return struct.pack("<I", kind) + size + padded(body) + size


def option(code, value):
    return struct.pack("<HH", code, len(value)) + padded(value)


def pcapng(frames, name, speed, drops):
    end = option(0, b"")
    return b"".join([
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack("<HHI", 1, 0, 0) + option(2, name)
              + option(8, struct.pack("<Q", speed)) + end),
        *(block(6, struct.pack("<5I", 0, 0, 100 * i, len(f), len(f)) + f)
          for i, f in enumerate(frames)),
        block(5, bytes(12) + option(5, struct.pack("<Q", drops)) + end),
    ])
