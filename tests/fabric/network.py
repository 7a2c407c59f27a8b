"""Links and switches: serialisation, ECMP, ECN marking, PFC and tail drop. Times are in ns."""
from __future__ import annotations

import collections
import dataclasses
import heapq
import itertools
import random
import zlib
from typing import Any, Callable

LOSSLESS, CNP_PRIORITY = 3, 6
PRIORITIES = (CNP_PRIORITY, LOSSLESS, 0)  # in the order served
FRAMING_BYTES = 24  # FCS, preamble and gap
XOFF_QUANTA = 65535


class Clock:
    def __init__(self) -> None:
        self.now = 0.0
        self.events: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self.order = itertools.count()

    def after(self, delay: float, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self.events, (self.now + delay, next(self.order), action, arguments))

    def run(self) -> None:
        while self.events:
            self.now, _, action, arguments = heapq.heappop(self.events)
            action(*arguments)


@dataclasses.dataclass(slots=True)
class Packet:
    """A RoCEv2 packet. `headers` follow the BTH; `payload` is padded with zeros to `length`."""

    source: bytes
    destination: bytes
    port: int
    qpn: int
    opcode: int
    psn: int
    dscp: int
    headers: bytes = b""
    length: int = 0
    payload: bytes = b""
    ack_request: bool = False
    ecn: int = 2
    ttl: int = 64
    ip_id: int = 0
    ingress: Port | None = None

    @property
    def size(self) -> int:
        return 58 + len(self.headers) + self.length


@dataclasses.dataclass(slots=True)
class Pause:
    quanta: int
    size: int = 60


class Node:
    """What a port belongs to."""

    def __init__(self, clock: Clock, name: str, mac: bytes) -> None:
        self.clock, self.name, self.mac = clock, name, mac
        self.ports: list[Port] = []

    def next_packet(self, port: Port) -> Packet | None:
        raise NotImplementedError

    def receive(self, port: Port, packet: Packet) -> None:
        raise NotImplementedError


class Port:
    """One end of a link. It sends pauses for what it has received and still holds."""

    peer: Port

    def __init__(self, node: Node, gbps: float, delay: float, xoff_bytes: int) -> None:
        node.ports.append(self)
        self.node, self.clock, self.index = node, node.clock, len(node.ports)
        self.mac = node.mac
        self.gbps, self.delay, self.xoff_bytes = gbps, delay, xoff_bytes
        self.queues: dict[int, collections.deque[Packet]] = {
            p: collections.deque() for p in PRIORITIES
        }
        self.queued = dict.fromkeys(PRIORITIES, 0)
        self.pauses: collections.deque[Pause] = collections.deque()
        self.busy = self.pausing = False
        self.paused_until = self.last_active = 0.0
        self.held = self.pause_round = 0
        self.loses: Callable[[], bool] | None = None  # asked for each packet sent
        self.tap: Callable[[Port, Packet | Pause], None] | None = None
        self.counters: collections.Counter[str] = collections.Counter()

    def may_send(self, priority: int) -> bool:
        return priority != LOSSLESS or self.clock.now >= self.paused_until

    def enqueue(self, packet: Packet) -> None:
        self.queues[packet.dscp >> 3].append(packet)
        self.queued[packet.dscp >> 3] += packet.size
        self.kick()

    def dequeue(self) -> Packet | None:
        for priority, queue in self.queues.items():
            if queue and self.may_send(priority):
                self.queued[priority] -= queue[0].size
                return queue.popleft()
        return None

    def kick(self) -> None:
        if self.busy:
            return
        frame = self.pauses.popleft() if self.pauses else self.node.next_packet(self)
        if frame is None:
            return
        self.busy, self.last_active = True, self.clock.now
        duration = (frame.size + FRAMING_BYTES) * 8 / self.gbps
        if self.tap:
            self.tap(self, frame)
        self.clock.after(duration, self.sent)
        if isinstance(frame, Packet) and self.loses and self.loses():
            self.peer.counters["lost"] += 1
        else:
            self.clock.after(duration + self.delay, self.peer.arrive, frame)

    def sent(self) -> None:
        self.busy = False
        self.kick()

    def arrive(self, frame: Packet | Pause) -> None:
        if self.tap:
            self.tap(self.peer, frame)
        if isinstance(frame, Packet):
            self.node.receive(self, frame)
            return
        now, duration = self.clock.now, frame.quanta * 512 / self.gbps
        self.counters["pauses_received"] += 1
        self.counters["paused_ns"] += round(now + duration - max(now, self.paused_until))
        self.paused_until = now + duration
        self.clock.after(duration + 0.001, self.kick)

    def hold(self, size: int) -> None:
        """Account for lossless bytes that came in here (or, if negative, have left again)."""
        self.held += size
        if not self.pausing and self.held > self.xoff_bytes:
            self.pausing = True
            self.pause_round += 1
            self.refresh_pause(self.pause_round)
        elif self.pausing and self.held < self.xoff_bytes * 0.8:
            self.pausing = False
            self.send_pause(0)

    def refresh_pause(self, pause_round: int) -> None:
        if self.pausing and pause_round == self.pause_round:
            self.send_pause(XOFF_QUANTA)
            self.clock.after(XOFF_QUANTA * 256 / self.gbps, self.refresh_pause, pause_round)

    def send_pause(self, quanta: int) -> None:
        self.counters["pauses_sent"] += 1
        self.pauses.append(Pause(quanta))
        self.kick()


class Switch(Node):
    """A router with one MAC for data and one for each port's pauses."""

    MARK_FROM, MARK_ALL, LOSSY_QUEUE = 120_000, 480_000, 400_000

    def __init__(self, clock: Clock, name: str, mac: bytes, rng: random.Random) -> None:
        super().__init__(clock, name, mac)
        self.rng, self.salt = rng, rng.getrandbits(32)
        self.routes: dict[bytes, list[Port]] = {}
        self.marks, self.sprays = True, False
        self.sampler: Callable[[Port, Port, Packet], None] | None = None

    def route(self, source: bytes, destination: bytes, udp_port: int) -> Port:
        choices = self.routes[destination]
        if self.sprays:
            return self.rng.choice(choices)
        digest = zlib.crc32(source + destination + udp_port.to_bytes(2, "big"), self.salt)
        return choices[(digest * 2654435761 >> 20) % len(choices)]

    def receive(self, port: Port, packet: Packet) -> None:
        egress, priority = (
            self.route(packet.source, packet.destination, packet.port),
            packet.dscp >> 3,
        )
        if self.sampler:
            self.sampler(port, egress, packet)
        if priority == LOSSLESS:
            packet.ingress = port
            port.hold(packet.size)
        elif egress.queued[priority] > self.LOSSY_QUEUE:
            egress.counters["discarded"] += 1
            return
        packet.ttl -= 1
        egress.enqueue(packet)

    def next_packet(self, port: Port) -> Packet | None:
        packet = port.dequeue()
        if packet and packet.ingress:
            ingress, packet.ingress = packet.ingress, None
            self.clock.after(0, ingress.hold, -packet.size)
            excess = port.queued[LOSSLESS] - self.MARK_FROM
            if (
                self.marks
                and excess > 0
                and packet.ecn
                and (
                    port.queued[LOSSLESS] > self.MARK_ALL
                    or self.rng.random() < 0.2 * excess / (self.MARK_ALL - self.MARK_FROM)
                )
            ):
                packet.ecn = 3
                port.counters["marked"] += 1
        return packet
