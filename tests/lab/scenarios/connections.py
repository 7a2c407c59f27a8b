"""Connection management, and many QPs without it."""
from relay import Fault
from scenarios.plan import Plan, core, issued, perftest, rcx, rping, scenario, spaced


@core
def cm_rping(rng):
    return rping(rng, "rping: CM connect, send/read/write, disconnect")


@scenario
def cm_rping_ipv6(rng):
    return rping(rng, "rping over IPv6", ipv6=True)


@scenario
def cm_reject(rng):
    return Plan(
        "CM connect to a port where nobody listens",
        f"rping -c -a {{server}} -p {rng.randint(7000, 9000)} -C 1",
        failing="a",
    )


@scenario
def cm_lost_reply(rng):
    return rping(
        rng,
        "rping; the server's first CM message is dropped",
        faults=[Fault("drop", [0], "cm", "b")],
    )


@scenario
def cm_many_connections(rng):
    connections, count, size = rng.randint(4, 8), rng.randint(4, 9), rng.randint(100, 2000)
    options = f"-c {connections} -C {count} -S {size}"
    return Plan(
        "ucmatose: several CM connections at once",
        f"ucmatose -s {{server}} {options}",
        f"ucmatose {options}",
        issued("ab", "send", connections * count, size),
    )


@scenario
def cm_ud_sidr(rng):
    count, size = rng.randint(5, 12), rng.randint(100, 900)
    options = f"-C {count} -S {size}"
    return Plan(
        "udaddy: SIDR lookup, then UD datagrams",
        f"udaddy -s {{server}} {options}",
        f"udaddy {options}",
        issued("ab", "send_imm", count, size),
    )


@scenario
def cm_write_bw(rng):
    return perftest(
        "ib_write_bw -R; perftest's own control sends are not in `messages`",
        "ib_write_bw",
        "write",
        rng.randint(10, 20),
        rng.randint(3000, 6000),
        "-R",
        qps=2,
    )


# Many QPs, no CM


@scenario
def many_qps_perftest(rng):
    return perftest(
        "parallel QPs, no CM, the same QP numbers on both hosts",
        "ib_write_bw",
        "write",
        rng.randint(8, 12),
        rng.randint(2100, 4000),
        qps=rng.randint(16, 20),
    )


@scenario
def many_qps_srq(rng):
    qps = rng.randint(16, 20)
    command = (
        f"ibv_srq_pingpong -g {{gid}} -e -m 1024 -q {qps} -n {qps * 6} -s {rng.randint(200, 2000)}"
    )
    return Plan(
        "parallel QPs on a shared receive queue; the tool's 67 ms timeout may fire by itself",
        command + " {server}",
        command,
        may_retry=True,
    )


@core
def many_qps_overlap(rng):
    return rcx(
        rng,
        "parallel QPs, no CM; QP number ranges overlap and are paired at random",
        (
            f"write:{rng.randint(2100, 4000)},send:{rng.randint(100, 900)},"
            f"read:{rng.randint(1100, 3000)}"
        ),
        skip=(0, rng.randint(3, 9)),
        qps=rng.randint(20, 32),
        count=9,
        depth=2,
        shuffle=1,
    )


@scenario
def many_qps_same_psn(rng):
    return rcx(
        rng,
        "parallel QPs paired at random, all starting at PSN 0 with equal messages",
        f"write:{rng.randint(2100, 3000)}",
        skip=(rng.randint(3, 9), 0),
        qps=rng.randint(16, 20),
        count=8,
        depth=2,
        shuffle=1,
        psn=0,
    )


@core
def many_qps_drops(rng):
    qps = rng.randint(16, 24)
    return rcx(
        rng,
        "parallel QPs paired at random, with request drops",
        f"write:{rng.randint(3100, 4096)}",
        [Fault("drop", spaced(rng, qps * 8 * 4, rng.randint(5, 9)))],
        skip=(rng.randint(3, 9), 0),
        qps=qps,
        count=8,
        depth=3,
        shuffle=1,
    )
