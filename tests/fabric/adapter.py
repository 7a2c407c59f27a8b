"""An RDMA adapter: RC WRITEs with coalesced ACKs, go-back-N, timeouts, DCQCN and a buffer."""
from __future__ import annotations

import collections
import dataclasses
import random
import struct
from typing import Callable

from network import LOSSLESS, Clock, Node, Packet, Port

FIRST, MIDDLE, LAST, LAST_IMM, ONLY, ONLY_IMM, ACK, CNP = 6, 7, 8, 9, 10, 11, 17, 0x81
ACK_SYNDROME, SEQUENCE_NAK = 0x1F, 0x60
PSN_MASK = (1 << 24) - 1
WINDOW_PACKETS, ACK_EVERY, RETRIES = 256, 16, 7
CNP_GAP, RATE_PERIOD, GAIN = 50_000, 55_000, 1 / 16


@dataclasses.dataclass
class Message:
    size: int
    address: int
    key: int
    immediate: bytes = b""
    payload: bytes = b""
    on_arrival: Callable[[], None] | None = None
    on_completion: Callable[[], None] | None = None


def udp_port(a: int, b: int) -> int:
    """The port that Linux derives from two QP numbers."""
    value = a * b
    value ^= value >> 20
    label = (value ^ value >> 40) & 0xFFFFF
    return 0xC000 | ((label & 0x3FFF) ^ (label >> 14))


class QueuePair:
    """Positions count packets from the first PSN."""

    peer: QueuePair
    port: int

    def __init__(self, host: Host, qpn: int, first_psn: int) -> None:
        self.host, self.clock, self.qpn, self.first_psn = host, host.clock, qpn, first_psn
        self.segments: list[tuple[Message, int]] = []  # each packet's message and offset
        self.next = self.highest = self.acknowledged = self.retries = 0
        self.deadline, self.timer_set, self.dead = 0.0, False, False
        self.expected = self.msn = 0
        self.early: set[int] = set()
        self.nak_sent, self.last_cnp = False, -1e18
        self.rate = self.target = host.link.gbps
        self.alpha, self.stage, self.cnp_round, self.send_at = 1.0, 0, 0, 0.0
        self.counters: collections.Counter[str] = collections.Counter()

    def post(self, message: Message) -> None:
        self.segments += [
            (message, offset) for offset in range(0, max(message.size, 1), self.host.mtu)
        ]
        self.host.link.kick()

    def count(self, name: str, amount: int = 1) -> None:
        self.counters[name] += amount
        self.host.counters[name] += amount

    def packet(self, opcode: int, psn: int, headers: bytes, length: int = 0) -> Packet:
        return Packet(
            self.host.address,
            self.peer.host.address,
            self.port,
            self.peer.qpn,
            opcode,
            psn & PSN_MASK,
            self.host.dscp,
            headers,
            length,
        )

    # The requester

    def has_work(self) -> bool:
        return not self.dead and self.next < min(
            len(self.segments), self.acknowledged + WINDOW_PACKETS
        )

    def next_request(self) -> Packet:
        message, offset = self.segments[self.next]
        length = min(self.host.mtu, message.size - offset)
        last, alone = offset + length == message.size, self.host.places_out_of_order
        first = alone or offset == 0
        headers = (
            struct.pack(
                ">QII", message.address + offset, message.key, length if alone else message.size
            )
            if first
            else b""
        )
        opcode = (ONLY if last or alone else FIRST) if first else (LAST if last else MIDDLE)
        if last and message.immediate:
            opcode, headers = opcode + 1, headers + message.immediate
        packet = self.packet(opcode, self.first_psn + self.next, headers, length)
        packet.payload = message.payload
        packet.ack_request = last or self.next % ACK_EVERY == ACK_EVERY - 1
        self.count("retransmitted_packets", self.next < self.highest)
        if self.next == self.acknowledged:
            self.restart_timer()
        self.next += 1
        self.highest = max(self.highest, self.next)
        self.send_at = self.clock.now + packet.size * 8 / self.rate
        return packet

    def on_response(self, packet: Packet) -> None:
        position, refused = (packet.psn - self.first_psn) & PSN_MASK, packet.headers[
            0
        ] == SEQUENCE_NAK
        self.count("nak_sequence", refused)
        if self.dead:
            return
        until = position if refused else (position + 1) & PSN_MASK
        while self.acknowledged < until:
            message, offset = self.segments[self.acknowledged]
            self.acknowledged += 1
            self.retries = 0
            self.restart_timer()
            if offset + self.host.mtu >= message.size:
                self.count("messages")
                self.count("bytes", message.size)
                if message.on_completion:
                    self.clock.after(1000, message.on_completion)
        self.next = self.acknowledged if refused else max(self.next, self.acknowledged)
        self.host.link.kick()

    def restart_timer(self) -> None:
        self.deadline = self.clock.now + self.host.timeout
        if not self.timer_set:
            self.timer_set = True
            self.clock.after(self.host.timeout, self.on_timer)

    def on_timer(self) -> None:
        if self.acknowledged < self.highest and self.clock.now < self.deadline:
            self.clock.after(self.deadline - self.clock.now + 0.001, self.on_timer)
            return
        self.timer_set = False
        if self.acknowledged == self.highest or self.dead:
            return
        self.count("timer_expiries")
        self.retries += 1
        if self.retries > RETRIES:
            self.dead = True
            self.count("retries_exceeded")
            return
        self.next = self.acknowledged
        self.restart_timer()
        self.host.link.kick()

    def on_cnp(self) -> None:
        self.count("cnp")
        if not self.host.obeys_cnps:
            return
        self.target, self.rate = self.rate, max(1.0, self.rate * (1 - self.alpha / 2))
        self.alpha += GAIN * (1 - self.alpha)
        self.stage = 0
        self.cnp_round += 1
        self.clock.after(RATE_PERIOD, self.recover_rate, self.cnp_round)

    def recover_rate(self, cnp_round: int) -> None:
        if cnp_round != self.cnp_round:
            return
        line = self.host.link.gbps
        self.alpha *= 1 - GAIN
        self.stage += 1
        if self.stage > 3:
            self.target = min(line, self.target + line / 100 * (self.stage - 3))
        self.rate = (self.rate + self.target) / 2
        if self.rate < line * 0.995:
            self.clock.after(RATE_PERIOD, self.recover_rate, cnp_round)
        else:
            self.rate = line

    # The responder

    def on_request(self, packet: Packet) -> None:
        if packet.ecn == 3:
            self.notify()
        position = (packet.psn - self.peer.first_psn) & PSN_MASK
        if position < self.expected:
            self.count("duplicate_requests")
            if packet.ack_request:
                self.respond(ACK_SYNDROME, self.expected - 1)
        elif position == self.expected:
            self.accept()
        elif self.host.places_out_of_order:
            self.early.add(position)
        elif not self.nak_sent:
            self.nak_sent = True
            self.count("naks_sent")
            self.respond(SEQUENCE_NAK, self.expected)

    def accept(self) -> None:
        self.nak_sent = wants_ack = False
        self.early.add(self.expected)
        while self.expected in self.early:
            self.early.remove(self.expected)
            message, offset = self.peer.segments[self.expected]
            last = offset + self.host.mtu >= message.size
            wants_ack |= last or self.expected % ACK_EVERY == ACK_EVERY - 1
            self.expected += 1
            self.msn += last or self.host.places_out_of_order
            self.count("writes_received", last)
            if last and message.on_arrival:
                self.clock.after(1000, message.on_arrival)
        if wants_ack:
            self.respond(ACK_SYNDROME, self.expected - 1)

    def respond(self, syndrome: int, position: int) -> None:
        aeth = struct.pack(">I", syndrome << 24 | self.msn & PSN_MASK)
        self.clock.after(
            600, self.host.link.enqueue, self.packet(ACK, self.peer.first_psn + position, aeth)
        )

    def notify(self) -> None:
        self.count("marks_received")
        if self.clock.now - self.last_cnp >= CNP_GAP:
            self.last_cnp = self.clock.now
            self.count("cnps_sent")
            packet = self.packet(CNP, 0, bytes(16))
            packet.dscp = 48
            self.clock.after(600, self.host.link.enqueue, packet)


