"""Jobs in the stream and the metrics."""

import subprocess

import frames
from harness import PATIENCE, ProgramTest
from nccl import host, with_straggler
from rig import Monitor, family

JOB = f'{{pattern="ring",first_host="{host(0)}"}}'


class Jobs(ProgramTest):
    def test_each_operation_counts_once_however_often_it_is_seen(self):
        wire = with_straggler(12)
        half = len(wire.frames) // 2
        wire.now += 2 * 10**6
        wire.add(frames.ARP)
        monitor = Monitor(self, feed=wire.pcap(keep=slice(half)))
        monitor.await_total("operation_duration_seconds_count", 5)
        monitor.feed(wire.pcap(keep=slice(half, None))[24:])
        monitor.await_total("operation_duration_seconds_count", 12)
        monitor.await_line(event="cause", id="straggler", host=host(2), severity="warning")

        metrics = monitor.metrics()
        self.assertEqual(metrics["operation_bytes_total" + JOB], 12 * 3 * 4 * 2048)
        self.assertEqual(set(family(metrics, "host_operations_total").values()), {12})
        self.assertEqual(sorted(family(metrics, "host_late_operations_total").values()), [0, 0, 12])
        self.assertAlmostEqual(metrics[f'host_late_seconds_total{{host="{host(2)}"}}'], 12 * 704e-6,
                               delta=100e-6)
        subprocess.run(["promtool", "check", "metrics"], input=monitor.page(), text=True,
                       check=True, timeout=PATIENCE)
