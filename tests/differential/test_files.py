"""Compares the commands and latencies of NFS and SMB Direct with tshark's."""
import collections
import decimal
import json
import os
import subprocess
import tempfile
import unittest

from test_nvme import EXACT, KINDS, PUBLIC, ROOT, report, run, summarise

NFS = ROOT / "pcaps/lab/nfs_rdma.pcap.zst"
SMB = PUBLIC / "iwarp-chelsio-smb-direct.pcap"


def tshark(capture, *arguments):
    return subprocess.run(["tshark", "-r", capture, *arguments], check=True, capture_output=True,
                          text=True, env={**os.environ, "WIRESHARK_EXTCAP_DIR": os.devnull}).stdout


def replies(capture, time_field, code_field, *options):
    """The time and the code of each frame that has both."""
    rows = tshark(capture, *options, "-Y", time_field, "-T", "fields", "-E", "occurrence=f",
                  "-e", "frame.number", "-e", time_field, "-e", code_field)
    return {int(frame): (int(decimal.Decimal(time) * 10**9), code)
            for frame, time, code in (row.split("\t") for row in rows.splitlines())}


def completions(capture, key):
    dump = run(os.environ["ROCESCOPE"], "dump", "--format", "json", capture)
    return {line["frame"]: line["verdict"][key] for line in map(json.loads, dump.splitlines())
            if line["verdict"].get(key, {}).get("latency_ns")}


class FilesTest(unittest.TestCase):
    def compare(self, queue, theirs, kinds):
        """tshark sees a call whose data the server READs only once that has come."""
        by_kind = collections.defaultdict(list)
        for ns, code in theirs.values():
            by_kind[kinds.get(code, "other")].append(ns)
        for kind in KINDS:
            work = queue[kind]
            summary = work["after_data"] or work["latency"]
            self.assertEqual([work["commands"], work["completed"]], [len(by_kind[kind])] * 2)
            self.assertEqual(summary and [summary[key] for key in EXACT], summarise(by_kind[kind]))

    def test_nfs(self):
        theirs = replies(NFS, "rpc.time", "nfs.main_opcode")
        self.assertEqual(len(theirs), 39)
        self.assertEqual({frame: it["after_data_ns"] or it["latency_ns"]
                          for frame, it in completions(NFS, "nfs").items()},
                         {frame: ns for frame, (ns, _) in theirs.items()})
        (queue,) = report(NFS)["nfs"]
        self.compare(queue, theirs, {"25": "read", "38": "write"})
        self.assertEqual([queue[kind]["bytes"] for kind in ("read", "write")], [4 * 32768] * 2)

    def test_nfs_in_mid_stream_and_cut_short(self):
        theirs = replies(NFS, "rpc.time", "nfs.main_opcode")
        with tempfile.TemporaryDirectory() as folder:
            for first in 6, 100, 282:
                run("editcap", "-s", "128", "-r", NFS, f"{folder}/late.pcapng", f"{first}-999")
                (queue,) = report(f"{folder}/late.pcapng")["nfs"]
                self.compare(queue, {frame: it for frame, it in theirs.items() if frame > first},
                             {"25": "read", "38": "write"})

    @unittest.skipUnless(SMB.is_file(), "the public captures are not present")
    def test_smb_direct(self):
        """Reassembly in tshark 4.0 loses a compound whose fragments share a TCP segment."""
        theirs = replies(SMB, "smb2.time", "smb2.cmd", "-o", "tcp.try_heuristic_first:TRUE",
                         "-o", "smb_direct.reassemble_smb_direct:FALSE")
        self.assertEqual({frame: it["latency_ns"]
                          for frame, it in completions(SMB, "smb_direct").items()},
                         {frame: ns for frame, (ns, _) in theirs.items()})
        (queue,) = report(SMB)["smb_direct"]
        self.compare(queue, theirs, {"8": "read", "9": "write"})


if __name__ == "__main__":
    unittest.main()
