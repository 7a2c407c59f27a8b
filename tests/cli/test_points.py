"""How `report` groups its input into capture points, and what it then does with several."""

import csv
import io
import json
import os
import resource
import signal
import struct
import subprocess

import frames
from clocks import HEADER, moved, records_of
from harness import HEALTHY, LOSSY, PATIENCE, ProgramTest, sample

START_US = 1_700_000_000 * 10**6
SWITCH = 0xFF
A, B = "192.0.2.1", "192.0.2.2"


def mac(station):
    return bytes([2, 0, 0, 0]) + station.to_bytes(2, "big")


def on_wire(frame, source, destination, ttl=64):
    """The ICRC leaves out what a router changes."""
    return mac(destination) + mac(source) + frame[12:22] + bytes([ttl]) + frame[23:]


def address(host):
    return f"10.0.{host // 250}.{host % 250 + 1}"


def ring(hosts, messages=20):
    """What each host's tap sees, as (microseconds, frame), when each sends to the next."""
    taps = [[] for _ in range(hosts)]
    for sender in range(hosts):
        ends = sender, (sender + 1) % hosts
        exchange = frames.exchange(*map(address, ends), (2 * sender + 10, 2 * sender + 11),
                                   1000 * sender, messages)
        for i, frame in enumerate(exchange):
            source, destination = ends[i % 2], ends[1 - i % 2]
            time = START_US + 100 * i + sender % 50
            taps[source].append((time, on_wire(frame, 256 + source, SWITCH)))
            taps[destination].append((time + 5, on_wire(frame, SWITCH, 256 + destination, 63)))
    return [sorted(tap) for tap in taps]


def pcap(timed, shift_us=0):
    return frames.pcap([]) + b"".join(frames.records([f], t + shift_us) for t, f in timed)


def pcapng(interfaces, stop_us=None, drops=0):
    """`interfaces` has the timed frames of each name."""
    def stamp(time):
        return struct.pack("<II", *divmod(time, 1 << 32))

    end = frames.option(0, b"")
    timed = sorted((t, i, f) for i, tap in enumerate(interfaces.values()) for t, f in tap)
    return b"".join([
        frames.block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        *(frames.block(1, struct.pack("<HHI", 1, 0, 0) + frames.option(2, name.encode()) + end)
          for name in interfaces),
        *(frames.block(6, struct.pack("<I", i) + stamp(t) + struct.pack("<II", len(f), len(f)) + f)
          for t, i, f in timed),
        frames.block(5, bytes(4) + stamp(stop_us) + frames.option(5, struct.pack("<Q", drops))
                     + end)
        if stop_us else b"",
    ])


def mirrored(taps):
    """One ERSPAN II session for each tap, numbered from 1."""
    def wrap(frame, session, sequence):
        gre = struct.pack(">HHIHHI", 0x1000, 0x88BE, sequence, 0x1000, session, 0) + frame
        return (frames.MACS + b"\x08\x00"
                + struct.pack(">BBHIBBH", 0x45, 0, 20 + len(gre), 0, 64, 47, 0)
                + bytes([198, 51, 100, 1, 198, 51, 100, 2]) + gre)

    return sorted((t, wrap(f, session, n)) for session, tap in enumerate(taps, 1)
                  for n, (t, f) in enumerate(tap))


def halves(tap):
    return [[it for it in tap if (it[1][6:12] == mac(SWITCH)) == side] for side in (False, True)]


def unpacked(name):
    path = sample(name)
    if path.suffix != ".zst":
        return path.read_bytes()
    return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True,
                          timeout=PATIENCE).stdout


def names(report):
    return [point["name"] for point in report["points"]]


def formations(report):
    return {it for file in report["capture"]["files"] for it in file["formed_by"]}


def results(report):
    return report["totals"], report["connections"], report["findings"]


class PointsTest(ProgramTest):
    def hosts(self, count, messages=20, folder="."):
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        return [self.file(pcap(tap), f"{folder}/host{i}.pcap")
                for i, tap in enumerate(ring(count, messages))]

    def assert_healthy_ring(self, report, hosts, messages=20):
        self.assertEqual(len(report["points"]), hosts)
        self.assertEqual({point["host"] for point in report["points"]},
                         set(map(address, range(hosts))))
        self.assertEqual(report["totals"]["connections"], hosts)
        self.assertEqual(report["totals"]["completed"]["send"]["messages"], hosts * messages)
        self.assertEqual(report["totals"]["retransmitted_packets"], 0)
        self.assertEqual([it["id"] for it in report["findings"] if it["severity"] != "info"], [])


