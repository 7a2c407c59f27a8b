"""Error lines as each program prints them, and as launchers pass them on."""

import ipaddress
import itertools

WORDS = {10: "remote access error", 12: "transport retry counter exceeded"}
SYNDROMES = {4: 0x04, 5: 0x05, 10: 0x13, 12: 0x15, 13: 0x16}
TCP_PEER = "10.9.0.7"  # on a network that no capture has


class Failure:
    """What the process at one end of a connection would print."""

    def __init__(self, local, local_qp, remote, remote_qp, status=12, host="node1", pid=4711):
        self.local, self.local_qp, self.remote, self.remote_qp = local, local_qp, remote, remote_qp
        self.status, self.host, self.pid = status, host, pid

    def warning(self, text):
        return f"{self.host}:{self.pid}:{self.pid + 9} [3] net_ib.cc:1698 NCCL WARN {text}"

    def nccl(self, version, peer=TCP_PEER):
        status = self.status
        local, remote = (it if ":" in it else f"::ffff:{it}" for it in (self.local, self.remote))
        old = f"with error {status}, opcode 32611, len 32600, vendor err 129"
        new = f"with status={status} opcode=0 len=0 vendor err 129 (Send)"
        named = f"with status=IBV_WC_SOME_ERR({status}) opcode=IBV_WC_SEND(0)"
        gids = f"localGid {local} remoteGids{remote}"
        start = f"Got completion from peer {peer}<45678>"
        texts = {
            "2.9": [f"NET/IB : Got completion {old}"],
            "2.10": [f"NET/IB : {start} {old}"],
            "2.18": [f"NET/IB : {start} {old} (Recv) localGid {local} remoteGid {remote}"],
            "2.20": [f"NET/IB : {start} {new} {gids}"],
            "plugin": [f"NET/IBP:{start} {new} {gids}"],
            "2.22": [f"NET/IB: {start} {new} {gids} hca mlx5_3"],
            "2.28.7": [f"NET/IB: {start} {named} reqSize=512 vendor_err=129 req_type=Send {gids} "
                       "hca mlx5_3"],
            "2.29": [f"NET/IB/GIN: {start} {named} vendor_err=129 {gids} hca mlx5_3"],
            "2.29.7": ["NET/IB: ncclIbTest: Got CQE with error (devIndex=0, req=0x7f1c, "
                       f"comm=0x7f10 (send), wr_id=1, qp_num={self.local_qp})",
                       f"NET/IB: {start} {named} vendor_err=129 {gids} hca mlx5_3"],
        }
        return [line for text in texts[version] for line in ("", self.warning(text))]

    def ucx_peer(self):
        return (f"[rqpn {self.remote_qp:#x} dlid=49152 sl=0 port=1 src_path_bits=0 "
                f"dgid=::ffff:{self.remote} flow_label=0x0 sgid_index=3 traffic_class=0]")

    def ucx_mlx5(self, kind="RC"):
        start = f"[{self.host}:{self.pid} :0:{self.pid}] ib_mlx5_log.c:177 "
        return [f"{start} Transport retry count exceeded on mlx5_3:1/RoCE "
                f"(synd {SYNDROMES[self.status]:#x} vend 0x81 hw_synd 0/0)",
                f"{start} {kind} QP {self.local_qp:#x} wqe[6]: SEND s-e [inl len 18] "
                + self.ucx_peer()]

    def ucx_verbs(self):
        start = f"[1700000000.123456] [{self.host}:{self.pid}:0] rc_verbs_iface.c:128  UCX  ERROR"
        return [f"{start} send completion with error: {WORDS[self.status]} "
                f"[qpn {self.local_qp:#x} wrid 0x1 vendor_err 0x81]", f"{start} {self.ucx_peer()}"]

    def banner(self, qps=1):
        lines = [" GID index       : 3"]
        for name, host, qp in (("local", self.local, self.local_qp),
                               ("remote", self.remote, self.remote_qp)):
            gid = ":".join(f"{it:02}" for it in ipaddress.ip_address(f"::ffff:{host}").packed)
            for i in range(qps):
                lines += [f" {name} address: LID 0000 QPN {qp + i:#06x} PSN 0x79f042 RKey 0x2440",
                          f" GID: {gid}"]
        return lines

    def perftest(self, form="{status}: ", qps=1):
        words = form.format(status=self.status, qp=self.local_qp, text=WORDS[self.status])
        return [*self.banner(qps), " Completion with error at client",
                f" Failed status{'' if words[0] == '-' else ' '}{words}wr_id 0 syndrom 0x81"]

    def rows(self):
        last = bytes([0] * 6 + [0x81, SYNDROMES[self.status], 8, *self.local_qp.to_bytes(3, "big"),
                                0, 1, 0xF6, 0xD2])
        return [bytes(16)] * 3 + [last]

    def libmlx5(self):
        return [f"mlx5: {self.host}: got completion with error:",
                *(row.hex(" ", 4) for row in self.rows())]

    def kernel(self):
        texts = [f"infiniband mlx5_3: dump_cqe:272:(pid 0): WC error: {self.status}, Message: ...",
                 *(f"cqe_dump: {16 * i:08x}: {row.hex(' ')}" for i, row in enumerate(self.rows()))]
        return [f"Mar  3 12:00:0{i} {self.host} kernel: [ 9999.99999{i}] {text}"
                for i, text in enumerate(texts)]

    def naming_forms(self):
        """Each that tells which connection it was."""
        versions = "2.18", "2.20", "plugin", "2.22", "2.28.7", "2.29", "2.29.7"
        return {**{f"nccl {it}": self.nccl(it) for it in versions},
                "nccl 2.10": self.nccl("2.10", self.remote),
                "ucx mlx5": self.ucx_mlx5(), "ucx verbs": self.ucx_verbs(),
                "perftest": self.perftest(),
                "perftest with QP": self.perftest("{status}: qp_num {qp} ", qps=3),
                "perftest with text": self.perftest("-{text} ({status}): "),
                "libmlx5": self.libmlx5(), "kernel": self.kernel()}


