"""The metrics, as a client and promtool see them."""

import re
import subprocess

import frames
from harness import MANY, ROOT, ProgramTest, sample
from rig import PCAP_HEADER, Monitor, churn, family, fetch, pcap_records, run


class Metrics(ProgramTest):
    def filled(self, data, *arguments):
        monitor = Monitor(self, *arguments, feed=data)
        monitor.await_total("captured_frames_total", len(list(pcap_records(data))))
        return monitor

    def test_they_agree_with_the_report(self):
        monitor = self.filled(run("zstd", "-dc", MANY))
        report = self.json(MANY)
        for key in "packets", "wire_bytes", "retransmitted_packets", "nak_sequence":
            self.assertEqual(monitor.total(f"{key}_total"), report["totals"][key])
            self.assertEqual(monitor.total(f"pair_{key}_total"), report["totals"][key])
        self.assertEqual(monitor.metrics()['completed_bytes_total{verb="write"}'],
                         report["totals"]["completed"]["write"]["bytes"])

    def test_latency(self):
        metrics = self.filled(frames.pcap(churn(1))).metrics()
        labels = '{source="10.0.0.0",destination="10.1.0.1",kind="ack"}'
        self.assertEqual(metrics["pair_latency_seconds_count" + labels], 3)
        self.assertEqual(metrics["pair_latency_seconds_sum" + labels], 300e-6)
        bucket = "pair_round_trip_seconds_bucket" + labels[:-1] + ',le="%s"}'
        self.assertEqual([metrics[bucket % le] for le in ("0.000065536", "0.000131072", "+Inf")],
                         [0, 3, 3])

    def test_histograms_keep_evicted_connections(self):
        capture = sample("nvme_of")
        monitor = self.filled(run("zstd", "-dc", capture))
        subprocess.run(["promtool", "check", "metrics"], input=monitor.page(), text=True,
                       check=True)
        for row in self.json(capture)["storage_targets"]:
            labels = '{target="%(target)s",protocol="NVMe-oF",kind="%(kind)s"}' % row
            self.assertEqual(monitor.metrics()["storage_latency_seconds_count" + labels],
                             row["latency"]["samples"])

        data = run("zstd", "-dc", sample("nvme_slow_target"))
        later = frames.records(churn(30), 1_790_000_001 * 10**6)
        metrics = self.filled(data + later, "--max-connections=4").metrics()
        buckets = family(metrics, "storage_latency_seconds_bucket")
        self.assertGreater(metrics["evicted_connections_total"], 20)
        self.assertEqual(sorted(set(buckets.values())), [0, 984, 1000])

    def test_promtool_accepts_them_and_the_manual_names_them(self):
        page = self.filled(frames.pcap(churn(3) + [frames.pfc(3, 100)]), "--link-speed=1G").page()
        subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
        manual = (ROOT / "docs" / "monitoring.md").read_text(encoding="utf-8")
        for name in re.findall(r"# TYPE rocescope_(\w+)", page):
            self.assertTrue(f"`{name}`" in manual or f"`{name.removeprefix('pair_')}`" in manual,
                            name)

    def test_labels_are_bounded_and_nothing_is_lost_to_that(self):
        pauses = [frames.pfc(3, 1)[:10] + i.to_bytes(2, "big") + frames.pfc(3, 1)[12:]
                  for i in range(300)]
        monitor = self.filled(frames.pcap(churn(300) + pauses), "--max-pairs=20",
                              "--max-connections=16")
        pairs = family(monitor.metrics(), "pair_packets_total")
        self.assertEqual(len(pairs), 21)
        self.assertEqual(pairs['pair_packets_total{source="other",destination="other"}'], 290 * 6)
        self.assertEqual(sum(pairs.values()), 300 * 6)
        senders = family(monitor.metrics(), "pause_xoff_frames_total")
        self.assertEqual((len(senders), sum(senders.values())), (129, 300))

    def test_counters_never_fall(self):
        """The engine's do: when halves pair, and when an XON cuts a pause short."""
        traffic = [frames.pfc(3, 65535), frames.pfc(3, 0)] + churn(12)
        data = frames.pcap(traffic)
        monitor = Monitor(self, "--max-connections=3", "--link-speed=1G", feed=data[:PCAP_HEADER])
        before = {}
        for count, record in enumerate(pcap_records(data), 1):
            monitor.feed(record)
            monitor.await_total("captured_frames_total", count)
            now = monitor.metrics()
            del now["active_connections"]
            self.assertEqual([series for series in before if now[series] < before[series]], [])
            before = now
        self.assertGreater(before["evicted_connections_total"], 0)

    def test_other_requests_and_a_port_in_use(self):
        monitor = self.filled(frames.pcap([frames.ARP]))
        self.assertIn("/metrics", fetch(monitor.port, "/")[1])
        self.assertEqual(fetch(monitor.port, "/elsewhere")[0], 404)
        self.assertEqual(fetch(monitor.port, "/metrics", "POST")[0], 405)
        self.assertEqual(fetch(monitor.port, "/metrics", "HEAD"), (200, ""))
        self.assert_refused(["monitor", "-r", MANY, "--listen", f":{monitor.port}"],
                            f"127.0.0.1:{monitor.port}", "in use")

    def test_the_alert_rules(self):
        run("promtool", "check", "rules", ROOT / "contrib" / "prometheus" / "rocescope.rules.yml")
        run("promtool", "test", "rules", ROOT / "tests" / "live" / "alerts.yml")
