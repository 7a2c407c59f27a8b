"""Capturing on a veth pair, with tcpreplay at its other end."""

import json
import os
import pwd
import shutil
import signal
import subprocess
from pathlib import Path

import frames
from harness import HEALTHY, LOSSY, MANY, PATIENCE, PROGRAM, STORM, sample
from rig import PCAP_HEADER, CableTest, Monitor, add_cable, pcap_records, process_status, run

SOURCE_MAC = slice(16 + 6, 16 + 12)  # of a record
END_KEYS = "address", "qpn", "packets", "retransmitted_packets"
NOBODY = pwd.getpwnam("nobody")

# A replay changes the silences between packets. After a long one a resend is a timeout, and after
# a short one it has no explanation.
BY_TIMING = {"timeouts", "timeout", "sequence-gap"}


def counts(report):
    capture = {key: report["capture"][key]
               for key in ("packets", "bytes", "rdma_packets", "carriers", "wrappers")}
    totals = {key: value for key, value in report["totals"].items() if key not in BY_TIMING}
    ends = sorted([str(end.get(key)) for key in END_KEYS]
                  for connection in report["connections"] for end in connection["ends"])
    return capture, totals, ends


def finding_ids(report):
    return {finding["id"] for finding in report["findings"]}


def conversation(pairs, messages):
    """Healthy traffic of so many pairs of hosts, interleaved."""
    talks = [frames.exchange(f"10.0.0.{i + 1}", f"10.0.1.{7 * i % 200 + 1}", (17, 18), 1000 * i,
                             messages) for i in range(pairs)]
    return [frame for turn in zip(*talks) for frame in turn]


