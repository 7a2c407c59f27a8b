"""Causes in the stream and the metrics: when they begin, get worse and end."""

import json
import subprocess

import frames
from harness import FAILED, PATIENCE, ROOT, STORM, ProgramTest, sample
from rig import CableTest, Monitor, add_cable, family, lossy, two_links

START_US = 1_700_000_000 * 10**6
SECOND_US = 10**6
XOFF, XON = frames.pfc(3, 65535), frames.pfc(3, 0)
STORM_FRAMES = [XOFF] * 2000 + [XON]


def in_minute(minute, traffic):
    """A frame half a minute later concludes the episodes, as the clock does on an interface."""
    start_us = START_US + 60 * minute * SECOND_US
    return (frames.records(traffic, start_us)
            + frames.records([frames.ARP], start_us + 30 * SECOND_US))


def turned(frame):
    """As it comes from the host that sends the pauses."""
    return frame[6:12] + frame[:6] + frame[12:]


def states(monitor, cause_id):
    return [line["state"] for line in monitor.lines(event="cause", id=cause_id)]


class Causes(ProgramTest):
    def test_a_file_streams_each_cause_of_its_report_once(self):
        told = 0
        for capture in (FAILED, *sorted(ROOT.glob("pcaps/congestion/*.pcap*"))):
            with self.subTest(capture=capture.name):
                monitor = self.run_program("monitor", "--link-speed=100G", "-r", capture)[0]
                lines = [line for line in map(json.loads, monitor.splitlines())
                         if line["event"] == "cause"]
                causes = self.json("--link-speed=100G", capture)["causes"]
                self.assertEqual([{key: line[key] for key in cause}
                                  for line, cause in zip(lines, causes, strict=True)], causes)
                self.assertLessEqual({(line["state"], line["count"]) for line in lines},
                                     {("new", 0)})
                told += len(lines)
        self.assertGreater(told, 5)

    def test_an_active_cause_is_a_series(self):
        monitor = Monitor(self, "--link-speed=100G", feed=STORM.read_bytes())
        monitor.await_line(event="cause")
        metrics = monitor.metrics()
        self.assertEqual(family(metrics, "cause_active"), {
            'cause_active{id="pfc-storm",cause="",severity="error",host="192.0.2.2",'
            'point="stdin",next_point=""}': 1})
        self.assertEqual(metrics['active_causes{severity="error"}'], 1)
        subprocess.run(["promtool", "check", "metrics"], input=monitor.page(), text=True,
                       check=True, timeout=PATIENCE)
        monitor.stop()
        self.assertEqual(states(monitor, "pfc-storm"), ["new"])

    def test_a_storm_ends_and_only_another_storm_brings_it_back(self):
        monitor = Monitor(self, "--link-speed=100G", "--cause-timeout=1",
                          feed=frames.pcap(STORM_FRAMES))
        monitor.await_line(event="cause", state="over")
        self.assertEqual(family(monitor.metrics(), "cause_active"), {})
        self.assertEqual(monitor.total("active_causes"), 0)

        # The loss is told only after two looks that have seen the short pauses before it.
        monitor.feed(in_minute(1, [XOFF, XON] * 5 + lossy(8)))
        monitor.await_line(event="cause", id="lossy-link")
        self.assertEqual(states(monitor, "pfc-storm"), ["new", "over"])

        monitor.feed(in_minute(2, STORM_FRAMES))
        monitor.wait_until(lambda: states(monitor, "pfc-storm").count("over") == 2)
        self.assertEqual(monitor.stop()["causes"][0]["id"], "pfc-storm")
        self.assertEqual(states(monitor, "pfc-storm"), ["new", "over"] * 2)

    def test_it_is_told_again_when_it_gets_worse_and_not_when_it_goes_on(self):
        traffic = lossy(40)
        monitor = Monitor(self, feed=frames.pcap([]) + in_minute(0, traffic[:8]))
        monitor.await_line(event="cause", id="lossy-link", severity="info")
        monitor.feed(in_minute(1, traffic[8:160]))
        monitor.await_line(event="cause", id="lossy-link", severity="warning")
        monitor.feed(in_minute(2, traffic[160:]))
        monitor.await_total("packets_total", len(traffic))
        monitor.stop()
        self.assertEqual(states(monitor, "lossy-link"), ["new", "worse"])

    def test_old_pauses_are_not_held_against_later_connections(self):
        def work(qp, pauses):
            """The sender waits through every pause for its ACK."""
            plain = frames.exchange("10.0.0.1", "10.0.0.2", (qp, qp + 1), 1000 * qp, 40)
            return [frame for send, ack in zip(plain[::2], plain[1::2])
                    for frame in (send, *pauses, turned(ack))]

        monitor = Monitor(self, "--link-speed=100G", "--idle-timeout=10", "--cause-timeout=1",
                          "--ignore=pfc-ignored",
                          feed=frames.pcap([]) + frames.records(work(2, [XOFF] * 4), START_US))
        monitor.await_line(event="cause", id="slow-receiver", state="over")
        monitor.feed(frames.records([frames.ARP], START_US + 55 * SECOND_US)
                     + frames.records([XOFF, XON, *work(6, [])], START_US + 60 * SECOND_US))
        monitor.await_total("packets_total", 160)
        self.assertEqual([it["id"] for it in monitor.stop()["causes"]], [])
        self.assertEqual(states(monitor, "slow-receiver"), ["new", "over"])

    def test_a_storm_is_not_blamed_for_connections_that_began_after_it(self):
        send, ack = frames.exchange("10.0.0.1", "10.0.0.2", (2, 3), 0, 1)
        later = [frames.roce("10.0.0.1", "10.0.0.2", 9, psn, body=bytes(4096))
                 for psn in range(300)]
        capture = self.file(frames.pcap([send, turned(ack), *STORM_FRAMES])
                            + frames.records(later, START_US + 60 * SECOND_US))
        cause = self.json("--link-speed=100G", capture)["causes"][0]
        self.assertEqual((cause["id"], cause["host"], cause["connections"]),
                         ("pfc-storm", "10.0.0.2", [1]))

    def test_its_series_are_bounded(self):
        def storm_from(i):
            mac = bytes([2, 0, 0, 1, 0, i])
            data = frames.roce(f"10.1.{i}.1", "10.0.0.1", 5, 0)
            return [data[:6] + mac + data[12:], XOFF[:6] + mac + XOFF[12:]]

        data, pauses = zip(*map(storm_from, range(70)))
        monitor = Monitor(self, "--link-speed=1G", feed=frames.pcap([*data, *pauses * 30]))
        monitor.await_total("active_causes", 70)
        self.assertEqual(len(family(monitor.metrics(), "cause_active")), 64)

    def test_two_links_of_one_sender_are_two_series(self):
        monitor = Monitor(self, "--link-speed=100G", feed=two_links())
        monitor.await_total("pause_xoff_frames_total", 2005)
        sender = 'pause_xoff_frames_total{sender="02:00:00:00:00:02",priority="3"'
        self.assertEqual(family(monitor.metrics(), "pause_xoff_frames_total"),
                         {sender + ',link="0"}': 5, sender + ',link="1"}': 2000})
        self.assertEqual(monitor.await_line(event="ongoing", id="pfc-storm")["interface"], "1")


