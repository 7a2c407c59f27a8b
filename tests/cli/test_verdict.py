"""The first screen of the text report, and how every format shows several points."""

import csv
import datetime
import fcntl
import io
import os
import pty
import re
import shutil
import struct
import termios

from fabrics import ring, simulated
from harness import (FAILED, HEALTHY, LOSSY, MANY, ROOT, STORM, ProgramTest, columns, sample,
                     section, unwrapped)
from test_csv import cell
from test_terminal import read_to_end

SAMPLES = sorted((ROOT / "pcaps").glob("*/*.pcap*"))
BOTH_SIDES = (LOSSY, sample("write_drops.receiver-side"))
SCREEN = 42  # lines, for one fault


def verdict(text):
    return unwrapped(text.split("\nHosts")[0])


def name_of(finding):
    return ":".join(filter(None, (finding["id"], finding["cause"])))


def of_width(width):
    return {"env": {**os.environ, "COLUMNS": str(width)}}


class Verdict(ProgramTest):
    def test_says_what_where_since_when_the_cost_and_what_to_do(self):
        scenario = simulated("pause_storm")
        report, text = self.json(*scenario.taps), self.brief(*scenario.taps)
        (cause,) = report["causes"]
        self.assertEqual(text.splitlines()[0],
                         f"ERROR  Pause storm at {cause['host']}  [pfc-storm]")
        self.assertLessEqual(len(text.splitlines()), SCREEN)
        since = datetime.datetime.fromtimestamp(cause["since_ns"] // 10**9, datetime.UTC)
        offset_us = (cause["since_ns"] - report["capture"]["start_ns"]) // 1000
        for words in (cause["summary"], cause["advice"], f"Since +{offset_us / 1e6:.6f} s",
                      f"{since:%F %T}.{cause['since_ns'] % 10**9 // 1000:06} UTC by the clock of",
                      f"Cost {cause['cost']['time_ns'] / 1e6:.0f} ms"):
            self.assertEqual(unwrapped(text).count(words), 1, words)
        explained = verdict(text).split("Explains")[1]
        self.assertEqual(set(re.findall(r"\[(\S+)\]", explained)), set(cause["explains"]))
        self.assertEqual(section(text, "Hosts")[1].split()[0], cause["host"])

    def test_no_finding_or_cause_is_lost_and_the_worst_leads(self):
        for path in SAMPLES:
            with self.subTest(path.name):
                report, text = self.json(path), self.brief(path)
                self.assert_fits(text)
                for finding in report["findings"]:
                    self.assertIn(f"[{name_of(finding)}]", text)
                for cause in report["causes"]:
                    if cause["severity"] != "info":
                        self.assertIn(cause["summary"], unwrapped(text))
                severities = {it["severity"] for it in report["findings"] + report["causes"]}
                worst = next((it for it in ("error", "warning") if it in severities), None)
                marked = re.match("ERROR|WARNING", text)
                self.assertEqual(marked and marked[0].lower(), worst)

    def test_a_healthy_capture_says_so_first_with_its_caveats(self):
        text = self.brief(HEALTHY)
        self.assertEqual(text.splitlines()[0], "Nothing wrong was found.")
        for words in ("No sign that the capture dropped", "No PFC frames visible"):
            self.assertIn(words, verdict(text))
            self.assertEqual(unwrapped(text).count(words), 1)

    def test_a_damaged_capture_gets_no_plain_all_clear(self):
        text = self.brief(self.file(HEALTHY.read_bytes()[:-9]), status=3)
        self.assertRegex(verdict(text), r"\ANothing wrong was found in what could be read.*INCOMPL")

    def test_the_rest_is_behind_an_option(self):
        self.assertNotIn("Verb mix", self.brief(MANY))
        for options in (["-v"], ["--top=3"], ["--sort=timeouts"]):
            self.assertIn("Verb mix", self.brief(*options, MANY))

    def test_a_thousand_points_fit_the_screen(self):
        text = self.brief(ring(self.folder / "ring", 1000, refused=[700]))
        self.assertRegex(text, r"\AERROR .*\[fatal-nak:remote-access\]")
        self.assertRegex(verdict(text), r"frames? [\d, ]+ at point node070[01]")
        self.assertIn("1,000, from 1,000 files", text)
        self.assertLessEqual(len(text.splitlines()), SCREEN)

    def test_a_selection_leads(self):
        taps = simulated("pause_storm").taps
        report = self.json(*taps)
        (cause,) = report["causes"]
        bystander = cause["bystanders"][0]
        text = self.brief("--host", bystander, *taps)
        self.assertRegex(text, rf"\ASelection\n  --host {bystander} matches")
        self.assertEqual([row.split()[0] for row in section(text, "Hosts")], ["Host", bystander])
        self.assertLess(text.index("[pfc-storm]"), text.index("\nCapture"))

        spared = next(it for it in self.json(MANY)["connections"] if not it["findings"])
        text = self.brief("--connection", spared["id"], MANY)
        self.assertRegex(unwrapped(text), rf"\ASelection .* number {spared['id']}, between .* Not "
                         r"selected lossy-link .* Nothing wrong was found in the selection.* "
                         rf"Connection {spared['id']} End A .* Capture File")


class Width(ProgramTest):
    def test_every_section_fits(self):
        for arguments in ([FAILED], [MANY], [sample("nvme_of")], [sample("ipv6_mixed")],
                          simulated("pause_storm").taps):
            for width in (60, 80, 120):
                self.assert_fits(self.text(*arguments, **of_width(width)), width)
        self.assertGreater(max(map(columns, self.brief(FAILED, **of_width(120)).splitlines())), 100)

    def test_rows_stay_on_one_line_at_80_columns(self):
        text = self.text(*simulated("pause_storm").taps, **of_width(80))
        for heading in ("Hosts", "Points"):
            self.assertTrue(all(re.match(r"  \S", row) for row in section(text, heading)), heading)

    def test_a_terminal_gives_its_width_and_a_file_has_none(self):
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 72, 0, 0))
        self.start("report", "--color=never", FAILED, stdout=device)
        os.close(device)
        self.assertEqual(read_to_end(terminal), self.brief(FAILED, **of_width(72)))
        self.brief("-o", self.folder / "report.txt", FAILED, **of_width(72))
        self.assertEqual((self.folder / "report.txt").read_text(), self.brief(FAILED))


