"""A routed leaf-spine fabric, and connections across it."""
import dataclasses
import random

from adapter import Host, QueuePair, udp_port
from network import Clock, Node, Port, Switch


@dataclasses.dataclass(frozen=True)
class Shape:
    leaves: int = 4
    spines: int = 2
    hosts_per_leaf: int = 2
    gbps: float = 100
    mtu: int = 4096
    nccl: str = "2.20"


class Fabric:
    """`links` names each link's lower end (the host's or the leaf's), where it can be tapped."""

    def __init__(self, shape: Shape, rng: random.Random) -> None:
        self.shape, self.rng, self.clock = shape, rng, Clock()
        self.leaves = [self.switch(f"leaf{n}", 0x10 + n) for n in range(shape.leaves)]
        self.spines = [self.switch(f"spine{n}", 0x80 + n) for n in range(shape.spines)]
        self.hosts: list[Host] = []
        self.links: dict[str, Port] = {}
        for number, leaf in enumerate(self.leaves):
            for _ in range(shape.hosts_per_leaf):
                self.add_host(leaf, number)
        for leaf in self.leaves:
            for spine in self.spines:
                up = self.link(f"{leaf.name}-{spine.name}", leaf, spine, 600_000)
                for host in self.hosts:
                    if self.leaf_of(host) is leaf:
                        spine.routes[host.address] = [up.peer]
                    else:
                        leaf.routes.setdefault(host.address, []).append(up)

    def switch(self, name: str, number: int) -> Switch:
        return Switch(self.clock, name, bytes([2, 0, 0, 1, number, 0]), self.rng)

    def add_host(self, leaf: Switch, subnet: int) -> None:
        n = len(self.hosts)
        host = Host(
            self.clock,
            f"host{n}",
            bytes([2, 0, 0, 0, 0, n + 1]),
            bytes([198, 18, subnet, 10 + n]),
            self.rng,
        )
        host.mtu = self.shape.mtu
        host.link = self.link(host.name, host, leaf, 200_000)
        leaf.routes[host.address] = [host.link.peer]
        self.hosts.append(host)

    def link(self, name: str, lower: Node, upper: Node, xoff_bytes: int) -> Port:
        delay = self.rng.uniform(400, 900)
        a, b = Port(lower, self.shape.gbps, delay, xoff_bytes), Port(
            upper, self.shape.gbps, delay, 600_000
        )
        a.peer, b.peer = b, a
        for port in a, b:
            if isinstance(port.node, Switch):
                port.mac = port.mac[:5] + bytes([port.index])
        self.links[name] = a
        return a

    def name_of(self, port: Port) -> str:
        return next(name for name, end in self.links.items() if port in (end, end.peer))

    def leaf_of(self, host: Host) -> Switch:
        leaf = host.link.peer.node
        assert isinstance(leaf, Switch)
        return leaf

    def uplink(self, qp: QueuePair) -> Port:
        """The port by which its leaf sends this QP's packets on."""
        return self.leaf_of(qp.host).route(qp.host.address, qp.peer.host.address, qp.port)

    def connect(
        self, a: Host, b: Host, first_psn: int | None = None, spine: int | None = None
    ) -> QueuePair:
        """Return a's QP. With `spine`, QP numbers are skipped until ECMP takes that way."""
        while (
            spine is not None
            and self.leaf_of(a) is not self.leaf_of(b)
            and self.leaf_of(a)
            .route(a.address, b.address, udp_port(a.next_qpn + 1, b.next_qpn + 1))
            .peer.node
            is not self.spines[spine]
        ):
            a.next_qpn += 1
        ours, theirs = (
            host.open(self.rng.getrandbits(24) if first_psn is None else first_psn)
            for host in (a, b)
        )
        ours.peer, theirs.peer = theirs, ours
        ours.port = theirs.port = udp_port(ours.qpn, theirs.qpn)
        return ours
