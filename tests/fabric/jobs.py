"""Workloads: collectives as NCCL's IB transport runs them, and plain streams of WRITEs."""
from __future__ import annotations

import functools
import struct
from typing import Callable

from adapter import Host, Message, QueuePair
from topology import Fabric

SLOTS_AHEAD, FIFO_SLOTS, FIFO_STRIDE, BUFFER_SLOTS, BUFFER_STRIDE = 4, 256, 512, 4, 1 << 20
# By NCCL version: the clear-to-send element (address, room, key, 1, sender's rank, index),
# and the immediate.
FORMATS = {"2.20": ("<QII4xII4xQ", "<I"), "2.29": ("<QQI12xIIQ", ">I")}


class Channel:
    """One direction between two ranks: the receiver offers a buffer, and the sender fills it."""

    def __init__(self, fabric: Fabric, qp: QueuePair, size: int, rank: int) -> None:
        self.qp, self.size, self.rank, self.clock = qp, size, rank, fabric.clock
        self.element, self.immediate = FORMATS[fabric.shape.nccl]
        self.fifo, self.buffer = (
            0x7F0000000000 + (fabric.rng.getrandbits(20) << 16) for _ in range(2)
        )
        self.fifo_key, self.buffer_key = fabric.rng.randrange(1, 1 << 20), fabric.rng.randrange(
            1, 1 << 20
        )
        self.wanted = self.offered = self.received = self.ready = self.cleared = self.sent = 0
        self.on_receive: Callable[[], None] = lambda: None

    def slot(self, step: int) -> int:
        return self.buffer + step % BUFFER_SLOTS * BUFFER_STRIDE

    def want(self, count: int) -> None:
        self.wanted += count
        while self.offered < min(self.wanted, self.received + SLOTS_AHEAD):
            entry = struct.pack(
                self.element,
                self.slot(self.offered),
                BUFFER_STRIDE,
                self.buffer_key,
                1,
                self.rank,
                self.offered + 1,
            )
            self.qp.peer.post(
                Message(
                    64,
                    self.fifo + self.offered % FIFO_SLOTS * FIFO_STRIDE,
                    self.fifo_key,
                    payload=entry,
                    on_arrival=functools.partial(self.advance, 0, 1),
                )
            )
            self.offered += 1

    def advance(self, ready: int, cleared: int) -> None:
        self.ready, self.cleared = self.ready + ready, self.cleared + cleared
        while self.sent < min(self.ready, self.cleared):
            self.qp.post(
                Message(
                    self.size,
                    self.slot(self.sent),
                    self.buffer_key,
                    struct.pack(self.immediate, self.size),
                    on_arrival=self.arrive,
                )
            )
            self.sent += 1

    def arrive(self) -> None:
        self.received += 1
        self.want(0)
        self.on_receive()


class Job:
    """Ranks compute, run one collective, and start over. `delay` is added to a rank's computing."""

    def __init__(self, fabric: Fabric, ranks: list[Host], iterations: int, steps: int) -> None:
        self.fabric, self.ranks, self.iterations, self.steps = fabric, ranks, iterations, steps
        self.compute = fabric.rng.uniform(1.5e6, 2.5e6)
        self.delay: Callable[[Host, int], float] = lambda rank, iteration: 0.0
        self.inbound: dict[Host, list[Channel]] = {rank: [] for rank in ranks}
        self.outbound: dict[Host, list[Channel]] = {rank: [] for rank in ranks}
        self.entered: dict[Host, list[float]] = {rank: [] for rank in ranks}
        self.finished: dict[Host, list[float]] = {rank: [] for rank in ranks}
        for rank in ranks:
            fabric.clock.after(0, self.start_computing, rank)

    def join(self, sender: Host, receiver: Host, size: int, spine: int | None) -> Channel:
        channel = Channel(
            self.fabric,
            self.fabric.connect(sender, receiver, 0, spine),
            size,
            self.ranks.index(sender),
        )
        channel.on_receive = functools.partial(
            self.on_receive, receiver, len(self.inbound[receiver])
        )
        self.outbound[sender].append(channel)
        self.inbound[receiver].append(channel)
        return channel

    def start_computing(self, rank: Host) -> None:
        iteration = len(self.entered[rank])
        wait = self.compute * self.fabric.rng.uniform(0.99, 1.01) + self.delay(rank, iteration)
        if iteration < self.iterations and wait < float("inf"):
            self.fabric.clock.after(wait, self.enter, rank)

    def enter(self, rank: Host) -> None:
        self.entered[rank].append(self.fabric.clock.now)
        for channel in self.inbound[rank]:
            channel.want(self.steps)
        self.send_first(rank)

    def send_first(self, rank: Host) -> None:
        for channel in self.outbound[rank]:
            self.fabric.clock.after(2000, channel.advance, self.steps, 0)

    def on_receive(self, rank: Host, _index: int) -> None:
        if all(channel.received == channel.wanted for channel in self.inbound[rank]):
            self.finished[rank].append(self.fabric.clock.now)
            self.start_computing(rank)


class Ring(Job):
    """Ring all-reduce: 2(n - 1) steps, each needing the one before from the previous rank."""

    def __init__(
        self,
        fabric: Fabric,
        ranks: list[Host],
        iterations: int = 5,
        channels: int = 2,
        size: int = 131072,
        spine: Callable[[int, int], int | None] = lambda rank, channel: None,
    ) -> None:
        super().__init__(fabric, ranks, iterations, 2 * (len(ranks) - 1))
        for channel in range(channels):
            for n, rank in enumerate(ranks):
                self.join(rank, ranks[(n + 1) % len(ranks)], size, spine(n, channel))

    def send_first(self, rank: Host) -> None:
        for channel in self.outbound[rank]:
            self.fabric.clock.after(2000, channel.advance, 1, 0)

    def on_receive(self, rank: Host, index: int) -> None:
        if self.inbound[rank][index].received % self.steps:
            self.fabric.clock.after(
                self.fabric.rng.uniform(2000, 4000), self.outbound[rank][index].advance, 1, 0
            )
        super().on_receive(rank, index)


class AllToAll(Job):
    def __init__(
        self, fabric: Fabric, ranks: list[Host], iterations: int = 5, size: int = 65536
    ) -> None:
        super().__init__(fabric, ranks, iterations, 4)
        for distance in range(1, len(ranks)):
            for n, rank in enumerate(ranks):
                self.join(rank, ranks[(n + distance) % len(ranks)], size, n % len(fabric.spines))


class Stream:
    """WRITEs kept `depth` deep until `until`, as a bandwidth test or a checkpoint sends them."""

    def __init__(
        self, fabric: Fabric, qp: QueuePair, until: float = 3e6, size: int = 262144, depth: int = 8
    ) -> None:
        self.qp, self.clock, self.until, self.size = qp, fabric.clock, until, size
        self.address, self.key = 0x7E0000000000 + (
            fabric.rng.getrandbits(20) << 16
        ), fabric.rng.getrandbits(20)
        start = fabric.rng.uniform(0, 20_000)
        for _ in range(depth):
            self.clock.after(start, self.post)

    def post(self) -> None:
        if self.clock.now < self.until:
            self.qp.post(Message(self.size, self.address, self.key, on_completion=self.post))
