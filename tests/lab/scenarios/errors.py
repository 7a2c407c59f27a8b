"""Errors."""
from relay import Fault
from scenarios.plan import core, rcx, scenario


@core
def rnr_recovery(rng):
    return rcx(
        rng,
        "receives are posted late; RNR retries are unlimited",
        f"send:{rng.randint(1100, 4000)}",
        count=rng.randint(5, 9),
        depth=2,
        recv_delay=rng.randint(300, 600),
        rnr_timer=25,
        plan={"may_retry": True},
    )


@scenario
def rnr_exhausted(rng):
    return rcx(
        rng,
        "receives are never posted; RNR retries are limited",
        f"write:2000,send:{rng.randint(10, 900)}",
        failing="a",
        count=4,
        recv_delay=-1,
        rnr_retry=rng.randint(2, 5),
        rnr_timer=22,
    )


@core
def remote_access_error(rng):
    return rcx(
        rng,
        "one write carries a wrong rkey",
        f"write:{rng.randint(2100, 5000)}",
        failing="a",
        count=12,
        depth=2,
        bad_rkey=rng.randint(3, 8),
    )


@scenario
def remote_access_error_read(rng):
    return rcx(
        rng,
        "one read carries a wrong rkey",
        f"read:{rng.randint(2100, 5000)}",
        failing="a",
        count=12,
        bad_rkey=rng.randint(3, 8),
    )


@scenario
def send_too_long(rng):
    return rcx(
        rng,
        "the fourth send is longer than the receive buffer",
        f"send:200,send:900,send:1400,send:{rng.randint(2500, 4000)}",
        failing="ab",
        count=4,
        recv_size=1500,
    )


@scenario
def invalid_request(rng):
    return rcx(
        rng,
        "an atomic to a QP that has remote atomics disabled",
        f"write:{rng.randint(100, 3000)},send:200,fetch_add:8",
        failing="a",
        count=3,
        no_atomics=1,
    )


@core
def retry_exceeded(rng):
    return rcx(
        rng,
        "all RoCE traffic is black-holed partway; retries are limited",
        f"write:{rng.randint(3100, 4096)}",
        [Fault("blackhole", [4 * rng.randint(3, 7) + 1])],
        failing="a",
        count=12,
        timeout=16,
        retry=rng.randint(3, 6),
    )


@scenario
def retry_never_answered(rng):
    return rcx(
        rng,
        "no request ever reaches the responder; retries are limited",
        f"write:{rng.randint(100, 3000)}",
        [Fault("drop_from", [0])],
        failing="a",
        count=4,
        timeout=16,
        retry=rng.randint(3, 6),
    )


@scenario
def retry_mtu_black_hole(rng):
    small = ",".join(f"write:{rng.randint(50, 1300)}" for _ in range(rng.randint(3, 6)))
    return rcx(
        rng,
        "path MTU 4096, but the network drops frames over 1514 bytes; retries are limited",
        f"{small},write:{rng.randint(8300, 9000)}",
        [Fault("drop_from", [0], longer_than=1514)],
        failing="a",
        count=8,
        mtu=4096,
        timeout=16,
        retry=rng.randint(3, 6),
        plan={"link_mtu": 9000},
    )


@scenario
def retry_acks_lost(rng):
    return rcx(
        rng,
        "requests arrive, but partway all ACKs stop getting back; retries are limited",
        f"write:{rng.randint(2100, 4000)}",
        [Fault("drop_from", [rng.randint(3, 7)], "ack", "b")],
        failing="a",
        count=12,
        timeout=16,
        retry=rng.randint(3, 6),
    )


@scenario
def retry_7_blackhole(rng):
    plan = rcx(
        rng,
        "black hole with retry_cnt 7; the application gives up after 6 s",
        "write:2048",
        [Fault("blackhole", [2 * rng.randint(3, 7)])],
        failing="a",
        count=12,
        timeout=16,
        retry=7,
    )
    plan.client += " seconds=6"
    return plan
