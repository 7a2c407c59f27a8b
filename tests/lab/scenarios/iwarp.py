"""iWARP."""
from relay import Fault
from scenarios.plan import core, perftest, rping, scenario, spaced


@scenario
def iwarp_rping(rng):
    return rping(rng, "rping over siw with its default settings", driver="siw")


@core
def iwarp_rping_crc(rng):
    return rping(
        rng, "rping over siw, MPA CRC and large FPDUs on", (5000, 20000), driver="siw-crc-gso"
    )


def iwarp_bandwidth(rng, op, description, **plan):
    return perftest(
        f"{description}; perftest's own control sends are not in `messages`",
        f"ib_{op}_bw",
        op,
        rng.randint(10, 16),
        rng.randint(20000, 50000),
        "-R",
        driver="siw-crc-gso",
        **plan,
    )


@scenario
def iwarp_write_crc(rng):
    return iwarp_bandwidth(rng, "write", "siw writes, MPA CRC and large FPDUs on")


@scenario
def iwarp_read_crc(rng):
    return iwarp_bandwidth(rng, "read", "siw reads, MPA CRC and large FPDUs on")


@scenario
def iwarp_write_tcp_loss(rng):
    return iwarp_bandwidth(
        rng,
        "write",
        "siw writes with TCP segments dropped",
        faults=[Fault("drop", spaced(rng, 130, 3), "tcp_data")],
    )
