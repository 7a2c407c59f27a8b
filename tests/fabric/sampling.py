"""What a collector would capture of the switches' sFlow."""

import functools
import random
import struct

from network import Packet, Port, Switch
from recording import CaptureFile, encode, ipv4
from topology import Fabric

COLLECTOR, SFLOW_PORT = bytes([198, 19, 0, 1]), 6343
HEADER_BYTES, SAMPLES_PER_DATAGRAM, UPTIME_MS = 128, 6, 86_400_000
ETHERNET = bytes.fromhex("020000020001 020000020002 0800")


class Collector(CaptureFile):
    """Every switch samples at ingress, and sends sFlow version 5 here."""

    def __init__(self, fabric: Fabric, rate: int, rng: random.Random) -> None:
        super().__init__(65535, 1)
        self.clock, self.rate, self.rng = fabric.clock, rate, rng
        switches = fabric.leaves + fabric.spines
        self.agents = {switch: bytes([198, 19, 1, n + 1]) for n, switch in enumerate(switches)}
        self.waiting: dict[Switch, list[bytes]] = {switch: [] for switch in switches}
        self.datagrams = dict.fromkeys(switches, 0)
        for switch in switches:
            switch.sampler = functools.partial(self.sample, switch)

    def sample(self, switch: Switch, ingress: Port, egress: Port, packet: Packet) -> None:
        counters = ingress.counters
        counters["sample_pool"] += 1
        if self.rng.random() * self.rate >= 1:
            return
        counters["samples"] += 1
        header = encode(ingress.peer, packet, HEADER_BYTES)
        record = struct.pack(">4I", 1, packet.size + 4, 4, len(header))
        record += header + bytes(-len(header) % 4)
        sample = struct.pack(">10I", counters["samples"], ingress.index, self.rate,
                             counters["sample_pool"], 0, ingress.index, egress.index,
                             1, 1, len(record)) + record
        self.waiting[switch].append(struct.pack(">II", 1, len(sample)) + sample)
        if len(self.waiting[switch]) == SAMPLES_PER_DATAGRAM:
            self.send(switch)

    def send(self, switch: Switch) -> None:
        samples, self.waiting[switch] = self.waiting[switch], []
        agent = self.agents[switch]
        self.datagrams[switch] += 1
        body = struct.pack(">II4s4I", 5, 1, agent, 0, self.datagrams[switch],
                           UPTIME_MS + int(self.clock.now / 1e6), len(samples)) + b"".join(samples)
        udp = struct.pack(">4H", 50000, SFLOW_PORT, 8 + len(body), 0) + body
        frame = ETHERNET + ipv4(0, 20 + len(udp), 0, 62, agent, COLLECTOR) + udp
        self.add(self.clock.now, frame, len(frame))
