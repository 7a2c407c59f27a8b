"""Past each limit in docs/limits.md comes a refusal or a counted eviction, in bounded memory."""

import struct
import subprocess

import frames
from harness import HEALTHY, ProgramTest
from limited import FORMATS, MIB, ulimit

A, B = "192.0.2.1", "192.0.2.2"
PACKET = frames.roce(A, B, 17, 0)
HEADER = frames.pcap([])
SECTION = frames.block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
INTERFACE = frames.block(1, struct.pack("<HHI", 1, 0, 0))


def record(seconds, frame):
    return struct.pack("<IIII", seconds, 0, len(frame), len(frame)) + frame


def packet_block(frame, microseconds=0):
    return frames.block(6, struct.pack("<5I", 0, *divmod(microseconds, 1 << 32), len(frame),
                                       len(frame)) + frame)


def in_gre(frame):
    ip = struct.pack(">BBHIBBH8x", 0x45, 0, 24 + len(frame), 0, 64, 47, 0)
    return frames.MACS + b"\x08\x00" + ip + b"\0\0\x65\x58" + frame


def from_mac(frame, number):
    return frame[:6] + (2 << 40 | number).to_bytes(6, "big") + frame[12:]


def overflows(report):
    return {key: count for key, count in report["capture"]["over_limit"].items() if count}


def acknowledge(psn, msn):
    return frames.roce(B, A, 18, psn, frames.ACKNOWLEDGE, struct.pack(">I", 0x1F << 24 | msn))


def cm_request(number):
    deth = struct.pack(">II", 0x80010000, 1)
    mad = struct.pack(">BBBBHHQHHI", 1, 7, 2, 3, 0, 0, number, 0x10, 0, 0)
    return frames.roce(A, B, 1, number, 0x64, deth + mad + struct.pack(">I228x", number))


class LimitedTest(ProgramTest):
    def report(self, content, *arguments, memory=64 * MIB, **options):
        return self.json("--threads=1", *arguments, self.file(content), **ulimit(memory), **options)


class ReaderTest(LimitedTest):
    def assert_ends_after_one_packet(self, content, words):
        report = self.report(content, status=3)
        self.assertEqual(report["capture"]["packets"], 1)
        self.assertIn(words, self.run_program("dump", self.file(content), status=3)[1])

    def test_record_that_claims_gigabytes(self):
        claim = struct.pack("<IIII", 0, 0, 0xF0000000, 0xF0000000)
        self.assert_ends_after_one_packet(frames.pcap([PACKET]) + claim + bytes(100), "4026531840")

    def test_block_that_claims_gigabytes(self):
        start = SECTION + INTERFACE + packet_block(PACKET)
        self.assert_ends_after_one_packet(start + struct.pack("<II", 6, 0xF0000000) + bytes(100),
                                          "4026531840")

    def test_largest_block(self):
        content = SECTION + INTERFACE + packet_block(PACKET.ljust(16 * MIB - 32, b"\0"))
        self.assertEqual(self.report(content)["capture"]["rdma_packets"], 1)

    def test_interfaces(self):
        most = SECTION + 1024 * INTERFACE + packet_block(PACKET)
        self.assertEqual(self.report(most)["capture"]["packets"], 1)
        self.assert_ends_after_one_packet(most + 100000 * INTERFACE, "interfaces")

    def test_files(self):
        self.assert_refused(["report", "--one-point", *1025 * [HEALTHY]], "1024")
        self.run_program("report", *100 * [HEALTHY], **ulimit(files=50))

    def test_zstd_window(self):
        packed = subprocess.run(["zstd", "--long=30", "-1"], input=HEADER, capture_output=True,
                                check=True).stdout
        self.assert_refused(["report", self.file(packed)], "zstd", **ulimit(64 * MIB))

    def test_file_that_unpacks_to_more_than_memory(self):
        megabyte = 16 * record(0, frames.ARP.ljust(65000, b"\0"))
        header, body = (subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout
                        for data in (HEADER, megabyte))
        self.assertEqual(self.report(header + 500 * body)["capture"]["packets"], 8000)