class Interfaces(CableTest):
    def test_each_is_a_point_and_no_series_appears_twice(self):
        add_cable("tx1", "rx1")
        monitor = Monitor(self, "-i", "rx0", "-i", "rx1", "--link-speed=10M")
        for cable, capture in ("tx0", "rc_write"), ("tx1", "rc_read"):
            self.replay(sample(capture), "--topspeed", into=cable)
        # Equal frames that a busy machine sends in a burst would be taken for copies.
        storm = self.file(frames.pcap([frames.pfc(3, 65535 - i) for i in range(200)]))
        self.replay(storm, "--pps=400", into="tx1")
        self.replay(self.file(frames.pcap([XOFF, XON]), "short.pcap"), "--topspeed")
        self.assertEqual(monitor.await_line(event="cause", id="pfc-storm")["points"], ["rx1"])
        monitor.await_total("pause_xoff_frames_total", 201)

        series = [line.rpartition(" ")[0] for line in monitor.page().splitlines()
                  if not line.startswith("#")]
        self.assertEqual(len(series), len(set(series)))
        sender = 'pause_xoff_frames_total{sender="02:00:00:00:00:02",priority="3"'
        self.assertEqual(family(monitor.metrics(), "pause_xoff_frames_total"),
                         {sender + ',link="rx0",point="rx0"}': 1,
                          sender + ',link="rx1",point="rx1"}': 200})
