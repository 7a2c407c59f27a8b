"""Clean traffic."""
from relay import Fault
from scenarios.plan import core, perftest, pingpong, rcx, rping, scenario, spaced


@core
def rc_send_pingpong(rng):
    return pingpong(rng, "RC send ping-pong, no CM", "rc", (1100, 4000), "-m 1024")


@scenario
def rc_write(rng):
    return perftest(
        "RC multi-packet writes",
        "ib_write_bw",
        "write",
        rng.randint(30, 50),
        rng.randint(6000, 12000),
    )


@scenario
def rc_write_large(rng):
    return rcx(
        rng,
        "RC writes of some 200 packets each",
        f"write:{rng.randint(190000, 220000)}",
        count=3,
        depth=2,
    )


@scenario
def rc_read(rng):
    return perftest(
        "RC multi-packet reads",
        "ib_read_bw",
        "read",
        rng.randint(30, 50),
        rng.randint(6000, 12000),
        "-o 4",
    )


@scenario
def rc_send_bw(rng):
    return perftest(
        "RC sends, one direction",
        "ib_send_bw",
        "send",
        rng.randint(40, 80),
        rng.randint(2000, 5000),
    )


@scenario
def rc_write_lat(rng):
    return perftest(
        "RC small-write ping-pong",
        "ib_write_lat",
        "write",
        rng.randint(20, 40),
        rng.randint(2, 61),
        hosts="ab",
    )


@scenario
def atomic_fetch_add(rng):
    return perftest(
        "RC fetch-and-add",
        "ib_atomic_bw",
        "fetch_add",
        rng.randint(30, 60),
        8,
        "-A FETCH_AND_ADD -o 4",
    )


@scenario
def atomic_cmp_swap(rng):
    return perftest(
        "RC compare-and-swap",
        "ib_atomic_bw",
        "cmp_swap",
        rng.randint(30, 60),
        8,
        "-A CMP_AND_SWAP -o 4",
    )


@scenario
def imm_and_invalidate(rng):
    ops = [
        f"{op}:{size}"
        for op in ("send_imm", "write_imm", "send_inv")
        for size in (rng.randint(1, 900), rng.randint(2100, 4000))
    ]
    return rcx(
        rng,
        "send and write with immediate, send with invalidate; short and multi-packet",
        ",".join(ops),
        count=18,
        depth=3,
    )


@scenario
def edge_sizes(rng):
    ops = [
        f"{op}:{size}" for op in ("send", "write", "read") for size in (0, 1, 3, 1024, 1025, 2048)
    ]
    return rcx(rng, "zero-length, padded and exact-MTU messages", ",".join(ops), count=18, depth=2)


@scenario
def mixed_bidirectional(rng):
    ops = [f"{op}:{rng.randint(100, 5000)}" for op in ("send", "write", "read")]
    return rcx(
        rng,
        "both ends send, write, read and do atomics on one QP; DSCP 26, ECT(0)",
        ",".join(ops) + ",fetch_add:8,cmp_swap:8",
        count=40,
        depth=4,
        both=1,
        tclass=106,
    )


@scenario
def ud_pingpong(rng):
    return pingpong(rng, "UD send ping-pong", "ud", (100, 1000))


@scenario
def uc_pingpong(rng):
    return pingpong(rng, "UC multi-packet send ping-pong", "uc", (2100, 4000), "-m 1024")


@scenario
def ipv6_mixed(rng):
    size = rng.randint(1100, 4000)
    return rcx(
        rng,
        "RC sends, writes and reads both ways over IPv6",
        f"send:{size},write:{size},read:{size}",
        count=24,
        both=1,
        plan={"ipv6": True},
    )


@scenario
def vlan_rping(rng):
    return rping(rng, "rping on an 802.1Q VLAN", vlan=rng.randint(2, 4000))


@scenario
def mtu_4096(rng):
    size = rng.randint(17000, 30000)
    return rcx(
        rng,
        "reads and writes with path MTU 4096",
        f"read:{size},write:{size}",
        count=16,
        depth=4,
        mtu=4096,
        plan={"link_mtu": 9000},
    )


@scenario
def snaplen_128(rng):
    total = rng.randint(60, 70) * 4 * 16
    return rcx(
        rng,
        "4 QPs of writes and reads, request drops, cut to 128 bytes a frame",
        "write:16384,read:16384",
        [Fault("drop", spaced(rng, total // 2, 4))],
        qps=4,
        count=total // 64,
        depth=4,
        plan={"snaplen": 128},
    )


@core
def psn_wrap(rng):
    before = rng.randint(20, 40)
    return rcx(
        rng,
        "PSNs cross 2^24; a packet just before the wrap is dropped",
        "write:5000,send:2500",
        [Fault("drop", [before - rng.randint(1, 2)])],
        count=24,
        depth=6,
        psn=(1 << 24) - before,
    )


@scenario
def psn_wrap_read(rng):
    return rcx(
        rng,
        "PSNs cross 2^24 inside a read response",
        "read:8192",
        count=10,
        depth=2,
        psn=(1 << 24) - 8 * rng.randint(2, 5) - rng.randint(2, 6),
    )
