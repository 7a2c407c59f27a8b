"""A requester and a responder that send whatever they are told to, right or wrong."""

import struct
import zlib

from frames import ARP

REQUESTER, RESPONDER = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])
QP_OF = {REQUESTER: 17, RESPONDER: 18}
MTU = 1024

SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY, SEND_IMMEDIATE = 0x00, 0x01, 0x02, 0x04, 0x05
WRITE_FIRST, WRITE_LAST, WRITE_ONLY, READ = 0x06, 0x08, 0x0A, 0x0C
READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY = 0x0D, 0x0E, 0x0F, 0x10
ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE, FETCH_ADD, FLUSH, ATOMIC_WRITE = 0x11, 0x12, 0x14, 0x1C, 0x1D
UC, UD_SEND, CNP, XRC = 0x20, 0x64, 0x81, 0xA0
ACK, RNR_10_US, RNR_492_MS, SEQUENCE_NAK, INVALID_REQUEST, ACCESS_ERROR = (
    0x1F, 0x21, 0x3F, 0x60, 0x61, 0x62)


def checksum(data):
    words = struct.unpack(f">{(len(data) + 1) // 2}H", data + bytes(len(data) % 2))
    return 0xFFFF - sum(words) % 0xFFFF


def bth(opcode, qp, psn, byte_1=0, pkey=0xFFFF, byte_4=0, byte_8=0):
    return struct.pack(">BBHII", opcode, byte_1, pkey, byte_4 << 24 | qp,
                       byte_8 << 24 | psn % 2**24)


def icrc_of(masked_routing, transport, error=0):
    masked = transport[:4] + b"\xff" + transport[5:]
    return struct.pack("<I", zlib.crc32(masked_routing + masked) ^ error)


def rocev2(source, destination, transport, icrc_error=0, ip_error=0, udp_checksum=None,
           udp_excess=0):
    """With a `udp_checksum`, the right one is sent with those bits flipped."""
    length = 8 + len(transport) + 4
    ports = struct.pack(">HHH", 49152, 4791, length + udp_excess)

    def ip(traffic_class, hops, total):
        return struct.pack(">BBHHHBBH", 0x45, traffic_class, 20 + length, 0, 0x4000, hops, 17,
                           total) + source + destination

    payload = transport + icrc_of(b"\xff" * 8 + ip(255, 255, 0xFFFF) + ports + b"\xff\xff",
                                  transport, icrc_error)
    pseudo_header = source + destination + struct.pack(">HH", 17, length)
    udp = 0 if udp_checksum is None else checksum(pseudo_header + ports + payload) ^ udp_checksum
    return (bytes([2, 0, 0, 0, 0, destination[3], 2, 0, 0, 0, 0, source[3], 8, 0])
            + ip(0x6A, 64, checksum(ip(0x6A, 64, 0)) ^ ip_error) + ports + struct.pack(">H", udp)
            + payload)


def infiniband(source, destination, transport, version=0, reserved=0, vcrc_error=0):
    lrh = struct.pack(">BBHHH", version, reserved | 2, destination[3], len(transport) // 4 + 3,
                      source[3])
    packet = lrh + transport + icrc_of(bytes([0xF0 | version]) + lrh[1:], transport)
    vcrc = 0xFFFF
    for byte in packet:
        vcrc ^= byte
        for _ in range(8):
            vcrc = vcrc >> 1 ^ 0xD008 * (vcrc & 1)
    return packet + struct.pack("<H", vcrc ^ 0xFFFF ^ vcrc_error)


def reth(length, address=0x1000, rkey=7):
    return struct.pack(">QII", address, rkey, length)


class Bench:
    """Each method adds frames, two microseconds apart, and returns the bench."""

    def __init__(self, carrier=rocev2, step_ns=2000):
        self.carrier, self.step_ns = carrier, step_ns
        self.now_ns = 1_700_000_000 * 10**9 if step_ns else 0
        self.frames = []

    def pcap(self):
        link_type = 247 if self.carrier is infiniband else 1
        return struct.pack("<IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, link_type) + b"".join(
            struct.pack("<4I", *divmod(ns, 10**9), len(frame), len(frame)) + frame
            for ns, frame in self.frames)

    def raw(self, frame):
        self.frames.append((self.now_ns, frame))
        self.now_ns += self.step_ns
        return self

    def wait(self, microseconds):
        self.now_ns += 1000 * microseconds
        return self

    def linger(self, microseconds=1000):
        """The capture goes on, with an ARP frame."""
        return self.wait(microseconds).raw(ARP)

    def packet(self, source, opcode, psn, body, qp=None, wire=None, **fields):
        destination = RESPONDER if source == REQUESTER else REQUESTER
        header = bth(opcode, QP_OF[destination] if qp is None else qp, psn, **fields)
        return self.raw(self.carrier(source, destination, header + body, **(wire or {})))

    def request(self, opcode, psn, body, **fields):
        return self.packet(REQUESTER, opcode, psn, body, **{"byte_8": 0x80, **fields})

    def write(self, *psns, data=bytes(64), address=0x1000, rkey=7, **fields):
        for psn in psns:
            self.request(WRITE_ONLY, psn, reth(len(data), address, rkey) + data, **fields)
        return self

    def send(self, *psns, opcode=SEND_ONLY, size=64, **fields):
        for psn in psns:
            self.request(opcode, psn, bytes(size), **fields)
        return self

    def read(self, psn, length, address=0x1000, rkey=7):
        return self.request(READ, psn, reth(length, address, rkey))

    def atomic(self, psn, address=0x1000, add=1):
        return self.request(FETCH_ADD, psn, struct.pack(">QIQQ", address, 7, add, 0))

    def ack(self, psn, msn, syndrome=ACK, opcode=ACKNOWLEDGE, data=b"", **fields):
        aeth = b"" if opcode == READ_MIDDLE else struct.pack(">I", syndrome << 24 | msn)
        return self.packet(RESPONDER, opcode, psn, aeth + data, **fields)

    def reply(self, psn, msn, *opcodes, last=MTU):
        for i, opcode in enumerate(opcodes):
            self.ack(psn + i, msn, opcode=opcode,
                     data=bytes(last if opcode in (READ_LAST, READ_ONLY) else MTU))
        return self

    def result(self, psn, msn, value=0):
        return self.ack(psn, msn, opcode=ATOMIC_ACKNOWLEDGE, data=struct.pack(">Q", value))

    def mad(self, source, attribute, body, qkey=0x80010000, header=(1, 7, 2, 3)):
        mad = bytes(header) + bytes(12) + struct.pack(">H6x", attribute) + body
        return self.packet(source, UD_SEND, 0, struct.pack(">II", qkey, 1) + mad.ljust(256, b"\0"),
                           qp=1)

    def connect(self, psn=100, mtu_code=3, retries=7, rnr_retries=7, **options):
        """A CM exchange, after which the requester begins at `psn`."""
        request = struct.pack(">I28xI8xIHB", 1, 17 << 8, 500 << 8 | retries, 0xFFFF,
                              mtu_code << 4 | 7).ljust(95, b"\0") + bytes([14 << 3])
        reply = struct.pack(">II4xI4xI3xB", 2, 1, 18 << 8, psn << 8, rnr_retries << 5)
        self.mad(REQUESTER, 0x10, request, **options).mad(RESPONDER, 0x13, reply)
        return self.mad(REQUESTER, 0x14, struct.pack(">II", 1, 2))

    def warm_up(self, psn=100):
        """Five WRITEs with their ACKs, so that PSN 105 and MSN 6 come next."""
        for i in range(5):
            self.write(psn + i).ack(psn + i, i + 1)
        return self
