"""Each scenario sets up traffic and at most one fault, and says what should be concluded."""
import dataclasses
from typing import Callable

from adapter import Host
from jobs import AllToAll, Job, Ring, Stream
from network import Port
from topology import Fabric

NEVER = float("inf")


@dataclasses.dataclass
class Cause:
    id: str
    host: Host | None = None
    link: Port | None = None


@dataclasses.dataclass
class Plan:
    causes: list[Cause] = dataclasses.field(default_factory=list)
    jobs: list[Job] = dataclasses.field(default_factory=list)
    crowded: bool = False  # its streams may well congest other links too


SCENARIOS: dict[str, Callable[[Fabric], Plan]] = {}


def scenario(function: Callable[[Fabric], Plan]) -> Callable[[Fabric], Plan]:
    SCENARIOS[function.__name__] = function
    return function


def ring(fabric: Fabric) -> Ring:
    """Neighbours share a leaf where they can, and the channels take different spines."""
    return Ring(fabric, fabric.hosts, spine=lambda rank, channel: channel % fabric.shape.spines)


def anyone(fabric: Fabric) -> Host:
    return fabric.rng.choice(fabric.hosts)


def used_uplink(fabric: Fabric, job: Job) -> Port:
    qps = [channel.qp for channels in job.outbound.values() for channel in channels]
    return fabric.uplink(
        fabric.rng.choice(
            [qp for qp in qps if fabric.leaf_of(qp.host) is not fabric.leaf_of(qp.peer.host)]
        )
    )


def streams_to(fabric: Fabric, target: Host, senders: int) -> list[Host]:
    chosen = fabric.rng.sample(
        [host for host in fabric.hosts if fabric.leaf_of(host) is not fabric.leaf_of(target)],
        senders,
    )
    for n, host in enumerate(chosen):
        Stream(fabric, fabric.connect(host, target, spine=n % fabric.shape.spines))
    return chosen


def bystander(fabric: Fabric, sender: Host, avoid: Host) -> None:
    """A stream that has nothing to do with the fault, but shares a link with one that has."""
    others = [
        host
        for host in fabric.hosts
        if fabric.leaf_of(host) not in (fabric.leaf_of(sender), fabric.leaf_of(avoid))
    ]
    Stream(fabric, fabric.connect(sender, fabric.rng.choice(others)))


def lose(fabric: Fabric, port: Port, share: float) -> None:
    port.loses = lambda: fabric.rng.random() < share


@scenario
def healthy_ring(fabric: Fabric) -> Plan:
    return Plan(jobs=[ring(fabric)])


@scenario
def healthy_all_to_all(fabric: Fabric) -> Plan:
    return Plan(jobs=[AllToAll(fabric, fabric.hosts)])


@scenario
def healthy_sprayed(fabric: Fabric) -> Plan:
    """Each packet takes a spine at random, as a WRITE of its own that is placed in any order."""
    for leaf in fabric.leaves:
        leaf.sprays = True
    for host in fabric.hosts:
        host.places_out_of_order = True
    return Plan(jobs=[ring(fabric)])


@scenario
def healthy_two_jobs(fabric: Fabric) -> Plan:
    return Plan(
        jobs=[
            Ring(
                fabric,
                fabric.hosts[n::2],
                spine=lambda rank, channel: channel % fabric.shape.spines,
            )
            for n in range(2)
        ]
    )


@scenario
def late_rank(fabric: Fabric) -> Plan:
    job, culprit, share = ring(fabric), anyone(fabric), fabric.rng.uniform(0.3, 0.6)
    job.delay = lambda rank, iteration: job.compute * share * (rank is culprit)
    return Plan([Cause("straggler", culprit)], [job])


@scenario
def hung_rank(fabric: Fabric) -> Plan:
    job, culprit = ring(fabric), anyone(fabric)
    job.delay = lambda rank, iteration: NEVER if rank is culprit and iteration == 3 else 0
    return Plan([Cause("hang", culprit)], [job])


@scenario
def slow_receiver(fabric: Fabric) -> Plan:
    """One host's bus takes a quarter of the line rate. Its pauses spread to a bystander."""
    culprit = anyone(fabric)
    culprit.drain_gbps = fabric.shape.gbps / 4
    for leaf in fabric.leaves + fabric.spines:
        leaf.marks = False
    bystander(fabric, streams_to(fabric, culprit, 1)[0], culprit)
    return Plan([Cause("slow-receiver", culprit)])


