"""top on an interface, in a network of the test's own."""

import json
import os
import re
import signal
import socket
from pathlib import Path

import frames
import sflow
from console import Top, TopTest
from harness import MANY, wait_until
from rig import CableTest, add_cable, lossy, run


def is_asleep(pid):
    return all(") S " in stat.read_text(encoding="ascii")
               for stat in Path(f"/proc/{pid}/task").glob("*/stat"))


class Live(CableTest, TopTest):
    def watch(self, *arguments):
        top = Top(self, "-i", "rx0", "--user", "root", *arguments, size=(160, 40))
        top.shows("rx0", "live: 0 packets", "Waiting for packets")
        return top

    def saved_report(self, top):
        top.type("wlive.json\n")
        top.shows("Saved")
        return json.loads((self.folder / "live.json").read_bytes())

    def test_sflow_gives_estimates_and_ports(self):
        top = Top(self, "--sflow", 6343, "--user", "root", size=(160, 40))
        top.shows("127.0.0.1:6343", "live: 0 packets")
        samples = [("192.0.2.9", sflow.flow(sflow.packet("10.0.0.1", "10.0.0.2", 5, 90 * n), 90))
                   for n in range(40)]
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as switch:
            for payload in sflow.datagrams(samples):
                switch.sendto(payload, ("127.0.0.1", 6343))
        top.shows("live: 10 packets", "1 packet in 90: counts and rates are estimates", "10.0.0.2")
        top.press(re.search(r"(\d) Points", top.screen())[1])
        top.shows(r"192.0.2.9-port1 +10.0.0.1")
        top.quit()

    def test_traffic_that_passes_two_points_counts_once(self):
        add_cable("tx1", "rx1")
        top = self.watch("-i", "rx1", "--interval", "100ms")
        capture = self.file(frames.pcap(lossy(5)))
        for cable in "tx0", "tx1":
            self.replay(capture, into=cable)
        top.shows("live: 80 packets", r"Connections \(5\)", r"Packets .* 40 in all",
                  r"Resent .* 10 in all", r"RC +3 +0 b/s")
        top.press("Enter")
        top.shows(r"Connection \d ")

    def test_a_stalled_terminal_loses_no_packet(self):
        # The kernel's ring holds one burst but not all, so the analysis has to go on meanwhile.
        # Waiting for it between bursts keeps a loaded machine from causing drops.
        capture = self.generate("--packets", 50000, "--connections", 500)
        count = self.json(capture)["capture"]["packets"] * 8
        top = self.watch("--interval", "100ms")
        top.stall()
        top.press("2", "1")
        for _ in range(8):
            self.replay(capture, "--topspeed", "--preload-pcap")
            wait_until(lambda: is_asleep(top.pid))
        self.assertIn("live: 0 packets", top.screen())
        top.unstall()
        screen = top.shows(f"live: {count:,} packets|capture drops")
        self.assertRegex(screen, r"Drops +0 ")
        counts = self.saved_report(top)["capture"]
        self.assertEqual((counts["packets"], counts["dropped_packets"]), (count, 0))
        top.quit()

    def test_connections_are_the_offline_reports(self):
        offline = self.json(MANY)
        top = self.watch("--interval", "100ms")
        self.replay(MANY)
        top.shows(f"live: {offline['capture']['packets']} packets", r"Connections \(16\)",
                  rf"Resent .* {offline['totals']['retransmitted_packets']} in all")
        top.shows(r"Traffic +0 b/s [ _]*[▁-▇]")
        top.press("Enter")
        top.shows("WRITE", "across")

    def test_drops_show_when_it_is_starved(self):
        capture = self.generate("--packets", 20000, "--connections", 8, "--losses", 0)
        top = self.watch("--buffer", "1M")
        top.press("C-z")
        top.assert_restored()
        self.replay(capture, "--topspeed")
        top.type("fg\n")
        top.shows(r"capture drops: [1-9][\d,]+ in the kernel, 0 at the interface", r"Drops +[1-9]")
        findings = {finding["id"] for finding in self.saved_report(top)["findings"]}
        self.assertIn("capture-gap", findings)
        self.assertNotIn("packet-loss", findings)

    def test_the_statistics_survive_the_interface(self):
        top = self.watch()
        self.replay(MANY, "--topspeed")
        top.shows(r"Connections \(16\)")
        run("ip", "link", "set", "rx0", "down")
        top.shows("rx0 is down")
        run("ip", "link", "delete", "rx0")
        top.shows("rx0 has vanished", r"Connections \(16\)")
        os.kill(top.pid, signal.SIGTERM)
        top.assert_ends()