class Counts(CableTest):
    def test_live_counts_equal_the_offline_report(self):
        names = ("vlan_rping", "ipv6_mixed", "lost_read_response.sender-side", "ud_pingpong",
                 "ecn_answered", "pfc_timers", "iwarp_write_crc")
        for capture in HEALTHY, LOSSY, MANY, *map(sample, names):
            for threads in 1, 3:
                with self.subTest(capture=capture.name, threads=threads):
                    monitor = Monitor(self, "-i", "rx0", "--buffer=32M", "--threads", threads)
                    self.replay(capture, "--maxsleep=20")
                    report = monitor.stop()
                    self.assertEqual(counts(report), counts(self.json(capture)))
                    self.assertEqual(report["capture"]["dropped_packets"], 0)

    def test_the_two_ports_of_a_tap_are_merged_by_time(self):
        add_cable("tx1", "rx1")
        capture = self.plain(MANY)
        cache = self.folder / "sides"
        source = next(pcap_records(capture.read_bytes()))[SOURCE_MAC]
        run("tcpprep", "--mac", source.hex(":"), "-i", capture, "-o", cache)
        for threads in 1, 2:
            with self.subTest(threads=threads):
                monitor = Monitor(self, "-i", "rx0", "-i", "rx1", "--threads", threads)
                self.replay(capture, "--topspeed", "--intf2=tx1", "--cachefile", cache)
                report = monitor.stop()
                self.assertEqual(counts(report), counts(self.json(capture)))
                self.assertEqual(finding_ids(report) - BY_TIMING,
                                 self.findings(capture) - BY_TIMING)

    def test_a_silent_port_holds_nothing_back(self):
        add_cable("tx1", "rx1")
        monitor = Monitor(self, "-i", "rx0", "-i", "rx1", "--threads", 2)
        self.replay(self.file(frames.pcap(conversation(8, 500))), "--topspeed")
        monitor.await_total("packets_total", 8000)
        self.assertEqual(monitor.metrics()['captured_frames_total{interface="rx1"}'], 0)

    def test_threads_keep_the_order_of_the_wire(self):
        traffic = conversation(16, 50)
        monitor = Monitor(self, "-i", "rx0", "--threads", 4)
        self.replay(self.file(frames.pcap(traffic)), "--topspeed")
        report = monitor.stop()
        self.assertEqual([c["first_frame"] for c in report["connections"]], list(range(1, 17)))
        self.assertEqual([c["ends"][0]["address"] for c in report["connections"]],
                         [f"10.0.0.{i + 1}" for i in range(16)])
        self.assertEqual(report["findings"], [])

    def test_threads_share_by_host_pair(self):
        """Each thread's ring overflows by itself, so what survives shows where frames went."""
        def survivors(traffic):
            monitor = Monitor(self, "-i", "rx0", "--threads", 2, "--buffer=2M")
            monitor.freeze()
            self.replay(self.file(frames.pcap(traffic)), "--topspeed")
            monitor.thaw()
            return {end["address"] for connection in monitor.stop()["connections"]
                    for end in connection["ends"] if end["packets"]}

        for prefix in "10.0.0.", "fd00::":
            flood = frames.exchange(f"{prefix}100", f"{prefix}200", (1, 2), 0, 1) * 10000
            pairs = [(f"{prefix}{i}", f"{prefix}{2 * i + 30}") for i in range(1, 21)]
            seen = survivors(flood + [f for p in pairs for f in frames.exchange(*p, (1, 2), 0, 1)])
            self.assertEqual({(a in seen, b in seen) for a, b in pairs},
                             {(True, True), (False, False)})

    def test_pauses_and_lldp_arrive_and_the_speed_is_the_interfaces(self):
        monitor = Monitor(self, "-i", "rx0")
        self.replay(self.file(frames.pcap([frames.pfc(3, 1000), frames.LLDP, frames.ARP])))
        report = monitor.stop(signal.SIGINT)
        self.assertEqual(report["capture"]["other_packets"], {"ARP": 1, "LLDP": 1})
        self.assertEqual(report["capture"]["interfaces"][0]["speed_bps"], 10**10)
        self.assertEqual(report["findings"][0]["cost"]["time_ns"], 1000 * 512 // 10)

    def test_snaplen_and_filter(self):
        monitor = Monitor(self, "-i", "rx0", "--snaplen", 128, "--filter", "udp")
        self.replay(LOSSY, "--topspeed")
        report, offline = monitor.stop(), self.json(LOSSY)
        self.assertEqual(report["capture"]["packets"], offline["capture"]["rdma_packets"])
        self.assertGreater(report["capture"]["truncated_packets"], 0)
        self.assertEqual(report["totals"]["completed"], offline["totals"]["completed"])

    def test_a_starved_capture_blames_itself(self):
        data = frames.pcap(conversation(1, 20000))
        tail = b"".join(list(pcap_records(data))[-20:])
        monitor = Monitor(self, "-i", "rx0", "--buffer=1M")
        monitor.freeze()
        self.replay(self.file(data[:-len(tail)]), "--topspeed")
        monitor.thaw()
        monitor.wait_until(lambda: monitor.total("captured_frames_total")
                           + monitor.total("dropped_frames_total") == 40000 - 20)
        self.replay(self.file(data[:PCAP_HEADER] + tail), "--topspeed")
        report = monitor.stop()

        self.assertGreater(report["capture"]["dropped_packets"], 0)
        self.assertEqual(report["capture"]["packets"] + report["capture"]["dropped_packets"], 40000)
        self.assertEqual(finding_ids(report), {"capture-gap"})
        self.assertEqual({line["id"] for line in monitor.lines()}, {"capture-gap"})
        self.assertIn("--buffer", monitor.messages())

    def test_idle_connections_expire_and_stay_counted(self):
        monitor = Monitor(self, "-i", "rx0", "--idle-timeout=1")
        self.replay(self.file(frames.pcap(conversation(5, 10))), "--topspeed")
        monitor.await_total("evicted_connections_total", 5)
        self.assertEqual(monitor.total("active_connections"), 0)
        self.assertEqual(monitor.total("pair_packets_total"), 100)


class Interfaces(CableTest):
    def test_an_interface_that_goes_down_or_vanishes_is_taken_up_again(self):
        for threads in 1, 2:
            monitor = Monitor(self, "-i", "rx0", "--threads", threads)
            self.replay(STORM, "--topspeed", "--limit=10")
            monitor.await_total("captured_frames_total", 10)

            run("ip", "link", "set", "rx0", "down")
            monitor.await_message("rx0 is down")
            self.assertEqual(monitor.total("interface_up"), 0)
            run("ip", "link", "set", "rx0", "up")
            monitor.await_message("rx0 is up")
            self.replay(STORM, "--topspeed", "--limit=10")
            monitor.await_total("captured_frames_total", 20)

            run("ip", "link", "delete", "rx0")
            monitor.await_message("rx0 has vanished")
            add_cable("tx0", "rx0")
            monitor.await_message("vanished.*rx0 is up")
            self.assertRegex(run("ip", "-d", "link", "show", "rx0"), b"promiscuity [1-9]")
            self.replay(STORM, "--topspeed", "--limit=10")
            self.assertEqual(monitor.stop()["capture"]["packets"], 30)

    def test_without_an_interface_they_are_listed(self):
        add_cable("tx1", b"a\x1b[31m\xff")
        output, _ = self.run_program("monitor")
        self.assertRegex(output, r"\n  rx0 +up +10\.0 Gb/s\n")
        self.assertRegex(output, r"\n  veth0 +down ")
        self.assertIn(r"a\x1b[31m\xff", output)

    def test_unusable_interfaces_are_refused(self):
        self.assert_refused(["monitor", "-i", "rx0", "-i", "rx9"], "rx9", "no such interface")
        self.assert_refused(["monitor", "-i", "trial"], "ip link set trial up")
        self.assert_refused(["monitor", "-i", "rx0", "--filter", "udp and"], "invalid filter")
        self.assert_refused(["monitor", "-i", "rx0", "--timestamps=adapter"], "no timestamps")

    def test_any_interface(self):
        monitor = Monitor(self, "-i", "any", "--filter", "inbound and udp")
        self.replay(self.file(frames.pcap(conversation(2, 5))), "--topspeed")
        self.assertEqual(monitor.stop()["totals"]["packets"], 20)

    def test_duration_ends_it_with_a_report(self):
        report = self.file(b"x" * 100000, "report.json")
        self.run_program("monitor", "-i", "rx0", "--duration=0.2", "--report", report)
        self.assertTrue(json.loads(report.read_bytes())["capture"]["complete"])


class Privileges(CableTest):
    def setUp(self):
        super().setUp()
        if os.geteuid() != 0:
            self.skipTest("needs root")
        os.environ.pop("SUDO_UID", None)

    def test_root_becomes_nobody_and_still_writes(self):
        monitor = Monitor(self, "-i", "rx0", "--save-dir", self.folder / "saved")
        status = process_status(monitor.process)
        self.assertEqual(set(status["Uid"]), {str(NOBODY.pw_uid)})
        self.assertEqual(status["Groups"], [])
        self.assertEqual(int(status["CapPrm"][0], 16), 0)
        self.replay(sample("remote_access_error"), "--topspeed")
        saved = Path(monitor.await_line(event="saved")["file"])
        self.assertEqual(self.findings(saved), finding_ids(monitor.stop()))

    def test_the_user_can_be_named(self):
        for arguments, environment, uid in ((["--user=daemon"], {}, 1), ([], {"SUDO_UID": "1"}, 1),
                                            (["--user=root"], {}, 0)):
            monitor = Monitor(self, "-i", "rx0", *arguments, env={**os.environ, **environment})
            self.assertEqual(set(process_status(monitor.process)["Uid"]), {str(uid)})
        self.assert_refused(["monitor", "-i", "rx0", "--user=no one"], "no user 'no one'")

    def test_a_directory_that_the_user_cannot_write_is_refused_at_once(self):
        self.assert_refused(["monitor", "-i", "rx0", "--save-dir", self.folder], "--user")

    def test_a_missing_permission_names_the_setcap_line(self):
        self.folder.chmod(0o755)
        program = shutil.copy(PROGRAM, self.folder)
        result = subprocess.run([program, "monitor", "-i", "rx0"], user=NOBODY.pw_uid, text=True,
                                capture_output=True, timeout=PATIENCE, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn(f"setcap cap_net_raw,cap_net_admin=ep {program}\n", result.stderr)
