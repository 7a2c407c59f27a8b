"""Compares NVMe-oF's commands and latencies with tshark's, which needs the CM exchange.

tshark leaves out a command whose SEND takes several packets, as in-capsule data makes it do. For
those, the reference is its view of the transport: a SEND First from the host, and the next
completion with the same command ID.
"""
import collections
import decimal
import json
import os
import pathlib
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
LAB = ROOT / "pcaps/lab/nvme_of.pcap.zst"
PUBLIC = ROOT.parent / "shared/captures/public"
KINDS = ("read", "write", "admin", "other")
EXACT = ("samples", "min_ns", "mean_ns", "max_ns")
SEND_FIRST = "0"
FIELDS = ("frame.number frame.time_epoch infiniband.bth.opcode infiniband.bth.destqp udp.payload "
          "nvme-rdma.cmd.qid nvme.cmd.opc nvme.fabrics.cmd.opc nvme.cmd_pkt nvme.fabrics.cmd_pkt "
          "nvme.cmd_latency nvme.fabrics.cmd_latency").split()


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def report(capture):
    return json.loads(run(os.environ["ROCESCOPE"], "report", "--format", "json", capture))


def tshark_rows(capture):
    options = [word for field in FIELDS for word in ("-e", field)]
    lines = run("tshark", "-r", capture, "-Y", "infiniband", "-T", "fields", *options).splitlines()
    return [dict(zip(FIELDS, line.split("\t"))) for line in lines]


def kind_of(queue, opcode):
    if queue == 0 or opcode == 0x7F:
        return "admin"
    return {1: "write", 2: "read"}.get(opcode, "other")


def tshark_view(capture):
    """The (queue, kind) of each command by its frame, and each latency by its completion's."""
    commands, latencies, long_sends, queues = {}, {}, {}, {}
    for row in tshark_rows(capture):
        frame, qp = int(row["frame.number"]), row["infiniband.bth.destqp"]
        now = int(decimal.Decimal(row["frame.time_epoch"]) * 10**9)
        data = bytes.fromhex(row["udp.payload"])[12:-4]
        opcode = row["nvme.cmd.opc"] or row["nvme.fabrics.cmd.opc"]
        command = row["nvme.cmd_pkt"] or row["nvme.fabrics.cmd_pkt"]
        latency = row["nvme.cmd_latency"] or row["nvme.fabrics.cmd_latency"]
        if row["nvme-rdma.cmd.qid"]:
            queues[qp] = int(row["nvme-rdma.cmd.qid"], 0)
        if row["infiniband.bth.opcode"] == SEND_FIRST:
            commands[frame] = (qp, data[0])
            long_sends[data[2:4]] = (frame, now)
        elif len(data) == 16 and data[12:14] in long_sends and not latency:
            first, then = long_sends.pop(data[12:14])
            latencies[frame] = (first, now - then)
        elif command and latency:
            latencies[frame] = (int(command), round(float(latency) * 10**6))
        elif opcode and len(data) == 64:
            commands[frame] = (qp, int(opcode, 16))
    kinds = {frame: (queues[qp], kind_of(queues[qp], op)) for frame, (qp, op) in commands.items()}
    return kinds, latencies


def summarise(times):
    return [len(times), min(times), sum(times) // len(times), max(times)] if times else None


def counts(found):
    return {(queue["queue"], kind): queue[kind]["commands"]
            for queue in found["nvme"] for kind in KINDS if queue[kind]["commands"]}


class NvmeTest(unittest.TestCase):
    def compare(self, capture):
        kinds, latencies = tshark_view(capture)
        found = report(capture)
        self.assertGreater(len(latencies), 5)
        self.assertEqual(counts(found), collections.Counter(kinds.values()))

        dump = run(os.environ["ROCESCOPE"], "dump", "--format", "json", capture)
        ours = {line["frame"]: line["verdict"].get("nvme", {}).get("latency_ns")
                for line in map(json.loads, dump.splitlines())}
        self.assertEqual({frame: ns for frame, ns in ours.items() if ns is not None},
                         {frame: ns for frame, (_, ns) in latencies.items()})
        for queue in found["nvme"]:
            for kind in KINDS:
                times = [ns for frame, ns in latencies.values()
                         if kinds[frame] == (queue["queue"], kind)]
                summary = queue[kind]["latency"]
                self.assertEqual(summary and [summary[key] for key in EXACT], summarise(times))

        with tempfile.TemporaryDirectory() as folder:
            bare = f"{folder}/bare.pcapng"
            run("tshark", "-r", capture, "-Y", "!infiniband.mad", "-w", bare)
            without = report(bare)
        self.assertEqual({c["setup"] for c in without["connections"]}, {None})
        self.assertEqual(counts(without), counts(found))
        self.assertEqual([[queue[kind]["latency"] for kind in KINDS] for queue in without["nvme"]],
                         [[queue[kind]["latency"] for kind in KINDS] for queue in found["nvme"]])

    def test_sample(self):
        self.compare(LAB)

    @unittest.skipUnless(PUBLIC.is_dir(), "the public captures are not present")
    def test_public_capture(self):
        self.compare(PUBLIC / "mlx-rocev2-nvmeof-discover-2017.pcap")

    def test_other_samples_carry_nothing_else(self):
        named = {path.name: protocols for path in ROOT.glob("pcaps/*/*.pcap*")
                 if (protocols := {c["protocol"] for c in report(path)["connections"]} - {None})}
        self.assertEqual(named, {LAB.name: {"NVMe-oF"}, "nfs_rdma.pcap.zst": {"NFS"},
                                 "incomplete_resend.pcap.zst": {"NVMe-oF"},
                                 "no_rnr_retries.pcap.zst": {"NVMe-oF"},
                                 **{path.name: {"NVMe-oF"}
                                    for path in ROOT.glob("pcaps/*/nvme_*.zst")}})


if __name__ == "__main__":
    unittest.main()