class Files(PointsTest):
    def test_each_host_is_a_point_whatever_its_clock(self):
        for step_us in (0, 30_000, 3600 * 10**6):
            paths = [self.file(pcap(tap, i * step_us), f"host{i}.pcap") for i,
                     tap in enumerate(ring(4))]
            report = self.json(*paths)
            self.assert_healthy_ring(report, 4)
            self.assertEqual([file["points"] for file in report["capture"]["files"]],
                             [[f"host{i}"] for i in range(4)])

    def test_two_taps_on_one_link_stay_apart_if_one_is_shifted_or_late(self):
        for scenario in ("many_qps_drops", "lost_nak", "iwarp_write_tcp_loss"):
            content = unpacked(f"{scenario}.receiver-side")
            records = list(records_of(content))
            for seconds in (0, 30, 3600, -3600):
                for start in (0, len(records) // 2):
                    other = self.file(content[:HEADER]
                                      + b"".join(moved(it, seconds) for it in records[start:]))
                    with self.subTest(scenario, seconds=seconds, start=start):
                        self.assertEqual(len(self.json(sample(f"{scenario}.sender-side"),
                                                       other)["points"]), 2)

    def test_rotated_files_are_one_point_in_any_order(self):
        for name, parts in (("many_qps_drops.sender-side", 201),
                            ("iwarp_write_tcp_loss.sender-side", 5),
                            ("retry_exceeded.sender-side", 7)):
            content = unpacked(name)
            records = list(records_of(content))
            cuts = [len(records) * i // parts for i in range(parts + 1)]
            paths = [self.file(content[:HEADER] + b"".join(records[a:b]), f"part{a}.pcap")
                     for a, b in zip(cuts, cuts[1:])]
            report = self.json(self.file(b"", "empty.pcap"), *paths[1::2], *paths[::2])
            with self.subTest(name):
                self.assertEqual((len(report["points"]), formations(report)), (1, {"rotation"}))
                self.assertEqual(report["totals"], self.json(sample(name))["totals"])

    def test_the_ends_of_long_files_decide(self):
        """Their heads have nothing in common, and their times do not overlap."""
        tap = ring(3, 3000)[0]
        for suffix, pack in (("", bytes), (".zst", lambda it: subprocess.run(
                ["zstd",
                 "-c"], input=it, capture_output=True, check=True, timeout=PATIENCE).stdout)):
            first = self.file(pack(pcap(tap[:8000])), "first.pcap" + suffix)
            for start, points in ((8000, 1), (5000, 2)):
                second = self.file(pack(pcap(tap[start:], 3600 * 10**6)), "second.pcap" + suffix)
                self.assertEqual(len(self.json(first, second)["points"]), points, (suffix, start))

    def test_rotated_halves_of_several_hosts(self):
        paths = []
        for host, tap in enumerate(ring(3)):
            for side, half in enumerate(halves(tap)):
                paths += [self.file(pcap(part), f"{host}-{side}-{i}.pcap")
                          for i, part in enumerate((half[:20], half[20:]))]
        report = self.json(*paths)
        self.assert_healthy_ring(report, 3)
        self.assertEqual(formations(report), {"rotation", "tap"})

    def test_halves_with_different_clocks_are_a_tap(self):
        out, back = halves(ring(3, 100)[0])
        paths = self.file(pcap(out), "tx.pcap"), self.file(pcap(back, 37 * 10**6), "rx.pcap")
        report = self.json(*paths)
        self.assertEqual((names(report), formations(report)), (["tx"], {"tap"}))
        self.assertEqual(results(report), results(self.json("--one-point", *paths)))
        self.assertIn("capture-clock", {it["id"] for it in report["findings"]})

    def test_one_way_links_are_joined_only_if_nothing_else_shows_their_hosts(self):
        exchange = [(START_US + 100 * i, f) for i,
                    f in enumerate(frames.exchange(A, B, (1, 2), 0, 20))]
        up = self.file(pcap([(t, on_wire(f, 1, 2)) for t, f in exchange[::2]]), "up.pcap")
        down = self.file(pcap([(t, on_wire(f, 3, 1)) for t, f in exchange[1::2]]), "down.pcap")
        host = self.file(pcap([(t, on_wire(f, 8 + i % 2, 9 - i % 2)) for i,
                               (t, f) in enumerate(exchange)]), "host.pcap")
        self.assertEqual(names(self.json(up, down)), ["up"])
        self.assertEqual(names(self.json(up, down, host)), ["up", "down", "host"])

    def test_a_file_without_rdma_joins_only_a_lone_point(self):
        idle = self.file(frames.pcap([frames.ARP]), "idle.pcap")
        hosts = self.hosts(3)
        self.assertEqual(names(self.json(hosts[0], idle)), ["host0"])
        self.assertEqual(names(self.json(*hosts, idle)), ["host0", "host1", "host2", "idle"])

    def test_pipes_are_grouped_as_files_are(self):
        first, *others = self.hosts(3)
        report = self.json("-", *others, input=first.read_bytes())
        self.assert_healthy_ring(report, 3)
        self.assertEqual(report["capture"]["files"][0]["name"], "standard input")


class Folders(PointsTest):
    def test_order_names_and_what_is_skipped(self):
        self.hosts(11, folder="run/a")
        self.file(b"not a capture\n", "run/notes.txt")
        self.file(b"hidden", "run/.hidden")
        (self.folder / "run/loop").symlink_to(self.folder)
        output, errors = self.run_program("report", "--format=json", self.folder / "run")
        report = json.loads(output)
        self.assertEqual(names(report), [f"host{i}" for i in range(11)])
        (skipped,) = report["capture"]["skipped"]
        self.assertIn("looks like text", skipped["reason"])
        self.assertIn(f"skipping {skipped['name']}", errors)

    def test_names_that_are_alike(self):
        paths = ["x/a/tap.pcap", "y/a/tap.pcap", "b/tap.pcap", "b/10.0.0.1.pcap",
                 "b/10.0.0.1.pcapng"]
        for path, tap in zip(paths, ring(5)):
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            self.file(pcap(tap), path)
        self.assertEqual(names(self.json(*paths, cwd=self.folder)),
                         ["x/a/tap", "y/a/tap", "b/tap", "10.0.0.1", "10.0.0.1#2"])

    def test_refusals(self):
        self.assert_refused(["report", self.folder], "holds no file")
        text = self.file(b"not a capture\n", "notes.txt")
        self.assert_refused(["report", self.folder], "no capture", text)
        self.assert_refused(["report", HEALTHY, text], text, "not a pcap")
        capture, *_ = self.hosts(2, folder="run")
        self.assert_refused(["report", "-o", capture, capture.parent], capture)

    def test_more_points_than_descriptors_or_than_one_reader_takes(self):
        self.hosts(1100, messages=2)
        report = self.json("--threads=8", self.folder,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
        self.assertEqual(len(report["points"]), 1100)
        self.assertEqual(report["totals"]["completed"]["send"]["messages"], 2200)


class Overrides(PointsTest):
    def test_point(self):
        hosts = self.hosts(4)
        report = self.json(f"--point=rack \x1b={hosts[0]},{hosts[2]}", self.folder)
        self.assertEqual(names(report), [r"rack \x1b", "host1", "host3"])
        self.assertEqual([file["formed_by"] for file in report["capture"]["files"]],
                         [["user"], ["user"], [], []])
        self.assertNotIn("\x1b", self.text("-v", f"--point=rack \x1b={hosts[0]}", self.folder))

    def test_point_parts_what_would_be_a_tap(self):
        paths = [self.file(pcap(half), f"{i},.pcap") for i, half in enumerate(halves(ring(3)[0]))]
        self.assertEqual(names(self.json(f"--point=a={paths[0]}", f"--point=b={paths[1]}")),
                         ["a", "b"])
        self.assertEqual(names(self.json(f"--point=a={paths[0]}", f"--point=a={paths[1]}")), ["a"])

    def test_one_point(self):
        self.assertEqual(names(self.json("--one-point", *self.hosts(3))), ["host0"])
        self.assertEqual(names(self.json("--one-point", self.file(pcap(mirrored(ring(3)))))),
                         ["capture"])

    def test_wrong_usage(self):
        for value in ("name", "=a.pcap", "name="):
            self.assert_refused(["report", "--point", value], "--point")
        self.assert_refused(["report", "--point", "a=absent.pcap"], "absent.pcap")
        self.assert_refused(["report", "--one-point", f"--point=a={HEALTHY}"], "contradict")


class Streams(PointsTest):
    def test_sessions_on_any_number_of_threads_and_from_a_pipe(self):
        content = pcap(mirrored(ring(64, 40)))
        report = self.json("--threads=1", self.file(content))
        self.assert_healthy_ring(report, 64, 40)
        self.assertEqual(names(report), [f"198.51.100.1-erspan{i}" for i in range(1, 65)])
        self.assertEqual(formations(report), {"session"})
        self.assertEqual(self.json("--threads=5", self.file(content)), report)
        self.assert_healthy_ring(self.json("-", input=content), 64, 40)

    def test_near_the_cap_on_connections(self):
        path = self.file(pcap(mirrored(ring(8, 400))))
        self.assert_healthy_ring(self.json("--max-connections=100", "--threads=3", path), 8, 400)

    def test_interfaces_with_clocks_of_their_own(self):
        taps = {f"eth{i}": [(t + i * 30_000, f) for t, f in tap] for i,
                tap in enumerate(ring(3, 400))}
        report = self.json(self.file(pcapng(taps)))
        self.assert_healthy_ring(report, 3, 400)
        self.assertEqual((names(report), formations(report)), (list(taps), {"interface"}))

    def test_halves_in_one_stream_are_one_point(self):
        taps = [half for tap in ring(3) for half in halves(tap)]
        for content in (pcap(mirrored(taps)), pcapng({f"p{i}": tap for i, tap in enumerate(taps)})):
            self.assert_healthy_ring(self.json(self.file(content)), 3)

    def test_a_hasty_choice_is_put_right(self):
        """The halves show no common pair of hosts until long after both have begun."""
        def one_way(peer, source, destination, start_us):
            hosts = (A, peer) if source == 1 else (peer, A)
            return [(START_US + start_us + 10 * i,
                     on_wire(frames.roce(*hosts, 7, i, 0x24, bytes(1000)), source, destination))
                    for i in range(400)]

        out = one_way("192.0.2.2", 1, 2, 0) + one_way("192.0.2.3", 1, 3, 4000)
        back = one_way("192.0.2.3", 3, 1, 0)
        report = self.json(self.file(pcapng({"tx": out, "rx": back})))
        self.assertEqual((names(report), formations(report)), (["capture"], {"tap"}))
        self.assertEqual(report["capture"]["rdma_packets"], 1200)

    def test_drops_count_once_and_at_their_own_point(self):
        timed = mirrored(ring(3, 100))
        del timed[400]
        report = self.json(self.file(pcapng({"eth0": timed}, timed[-1][0], drops=9)))
        self.assertEqual(report["capture"]["dropped_packets"], 9)
        self.assertEqual(report["capture"]["mirror_dropped_packets"], 1)

    def test_more_sessions_than_the_cap(self):
        output, errors = self.run_program("report", "--format=json",
                                          self.file(pcap(mirrored(ring(260, 2)))))
        self.assertEqual(len(json.loads(output)["points"]), 256)
        self.assertIn("more than 256 capture points", errors)

    def test_monitor_has_the_same_points(self):
        result = self.folder / "report.json"
        for taps, count in ((ring(4), 4), (halves(ring(4)[0]), 1)):
            stream, _ = self.run_program("monitor", "-r", self.file(pcap(mirrored(taps))),
                                         "--report", result)
            self.assertEqual(len(json.loads(result.read_text())["points"]), count)
            self.assertNotIn('"duplicates"', stream)


class SeveralPoints(PointsTest):
    def test_threads_change_nothing(self):
        self.hosts(9)
        self.assertEqual(self.json("--threads=1", self.folder),
                         self.json("--threads=4", self.folder))

    def test_a_damaged_file_costs_only_its_end(self):
        hosts = self.hosts(3)
        hosts[1].write_bytes(hosts[1].read_bytes()[:-10])
        output, errors = self.run_program("report", "--format=json", self.folder, status=3)
        report = json.loads(output)
        self.assertEqual([bool(it["problem"]) for it in report["capture"]["files"]],
                         [False, True, False])
        self.assertEqual((len(report["points"]), report["totals"]["connections"]), (3, 3))
        self.assertIn(str(hosts[1]), errors)

    def test_filter_and_selection(self):
        self.hosts(4)
        self.assertEqual(self.json("--filter", f"host {address(0)}",
                                   self.folder)["totals"]["connections"], 2)
        report = self.json("--host", address(0), self.folder)
        self.assertEqual((len(report["connections"]), report["totals"]["connections"]), (2, 4))

    def test_a_window_is_the_same_time_at_all_points(self):
        taps = ring(3)
        taps[1] = taps[1][20:]
        paths = [self.file(pcap(tap), f"host{i}.pcap") for i, tap in enumerate(taps)]
        for inputs in (paths, [self.file(pcap(mirrored(taps)))]):
            report = self.json("--from=1.99ms", "--to=2.99ms", *inputs)
            self.assertEqual(len(report["points"]), 3)
            self.assertEqual(report["totals"]["completed"]["send"]["messages"], 3 * 5)
        self.assert_refused(["report", "--from=10", *paths], "outside the capture")

    def test_a_window_keeps_the_findings_and_causes_in_it(self):
        for paths in ([LOSSY],
                      [sample(f"many_qps_drops.{it}-side") for it in ("sender", "receiver")]):
            whole, window = self.json(*paths), self.json("--from=0", *paths)
            for key in ("findings", "causes"):
                self.assertEqual([it["id"] for it in window[key]], [it["id"] for it in whole[key]])
            self.assertIn("lossy-link", [it["id"] for it in window["causes"]])

    def test_each_clock_is_mended(self):
        taps = ring(3, 200)
        taps[1] = taps[1][400:] + taps[1][:400]
        report = self.json(*(self.file(pcap(tap), f"{i}.pcap") for i, tap in enumerate(taps)))
        self.assertEqual(report["totals"]["retransmitted_packets"], 0)
        self.assertIn("capture-clock", {it["id"] for it in report["findings"]})

    def test_series_are_by_point_up_to_a_cap(self):
        self.hosts(18)
        output, errors = self.run_program("report", "--format=csv", "--table=timeline", self.folder)
        rows = list(csv.DictReader(io.StringIO(output)))
        self.assertEqual({row["point"] for row in rows}, {f"host{i}" for i in range(16)})
        self.assertIn("2 of the 18 points have no series", errors)
        self.assertIn("host17", self.text("--format=html", self.folder))

    def test_summaries_stand_for_their_captures(self):
        hosts = self.hosts(3)
        summaries = [path.with_suffix(".summary") for path in hosts[:2]]
        for capture, summary in zip(hosts, summaries):
            self.text("--format=summary", "-o", summary, capture)
        report = self.json(*summaries, hosts[2])
        self.assert_healthy_ring(report, 3)
        self.assertEqual((names(report), formations(report)),
                         (["host0", "host1", "host2"], {"summary"}))
        self.assert_refused(["report", "--one-point", *summaries], "cannot be joined")
        self.assert_refused(["report", "--from=1", *summaries], "--from")

    def test_an_interrupt_while_pipes_are_copied_gives_what_came(self):
        first, *others = self.hosts(3)
        fifo = self.folder / "fifo"
        os.mkfifo(fifo)
        process = self.start("report", "--format=json", fifo, *others)
        with open(fifo, "wb", buffering=0) as pipe:
            # More than a pipe holds, so that the copying has begun when this returns.
            pipe.write(first.read_bytes() + frames.records([frames.ARP] * 4000, START_US + 10**4))
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=PATIENCE)
        report = json.loads(output)
        self.assertEqual((process.returncode, report["capture"]["interrupted"]), (3, True))
        self.assertEqual(report["totals"]["connections"], 3)


class Stop(PointsTest):
    def test_silence_before_the_stop_shows_that_a_qp_gave_up(self):
        answered = list(enumerate(frames.exchange(A, B, (1, 2), 0)))
        tries = [(1000 + 70_000 * i, frames.roce(A, B, 2, 3)) for i in range(4)]
        timed = [(START_US + time, frame) for time, frame in answered + tries]

        def gave_up(stop_us):
            report = self.json(self.file(pcapng({"eth0": timed}, stop_us)))
            (summary,) = (it["summary"] for it in report["findings"]
                          if it["id"] == "retry-exceeded")
            return "then gave up" in summary

        self.assertFalse(gave_up(None))
        self.assertFalse(gave_up(timed[-1][0] + 1000))
        self.assertTrue(gave_up(timed[-1][0] + 60 * 10**6))
