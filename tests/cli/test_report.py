"""What the report says, as text and as JSON."""

import os
import re

import frames
from harness import (FAILED, HEALTHY, LOSSY, MANY, ROOT, STORM, ProgramTest, sample, section,
                     unwrapped)

LONG_A = "2001:1db8:aaaa:bbbb:cccc:dddd:eeee:ffff"
LONG_B = "2001:1db8:aaaa:bbbb:cccc:dddd:eeee:fffe"
SAMPLES = sorted((ROOT / "pcaps").glob("*/*.pcap*"))


def headings(text):
    return [line for line in text.splitlines() if line[:1].strip()]


def keys_in(value):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    named_by_data = ("carriers", "other_packets")
    return set(value).union(*(keys_in(v) for k, v in value.items() if k not in named_by_data))


class Layout(ProgramTest):
    def test_every_sample_fits_100_columns(self):
        for path in SAMPLES:
            with self.subTest(path.name):
                self.assert_fits(self.text("--link-speed", "100G", path))

    def test_longest_addresses_fit_and_stay_whole(self):
        traffic = [frame for i in range(3) for frame in
                   frames.exchange(LONG_A, LONG_B, (0xFFFF00 + i, 0xFFFFF0 + i), i * 9000)]
        path = self.file(frames.pcap(traffic + traffic[-2:]))
        text = self.text("--sort", "retransmitted_bytes", path)
        self.assert_fits(text)
        self.assertIn(f"{LONG_A}/16776960", text)
        self.assert_fits(self.text("--qp", f"{LONG_A}/16776960", path))

    def test_long_and_wide_file_names_fit(self):
        for name in ("n" * 250, "捕" * 80, "many words " * 20):
            text = self.text(self.file(HEALTHY.read_bytes(), name))
            self.assert_fits(text)
            self.assertIn("".join(name.split()), "".join(text.split()))

    def test_names_stay_text(self):
        name = b'"\\\x1b[2J\n\xff\xc2\x9b\xe2\x80\xae%s\xc3\xa9'
        shown = r'"\\x1b[2J\x0a\xff\xc2\x9b\xe2\x80\xae%sé'
        path = self.file(frames.pcapng([frames.ARP], name, 0, 0), os.fsdecode(name))
        text = self.text(os.fsencode(path))
        self.assert_fits(text)
        self.assertEqual("".join(text.split()).count(shown), 2)
        capture = self.json(os.fsencode(path))["capture"]
        self.assertEqual(capture["files"][0]["name"], f"{self.folder}/{shown}")
        self.assertEqual(capture["interfaces"][0]["name"], shown)

    def test_reads_top_down(self):
        self.assertEqual([re.split(":|  ", heading)[0] for heading in headings(self.text(MANY))], [
            "WARNING", "Hosts", "Capture", "Findings", "Most troubled connections",
            "Busiest connections", "Where the time went", "Pauses (PFC)",
            "Congestion signals (ECN)", "Verb mix"])

    def test_top_limits_lists_and_says_so(self):
        total = len(self.json(MANY)["connections"])
        for top, rows in (("3", 3), ("all", total)):
            lines = section(self.text("--top", top, MANY), "Busiest")
            self.assertEqual(sum(" RC " in line for line in lines), rows)
            self.assertEqual(any(f"and {total - 3} more" in line for line in lines), top == "3")


