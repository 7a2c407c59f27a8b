"""Scenarios of jobs, for `simulate --more`: other patterns, jitter, and ranks that stop."""
import functools

from adapter import Host
from jobs import AllToAll, Job, Ring
from scenarios import NEVER, Cause, Plan, anyone, lose, ring, scenario, used_uplink
from topology import Fabric


class Tree(Job):
    """All-reduce on a binary tree: each chunk goes up to the root, and comes down again."""

    def __init__(self, fabric: Fabric, ranks: list[Host], size: int = 131072) -> None:
        super().__init__(fabric, ranks, 5, 4)
        self.up = {n: self.join(ranks[n], ranks[(n - 1) // 2], size, None)
                   for n in range(1, len(ranks))}
        self.down = {n: self.join(ranks[(n - 1) // 2], ranks[n], size, None) for n in self.up}
        self.passed = dict.fromkeys([*self.up.values(), *self.down.values()], 0)

    def send_first(self, rank: Host) -> None:
        n = self.ranks.index(rank)
        children = [child for child in (2 * n + 1, 2 * n + 2) if child in self.up]
        reduced = min([self.up[child].received for child in children],
                      default=len(self.entered[rank]) * self.steps)
        ready = {self.down[child]: self.down[n].received if n else reduced for child in children}
        for channel, count in {**ready, **({self.up[n]: reduced} if n else {})}.items():
            self.fabric.clock.after(2000, channel.advance, count - self.passed[channel], 0)
            self.passed[channel] = count

    def on_receive(self, rank: Host, index: int) -> None:
        self.send_first(rank)
        super().on_receive(rank, index)


def with_late_rank(fabric: Fabric, job: Job, first: int = 0) -> Plan:
    culprit = fabric.rng.choice(job.ranks)
    job.delay = lambda rank, iteration: (
        job.compute * fabric.rng.uniform(0.4, 0.5) * (rank is culprit and iteration >= first))
    return Plan([Cause("straggler", culprit)], [job])


def with_hung_rank(fabric: Fabric, job: Job) -> Plan:
    culprit = anyone(fabric)
    job.delay = lambda rank, iteration: NEVER if rank is culprit and iteration == 2 else 0
    return Plan([Cause("hang", culprit)], [job])


@scenario
def healthy_tree(fabric: Fabric) -> Plan:
    return Plan(jobs=[Tree(fabric, fabric.hosts)])


@scenario
def healthy_wandering_delay(fabric: Fabric) -> Plan:
    """Each time, another rank is late."""
    job = ring(fabric)
    turns = fabric.rng.sample(fabric.hosts, len(fabric.hosts))
    job.delay = lambda rank, iteration: job.compute / 2 * (rank is turns[iteration % len(turns)])
    return Plan(jobs=[job])


@scenario
def healthy_jitter(fabric: Fabric) -> Plan:
    job = ring(fabric)
    job.delay = lambda rank, iteration: job.compute * fabric.rng.uniform(0, 0.5)
    return Plan(jobs=[job])


@scenario
def healthy_late_start(fabric: Fabric) -> Plan:
    job, late = ring(fabric), anyone(fabric)
    job.delay = lambda rank, iteration: 20e6 * (rank is late and iteration == 0)
    return Plan(jobs=[job])


@scenario
def healthy_jobs_on_the_same_hosts(fabric: Fabric) -> Plan:
    """Each host has a rank of one ring, and the last few have one of another too."""
    jobs: list[Job] = [ring(fabric), Ring(fabric, fabric.hosts[2:], size=32768, channels=1)]
    jobs[1].compute = jobs[0].compute * 1.37
    return Plan(jobs=jobs)


@scenario
def late_rank_in_all_to_all(fabric: Fabric) -> Plan:
    return with_late_rank(fabric, AllToAll(fabric, fabric.hosts))


@scenario
def late_rank_in_tree(fabric: Fabric) -> Plan:
    return with_late_rank(fabric, Tree(fabric, fabric.hosts))


@scenario
def rank_turns_late(fabric: Fabric) -> Plan:
    return with_late_rank(fabric, Ring(fabric, fabric.hosts, iterations=9, size=32768), first=4)


@scenario
def late_rank_in_one_of_two_jobs(fabric: Fabric) -> Plan:
    plan = with_late_rank(fabric, Ring(fabric, fabric.hosts[::2]))
    plan.jobs.append(AllToAll(fabric, fabric.hosts[1::2]))
    return plan


@scenario
def late_rank_and_lossy_uplink(fabric: Fabric) -> Plan:
    plan = with_late_rank(fabric, ring(fabric))
    link = used_uplink(fabric, plan.jobs[0])
    lose(fabric, link, 0.004)
    plan.causes.append(Cause("lossy-link", link=link))
    return plan


@scenario
def hung_rank_in_all_to_all(fabric: Fabric) -> Plan:
    return with_hung_rank(fabric, AllToAll(fabric, fabric.hosts))


@scenario
def hung_rank_in_tree(fabric: Fabric) -> Plan:
    return with_hung_rank(fabric, Tree(fabric, fabric.hosts))


@scenario
def rank_stops_midway(fabric: Fabric) -> Plan:
    """In the third operation a rank's GPU stops: it passes nothing on, and offers no buffer."""
    job, culprit = ring(fabric), anyone(fabric)

    def arrive(index: int) -> None:
        channel = job.inbound[culprit][index]
        if channel.received < 2 * job.steps + 1:
            job.on_receive(culprit, index)
        else:
            channel.wanted = channel.offered

    for index, channel in enumerate(job.inbound[culprit]):
        channel.on_receive = functools.partial(arrive, index)
    return Plan([Cause("hang", culprit)], [job])
