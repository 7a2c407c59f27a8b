"""Ground truth from the endpoints: kprobes in rdma_rxe, its counters, rcx's output.

Nothing here looks at a packet.
"""
import collections
import json
import re

TRACING = "/sys/kernel/tracing"
QP_TYPES = {1: "GSI", 2: "RC", 3: "UC", 4: "UD"}
QP_ATTR_BITS = {
    "path_mtu": 8,
    "timeout": 9,
    "retry_cnt": 10,
    "rnr_retry": 11,
    "rq_psn": 12,
    "min_rnr_timer": 15,
    "sq_psn": 16,
    "dest_qp_num": 20,
}
BYTE_WIDE = {"timeout", "retry_cnt", "rnr_retry", "min_rnr_timer"}
# Only opcodes that reach the wire; binds, registrations and local invalidations do not.
WR_OPCODES = {
    0: "write",
    1: "write_imm",
    2: "send",
    3: "send_imm",
    4: "read",
    5: "cmp_swap",
    6: "fetch_add",
    9: "send_inv",
    11: "read",
}
WC_STATUS = """SUCCESS LOC_LEN_ERR LOC_QP_OP_ERR LOC_EEC_OP_ERR LOC_PROT_ERR WR_FLUSH_ERR
    MW_BIND_ERR
    BAD_RESP_ERR LOC_ACCESS_ERR REM_INV_REQ_ERR REM_ACCESS_ERR REM_OP_ERR RETRY_EXC_ERR
    RNR_RETRY_EXC_ERR LOC_RDD_VIOL_ERR REM_INV_RD_REQ_ERR REM_ABORT_ERR INV_EECN_ERR
    INV_EEC_STATE_ERR FATAL_ERR RESP_TIMEOUT_ERR GENERAL_ERR""".split()


def install_probes(guest, work):
    """Trace every modify_qp, and every send work request as it leaves its queue."""
    at = dict(line.split() for line in (work / "offsets.txt").read_text().splitlines())
    qp = f"qpn=+{at['ib_qp.qp_num']}(%di):u32 type=+{at['ib_qp.qp_type']}(%di):u32"
    attrs = " ".join(
        f"{name}=+{at['ib_qp_attr.' + name]}(%si):u{8 if name in BYTE_WIDE else 32}"
        for name in QP_ATTR_BITS
    )
    wqe = " ".join(
        f"{name}=+{at['rxe_send_wqe.' + field]}(%si):u32"
        for name, field in [("op", "wr.opcode"), ("bytes", "dma.length"), ("status", "status")]
    )
    guest.sh(
        f"echo 'p:lab/modify rdma_rxe:rxe_modify_qp {qp} mask=%dx:u32 {attrs}' "
        f">>{TRACING}/kprobe_events && "
        f"echo 'p:lab/retire rdma_rxe:do_complete {qp} {wqe}' >>{TRACING}/kprobe_events && "
        f"echo 1 >{TRACING}/events/lab/enable"
    )


def clear_trace(guest):
    guest.sh(f"echo >{TRACING}/trace")


def read_trace(guest):
    """Return (attributes by QP number, work requests grouped by QP, operation and status)."""
    text = guest.sh(f"cat {TRACING}/trace")
    kept, written = re.search(r"entries-written: (\d+)/(\d+)", text).groups()
    assert kept == written, "the trace buffer overflowed"
    qps, groups = {}, collections.defaultdict(list)
    for event, rest in re.findall(r" (modify|retire): \(.*?\) (.*)", text):
        f = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", rest)}
        if event == "modify":
            qp = qps.setdefault(f["qpn"], {"qpn": f["qpn"], "transport": QP_TYPES[f["type"]]})
            for name, bit in QP_ATTR_BITS.items():
                if f["mask"] >> bit & 1:
                    qp[name] = 128 << f[name] if name == "path_mtu" else f[name] & 0xFFFFFF
        elif f["op"] in WR_OPCODES:
            groups[f["qpn"], WR_OPCODES[f["op"]], WC_STATUS[f["status"]]].append(f["bytes"])
    requests = [
        {
            "host": guest.name,
            "qpn": qpn,
            "op": op,
            "status": status,
            "count": len(sizes),
            "bytes": sum(sizes),
        }
        for (qpn, op, status), sizes in sorted(groups.items())
    ]
    return qps, requests


def read_counters(guest):
    text = guest.sh("(cd /sys/class/infiniband/rdma0/ports/1/hw_counters && grep . *)")
    return {
        name: int(value) for name, value in re.findall(r"(\w+):(\d+)", text) if name != "lifespan"
    }


def connections(qps, ips):
    """One entry for each pair of QPs that name each other as destination."""
    found = []
    for qpn, ours in sorted(qps["a"].items()):
        theirs = qps["b"].get(ours.get("dest_qp_num"), {})
        if theirs.get("dest_qp_num") != qpn:
            continue
        entry = {
            "transport": ours["transport"],
            "requester_ip": ips["a"],
            "requester_qpn": qpn,
            "responder_ip": ips["b"],
            "responder_qpn": theirs["qpn"],
            "start_psn": ours.get("sq_psn"),
            "reverse_start_psn": theirs.get("sq_psn"),
            "path_mtu": ours.get("path_mtu"),
        }
        found.append({key: value for key, value in entry.items() if value is not None})
    return found


def datagram_peers(client_output, ips):
    """UD QPs are not connected; ibv_ud_pingpong prints whom it addresses."""
    ends = re.findall(r"address: .*QPN 0x(\w+), PSN 0x([0-9a-f]+)", client_output)
    (qpn, psn), (peer_qpn, peer_psn) = [[int(value, 16) for value in end] for end in ends]
    return [
        {
            "transport": "UD",
            "requester_ip": ips["a"],
            "requester_qpn": qpn,
            "responder_ip": ips["b"],
            "responder_qpn": peer_qpn,
            "start_psn": psn,
            "reverse_start_psn": peer_psn,
        }
    ]


def digest_rcx(host, output):
    """Return (messages posted, completion summary, remaining output) for one rcx run."""
    sizes, other = collections.defaultdict(list), []
    summary = {
        "send": collections.Counter(),
        "recv": collections.Counter(),
        "first_error": None,
        "async_events": [],
    }
    for line in output.splitlines():
        event = json.loads(line) if line.startswith("{") else {"event": None}
        kind = event["event"]
        if kind == "post":
            sizes[event["op"]].append(event["bytes"])
        elif kind in ("send_wc", "recv_wc"):
            summary[kind[:4]][event["status"]] += 1
            if event["status"] != "success" and not summary["first_error"]:
                summary["first_error"] = event
        elif kind == "async":
            summary["async_events"].append(event["type"])
        else:
            other.append(line)
    messages = [
        {"host": host, "op": op, "count": len(values), "bytes": sum(values)}
        for op, values in sorted(sizes.items())
    ]
    return messages, summary, "\n".join(other)
