"""What taps on the links would capture, as pcapng."""
import dataclasses
import ipaddress
import pathlib
import random
import struct
import zlib

from adapter import CNP, Host
from network import LOSSLESS, Packet, Pause, Port

EPOCH_NS = 1_790_000_000 * 10**9


@dataclasses.dataclass(frozen=True)
class Taps:
    """How good the captures are. Each tap also has its own clock."""

    snap_length: int = 192
    drop_share: float = 0.0  # of frames that a tap misses, in bursts, without saying so
    shows_pauses: bool = True


def ipv4(tos: int, length: int, ip_id: int, ttl: int, source: bytes, destination: bytes) -> bytes:
    header = struct.pack(
        ">BBHHHBBH4s4s", 0x45, tos, length, ip_id, 0x4000, ttl, 17, 0, source, destination
    )
    return (
        header[:10] + struct.pack(">H", -sum(struct.unpack(">10H", header)) % 0xFFFF) + header[12:]
    )


def encode(sender: Port, frame: Packet | Pause, keep: int) -> bytes:
    if isinstance(frame, Pause):
        times = [frame.quanta * (priority == LOSSLESS) for priority in range(8)]
        pause = struct.pack(">HHH8H", 0x8808, 0x0101, 1 << LOSSLESS, *times)
        return (bytes.fromhex("0180c2000001") + sender.mac + pause).ljust(60, b"\0")
    ip = ipv4(
        frame.dscp << 2 | frame.ecn,
        frame.size - 14,
        frame.ip_id,
        frame.ttl,
        frame.source,
        frame.destination,
    )
    udp = struct.pack(">HHHH", frame.port, 4791, frame.size - 34, 0)
    notifies = frame.opcode == CNP
    bth = struct.pack(
        ">BBHII",
        frame.opcode,
        0 if notifies else 0x40,
        0xFFFF,
        notifies << 30 | frame.qpn,
        frame.ack_request << 31 | frame.psn,
    )
    rest = frame.headers + frame.payload.ljust(min(frame.length, keep), b"\0")
    if frame.size - 4 < keep:
        masked = (
            b"\xff" * 8
            + ip[:1]
            + b"\xff"
            + ip[2:8]
            + b"\xff"
            + ip[9:10]
            + b"\xff\xff"
            + ip[12:]
            + udp[:6]
            + b"\xff\xff"
            + bth[:4]
            + b"\xff"
            + bth[5:]
            + rest
        )
        rest += struct.pack("<I", zlib.crc32(masked))
    return (sender.peer.node.mac + sender.node.mac + b"\x08\x00" + ip + udp + bth + rest)[:keep]


def block(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)


class CaptureFile:
    def __init__(self, snap_length: int, gbps: float) -> None:
        options = struct.pack("<HHB3xHHQI", 9, 1, 9, 8, 8, round(gbps * 1e9), 0)
        self.blocks = [
            block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
            block(1, struct.pack("<HHI", 1, 0, snap_length) + options),
        ]

    def add(self, time: float, data: bytes, length: int) -> None:
        stamp = divmod(EPOCH_NS + round(time), 1 << 32)
        self.blocks.append(block(6, struct.pack("<5I", 0, *stamp, len(data), length) + data))

    def save(self, path: pathlib.Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.blocks))


class Tap(CaptureFile):
    """Both directions of a link, as its lower end sends and receives them."""

    def __init__(self, port: Port, taps: Taps, rng: random.Random) -> None:
        super().__init__(taps.snap_length, port.gbps)
        self.clock, self.taps, self.rng, self.missing = port.clock, taps, rng, 0
        self.offset, self.drift = rng.uniform(-3e6, 3e6), 1 + rng.uniform(-20e-6, 20e-6)
        port.tap = self.see

    def see(self, sender: Port, frame: Packet | Pause) -> None:
        if self.rng.random() < self.taps.drop_share / 8:
            self.missing += self.rng.randint(1, 15)
        if self.missing:
            self.missing -= 1
        elif self.taps.shows_pauses or isinstance(frame, Packet):
            self.add(
                self.offset + self.clock.now * self.drift,
                encode(sender, frame, self.taps.snap_length),
                frame.size,
            )

    def close(self, end: float) -> None:
        """Say when the capture stopped, as dumpcap does, so that silence before then counts."""
        stamp = struct.pack(
            "<II", *divmod(EPOCH_NS + round(self.offset + end * self.drift), 1 << 32)
        )
        self.blocks.append(block(5, bytes(4) + stamp + struct.pack("<HH", 3, 8) + stamp + bytes(4)))


def address_of(host: Host) -> str:
    return str(ipaddress.IPv4Address(host.address))