class Points(ProgramTest):
    def rows(self, table, *arguments):
        return list(csv.DictReader(io.StringIO(
            self.text("--format=csv", "--table", table, *arguments))))

    def test_use_is_of_one_direction(self):
        taps = simulated("pause_storm").taps
        rows = {row.split()[0]: row for row in section(self.text("--top=all", *taps), "Hosts")}
        for host in self.json(*taps)["hosts"]:
            shares = re.findall(r"<?([\d.]+)%", rows[host["address"]])
            for share, load in zip(shares, (host["sent"], host["received"]), strict=True):
                self.assertAlmostEqual(float(share), 100 * load["mean_bps"] / host["speed_bps"],
                                       delta=0.1)

    def test_frames_are_those_of_the_point_that_is_named(self):
        report = self.json(*BOTH_SIDES)
        (finding,) = report["findings"]
        own = self.json(next(path for path in BOTH_SIDES if finding["point"] in path.name))
        self.assertEqual(finding["occurrences"][0]["point"], finding["point"])
        self.assertLessEqual(set(finding["frames"]),
                             {frame for it in own["findings"][0]["occurrences"]
                              for frame in it["frames"]})
        frames = ", ".join(map(str, finding["occurrences"][0]["frames"]))
        self.assertIn(f"frames {frames} at point {finding['point']}",
                      unwrapped(self.text(*BOTH_SIDES)))
        self.assertEqual(self.rows("findings", *BOTH_SIDES)[0]["point"], finding["point"])
        self.assertNotIn("point", own["findings"][0])

    def test_an_end_is_seen_at_its_own_host(self):
        taps = simulated("pause_storm").taps
        report = self.json(*taps)
        point_of = {host["address"]: host["point"] for host in report["hosts"]}
        self.assertTrue(report["connections"])
        for connection, row in zip(report["connections"], self.rows("connections", *taps)):
            points = [point_of[end["address"]] for end in connection["ends"]]
            self.assertEqual([end["point"] for end in connection["ends"]], points)
            self.assertEqual([row["a_point"], row["b_point"]], points)

    def test_a_pause_is_named_by_its_host_but_not_a_switch_s(self):
        taps = simulated("pause_storm").taps
        report = self.json(*taps)
        (cause,) = report["causes"]
        (own,) = (it["name"] for it in report["points"] if it["host"] == cause["host"])
        self.assertGreater(len(report["pause"]), 1)
        for rows, nobody in (report["pause"], None), (self.rows("pause", *taps), ""):
            for row in rows:
                self.assertEqual(row["host"], cause["host"] if row["point"] == own else nobody)
        self.assertRegex("\n".join(section(self.text(*taps), "Pauses")), f"{cause['host']} +{own} ")
        self.assertIn("sent by 192.0.2.2", self.brief(STORM))

    def test_estimates_are_marked(self):
        self.assertIn("opcodes", self.json(*BOTH_SIDES)["totals"]["estimated"])
        self.assertNotIn("estimated", self.json(LOSSY)["totals"])
        self.assertRegex(self.text(*BOTH_SIDES), r"(?s)ICRC +about .*opcode are estimates")
        self.assertNotRegex(self.text(LOSSY), "ICRC +about|estimates")

    def test_says_how_points_were_formed(self):
        text = self.text(f"--point=far={BOTH_SIDES[1]}", LOSSY)
        self.assertIn("Points 2, from 2 files; far as --point or --one-point said", unwrapped(text))

    def test_tables_agree_with_json(self):
        taps = simulated("pause_storm").taps
        report = self.json(*taps)
        for table, nested in (("causes", ["cost", "example"]), ("hosts", ["sent", "received"]),
                              ("points", [])):
            for row, record in zip(self.rows(table, *taps), report[table], strict=True):
                flat = {key: value for key, value in record.items()
                        if key in row and not isinstance(value, list)}
                groups = [(key, record[key]) for key in nested]
                for prefix, group in groups + list(zip("ab", record.get("directions", []))):
                    flat.update({f"{prefix}_{key}": value for key, value in group.items()})
                self.assertGreater(len(flat), 10)
                self.assertEqual({key: row[key] for key in flat},
                                 {key: cell(value) for key, value in flat.items()})

    def test_names_stay_text(self):
        names = (b"=\x1b[2J\n\xff%s", "捕".encode() * 70)
        paths = [os.fsencode(self.folder) + b"/" + name for name in names]
        for source, path in zip(BOTH_SIDES, paths):
            shutil.copy(source, path)
        shown = r"=\x1b[2J\x0a\xff%s"
        for text in self.brief(*paths), self.text(*paths):
            self.assert_fits(text)
            self.assertIn(f"between points {shown} and", unwrapped(text))
        self.assertEqual(self.json(*paths)["causes"][0]["points"][0], shown)
        self.assertEqual(self.rows("causes", *paths)[0]["point"], "'" + shown)
