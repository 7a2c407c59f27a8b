"""Is it the network or the target? From one point, from two, and from their summaries."""

import csv
import io
import os
import subprocess
import tempfile

from harness import ProgramTest, sample

AT_HOST = sample("nvme_lost_completions.host-side")
AT_TARGET = sample("nvme_lost_completions.target-side")


def verdicts(report):
    return [(it["cause"], it["count"]) for it in report["findings"]
            if it["id"] == "storage-latency"]


class Storage(ProgramTest):
    def scratch(self, name):
        return f"{self.enterContext(tempfile.TemporaryDirectory())}/{name}"

    def test_a_slow_target_is_the_cause_and_leads_the_text(self):
        capture = sample("nvme_slow_target")
        (cause,) = self.json(capture)["causes"]
        self.assertEqual((cause["id"], cause["host"]), ("storage-latency", "198.18.1.1"))
        self.assertIn("it is the target", self.text(capture).splitlines()[0])

    def test_a_second_point_settles_it_also_from_summaries(self):
        self.assertEqual(verdicts(self.json(AT_HOST)), [(None, 17)])
        summaries = [self.scratch(name) for name in ("host.summary", "target.summary")]
        for capture, summary in zip((AT_HOST, AT_TARGET), summaries):
            self.text("--format", "summary", "-o", summary, capture)
        both, again = self.json(AT_HOST, AT_TARGET), self.json(*summaries)
        (target,) = both["storage_targets"]
        self.assertEqual(verdicts(both), [("network", 17)])
        self.assertEqual(target["unclear_ns"], 0)
        self.assertAlmostEqual(target["network_ns"], 17 * 16.8e6, delta=10e6)
        self.assertEqual(both["slowest_commands"][0]["frames"], [865, 870])
        for key in "storage_targets", "slowest_commands", "nvme":
            self.assertEqual(both[key], again[key])

    def test_a_second_point_that_stopped_before_the_trouble_settles_nothing(self):
        early = self.scratch("early.pcapng")
        subprocess.run(["editcap", "-r", AT_TARGET, early, "1-800"], check=True)
        self.assertEqual(verdicts(self.json(AT_HOST, early)), [(None, 17)])

    def test_commands_that_were_quick_at_the_target_were_slow_in_the_network(self):
        """Without the resends and their ACKs, the target's side shows nothing slow."""
        quick = self.scratch("quick.pcapng")
        dump = subprocess.check_output([os.environ["ROCESCOPE"], "dump", AT_TARGET], text=True)
        resends = [int(line.split()[0]) for line in dump.splitlines() if "retransmission" in line]
        subprocess.run(["editcap", AT_TARGET, quick, *(f"{it}-{it + 1}" for it in resends)],
                       check=True)
        self.assertEqual(verdicts(self.json(quick)), [])
        self.assertEqual(verdicts(self.json(AT_HOST, quick)), [("network", 17)])

    def test_a_target_sums_its_queues_in_json_and_csv(self):
        capture = sample("nvme_of")
        report = self.json(capture)
        admin = next(it for it in report["storage_targets"] if it["kind"] == "admin")
        parts = [queue["admin"] for queue in report["nvme"]]
        self.assertEqual((admin["queues"], admin["commands"]), (2, 24))
        self.assertEqual(admin["latency"]["max_ns"], max(it["latency"]["max_ns"] for it in parts))
        for table, expected in ("targets", 3), ("queues", 4):
            rows = list(csv.DictReader(io.StringIO(
                self.text("--format", "csv", "--table", table, capture))))
            self.assertEqual(len(rows), expected)
            self.assertEqual(sum(int(row["network_ns"]) for row in rows),
                             sum(it["network_ns"] for it in report["storage_targets"]))

    def test_an_occurrence_has_its_qps_and_port_as_keys(self):
        timeout = next(it for it in self.json(AT_TARGET)["findings"] if it["id"] == "timeout")
        self.assertEqual([timeout["occurrences"][0][key]
                          for key in ("source_qpn", "destination_qpn", "source_port")],
                         [3792, 4172, 58826])
