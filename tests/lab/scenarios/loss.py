"""Loss, reordering and damage."""
from relay import Fault
from scenarios.plan import core, packets, perftest, rcx, scenario, spaced


@core
def write_drops(rng):
    size, count = rng.randint(6000, 10000), rng.randint(30, 40)
    drops = spaced(rng, packets(size) * count, rng.randint(3, 5), margin=16)
    return rcx(
        rng,
        "writes with isolated request packets dropped",
        f"write:{size}",
        [Fault("drop", drops)],
        count=count,
        depth=2,
    )


@scenario
def write_drops_perftest(rng):
    size, count = rng.randint(6000, 8000), rng.randint(30, 40)
    return perftest(
        "ib_write_bw with a deep queue and request packets dropped",
        "ib_write_bw",
        "write",
        count,
        size,
        "-t 16",
        faults=[Fault("drop", spaced(rng, packets(size) * count, 3))],
    )


@scenario
def write_burst_drop(rng):
    first = rng.randint(20, 50)
    return rcx(
        rng,
        "writes with a run of request packets dropped",
        "write:8192",
        [Fault("drop", list(range(first, first + rng.randint(3, 6))))],
        count=16,
        depth=4,
    )


@scenario
def lost_retransmission(rng):
    return rcx(
        rng,
        "a request packet is dropped, and so is its first retransmission",
        "write:8192",
        [Fault("drop", [8 * rng.randint(2, 6) + rng.randint(1, 5)], times=2)],
        count=12,
        depth=2,
    )


@scenario
def lost_nak(rng):
    message = rng.randint(2, 6)
    return rcx(
        rng,
        "a request packet is dropped, and so is the response that follows",
        "write:8192",
        [Fault("drop", [8 * message + rng.randint(1, 5)]), Fault("drop", [message], "ack", "b")],
        count=10,
    )


@core
def lost_tail(rng):
    size, count = rng.randint(3000, 7000), rng.randint(6, 12)
    return rcx(
        rng,
        "the last packet of the last write is dropped",
        f"write:{size}",
        [Fault("drop", [packets(size) * count - 1])],
        count=count,
        depth=2,
    )


@core
def lost_ack(rng):
    count = rng.randint(8, 14)
    return rcx(
        rng,
        "an ACK is dropped with nothing else in flight",
        f"send:{rng.randint(2100, 5000)}",
        [Fault("drop", [rng.randint(2, count - 2)], "ack", "b")],
        count=count,
    )


@scenario
def lost_ack_covered(rng):
    return rcx(
        rng,
        "ACKs are dropped while later messages are in flight",
        f"write:{rng.randint(2100, 5000)}",
        [Fault("drop", spaced(rng, 24, 3, margin=2), "ack", "b")],
        count=30,
        depth=4,
    )


@core
def lost_read_response(rng):
    length = rng.randint(6, 10)
    return rcx(
        rng,
        "a middle read response is dropped with more reads in flight",
        f"read:{length * 1024 - rng.randint(0, 900)}",
        [
            Fault(
                "drop",
                [length * rng.randint(2, 6) + rng.randint(2, length - 3)],
                "read_response",
                "b",
            )
        ],
        count=12,
        depth=3,
    )


@scenario
def lost_read_response_tail(rng):
    return rcx(
        rng,
        "the last response of a read is dropped with nothing else in flight",
        "read:6144",
        [Fault("drop", [6 * rng.randint(2, 6) - 1], "read_response", "b")],
        count=8,
    )


@scenario
def lost_read_request(rng):
    return rcx(
        rng,
        "a read request is dropped with more reads in flight",
        f"read:{rng.randint(3000, 6000)}",
        [Fault("drop", [rng.randint(3, 7)])],
        count=14,
        depth=4,
    )


@scenario
def lost_atomic_ack(rng):
    return rcx(
        rng,
        "an atomic's acknowledgement is dropped",
        "fetch_add:8",
        [Fault("drop", [rng.randint(2, 7)], "atomic_ack", "b")],
        count=10,
    )


@core
def reorder(rng):
    first, second = [8 * m + rng.randint(1, 3) for m in (rng.randint(2, 6), rng.randint(12, 16))]
    return rcx(
        rng,
        "request packets arrive late; none is lost",
        f"write:{rng.randint(7200, 8192)}",
        [Fault("reorder", [first], behind=1), Fault("reorder", [second], behind=3)],
        count=20,
        depth=2,
    )


@scenario
def duplicate(rng):
    message = rng.randint(2, 5)
    return rcx(
        rng,
        "the network duplicates a middle packet, a last packet and an ACK",
        "write:4096",
        [
            Fault("duplicate", [4 * message + 1, 4 * (message + 4) + 3]),
            Fault("duplicate", [message + 8], "ack", "b"),
        ],
        count=16,
        depth=2,
    )


@scenario
def late_ack(rng):
    return rcx(
        rng,
        "an ACK is delayed past the requester's timeout; nothing is lost",
        "write:3000",
        [Fault("delay", [rng.randint(2, 6)], "ack", "b", ms=400)],
        count=10,
        timeout=16,
    )


@core
def corrupt_payload(rng):
    hits = [8 * m + rng.randint(1, 5) for m in (rng.randint(1, 5), rng.randint(9, 13))]
    return rcx(
        rng,
        "one payload bit is flipped in two packets",
        f"write:{rng.randint(7200, 8192)}",
        [Fault("corrupt", hits)],
        count=16,
        depth=2,
    )


@scenario
def ecn_marked(rng):
    return rcx(
        rng,
        "ECT(0) writes; some get ECN CE and a lower TTL on the way",
        "write:4096",
        [Fault("mark_ce", spaced(rng, 80, 8, margin=1))],
        count=20,
        depth=2,
        tclass=106,
    )


@scenario
def uc_drop(rng):
    size, count = rng.randint(3100, 4096), rng.randint(20, 30)
    return perftest(
        "UC writes with two packets dropped",
        "ib_write_bw",
        "write",
        count,
        size,
        "-c UC",
        faults=[Fault("drop", spaced(rng, 4 * count, 2))],
    )
