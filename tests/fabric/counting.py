"""A host's `date -Ins; ip -br addr; rdma statistic show; ethtool -S`, before and after a run."""
import collections
import random

from adapter import Host
from recording import address_of

HW_COUNTERS = {
    "rx_write_requests": "writes_received",
    "out_of_sequence": "naks_sent",
    "duplicate_request": "duplicate_requests",
    "packet_seq_err": "nak_sequence",
    "local_ack_timeout_err": "timer_expiries",
    "req_transport_retries_exceeded": "retries_exceeded",
    "np_ecn_marked_roce_packets": "marks_received",
    "np_cnp_sent": "cnps_sent",
    "rp_cnp_handled": "cnps_handled",
    "rp_cnp_ignored": "cnps_ignored",
}


def counter_dumps(host: Host, end: float, rng: random.Random) -> dict[str, str]:
    fate = "cnps_handled" if host.obeys_cnps else "cnps_ignored"
    counted = host.counters + collections.Counter({fate: host.counters["cnp"]})
    link, switch = host.link.counters, host.link.peer.counters
    rdma = {name: counted[source] for name, source in HW_COUNTERS.items()}
    ethernet = {
        "rx_crc_errors_phy": link["lost"],
        "rx_prio3_pause": link["pauses_received"],
        "rx_prio3_pause_duration": link["paused_ns"] // 1000,
        "tx_prio3_pause": link["pauses_sent"],
        "tx_prio3_pause_duration": switch["paused_ns"] // 1000,
    }
    start = {name: rng.choice([0, 0, rng.randrange(10**6)]) for name in [*rdma, *ethernet]}

    def dump(seconds: float, weight: int) -> str:
        return "".join([
            f"2026-09-21T14:13:{20 + seconds:012.9f}+00:00\n".replace(".", ","),
            f"eth2             UP             {address_of(host)}/24\n",
            "link mlx5_0/1 ",
            *(f"{name} {start[name] + weight * rise} " for name, rise in rdma.items()),
            "\nNIC statistics:\n",
            *(f"     {name}: {start[name] + weight * rise}\n" for name, rise in ethernet.items()),
        ])

    return {"before": dump(0, 0), "after": dump(end / 1e9, 1)}