NAMELESS = {
    "nccl": Failure("", 0, "", 0).nccl("2.9")[1],
    "open-mpi": "[[4711,1],3][btl_openib_component.c:3645:handle_wc] from node1 to: node2 error "
                "polling LP CQ with status RETRY EXCEEDED ERROR status number 12 for wr_id 1c0 "
                "opcode 0  vendor error 129 qp_idx 17",
    "spdk": "nvme_rdma.c:2511:log_wc: *ERROR*: WC error, qid 17, qp state 2, request 0x1234 "
            "type 1, status: (12): transport retry counter exceeded",
    "nvme-rdma": "[ 12.345678] nvme nvme1: SEND for CQE 0x00000000c0ffee00 failed with status "
                 "transport retry counter exceeded (12)",
    "perftest": " Failed status 12: wr_id 0 syndrom 0x81",
    "ucx": Failure("", 0, "", 0).ucx_mlx5()[0],
    "mlx5": Failure("", 0, "", 0).kernel()[0],
}

LAUNCHERS = {
    "srun -l": lambda rank, i, line: f"{rank:3}: {line}",
    "torchrun": lambda rank, i, line: f"[default{rank}]:{line}",
    "mpirun": lambda rank, i, line: f"[1,{rank}]<{'stderr' if 'ail' in line else 'stdout'}>:{line}",
    "kubectl": lambda rank, i, line: f"[pod/j{rank}/main] 2025-03-03T12:00:{i:02}.{i:09}Z {line}",
    "colour": lambda rank, i, line: f"\x1b[36m(worker {rank})\x1b[0m "
                                    + line.replace(" with ", " \x1b[1;31mwith\x1b[m\x1b[K "),
}


def launched(launcher, *ranks):
    """The lines of several ranks, one of each in turn."""
    rounds = enumerate(itertools.zip_longest(*ranks))
    return [LAUNCHERS[launcher](rank, i, line)
            for i, lines in rounds for rank, line in enumerate(lines) if line is not None]


def content(lines, ending="\n"):
    return "".join(line + ending for line in lines).encode()
