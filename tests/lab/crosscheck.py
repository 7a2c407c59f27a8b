#!/usr/bin/python3 -B
"""Compare recorded truth with what tshark reads from the captures: crosscheck.py OUTDIR.

Prints one line per scenario, listing each difference as `what wire/truth`.
Differences are information, not failures: README.md explains the expected ones.
"""
import collections
import json
import pathlib
import subprocess
import sys

FIELDS = [
    "eth.src",
    "infiniband.bth.opcode",
    "infiniband.bth.destqp",
    "infiniband.bth.psn",
    "infiniband.aeth.syndrome",
]
Packet = collections.namedtuple("Packet", "host opcode qpn psn syndrome")
# Opcodes that end a request, less the transport bits.
ENDS = {
    2: "send",
    3: "send_imm",
    4: "send",
    5: "send_imm",
    8: "write",
    9: "write_imm",
    10: "write",
    11: "write_imm",
    12: "read",
    19: "cmp_swap",
    20: "fetch_add",
    22: "send_inv",
    23: "send_inv",
}


def read(path, hosts):
    command = ["tshark", "-r", path, "-Y", "infiniband.bth", "-T", "fields", "-E", "occurrence=f"]
    for field in FIELDS:
        command += ["-e", field]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    by_mac = {host["mac"]: name for name, host in hosts.items()}
    rows = (line.split("\t") for line in lines)
    return [Packet(by_mac[mac], *(int(v, 0) if v else None for v in rest)) for mac, *rest in rows]


def compare(truth, directory):
    taps = {
        c["tap_at_host"]: read(directory / c["file"], truth["hosts"]) for c in truth["captures"]
    }
    for host in "ab":
        packets = taps.get(host, taps["a"])
        sent = [p for p in packets if p.host == host]
        received = [p for p in packets if p.host != host]
        wire = {"sent_pkts": len(sent), "rcvd_pkts": len(received)}
        for seq, rnr, group in (
            ("out_of_seq_request", "send_rnr_err", sent),
            ("rcvd_seq_err", "rcvd_rnr_err", received),
        ):
            wire[seq] = sum(p.syndrome == 0x60 for p in group)
            wire[rnr] = sum((p.syndrome or 0) >> 5 == 1 for p in group)
        for name, value in wire.items():
            yield f"{host}.{name}", value, truth["counters"][host][name]

        ends = {
            (p.qpn, p.psn, ENDS[p.opcode & 31])
            for p in sent
            if p.qpn != 1 and p.opcode & 31 in ENDS
        }
        seen = collections.Counter(op for _, _, op in ends)
        retired = collections.Counter()
        for group in truth["work_requests"]:
            if group["host"] == host and group["qpn"] != 1 and group["status"] != "WR_FLUSH_ERR":
                retired[group["op"]] += group["count"]
        for op in sorted(set(seen) | set(retired)):
            yield f"{host}.{op}", seen[op], retired[op]
        for message in truth["messages"] or []:
            if message["host"] == host:
                yield f"{host}.{message['op']}(issued)", seen[message["op"]], message["count"]

        dest, start = (
            ("responder_qpn", "start_psn")
            if host == "a"
            else ("requester_qpn", "reverse_start_psn")
        )
        for qp in truth["qps"]:
            psns = [p.psn for p in sent if p.qpn == qp[dest] and not 13 <= p.opcode <= 18]
            if psns:
                yield f"{host}.first_psn(to {qp[dest]})", psns[0], qp[start]


def main(directory):
    for path in sorted(directory.glob("*.truth.json")):
        truth = json.loads(path.read_text())
        if truth["counters"]:
            differences = [
                f"{what} {wire}/{value}"
                for what, wire, value in compare(truth, directory)
                if wire != value
            ]
            print(f"{truth['scenario']:28}", ", ".join(differences) or "agrees", flush=True)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
