"""Each option changes what it says it does."""

import json

import frames
from harness import FAILED, HEALTHY, LOSSY, MANY, STORM, ProgramTest, sample, section, unwrapped

A, B, C = "192.0.2.1", "192.0.2.2", "2001:db8::3"
THREE_CONNECTIONS = [
    *frames.exchange(A, B, (26, 27), 1000, messages=2),
    *frames.exchange("192.0.2.3", B, (26, 28), 2000, messages=5),
    *frames.exchange(C, "2001:db8::4", (30, 31), 3000, messages=3),
]


class Selection(ProgramTest):
    def setUp(self):
        super().setUp()
        self.path = self.file(frames.pcap(THREE_CONNECTIONS))

    def ids(self, *options):
        return [connection["id"] for connection in self.json(*options, self.path)["connections"]]

    def test_hosts_as_addresses_and_gids(self):
        for host in (A, "::ffff:192.0.2.1", "0000:0000:0000:0000:0000:ffff:c000:0201"):
            self.assertEqual(self.ids("--host", host), [1])
        self.assertEqual(self.ids("--host", B), [1, 2])
        self.assertEqual(self.ids("--host", f"[{C}]"), [3])

    def test_qps_in_decimal_and_hex(self):
        for qp in ("26", "026", "0x1a", "0X00001A"):
            self.assertEqual(self.ids("--qp", qp), [1, 2])

    def test_qp_of_one_host(self):
        self.assertEqual(self.ids("--qp", f"{A}/0x1a"), [1])
        self.assertEqual(self.ids("--qp", "0000:0000:0000:0000:0000:ffff:c000:0203/26"), [2])
        self.assertEqual(self.ids("--qp", f"{C}/30"), [3])
        self.assertEqual(self.ids("--qp", f"{B}/26"), [])

    def test_values_add_up_and_options_intersect(self):
        self.assertEqual(self.ids("--connection", "1", "--connection", "3"), [1, 3])
        self.assertEqual(self.ids("--connection", "1,3", "--host", B), [1])

    def test_totals_stay_whole(self):
        self.assertEqual(self.json("--qp", "27", self.path)["totals"],
                         self.json(self.path)["totals"])
        selection = unwrapped(" ".join(section(self.text("--qp", "26", self.path), "Selection")))
        self.assertIn("--qp 26 matches 2 of the 3", selection)
        self.assertIn("whole capture", selection)

    def test_no_match_is_said(self):
        text, errors = self.run_program("report", "--qp", "99", self.path)
        self.assertIn("matches none", text)
        self.assertNotIn("Nothing wrong", text)
        self.assertIn("no connection matches", errors)

    def test_findings_and_fail_on_follow_the_selection(self):
        connections = self.json(MANY)["connections"]
        healthy = next(c["id"] for c in connections if not c["findings"])
        lossy = next(c["id"] for c in connections if c["severity"] == "warning")
        self.assertIn("Not selected", self.text("--fail-on=warning", "--connection", healthy, MANY))
        report = self.json("--fail-on=warning", "--connection", lossy, MANY, status=1)
        self.assertEqual({o["connection"] for f in report["findings"] for o in f["occurrences"]},
                         {lossy})

    def test_sort_and_top(self):
        self.assertEqual(self.ids(), [1, 2, 3])
        self.assertEqual(self.ids("--top", "2"), [2, 3])
        self.assertEqual(self.ids("--sort", "id", "--top", "2"), [1, 2])
        for key in ("bytes", "messages", "duration", "packets"):
            self.assertEqual(self.ids("--sort", key, "--top", "all"), [2, 3, 1], key)

    def test_sort_by_figures(self):
        def p99(ends):
            return max(end[kind]["p99_ns"] if end[kind] else -1
                       for end in ends for kind in ("ack_latency", "read_latency"))

        keys = {
            "latency": p99,
            "goodput": lambda ends: sum(end["goodput_bps"] or 0 for end in ends),
            "retransmitted_packets": lambda ends: sum(end["retransmitted_packets"] for end in ends),
        }
        for key, figure in keys.items():
            figures = [figure(c["ends"]) for c in self.json("--sort", key, MANY)["connections"]]
            self.assertGreater(figures[0], figures[-1])
            self.assertEqual(figures, sorted(figures, reverse=True))
        worst = self.json("--sort", "trouble", MANY)["connections"]
        self.assertEqual((worst[0]["severity"], worst[-1]["severity"]), ("warning", None))


class FailOn(ProgramTest):
    def test_statuses(self):
        for path, statuses in ((HEALTHY, (0, 0)), (LOSSY, (1, 0)), (FAILED, (1, 1))):
            self.text(path)
            for severity, status in zip(("warning", "error"), statuses):
                self.assertIn("Verb mix", self.text("--fail-on", severity, path, status=status))

    def test_warns_of_pauses_that_it_cannot_judge(self):
        self.assertIn("--link-speed", self.run_program("report", "--fail-on=error", STORM)[1])
        self.text("--fail-on=error", "--link-speed=100G", STORM, status=1)

    def test_ignored_findings_do_not_count(self):
        ignored = ",".join(self.findings(LOSSY))
        text = self.text("--fail-on", "warning", "--ignore", ignored, LOSSY)
        self.assertRegex(text, "Ignored +.*packet-loss")
        self.assertEqual(self.findings("--ignore", ignored, LOSSY), set())

    def test_ignore_one_cause(self):
        self.assertIn("packet-loss", self.findings("--ignore", "packet-loss:before-tap", LOSSY))
        self.assertNotIn("packet-loss", self.findings("--ignore", "packet-loss:after-tap", LOSSY))


