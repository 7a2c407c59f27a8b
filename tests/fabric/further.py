"""More scenarios, for `simulate --more`: faults in other places and workloads, and two at once."""
from adapter import Host
from jobs import AllToAll, Ring, Stream
from scenarios import Cause, Plan, anyone, lose, ring, scenario, streams_to, used_uplink
from topology import Fabric


def strided_ring(fabric: Fabric) -> Ring:
    """Every hop changes leaf."""
    step = fabric.shape.hosts_per_leaf
    ranks = [host for n in range(step) for host in fabric.hosts[n::step]]
    return Ring(fabric, ranks, spine=lambda rank, channel: channel % fabric.shape.spines)


def elsewhere(fabric: Fabric, *others: Host) -> Host:
    leaves = [fabric.leaf_of(host) for host in others]
    return fabric.rng.choice([host for host in fabric.hosts if fabric.leaf_of(host) not in leaves])


def slow_down(host: Host, factor: int) -> None:
    host.link.gbps = host.link.peer.gbps = host.link.gbps / factor


@scenario
def healthy_streams(fabric: Fabric) -> Plan:
    """Each host sends to its neighbour at the full rate."""
    for sender, receiver in zip(fabric.hosts[::2], fabric.hosts[1::2]):
        Stream(fabric, fabric.connect(sender, receiver))
    return Plan()


@scenario
def healthy_strided_ring(fabric: Fabric) -> Plan:
    return Plan(jobs=[strided_ring(fabric)])


@scenario
def healthy_long_all_to_all(fabric: Fabric) -> Plan:
    return Plan(jobs=[AllToAll(fabric, fabric.hosts, iterations=2, size=262144)])


@scenario
def lossy_sender(fabric: Fabric) -> Plan:
    job, culprit = AllToAll(fabric, fabric.hosts), anyone(fabric)
    lose(fabric, culprit.link, 0.01)
    return Plan([Cause("lossy-link", culprit)], [job])


@scenario
def lossy_cable(fabric: Fabric) -> Plan:
    """A host's link loses packets both ways, in a ring."""
    job, culprit = ring(fabric), anyone(fabric)
    lose(fabric, culprit.link, 0.004)
    lose(fabric, culprit.link.peer, 0.004)
    return Plan([Cause("lossy-link", culprit)], [job])


@scenario
def lossy_downlink(fabric: Fabric) -> Plan:
    job = strided_ring(fabric)
    link = used_uplink(fabric, job)
    lose(fabric, link.peer, 0.004)
    return Plan([Cause("lossy-link", link=link)], [job])


@scenario
def dead_uplink_in_ring(fabric: Fabric) -> Plan:
    job = ring(fabric)
    link, moment = used_uplink(fabric, job), job.compute * 2.6
    link.loses = link.peer.loses = lambda: fabric.clock.now > moment
    return Plan([Cause("dead-link", link=link)], [job])


@scenario
def dead_host_in_ring(fabric: Fabric) -> Plan:
    job, culprit = ring(fabric), anyone(fabric)
    culprit.dies_at = job.compute * 2.6
    return Plan([Cause("dead-host", culprit)], [job])


@scenario
def slow_link_in_all_to_all(fabric: Fabric) -> Plan:
    culprit = anyone(fabric)
    slow_down(culprit, 4)
    return Plan([Cause("slow-link", culprit)], [AllToAll(fabric, fabric.hosts)])


@scenario
def slow_uplink_in_all_to_all(fabric: Fabric) -> Plan:
    job = AllToAll(fabric, fabric.hosts)
    link = used_uplink(fabric, job)
    link.gbps = link.peer.gbps = fabric.shape.gbps / 4
    return Plan([Cause("slow-link", link=link)], [job])


@scenario
def slow_receiver_in_all_to_all(fabric: Fabric) -> Plan:
    culprit = anyone(fabric)
    culprit.drain_gbps = fabric.shape.gbps / 3
    return Plan([Cause("slow-receiver", culprit)], [AllToAll(fabric, fabric.hosts)])


@scenario
def pause_storm_in_all_to_all(fabric: Fabric) -> Plan:
    job, culprit = AllToAll(fabric, fabric.hosts), anyone(fabric)
    fabric.clock.after(job.compute * 1.9, culprit.stall, 150e6)
    return Plan([Cause("pfc-storm", culprit)], [job])


@scenario
def incast_of_two(fabric: Fabric) -> Plan:
    target = anyone(fabric)
    streams_to(fabric, target, 2)
    return Plan([Cause("incast", target)], crowded=True)


@scenario
def incast_without_pfc(fabric: Fabric) -> Plan:
    target = anyone(fabric)
    for host in fabric.hosts:
        host.dscp = 0
    streams_to(fabric, target, 3)
    return Plan([Cause("incast", target)], crowded=True)


@scenario
def colliding_streams(fabric: Fabric) -> Plan:
    """Two leaves send two streams each, and those of the first take one uplink."""
    first, second, third, fourth = (
        [host for host in fabric.hosts if fabric.leaf_of(host) is leaf]
        for leaf in fabric.leaves[:4])
    for n in range(2):
        Stream(fabric, fabric.connect(first[n], second[n], spine=0))
        Stream(fabric, fabric.connect(third[n], fourth[n], spine=n))
    return Plan([Cause("ecmp-collision", link=fabric.links["leaf0-spine0"])])


@scenario
def slow_receiver_and_lossy_uplink(fabric: Fabric) -> Plan:
    job, culprit = ring(fabric), anyone(fabric)
    culprit.drain_gbps = fabric.shape.gbps / 4
    link = used_uplink(fabric, job)
    lose(fabric, link, 0.004)
    return Plan([Cause("slow-receiver", culprit), Cause("lossy-link", link=link)], [job])


@scenario
def two_lossy_hosts(fabric: Fabric) -> Plan:
    job, first = AllToAll(fabric, fabric.hosts), anyone(fabric)
    second = elsewhere(fabric, first)
    lose(fabric, first.link.peer, 0.008)
    lose(fabric, second.link.peer, 0.008)
    return Plan([Cause("lossy-link", first), Cause("lossy-link", second)], [job])


@scenario
def slow_link_and_slow_receiver(fabric: Fabric) -> Plan:
    first = anyone(fabric)
    second = elsewhere(fabric, first)
    slow_down(first, 4)
    second.drain_gbps = fabric.shape.gbps / 8
    return Plan([Cause("slow-link", first), Cause("slow-receiver", second)], [ring(fabric)])


@scenario
def dead_host_and_lossy_host(fabric: Fabric) -> Plan:
    job, dead = AllToAll(fabric, fabric.hosts), anyone(fabric)
    lossy = elsewhere(fabric, dead)
    dead.dies_at = job.compute * 4.6
    lose(fabric, lossy.link.peer, 0.01)
    return Plan([Cause("dead-host", dead), Cause("lossy-link", lossy)], [job])
