"""The monitor as an sFlow collector, in a network of the test's own."""

import json
import socket
import struct

import sflow
from harness import ProgramTest
from rig import Monitor, enter_namespace, run

A, B = "10.0.0.1", "10.0.1.2"


def send(payloads, address="127.0.0.1"):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as switch:
        for payload in payloads:
            switch.sendto(payload, (address, 6343))


def stream():
    return sflow.datagrams([("192.0.2.9", sflow.flow(sflow.packet(A, B, 20, 1000 * n), 1000))
                            for n in range(100)])


class Collector(ProgramTest):
    def setUp(self):
        super().setUp()
        enter_namespace()

    def test_it_estimates_and_tells_of_drops_and_damage(self):
        monitor = Monitor(self, "--sflow", 6343)
        monitor.await_message("listening for sFlow on 127.0.0.1:6343")
        send([*stream(), struct.pack(">I", 2),
              sflow.datagram([sflow.drop(sflow.packet(A, B, 20, 99_500), 259)], 26)])
        monitor.await_total("sflow_datagrams_total", 27)
        self.assertAlmostEqual(monitor.total("packets_total"), 100_000, delta=1500)
        self.assertEqual(monitor.total("sampling_rate"), 1000)
        self.assertEqual(monitor.metrics()['sflow_damaged_datagrams_total{damage="version"}'], 1)
        monitor.await_line(id="switch-drop")
        monitor.stop()
        report = json.loads(monitor.report.read_bytes())
        self.assertEqual(report["causes"][0]["points"], ["192.0.2.9-port2"])

    def test_it_is_on_loopback_unless_told_otherwise(self):
        run("ip", "address", "add", "192.0.2.250/32", "dev", "lo")
        for given, heard in ("6343", 25), ("0.0.0.0:6343", 26):
            monitor = Monitor(self, "--sflow", given)
            send([sflow.datagram([], agent="192.0.2.1")], "192.0.2.250")
            send(stream())
            monitor.await_total("sflow_rdma_samples_total", 100)
            self.assertEqual(monitor.total("sflow_datagrams_total"), heard)
            self.assert_refused(["monitor", "--sflow", given], "cannot listen", "in use")
            monitor.stop()

    def test_what_does_not_go_with_it(self):
        for more in ["-i", "lo"], ["-r", "x"], ["--filter", "udp"], ["--sflow", "1"]:
            self.assert_refused(["monitor", "--sflow", 6343, *more], "--sflow")
        self.assert_refused(["monitor", "--sflow", "switch"], "0.0.0.0:6343")
