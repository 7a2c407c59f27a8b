"""Options take what the program prints, and what people type."""

import os
import re

import frames
from harness import FAILED, LOSSY, MANY, ProgramTest, sample, unwrapped

A, B, C, D = "192.0.2.1", "192.0.2.2", "192.0.2.130", "2001:db8:1::3"
THREE_CONNECTIONS = [
    *frames.exchange(A, B, (26, 27), 1000),
    *frames.exchange(C, "198.51.100.1", (28, 29), 2000),
    *frames.exchange(D, "fe80::4", (30, 31), 3000),
]


class Names(ProgramTest):
    def assert_select(self, option, cases):
        path = self.file(frames.pcap(THREE_CONNECTIONS))
        for value, expected in cases.items():
            with self.subTest(value):
                connections = self.json(option, value, path)["connections"]
                self.assertEqual([connection["id"] for connection in connections], expected)

    def test_prefixes(self):
        self.assert_select("--host", {
            "192.0.2.0/24": [1, 2], "192.0.2.0/25": [1], "192.0.2.128/25": [2], f"{B}/32": [1],
            "192.0.2.2/31": [1], "192.0.2.4/31": [], "0.0.0.0/0": [1, 2], "::/0": [3],
            "::ffff:192.0.2.0/121": [1], "2001:db8::/32": [3], "2001:db8::/48": [],
            "2001:db8::/47": [3], "[fe80::]/10": [3], f"{D}/128": [3], "192.0.2.77/25": [1],
            "192.0.2.0/25,fe80::/10": [1, 3]})

    def test_a_prefix_that_may_be_a_qp_is_explained(self):
        text, errors = self.run_program("report", "--host", f"{A}/20", LOSSY)
        self.assertIn("--host 192.0.0.0/20 matches 1 of", unwrapped(text))
        self.assertRegex(errors, "prefix 192.0.0.0/20.*--qp")
        self.assertEqual(self.run_program("report", "--host", "192.0.2.0/24", LOSSY)[1], "")
        self.assert_refused(["report", "--host", f"{A}/256", LOSSY], "--qp")
        self.assert_refused(["report", "--host", "02:00:00:00:00:02", LOSSY], "ether host")

    def test_hosts_from_logs(self):
        self.assert_select("--host", {
            f"{B}<45678>": [1], f"{D}<45678>": [3], "fe80::4%eth0<45678>": [3], "fe80::4%2": [3],
            f"{B}:4791": [1], f"[{D}]:4791": [3], f"::ffff:{B}<1>": [1], f" {B}, ": [1],
            f"{B}/-": [1], f"{B}:": [1], f"{D}:": [3], f"{B} {D}": [1, 3],
            f"{B}<1>,{C}<2>": [1, 2]})

    def test_qps(self):
        self.assert_select("--qp", {
            "QP 26": [1], "qpn=0x00001a": [1], "rqpn 0x1b": [1], "QP 26 (0x1a)": [1],
            f"{A} QP 26": [1], f"{B} QP 26": [], f"{A}, QP 26 (0x1a),": [1], f"{D} QP 30:": [3],
            f"{A} QP 26 -> {B} QP 27:": [1], f"{A}/26 > {B}/27": [1], f"{A} > {B}/27": [1],
            f"{A}/26 ↔ {B}/-": [1], f"{A}<1>/26": [1], "26 28": [1, 2],
            f"{A} QP 26, {C} QP 28": [1, 2]})

    def test_an_iwarp_end_as_the_tables_show_it(self):
        path = sample("iwarp_rping")
        end = re.search(r"(\S+/\d+) > \S+ iWARP", self.run_program("dump", path)[0])[1]
        self.assertEqual(len(self.json("--qp", end, path)["connections"]), 1)
        self.assertEqual(self.json("--qp", end.split("/")[1], path)["connections"], [])
        self.assertEqual(self.run_program("dump", "--qp", end, path),
                         self.run_program("dump", "--connection=1", path))

    def test_connections(self):
        self.assert_select("--connection", {"#2": [2], "connection 2,": [2], "1, 3": [1, 3],
                                            "1 3": [1, 3], "1,002": [1, 2]})

    def test_findings(self):
        whole = self.file(b"", "whole")
        self.run_program("extract", "--finding=packet-loss", "-o", whole, LOSSY)
        for name in ("[packet-loss:after-tap]", "PACKET-LOSS", "packet_loss", "[packet-loss]",
                     "packet-loss: after-tap", "roce.expert.finding.packet_loss.after_tap",
                     "timeout packet-loss:after-tap", "[timeout], [packet-loss]"):
            with self.subTest(name):
                self.assertEqual(self.findings("--ignore", name, LOSSY), set())
                self.run_program("extract", "--finding", name, "-o", self.folder / "part", LOSSY)
                self.assertEqual((self.folder / "part").read_bytes(), whole.read_bytes())

    def test_words_in_any_case(self):
        self.assertEqual(self.text("--top=ALL", "--sort=Retransmitted-Packets", MANY),
                         self.text("--top=all", "--sort=retransmitted_packets", MANY))
        self.run_program("compare", "--top=All", "--format=JSON", LOSSY, LOSSY)
        self.run_program("extract", "--finding=ALL", "-o", self.folder / "part", LOSSY)