class Content(ProgramTest):
    def test_healthy_capture(self):
        text = unwrapped(self.text(HEALTHY))
        for words in ("No sign that the capture dropped", "Nothing wrong was found",
                      "No PFC frames visible", "No CE marks"):
            self.assertIn(words, text)

    def test_finding_tells_what_to_do(self):
        finding = self.json(FAILED)["findings"][0]
        self.assertEqual((finding["id"], finding["severity"]), ("retry-exceeded", "error"))
        self.assertEqual(finding["status"], {"code": 12, "name": "IBV_WC_RETRY_EXC_ERR"})
        self.assertRegex(self.text(FAILED), r"\AERROR .*\[retry-exceeded:path-lost\]")
        lines = section(self.text(FAILED), "ERROR")
        first = finding["occurrences"][0]
        for words in (finding["summary"], finding["advice"], finding["counters"], first["detail"],
                      "12, IBV_WC_RETRY_EXC_ERR", str(first["frames"][0])):
            self.assertIn(words, unwrapped(" ".join(lines)))

    def test_a_single_occurrence_is_told_once(self):
        summary = self.json(FAILED)["findings"][0]["summary"]
        self.assertEqual(unwrapped(self.text(FAILED)).count(summary), 1)

    def test_worst_finding_goes_by_actual_severity(self):
        worst = self.json("--sort", "trouble", MANY)["connections"][0]
        first = next(f for f in self.json(MANY)["findings"] if worst["id"] in f["connections"])
        row = section(self.text(MANY), "Most troubled")[1].split()
        self.assertEqual((row[0], row[-1]), (str(worst["id"]), first["id"]))

    def test_one_connection_in_full(self):
        connection = self.json(MANY)["connections"][1]
        text = self.text("--connection", "2", MANY)
        self.assertNotIn("Busiest connections", headings(text))
        detail = "\n".join(section(text, "Connection 2"))
        for end in connection["ends"]:
            self.assertIn(f"{end['address']}, QP {end['qpn']} ({end['qpn']:#x})", detail)
        for words in ("Paired", "Set-up", "p99", "Where the time went", "Recovering"):
            self.assertIn(words, detail)

    def test_setup(self):
        setup = self.json(HEALTHY)["connections"][0]["setup"]
        self.assertIn(f"by CM in frame {setup['request_frame']}, port {setup['port']}",
                      self.text(HEALTHY))

    def test_pauses_without_a_speed_are_in_quanta(self):
        path = self.file(frames.pcap([frames.pfc(3, 1000), frames.pfc(3, 234)]))
        lines = section(self.text(path), "Pauses")
        self.assertEqual(lines[1].split(), "02:00:00:00:00:02 3 2 0 1,234 - - -".split())
        self.assertIn("--link-speed", "".join(lines))
        self.assertNotIn("--link-speed", self.text("--link-speed=1G", path))

    def test_storm(self):
        self.assertRegex(self.text("--link-speed", "100G", STORM), r"ERROR .*\[pfc-storm\]")

    def test_no_all_clear_for_pauses_that_cannot_be_timed(self):
        path = self.file(frames.pcap([frames.pfc(3, 65535), frames.pfc(3, 0)]))
        text = unwrapped(self.text(path))
        self.assertRegex(text, "cannot be judged without the link's speed.{1,40}--link-speed")
        self.assertNotRegex(text, r"Nothing \w+ was found")

    def test_ecn(self):
        totals = self.json(sample("ecn_answered"))["totals"]
        text = unwrapped(" ".join(section(self.text(sample("ecn_answered")), "Congestion")))
        for words in (f"marked {totals['ecn_ce']:,} packets", f"{totals['cnp']:,} CNPs"):
            self.assertIn(words, text)
        self.assertRegex(text, r"Rate after 1 \S+ .*b/s")

    def test_dcbx(self):
        path = self.file(frames.pcap([frames.LLDP]))
        self.assertEqual(unwrapped(" ".join(section(self.text(path), "What the link"))),
                         "02:00:00:00:00:02, in frame 1 PFC on for priorities 3, 5 "
                         "Bandwidth 40% for priority 0 1 2 4 5 6, 60% for priority 3, "
                         "strict for priority 7 "
                         "Applications dscp 26 on priority 3, ethertype 0x8915 on priority 5")
        (row,) = self.json(path)["dcbx"]
        self.assertEqual(row["pfc"]["priorities"], [3, 5])
        self.assertEqual(row["ets"]["percent_of_class"][:2], [40, 60])
        self.assertEqual(row["applications"][0], {"selector": "dscp", "value": 26, "priority": 3})

    def test_unknown_is_never_zero(self):
        requests = frames.exchange("192.0.2.1", "192.0.2.2", (17, 18), 1000)[::2]
        path = self.file(frames.pcap(requests + [frames.roce("192.0.2.3", "192.0.2.2", 19, 5000)]))
        connection = self.json(path)["connections"][0]
        sender = connection["ends"][0]
        for value in (connection["paired_by"], connection["vlan"], connection["setup"],
                      sender["qpn"], sender["ack_latency"], sender["congestion"]):
            self.assertIsNone(value)
        text = self.text(path)
        self.assertIn("2 unpaired", text)
        self.assertIn("192.0.2.1/-", text)


class Json(ProgramTest):
    def test_ends_add_up_to_the_totals(self):
        report = self.json(MANY)
        ends = [end for connection in report["connections"] for end in connection["ends"]]
        for key in ("retransmitted_packets", "timeouts", "nak_sequence", "payload_bytes"):
            self.assertEqual(sum(end[key] for end in ends), report["totals"][key], key)

    def test_time_adds_up_to_the_duration(self):
        (connection,) = self.json(LOSSY)["connections"]
        time = connection["ends"][0]["time"]
        self.assertGreater(time["recovering_ns"], 0)
        self.assertIsNone(time.pop("paused_ns"), "no pause is visible, so it is unknown")
        self.assertEqual(sum(time.values()), connection["duration_ns"])

    def test_findings_and_connections_name_each_other(self):
        report = self.json(MANY)
        for finding in report["findings"]:
            name = ":".join(filter(None, (finding["id"], finding["cause"])))
            self.assertEqual([c["id"] for c in report["connections"] if name in c["findings"]],
                             finding["connections"])

    def test_manual_describes_every_key(self):
        described = set(re.findall(r"\w+", (ROOT / "docs" / "json.md").read_text()))
        lldp = self.file(frames.pcap([frames.LLDP]))
        paths = (HEALTHY, FAILED, STORM, sample("ecn_answered"), lldp)
        self.assertEqual(keys_in([self.json(path) for path in paths]) - described, set())
