"""NCCL's traffic between a few hosts, frame by frame, in each version's form."""

import struct

from frames import ACKNOWLEDGE, roce

WRITE_FIRST, WRITE_LAST_IMM, WRITE_ONLY, WRITE_ONLY_IMM = 0x06, 0x09, 0x0A, 0x0B
MTU = 1024
SIMPLE, TREE, LL = 1 << 20, 1 << 19, 1 << 16

# The element, its fields in their order, and the stride and number of the queue's slots.
LAYOUTS = {
    "2.7": ("<QIIII", "address room index key one", 24, 128),
    "2.9-2.11": ("<QIIII8x", "address room index key one", 32, 8),
    "2.12-2.19": ("<QIIIIQ", "address room key count rank index", 256, 64),
    "2.20-2.23": ("<QII4xII4xQ24x", "address room key count rank index", 512, 256),
    "2.24-2.29": ("<QQI12xIIQ16x", "address room key count rank index", 512, 256),
    "2.30": ("<QQI28xIIQ", "address room key count rank index", 512, 256),
    "RCCL packed": ("<QIIB15x", "address key room count", 256, 256),
}


def host(number):
    return f"192.0.2.{10 + number}"


class Wire:
    """Frames with their times in microseconds. Each takes one."""

    def __init__(self):
        self.frames, self.now, self.next_qp = [], 0, 100

    def add(self, frame):
        self.frames.append((self.now, frame))
        self.now += 1

    def pcap(self, snap=65535, keep=slice(None)):
        return struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap, 1) + b"".join(
            struct.pack("<4I", *divmod(1_700_000_000 * 10**6 + time, 10**6), len(frame[:snap]),
                        len(frame)) + frame[:snap]
            for time, frame in sorted(self.frames)[keep])


class Requester:
    def __init__(self, wire, source, destination, own_qp, far_qp):
        self.wire, self.ends, self.qps = wire, (source, destination), (own_qp, far_qp)
        self.psn = self.messages = 0

    def send(self, opcode, body):
        self.wire.add(roce(*self.ends, self.qps[1], self.psn, opcode, body))
        self.psn += 1

    def write(self, address, key, payload, immediate=False):
        """One or two packets, and their ACK."""
        reth = struct.pack(">QII", address, key, len(payload))
        if len(payload) > MTU:
            self.send(WRITE_FIRST, reth + payload[:MTU])
            self.send(WRITE_LAST_IMM - (not immediate), bytes(4 * immediate) + payload[MTU:])
        else:
            self.send(WRITE_ONLY + immediate, reth + bytes(4 * immediate) + payload)
        self.messages += 1
        self.wire.add(roce(*reversed(self.ends), self.qps[0], self.psn - 1, ACKNOWLEDGE,
                           struct.pack(">I", 0x1F << 24 | self.messages)))


def connect(wire, a, b):
    wire.next_qp += 2
    return (Requester(wire, a, b, wire.next_qp, wire.next_qp + 1),
            Requester(wire, b, a, wire.next_qp + 1, wire.next_qp))


class Channel:
    def __init__(self, wire, sender, receiver, layout="2.20-2.23", room=SIMPLE, qps=1, ranks=None):
        pairs = [connect(wire, host(sender), host(receiver)) for _ in range(qps)]
        self.senders, self.receiver = [pair[0] for pair in pairs], pairs[0][1]
        self.layout, self.room, self.ranks = layout, room, ranks or [sender]
        self.buffer, self.key = 0x7F00_0000_0000 + (wire.next_qp << 28), 0x1000 + wire.next_qp
        self.offered = self.filled = 0

    def slot(self, step, element=0):
        return self.buffer + (step % 4 * 8 + element) * self.room

    def offer(self, count=1):
        form, names, stride, slots = LAYOUTS[self.layout]
        for _ in range(count):
            values = [{"address": self.slot(self.offered, n), "room": self.room, "key": self.key,
                       "one": 1, "count": len(self.ranks), "rank": rank, "index": self.offered + 1}
                      for n, rank in enumerate(self.ranks)]
            self.receiver.write(0x7E00_0000_0100 + self.offered % slots * stride, 0x77, b"".join(
                struct.pack(form, *(each[name] for name in names.split())) for each in values))
            self.offered += 1

    def fill(self, count=1, size=2048, form="plain"):
        for _ in range(count):
            qp, at = self.senders[self.filled % len(self.senders)], self.slot(self.filled)
            if form == "split":
                part = size // len(self.senders)
                for n, qp in enumerate(self.senders):
                    qp.write(at + n * part, self.key, bytes(part), immediate=True)
            elif form == "adaptive":
                qp.write(at, self.key, bytes(size))
                qp.write(0, 0, b"", immediate=True)
            elif len(self.ranks) > 1:
                for n in range(len(self.ranks)):
                    qp.write(self.slot(self.filled, n), self.key, bytes(size))
                qp.write(0x7D00_0000_0000, 0x78, bytes(4 * len(self.ranks)), immediate=True)
            else:
                qp.write(at, self.key, bytes(size), immediate=True)
            self.filled += 1


def run(wire, channels, operations=3, late=None, cycle=2000, **message):
    """Each operation has four steps. The channel `late` begins them 700 us after the others."""
    for _ in range(operations):
        start = wire.now
        for channel in sorted(channels, key=lambda it: it is late):
            wire.now += 700 * (channel is late)
            channel.offer(2)
        for step in range(4):
            for channel in channels:
                channel.fill(**message)
                channel.offer(step < 2)
        wire.now = start + cycle
    return wire


def ring(wire, order=(0, 2, 1), **options):
    return [Channel(wire, a, b, **options) for a, b in zip(order, order[1:] + order[:1])]


def with_straggler(operations):
    """A ring of three, which host 2 enters late."""
    wire = Wire()
    channels = ring(wire)
    return run(wire, channels, operations, late=channels[0])