class Host(Node):
    link: Port

    def __init__(
        self, clock: Clock, name: str, mac: bytes, address: bytes, rng: random.Random
    ) -> None:
        super().__init__(clock, name, mac)
        self.address, self.ip_id, self.next_qpn = (
            address,
            rng.getrandbits(16),
            rng.randrange(0x100, 0x900),
        )
        self.mtu, self.dscp, self.timeout = 4096, 26, 4096.0 * 2**16
        self.obeys_cnps, self.places_out_of_order, self.counts_ip_ids = True, False, True
        self.drain_gbps: float | None = None  # how fast the bus takes packets, if that is the limit
        self.drained_at = self.wake_at = 0.0
        self.dies_at = float("inf")
        self.qps: dict[int, QueuePair] = {}
        self.turns: collections.deque[QueuePair] = collections.deque()
        self.counters: collections.Counter[str] = collections.Counter()

    def open(self, first_psn: int) -> QueuePair:
        self.next_qpn += 1
        self.qps[self.next_qpn] = qp = QueuePair(self, self.next_qpn, first_psn)
        self.turns.append(qp)
        return qp

    def next_packet(self, port: Port) -> Packet | None:
        packet = None if self.clock.now >= self.dies_at else port.dequeue() or self.next_request()
        if packet:
            self.ip_id = (self.ip_id + 1) & 0xFFFF
            packet.ip_id = self.ip_id if self.counts_ip_ids else 0
        return packet

    def next_request(self) -> Packet | None:
        if not self.link.may_send(self.dscp >> 3):
            return None
        now, soonest = self.clock.now, float("inf")
        for _ in range(len(self.turns)):
            qp = self.turns[0]
            self.turns.rotate(-1)
            if qp.has_work():
                if qp.send_at <= now:
                    return qp.next_request()
                soonest = min(soonest, qp.send_at)
        if soonest < float("inf") and not now < self.wake_at <= soonest:
            self.wake_at = soonest
            self.clock.after(soonest - now + 0.001, self.link.kick)
        return None

    def receive(self, port: Port, packet: Packet) -> None:
        now = self.clock.now
        if now >= self.dies_at:
            return
        if packet.dscp >> 3 != LOSSLESS or (self.drain_gbps is None and self.drained_at <= now):
            self.process(packet, 0)
            return
        self.drained_at = max(now, self.drained_at) + packet.size * 8 / (
            self.drain_gbps or 2 * port.gbps
        )
        port.hold(packet.size)
        self.clock.after(self.drained_at - now, self.process, packet, packet.size)

    def stall(self, duration: float) -> None:
        self.drained_at = self.clock.now + duration

    def process(self, packet: Packet, held: int) -> None:
        self.link.hold(-held)
        qp = self.qps[packet.qpn]
        if packet.opcode == CNP:
            qp.on_cnp()
        elif packet.opcode == ACK:
            qp.on_response(packet)
        else:
            qp.on_request(packet)
