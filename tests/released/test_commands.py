"""The commands' options, exit statuses, keys, columns, findings and metrics."""

import json
import re
import shlex
import sys

import frames
from harness import FAILED, HEALTHY, LOSSY, ROOT, STORM, sample
from promises import RELEASING, ReleasedTest, listed

sys.path.append(str(ROOT / "tests" / "live"))
from rig import Monitor, lossy, pcap_records  # noqa: E402

TYPES = {bool: "boolean", int: "integer", float: "real", str: "string", list: "array",
         dict: "object"}
# The keys of these objects are data, such as the kinds of packet that a capture happens to hold.
TALLIES = {"carriers", "other_packets"}
# Between them, these make the program write every key that it has.
VARIED = [sample(name) for name in (
    "cm_rping_ipv6", "cm_reject", "cm_ud_sidr", "vlan_rping", "atomic_cmp_swap", "ud_pingpong",
    "imm_and_invalidate", "iwarp_rping_crc", "rnr_exhausted", "lost_read_response.sender-side",
    "remote_access_error", "xon_only", "global_pause", "ecn_answered", "nvme_of")]


def typed_keys(value, path=""):
    """Lines such as ".findings[].count integer". A null says nothing about the type."""
    if path and value is not None:
        yield f"{path} {TYPES[type(value)]}"
    if path:
        yield path
    if isinstance(value, list):
        for item in value:
            yield from typed_keys(item, f"{path}[]")
    elif isinstance(value, dict):
        is_tally = path.rpartition(".")[2] in TALLIES
        for key, member in value.items():
            yield from typed_keys(member, f"{path}.{'*' if is_tally else key}")


class Commands(ReleasedTest):
    def help(self, *arguments):
        return self.run_program(*arguments, "--help")[0]

    def json_lines(self, *arguments):
        return [json.loads(line) for line in self.run_program(*arguments)[0].splitlines()]

    def flow_control(self):
        return self.file(frames.pcapng([frames.LLDP, frames.ARP, frames.pfc(3, 100)], b"tap0",
                                       10**11, 7), "flow_control.pcapng")

    def assert_keys_kept(self, name, documents):
        present = {line for document in documents for line in typed_keys(document)}
        typed = {line for line in present if " " in line}
        if RELEASING:
            present -= {line.split()[0] for line in typed}
        self.assert_kept(name, present)
        promised = set(listed(name))
        with_type = {line.split()[0] for line in promised if " " in line}
        self.assertEqual({line for line in typed - promised if line.split()[0] in with_type}, set(),
                         "these keys have taken on another type")

    def test_options(self):
        listing = self.help().split("Commands:\n")[1].split("\n\n")[0]
        present = set()
        for command in re.findall(r"^  (\w+)", listing, re.M):
            for letter, name, value in re.findall(r"^  (?:(-\w), |    )(--[\w-]+)( \S)?",
                                                  self.help(command), re.M):
                present |= {f"{command} {option}{' VALUE' if value else ''}"
                            for option in (letter, name) if option}
        self.assert_kept("options.txt", present)

    def test_values(self):
        for line in listed("values.txt"):
            with self.subTest(line):
                self.help(*shlex.split(line))

    def test_exit_statuses(self):
        files = {"HEALTHY": HEALTHY, "LOSSY": LOSSY, "FAILED": FAILED,
                 "CUT": self.file(LOSSY.read_bytes()[:50000]),
                 "TEXT": self.file(b"This is no capture at all.\n", "text"),
                 "ABSENT": self.folder / "absent" / "file", "OUT": self.folder / "out"}
        for line in listed("statuses.txt"):
            status, *words = line.split()
            with self.subTest(line):
                self.run_program(*(files.get(word, word) for word in words), status=int(status))
            files["OUT"].unlink(missing_ok=True)

    def test_findings(self):
        names = listed("findings.txt")
        if RELEASING:
            manual = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
            names = re.findall(r"^\| `([a-z:-]+)` \| (?:error|warning|info)", manual, re.M)
            self.assert_kept("findings.txt", names)
        self.help("report", *(f"--ignore={name}" for name in names))

    def test_report_keys(self):
        reports = [self.json("--link-speed=100G", "--filter=not arp", path)
                   for path in (*VARIED, LOSSY, FAILED, STORM, self.flow_control())]
        reports.append(self.json(self.file(LOSSY.read_bytes()[:50000]), status=3))
        self.assert_keys_kept("report_keys.txt", reports)

    def test_dump_keys(self):
        self.assert_keys_kept("dump_keys.txt", (
            packet for path in (*VARIED, self.flow_control())
            for packet in self.json_lines("dump", "-v", "--format=json", "--link-speed=100G",
                                          path)[:400]))

    def test_compare_keys(self):
        self.assert_keys_kept("compare_keys.txt", (
            json.loads(self.run_program("compare", "--format=json", sample(f"{name}.sender-side"),
                                        sample(f"{name}.receiver-side"))[0])
            for name in ("write_drops", "ecn_marked", "iwarp_write_tcp_loss", "reorder")))

    def test_monitor_keys(self):
        events = [event for path in (FAILED, sample("ecn_answered"),
                                     self.file(frames.pcap(lossy(5))))
                  for event in self.json_lines("monitor", "-r", path, "--rate-limit=1",
                                               "--save-dir", self.folder / "saved")]
        self.assert_keys_kept("monitor_keys.txt", ({event["event"]: event} for event in events))

    def test_csv_columns(self):
        self.assert_kept("csv_columns.txt", {
            f"{table} {column}" for table in ("connections", "findings", "pause", "timeline")
            for column in self.text("--format=csv", "--table", table,
                                    STORM).splitlines()[0].split(",")})

    def test_metrics(self):
        data = frames.pcap(lossy(2) + [frames.pfc(3, 100)])
        monitor = Monitor(self, "--link-speed=1G", "--save-dir", self.folder / "saved", feed=data)
        monitor.await_total("captured_frames_total", len(list(pcap_records(data))))
        monitor.await_total("findings_total", 1)
        page = monitor.page()
        types = {f"{name} {kind}" for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", page, re.M)}
        series = {name + "{" + ",".join(sorted(re.findall(r'(\w+)="', labels))) + "}"
                  for name, labels in re.findall(r"^(\w+)(\S*)", page, re.M)}
        self.assert_kept("metrics.txt", types | series)