class Input(ProgramTest):
    def test_standard_input(self):
        self.assertEqual(self.json("-", input=LOSSY.read_bytes())["totals"],
                         self.json(LOSSY)["totals"])

    def test_files_are_merged_by_time(self):
        traffic = frames.exchange(A, B, (17, 18), 1000, messages=1)
        first = self.file(frames.pcap(traffic[:1], start_us=100), "requests")
        second = self.file(frames.pcap(traffic[1:], start_us=130), "responses")
        (connection,) = self.json(second, first)["connections"]
        self.assertEqual(connection["ends"][0]["ack_latency"]["max_ns"], 30_000)

    def test_filter(self):
        path = self.file(frames.pcap(THREE_CONNECTIONS))
        capture = self.json("--filter", "ip6", path)["capture"]
        self.assertEqual((capture["packets"], capture["filter"]), (6, "ip6"))

    def test_udp_port(self):
        path = self.file(frames.pcap(frames.exchange(A, B, (17, 18), 1000, port=4792)))
        self.assertEqual(self.json(path)["capture"]["rdma_packets"], 0)
        self.assertEqual(self.json("--udp-port", "9,4792", path)["capture"]["rdma_packets"], 6)

    def test_no_icrc(self):
        path = self.file(frames.pcap(THREE_CONNECTIONS))
        for options, expected in (((), (20, 0)), (("--no-icrc",), (0, 20))):
            totals = self.json(*options, path)["totals"]
            self.assertEqual((totals["icrc_ok"], totals["icrc_unchecked"]), expected)

    def test_threads_do_not_change_the_output(self):
        for name in ("report", "dump"):
            self.assertEqual(self.run_program(name, "--threads", "1", MANY),
                             self.run_program(name, "--threads", "3", MANY))

    def test_interface_speed_and_drops_reach_the_engine(self):
        report = self.json(self.file(frames.pcapng([frames.pfc(3, 1000)], b"tap0", 10**10, 7)))
        self.assertEqual(report["pause"][0]["paused_ns"], 51_200)
        self.assertEqual(report["capture"]["dropped_packets"], 7)
        self.assertEqual(report["capture"]["interfaces"][0]["name"], "tap0")


class Analysis(ProgramTest):
    def test_link_speed_spellings(self):
        path = self.file(frames.pcap([frames.pfc(3, 1000)]))
        self.assertIsNone(self.json(path)["pause"][0]["paused_ns"])
        for speed in ("100G", "100g", "100Gb/s", "100 Gbps", "100GbE", "100000M", "0.1T",
                      "100000000000"):
            self.assertEqual(self.json("--link-speed", speed, path)["pause"][0]["paused_ns"], 5120)
        self.assertEqual(self.json("--link-speed", "2.5g", path)["pause"][0]["paused_ns"], 204_800)

    def test_dscp_priority(self):
        path = self.file(frames.pcap(THREE_CONNECTIONS))
        for options, priority in (((), 3), (("--dscp-priority", "48=6, 0x1a:5"), 5)):
            self.assertEqual(self.json(*options, path)["connections"][0]["ends"][0]["priority"],
                             priority)

    def test_storm_time_spellings(self):
        path = self.file(frames.pcap([frames.pfc(3, 65535)] * 11))  # unbroken for over 1 ms
        for time in ("1ms", "1000us", "1000 µs", "0.001s", "1000000ns"):
            self.assertIn("pfc-storm",
                          self.findings("--link-speed=100G", "--storm-time", time, path))
        self.assertNotIn("pfc-storm", self.findings("--link-speed=100G", "--storm-time=2ms", path))
        self.assertNotIn("pfc-storm", self.findings("--link-speed=100G", "--storm-time=1h", STORM))

    def test_pause_reaction(self):
        options = ("--link-speed", "100G", sample("pfc_ignored"))
        self.assertIn("pfc-ignored", self.findings(*options))
        self.assertNotIn("pfc-ignored", self.findings("--pause-reaction", "1s", *options))

    def test_min_timeout(self):
        path = sample("lost_tail.sender-side")
        self.assertGreater(self.json(path)["totals"]["timeouts"], 0)
        self.assertEqual(self.json("--min-timeout", "1min", path)["totals"]["timeouts"], 0)

    def test_max_connections(self):
        traffic = [frame for i in range(40)
                   for frame in frames.exchange(f"10.0.0.{i + 1}", B, (17, 100 + i), 1000 * i)]
        path = self.file(frames.pcap(traffic))
        report = self.json("--max-connections", "8", path)
        self.assertLessEqual(len(report["connections"]), 8)
        self.assertEqual(len(report["connections"]) + report["totals"]["evicted"], 40)
        self.assertEqual(report["totals"]["completed"]["send"]["messages"], 120)
        self.assertIn("evicted", self.text("--max-connections", "8", path))

    def test_output_does_not_depend_on_the_hash_seed(self):
        self.assertEqual(len({json.dumps(self.json(MANY)) for _ in range(3)}), 1)