class Quantities(ProgramTest):
    def assert_means(self, arguments, most, beyond):
        """Shows what each spelling is worth by a limit of the option, on either side of it."""
        for value in most:
            with self.subTest(value):
                self.run_program(*arguments, value, "--help")
        for value in beyond:
            with self.subTest(value):
                self.assert_refused([*arguments, value, "--help"], f"'{value}'")

    def test_counts(self):
        self.assert_means(["monitor", "--rate-limit"],
                          ["1,000,000", "1_000_000", "1M", "1000k", "1e6", "0.001G", "+1000000"],
                          ["1,000,001", "1.001M", "1001k", "1.1e6", "1,5", "0,500", "1,0000",
                           "1000,000", "1.000", "1e", "1e99", "k", "0.0001k"])

    def test_sizes(self):
        self.assert_means(["monitor", "--snaplen"],
                          ["256 KiB", "256k", "256KB", "0.25 MiB", "262,144 B", "262144 bytes",
                           "0x40000"],
                          ["257 KiB", "0.26M", "262,145", "1 KiBs", "iB", "16777216T"])

    def test_durations(self):
        self.assert_means(["compare", "--window"],
                          ["1d", "1.00 d", "24 hours", "1,440 min", "23h 59m60s", "+86400",
                           "86400.000000", "+86400.000000 s", "8.64e7ms", "86,400,000,000 µs"],
                          ["1.01d", "1w", "24h1ns", "86400.000000001", "1m1h", "1m30", "5", "1,000",
                           "-1s", "s", "1..2s", "1e18h"])

    def test_speeds(self):
        path = self.file(frames.pcap([frames.pfc(3, 1000)]))
        for speed in ("100 Gb/s", "100,000 Mb/s", "100000Mb/s", "100 Gb/sec (4X EDR)", "1e11",
                      "100 Gbits/sec", "100GE", "100GigE", "100,000,000,000"):
            self.assertEqual(self.json("--link-speed", speed, path)["capture"]["link_speed_bps"],
                             10**11, speed)

    def test_every_default_in_the_help_is_taken(self):
        taken = 0
        for name in "report", "extract", "compare", "top", "monitor":
            for entry in re.split(r"\n +(?:-\w, )?(?=--)", self.run_program(name, "-h")[0]):
                found = re.match(r"(--\S+) .*?\(default: (\d[\d.,]* ?[a-zA-Z]{0,2})[);]",
                                 unwrapped(entry))
                if found:
                    self.run_program(name, found[1], found[2], "--help")
                    taken += 1
        self.assertGreater(taken, 25)

    def test_the_address_that_the_monitor_announces(self):
        for address in "http://127.0.0.1:9791/metrics", "http://[::1]:9791/", "*:9791":
            self.run_program("monitor", "--listen", address, "--help")


class Moments(ProgramTest):
    """The frames come 100 us apart from 2023-11-14 22:13:20 UTC."""

    def count(self, path, *options, zone="UTC"):
        self.run_program("extract", *options, "-o", self.folder / "part", path,
                         env={**os.environ, "TZ": zone})
        return self.json(self.folder / "part")["capture"]["packets"]

    def test_spellings(self):
        path = self.file(frames.pcap([frames.ARP] * 10))
        for moment in (
            "+0.000300", "+0.000300 s", "+0.000300 s,", "0.000300000", "300 us", "+300us", "3e-4",
            "@1700000000.0003", "1700000000.000300000", "1700000000000300000", "1700000000000300",
            "2023-11-14 22:13:20.000300 UTC", "2023-11-14T22:13:20.0003", "22:13:20.0003Z",
            "2023-11-14T23:13:20,0003+01:00", "2023-11-14 17:13:20.0003 -0500", "07:13:20.000300",
            "20231114T221320.0003Z", "Nov 14, 2023 22:13:20.000300000 UTC", "22:13:20.0003 UTC",
        ):
            with self.subTest(moment):
                self.assertEqual(self.count(path, "--from", moment, zone="JST-9"), 7)
                self.assertEqual(self.count(path, "--to", moment, zone="JST-9"), 4)
        for moment in "2023-11-14", "2023-11-14 22:13", "22:13", "1700000000000", "0":
            self.assertEqual(self.count(path, "--from", moment, "--to", "1d"), 10, moment)
        for moment in "2023-02-30", "2023-11-14T25:00", "22:13 CET", "@", "-1", "soon", "":
            self.assert_refused(["extract", "--from", moment, path], f"--from '{moment}'")

    def test_clock_times_around_midnight(self):
        path = self.file(frames.pcap([frames.ARP] * 10, start_us=86400 * 10**6 - 500))
        self.assertEqual(self.count(path, "--from=23:59:59.9998", "--to=00:00:00.0001"), 4)

    def test_a_printed_time_includes_its_frame_though_it_was_cut(self):
        data = bytearray(frames.pcap([frames.ARP] * 20, start_us=0))
        data[:4] = bytes.fromhex("4d3cb2a1")  # nanoseconds, so the frames are 0.1 us apart
        path = self.file(data)
        self.assertEqual(self.count(path, "--to", "+0.000000"), 10)
        self.assertEqual(self.count(path, "--to", "0.000000000"), 1)

    def test_the_time_of_a_finding_leads_to_its_frame(self):
        moment, frame = re.search(r"Where +(\S+ s), .*?frames (\d+)", self.text(FAILED)).groups()
        self.assertEqual(self.count(FAILED, "--to", moment), int(frame))
        time_ns = self.json(FAILED)["findings"][0]["first_ns"]
        self.assertEqual(self.count(FAILED, "--to", time_ns), int(frame))
