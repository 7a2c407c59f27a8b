"""Several points in one monitor: each packet and finding counts once, as in a report."""

import collections
import json

import frames
from harness import ProgramTest, sample
from rig import Monitor, family, lossy, run

START_US = 1_700_000_000 * 10**6
SECOND_US = 10**6


def counts(lines):
    total = collections.Counter()
    for line in lines:
        total[line["id"], line["cause"]] += line["count"]
    return +total


class Mirrors:
    """Wraps frames for ERSPAN sessions, and keeps their sequence numbers."""

    def __init__(self):
        self.sent = collections.Counter()

    def records(self, second, *sessions):
        """Each session's frames, after all of the session before."""
        wrapped = []
        for session, traffic in enumerate(sessions, 1):
            for frame in traffic:
                wrapped.append(frames.in_erspan(frame, session, self.sent[session]))
                self.sent[session] += 1
        return frames.records(wrapped, START_US + second * SECOND_US)


class Points(ProgramTest):
    def test_files_are_grouped_as_for_a_report_whatever_their_clocks(self):
        near, far = sample("write_drops.sender-side"), self.folder / "far.pcap"
        for shift in "0.03", "-3600":
            with self.subTest(shift=shift):
                run("editcap", "-F", "pcap", "-t", shift, sample("write_drops.receiver-side"), far)
                report = self.json(near, far)
                output = self.run_program("monitor", "-r", near, "-r", far)[0]
                lines = list(map(json.loads, output.splitlines()))
                self.assertEqual(counts(lines), counts(report["findings"]))
                self.assertEqual({it["point"] for it in lines if it["event"] == "ended"},
                                 {report["points"][0]["name"]})
                self.assertEqual([it["points"] for it in lines if it["event"] == "cause"],
                                 [it["points"] for it in report["causes"]])

    def test_counts_outlast_their_connections(self):
        """Two sessions see the same losses, and a third other traffic."""
        mirrors, shared = Mirrors(), lossy(5)
        other = frames.exchange("10.0.1.1", "10.0.1.2", (2, 3), 0, 20)
        monitor = Monitor(self, "--idle-timeout=10", feed=frames.pcap([]))
        for turn in 1, 2:
            monitor.feed(mirrors.records(60 * turn, shared, shared, other))
            monitor.await_total("packets_total", turn * len(shared + other))
            monitor.await_total("findings_total", turn * 5)
            monitor.feed(frames.records([frames.ARP] * 2, START_US + (60 * turn + 30) * SECOND_US))
            monitor.await_total("evicted_connections_total", turn * 6)

        self.assertEqual({name: monitor.total(name + "_total") for name in (
            "packets", "pair_packets", "nak_sequence", "connections", "duplicate_packets")},
            {"packets": 160, "pair_packets": 160, "nak_sequence": 10, "connections": 12,
             "duplicate_packets": 0})
        monitor.stop()
        self.assertEqual(counts(monitor.lines()), {("packet-loss", "before-tap"): 10})

    def test_each_mirror_session_has_its_pauses(self):
        data = frames.exchange("10.0.0.1", "10.0.0.2", (2, 3), 0)
        xoff = frames.pfc(3, 100)
        monitor = Monitor(self, feed=frames.pcap([])
                          + Mirrors().records(0, data + [xoff] * 3, data + [xoff] * 7))
        monitor.await_total("pause_xoff_frames_total", 10)
        series = family(monitor.metrics(), "pause_xoff_frames_total")
        self.assertEqual({name.partition("erspan")[2]: value for name, value in series.items()},
                         {'1"}': 3, '2"}': 7})
