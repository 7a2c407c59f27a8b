"""No byte of an application's data survives --headers-only."""

import struct

from extracting import ExtractTest
from frames import ACKNOWLEDGE, LLDP, MACS, pcap, pfc, roce
from harness import HEALTHY, sample
from variants import nano_pcap, rewrap, wrapped

A, B = "192.0.2.1", "192.0.2.2"
SECRET = b"\xa5"  # no header below holds two in a row


def secret(size):
    return SECRET * size


def tcp(payload):
    return rewrap.outer_ip(6, struct.pack(">HHIIBBH", 1, 80, 1, 1, 0x50, 0x18, 9) + secret(2)
                           + bytes(2) + payload)


def mad(kind, attribute, body):
    deth = struct.pack(">II", 0x80010000, 1)
    header = struct.pack(">BBBB12xH6x", 1, kind, 2, 3, attribute)
    return roce(A, B, 1, 0, 0x64, deth + header + body)


FRAMES = [
    roce(A, B, 24, 1, 0x04, secret(64)),
    roce(A, B, 24, 2, 0x05, secret(8)),  # immediate data
    roce(A, B, 24, 3, 0x0B, bytes(16) + secret(4)),
    roce(A, B, 24, 4, 0x13, bytes(12) + secret(16)),  # an atomic's operands, and its answer
    roce(A, B, 24, 4, 0x13, bytes(12) + secret(16))[:-12],
    roce(B, A, 20, 4, 0x12, bytes(4) + secret(8)),
    roce(A, B, 24, 5, 0x1D, bytes(16) + secret(8)),
    roce(B, A, 20, 5, ACKNOWLEDGE, bytes(4) + secret(8)),  # data where none belongs
    roce(B, A, 20, 5, ACKNOWLEDGE, bytes(4)) + secret(16),  # in a trailer
    roce(A, B, 24, 6, 0x0A, secret(8)),  # too short for its RETH
    roce(A, B, 24, 0, 0x81, secret(16)),
    *(roce(A, B, 24, 7, opcode, secret(64)) for opcode in (0x15, 0x44, 0x4A, 0x60, 0xC0, 0xFF)),
    roce(A, B, 24, 8, body=secret(64), port=4792),
    mad(0x07, 0x10, bytes(140) + secret(92)),
    mad(0x07, 0x10, bytes(8) + struct.pack(">Q", 0x0106_1234) + bytes(124) + b"\0\x40" + bytes(34)
        + secret(56)),
    mad(0x07, 0x13, bytes(36) + secret(196)),
    mad(0x07, 0x12, bytes(84) + secret(148)),
    mad(0x07, 0x15, bytes(12) + secret(220)),
    mad(0x07, 0x99, secret(232)),
    mad(0x30, 0x10, secret(232)),
    tcp(secret(1)),
    tcp(secret(100)),
    rewrap.outer_udp(53, secret(40)),
    rewrap.outer_ip(1, secret(64)),
    rewrap.outer_ip(50, secret(64)),
    MACS + b"\x12\x34" + secret(50),
    MACS + b"\x08\x00" + secret(50),
    pfc(3, 9)[:34] + secret(26),
]


class HeadersOnly(ExtractTest):
    def assert_clean(self, capture, *options):
        packets = self.extract(self.file(capture), "--headers-only", *options)
        self.assertEqual(len(packets), len(FRAMES))
        for packet in packets:
            self.assertNotIn(secret(2), packet.data, packet.comment)
            self.assertFalse(packet.data.endswith(SECRET), packet.comment)
        self.assertEqual(len(self.tshark("frame.number")), len(FRAMES))

    def test_every_kind_of_frame(self):
        frames = list(enumerate(FRAMES))
        self.assert_clean(nano_pcap(frames))
        self.assert_clean(nano_pcap(frames, link=147))
        self.assert_clean(nano_pcap([(ns, rewrap.sll2(f)) for ns, f in frames], link=276))
        self.assert_clean(nano_pcap(wrapped(frames, "vxlan-in-erspan2")))
        self.assert_clean(nano_pcap(wrapped(frames, "erspan3")), "--unwrap")

    def test_what_holds_no_data_stays_whole(self):
        frames = [roce(B, A, 20, 5, ACKNOWLEDGE, bytes(4)), roce(A, B, 24, 6, 0x0C, bytes(16)),
                  roce(B, A, 20, 0, 0x81, bytes(16)), LLDP]
        packets = self.extract(self.file(pcap(frames)), "--headers-only")
        self.assertEqual([packet.data for packet in packets], frames)

    def test_rdma_cm_keeps_its_addresses(self):
        self.extract(HEALTHY, "--connection", 1, "--headers-only")
        self.assertEqual(self.tshark("infiniband.cm.req.ip_cm.sip4")[0], [A])

    def test_real_payloads(self):
        for path in (HEALTHY, sample("iwarp_rping"), sample("iwarp_rping_crc")):
            self.extract(path)
            self.assertIn(b"rdma-ping", self.out.read_bytes())
            self.extract(path, "--headers-only")
            self.assertNotRegex(self.out.read_bytes(), b"rdma-ping|ABCD|bcde")

    def test_a_bad_checksum_lives_on_in_the_comment(self):
        packets = self.extract(sample("corrupt_payload.receiver-side"), "--headers-only")
        self.assertEqual(sum("icrc" in packet.comment for packet in packets), 2)
