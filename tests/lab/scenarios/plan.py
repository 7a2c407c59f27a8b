"""What a scenario is, and the command lines of the tools that scenarios use."""
import dataclasses

SCENARIOS = {}
CORE = []


@dataclasses.dataclass
class Plan:
    description: str
    client: str
    server: str = None
    messages: list = ()  # what the command line asks for; rcx reports its own
    faults: list = ()
    failing: str = ""  # hosts whose command is meant to exit with an error
    may_retry: bool = False  # retransmissions are expected even without faults
    driver: str = "rxe"  # rxe, siw or siw-crc-gso
    ipv6: bool = False
    vlan: int = None
    link_mtu: int = 1500
    snaplen: int = 65535
    linger: float = 0.3  # seconds of capture after the commands end
    setup: dict = dataclasses.field(default_factory=dict)  # host -> script, before capture
    reboot: bool = False  # leaves state behind that only new guests clear


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


def core(function):
    CORE.append(function.__name__)
    return scenario(function)


def issued(hosts, op, count, size):
    return [{"host": host, "op": op, "count": count, "bytes": count * size} for host in hosts]


def packets(size, mtu=1024):
    return max(1, -(-size // mtu))


def spaced(rng, total, count, margin=3):
    """`count` positions below `total`, one from each equal slice, away from its edges."""
    step = total // count
    return [i * step + rng.randrange(margin, step - margin) for i in range(count)]


def pingpong(rng, description, kind, sizes, extra="", **plan):
    count, size = rng.randint(20, 40), rng.randint(*sizes)
    command = f"ibv_{kind}_pingpong -g {{gid}} -e -n {count} -s {size} {extra}".strip()
    return Plan(
        description, command + " {server}", command, issued("ab", "send", count, size), **plan
    )


def perftest(description, tool, op, count, size, extra="", qps=1, hosts="a", mtu=1024, **plan):
    command = f"{tool} -F -n {count}"
    if "atomic" not in tool:
        command += f" -s {size}"
    if "-R" not in extra:
        command += f" -x {{gid}} -m {mtu} -u 18"
    if qps > 1:
        command += f" -q {qps}"
    command = f"{command} {extra}".strip()
    return Plan(
        description, command + " {server}", command, issued(hosts, op, count * qps, size), **plan
    )


def rcx(rng, description, ops, faults=(), failing="", skip=None, plan=None, **options):
    words = " ".join(f"{key}={value}" for key, value in options.items())
    command = f"rcx gid={{gid}} seed={rng.randrange(1 << 20)} ops={ops} {words}"
    skip_a, skip_b = skip or rng.sample(range(8), 2)
    return Plan(
        description,
        f"{command} skip_qpns={skip_a} peer={{server}}",
        f"{command} skip_qpns={skip_b}",
        faults=faults,
        failing=failing,
        **(plan or {}),
    )


def rping(rng, description, sizes=(100, 3000), **plan):
    """In each ping the server reads and writes the buffer, and each end sends 16 bytes twice."""
    count, size = rng.randint(5, 12), rng.randint(*sizes)
    options = f"-a {{server}} -V -C {count} -S {size}"
    messages = (
        issued("ab", "send", 2 * count, 16)
        + issued("b", "read", count, size)
        + issued("b", "write", count, size)
    )
    return Plan(description, f"rping -c {options}", f"rping -s {options}", messages, **plan)
