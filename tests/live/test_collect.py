"""rocescope-collect, on a cable of the test's own. Two small programs play the adapter's tools."""

import os
import signal
import subprocess
from pathlib import Path

import frames
from harness import PATIENCE, PROGRAM, ROOT, ProgramTest
from rig import add_cable, enter_namespace, lossy, run

SCRIPT = ROOT / "contrib" / "rocescope-collect"
TRAFFIC = lossy(3)
TOOLS = {
    "rdma": """case $1 in
link) echo "link rxe0/1 state ACTIVE physical_state LINK_UP netdev near " ;;
*) echo "link rxe0/1 out_of_seq_request $(cat "$COUNT") rcvd_seq_err 0 " ;;
esac""",
    "ethtool": """case $1 in
-S) printf 'NIC statistics:\\n     rx_crc_errors_phy: %s\\n' "$(cat "$COUNT")" ;;
*) printf 'Settings for %s:\\n\\tSpeed: 25000Mb/s\\n' "$1" ;;
esac""",
}


def setUpModule():
    enter_namespace()
    add_cable("far", "near")
    run("ip", "address", "add", "10.0.0.2/32", "dev", "near")


class Collect(ProgramTest):
    def setUp(self):
        super().setUp()
        for name, body in TOOLS.items():
            self.file(f"#!/bin/sh\n{body}\n".encode(), name).chmod(0o755)
        self.count = self.file(b"40", "count")
        self.output = self.folder / "collected here"

    def collect(self, *arguments):
        process = subprocess.Popen(
            [SCRIPT, "-n", "node2", "-o", self.output, *map(str, arguments)],
            stderr=subprocess.PIPE, text=True, start_new_session=True,
            env={**os.environ, "COUNT": str(self.count),
                 "PATH": f"{self.folder}:{Path(PROGRAM).parent}:{os.environ['PATH']}"})
        self.enterContext(process)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def await_capture(self, process):
        self.assertTrue(any("listening on" in line for line in process.stderr))

    def assert_whole(self, process):
        self.assertEqual(process.wait(PATIENCE), 0, process.stderr.read())
        self.assertEqual(sorted(it.name for it in self.output.iterdir()),
                         ["node2.after.txt", "node2.before.txt", "node2.pcap", "node2.summary"])

    def test_report_takes_the_folder_as_it_is(self):
        process = self.collect("-i", "near", "-t", PATIENCE, "-c", len(TRAFFIC))
        self.await_capture(process)
        self.count.write_text("43")
        run("tcpreplay", "-q", "-t", "-i", "far", self.file(frames.pcap(TRAFFIC)))
        self.assert_whole(process)
        for source in "pcap", "summary":
            report = self.json(self.output)
            (adapter,) = report["adapters"]
            self.assertEqual([it["format"] for it in report["capture"]["files"]],
                             [source, "counters", "counters"])
            self.assertEqual((adapter["host"], adapter["machine"], adapter["interface"]),
                             ("10.0.0.2", "node2", "near"))
            self.assertEqual([(it["event"], it["counted"], it["captured"])
                              for it in adapter["counters"] if it["counted"]],
                             [("sequence_errors", 3, 3), ("fcs_errors", 3, None)])
            self.assertEqual(report["causes"][0]["host"], "10.0.0.2")
            (self.output / "node2.pcap").unlink(missing_ok=True)
        self.assertEqual(report["points"][0]["speed_bps"], 25 * 10**9)

    def test_time_ends_it(self):
        self.assert_whole(self.collect("-i", "near", "-t", 1))

    def test_ctrl_c_keeps_everything(self):
        process = self.collect("-i", "near", "-t", 2 * PATIENCE)
        self.await_capture(process)
        os.killpg(process.pid, signal.SIGINT)
        self.assert_whole(process)

    def test_a_failed_capture_leaves_the_counters(self):
        self.assertEqual(self.collect("-i", "near", "-d", "absent").wait(PATIENCE), 3)
        self.assertEqual(self.json(self.output)["adapters"][0]["dumps"], 2)
        again = self.collect("-i", "near")
        self.assertEqual(again.wait(PATIENCE), 2)
        self.assertIn("node2.before.txt exists", again.stderr.read())

    def test_bad_arguments(self):
        for arguments, words in [((), "with -i"), (("-i", "absent"), "no interface absent"),
                                 (("-i", "near", "-t", "0"), "above 0")]:
            process = self.collect(*arguments)
            self.assertEqual(process.wait(PATIENCE), 2)
            self.assertIn(words, process.stderr.read())
        self.assertFalse(self.output.exists())