@scenario
def slow_receiver_in_ring(fabric: Fabric) -> Plan:
    culprit = anyone(fabric)
    culprit.drain_gbps = fabric.shape.gbps / 4
    return Plan([Cause("slow-receiver", culprit)], [ring(fabric)])


@scenario
def pause_storm(fabric: Fabric) -> Plan:
    """One adapter stops taking packets for 150 ms."""
    culprit = anyone(fabric)
    fabric.clock.after(1e6, culprit.stall, 150e6)
    for sender in streams_to(fabric, culprit, 3):
        bystander(fabric, sender, culprit)
    return Plan([Cause("pfc-storm", culprit)], crowded=True)


@scenario
def incast(fabric: Fabric) -> Plan:
    target = anyone(fabric)
    streams_to(fabric, target, 5)
    return Plan([Cause("incast", target)], crowded=True)


@scenario
def incast_without_ecn(fabric: Fabric) -> Plan:
    target = anyone(fabric)
    for switch in fabric.leaves + fabric.spines:
        switch.marks = False
    bystander(fabric, streams_to(fabric, target, 4)[0], target)
    return Plan([Cause("incast", target)], crowded=True)


@scenario
def sender_ignores_cnps(fabric: Fabric) -> Plan:
    target = anyone(fabric)
    culprit = streams_to(fabric, target, 3)[0]
    culprit.obeys_cnps = False
    return Plan([Cause("cnp-ignored", culprit), Cause("incast", target)], crowded=True)


@scenario
def wrong_class(fabric: Fabric) -> Plan:
    """One sender uses DSCP 0, which the switches drop when they are busy."""
    target = anyone(fabric)
    culprit = streams_to(fabric, target, 4)[0]
    culprit.dscp = 0
    return Plan([Cause("qos-mismatch", culprit), Cause("incast", target)], crowded=True)


@scenario
def ecmp_collision(fabric: Fabric) -> Plan:
    """Every hop of the ring changes leaf, and one leaf hashes all its QPs onto the same uplink."""
    shape = fabric.shape
    ranks = [
        host
        for n in range(shape.hosts_per_leaf)
        for host in fabric.hosts[n::shape.hosts_per_leaf]
    ]
    leaf, spine = fabric.rng.choice(fabric.leaves), fabric.rng.randrange(shape.spines)
    job = Ring(
        fabric,
        ranks,
        spine=lambda rank, channel: spine
        if fabric.leaf_of(ranks[rank]) is leaf
        else (channel + rank // shape.leaves * 2) % shape.spines,
    )
    return Plan([Cause("ecmp-collision", link=fabric.links[f"{leaf.name}-spine{spine}"])], [job])


@scenario
def slow_link(fabric: Fabric) -> Plan:
    """One host's link came up at a quarter of the speed. Its capture file does not say so."""
    culprit = anyone(fabric)
    culprit.link.gbps = culprit.link.peer.gbps = fabric.shape.gbps / 4
    return Plan([Cause("slow-link", culprit)], [ring(fabric)])


@scenario
def slow_uplink(fabric: Fabric) -> Plan:
    job = ring(fabric)
    link = used_uplink(fabric, job)
    link.gbps = link.peer.gbps = fabric.shape.gbps / 10
    return Plan([Cause("slow-link", link=link)], [job])


@scenario
def lossy_uplink(fabric: Fabric) -> Plan:
    job = ring(fabric)
    link = used_uplink(fabric, job)
    lose(fabric, link, 0.004)
    return Plan([Cause("lossy-link", link=link)], [job])


@scenario
def lossy_host_link(fabric: Fabric) -> Plan:
    job, culprit = AllToAll(fabric, fabric.hosts), anyone(fabric)
    lose(fabric, culprit.link.peer, 0.004)
    return Plan([Cause("lossy-link", culprit)], [job])


@scenario
def dead_uplink(fabric: Fabric) -> Plan:
    """An uplink silently drops everything from some moment on, and routing does not notice."""
    job = AllToAll(fabric, fabric.hosts)
    link, moment = used_uplink(fabric, job), job.compute * 2.6
    link.loses = link.peer.loses = lambda: fabric.clock.now > moment
    return Plan([Cause("dead-link", link=link)], [job])


@scenario
def dead_host(fabric: Fabric) -> Plan:
    job, culprit = AllToAll(fabric, fabric.hosts), anyone(fabric)
    culprit.dies_at = job.compute * 2.6
    return Plan([Cause("dead-host", culprit)], [job])