class EngineTest(LimitedTest):
    def test_tunnel_depth(self):
        nested = [PACKET]
        for _ in range(1000):
            nested.append(in_gre(nested[-1]))
        for depth, rdma_packets in ((8, 1), (9, 0), (1000, 0)):
            capture = self.report(frames.pcap([nested[depth]]))["capture"]
            self.assertEqual((capture["packets"], capture["rdma_packets"]), (1, rdma_packets))

    def test_connections_are_evicted_and_still_counted(self):
        count = 60000
        content = frames.pcap(frames.roce(0x0A000000 + i, B, 17, 0) for i in range(count))
        report = self.report(content, "--max-connections=1000", memory=96 * MIB)
        self.assertLessEqual(len(report["connections"]), 1000)
        self.assertEqual(report["totals"]["connections"], count)
        self.assertEqual(report["totals"]["evicted"], count - len(report["connections"]))
        self.assertIn("evicted", self.text("--max-connections=1000", self.file(content)))

    def test_requests_that_nothing_acknowledges(self):
        report = self.report(frames.pcap(frames.roce(A, B, 17, psn) for psn in range(70000)))
        self.assertEqual(report["totals"]["packets"], 70000)

    def test_requests_whose_ack_is_far_behind(self):
        paired = frames.exchange(A, B, (18, 17), 0, messages=20)
        content = frames.pcap([*paired, *(frames.roce(A, B, 17, psn) for psn in range(20, 70020)),
                               acknowledge(70019, 70020)])
        report = self.report(content)
        self.assertEqual(overflows(report), {"requests": 70000 - 65536})
        self.assertEqual(report["totals"]["completed"]["send"]["messages"], 70020)

    def test_responses_that_two_qps_could_have_drawn(self):
        """Pairing has to wait until the other QP falls behind, and what it lets go is not timed."""
        twins = [frame for psn in range(100) for frame in (
            frames.roce(A, B, 17, psn), frames.roce(A, B, 19, psn), acknowledge(psn, psn + 1))]
        alone = [frame for psn in range(100, 400) for frame in (
            frames.roce(A, B, 17, psn), acknowledge(psn, psn + 1))]
        report = self.report(frames.pcap(twins + alone))
        timed = sum(end["ack_latency"]["samples"] for connection in report["connections"]
                    for end in connection["ends"] if end["ack_latency"])
        self.assertLessEqual(timed, 300 + 16)
        self.assertEqual(overflows(report), {"responses": 400 - timed})
        self.assertEqual(report["totals"]["completed"]["send"]["messages"], 400)

    def test_cm_requests_that_nothing_answers(self):
        content = frames.pcap(cm_request(number) for number in range(20000))
        self.assertEqual(overflows(self.report(content)), {"cm": 20000 - 16384})
        self.assertIn("3,616 CM requests forgotten", self.text(self.file(content)))

    def test_mac_addresses(self):
        count = 270000
        content = frames.pcap(from_mac(frames.roce(0x0A000000 + i, B, 17, 0), 10 + i)
                              for i in range(count))
        report = self.report(content, "--max-connections=1000", memory=128 * MIB)
        self.assertEqual(overflows(report), {"stations": count + 1 - 262144})

    def test_reads_of_gigabytes(self):
        reth = struct.pack(">QII", 0, 0, 1 << 31)
        content = frames.pcap(frames.roce(A, B, 17, (i << 21) % (1 << 24), 0x0C, reth)
                              for i in range(5000))
        self.assertEqual(self.report(content)["totals"]["packets"], 5000)

    def test_pause_senders(self):
        content = frames.pcap(from_mac(frames.pfc(3, 100), i) for i in range(20000))
        report = self.report(content, "--link-speed=100G")
        self.assertEqual(len(report["pause"]), 16384)
        self.assertEqual(report["totals"]["pause_frames"], 20000)
        self.assertEqual(overflows(report), {"pause": 20000 - 16384})

    def test_dcbx_partners(self):
        report = self.report(frames.pcap(from_mac(frames.LLDP, i) for i in range(1000)))
        self.assertEqual(len(report["dcbx"]), 64)
        self.assertEqual(overflows(report), {"dcbx": 936})

    def test_erspan_sessions(self):
        content = frames.pcap(
            frames.in_erspan(frames.roce(A, B, 17, psn), psn % 300, psn // 300)
            for psn in range(900))
        self.assertEqual(overflows(self.report(content, "--one-point")),
                         {"erspan": 3 * (300 - 256)})
        self.assertIn("132 packets in more ERSPAN sessions",
                      self.text("--one-point", self.file(content)))

    def test_dcbx_that_keeps_changing_among_many_qps(self):
        moved = frames.LLDP.replace(bytes.fromhex("65001a"), bytes.fromhex("85001a"))
        requests = [frames.roce(A, B, qp, 100 * qp) for qp in range(2, 50002)]
        path = self.file(frames.pcap(requests + 200000 * [frames.LLDP, moved]))
        self.assertIn("450,000", self.text("--threads=1", path, **ulimit(256 * MIB, 5)))

    def test_occurrences_are_counted_beyond_those_kept(self):
        nak = struct.pack(">I", 0x62 << 24)
        content = frames.pcap(frame for qp in range(2, 1002) for frame in (
            *frames.exchange(A, B, (qp, qp), 5000 * qp), frames.roce(A, B, qp, 5000 * qp + 3),
            frames.roce(B, A, qp, 5000 * qp + 3, frames.ACKNOWLEDGE, nak)))
        (finding,) = (f for f in self.report(content)["findings"] if f["id"] == "fatal-nak")
        self.assertEqual((finding["count"], len(finding["occurrences"])), (1000, 16))


class TimeTest(LimitedTest):
    def test_wild_timestamps_cost_no_memory_or_time(self):
        traffic = [frame for psn in range(0, 1500, 3) for frame in (
            *frames.exchange(A, B, (17, 18), psn), frames.pfc(3, 65535))]
        in_seconds = {"1970 and 2106 by turns": lambda i: i % 2 * 0xFFFFFFFF,
                      "backwards": lambda i: 1_700_000_000 - i,
                      "a fortnight apart": lambda i: i * 14 * 86400}
        captures = {name: HEADER + b"".join(record(time(i), f) for i, f in enumerate(traffic))
                    for name, time in in_seconds.items()}
        captures["beyond 64 bits of nanoseconds"] = SECTION + INTERFACE + b"".join(
            packet_block(f, (i * 0x9E3779B97F4A7C15) % (1 << 64)) for i, f in enumerate(traffic))
        for name, content in captures.items():
            with self.subTest(name):
                self.assertEqual(self.report(content)["capture"]["packets"], len(traffic))
                for arguments in FORMATS.values():
                    output, _ = self.run_program(*arguments, "--threads=1", "--link-speed=100G",
                                                 self.file(content), **ulimit(128 * MIB, 5))
                    self.assertLess(len(output), 5 * MIB)
