"""Every screen, against what the report and the dump say of the same capture."""

import random
import re

import frames
from clocks import spoiled
from console import Top, TopTest
from harness import FAILED, HEALTHY, LOSSY, MANY, STORM, sample

SIZES = (80, 24), (200, 50)
MANY_SENDERS = sample("many_qps_drops.sender-side")
BRAILLE = "[\u2801-\u28ff]"


class Header(TopTest):
    def test_counts_are_the_reports(self):
        report = self.json(LOSSY)
        totals = report["totals"]
        self.browse(LOSSY).shows(rf"ended: {report['capture']['packets']} packets",
                                 rf"Resent +{totals['retransmitted_packets']} ",
                                 rf"NAKs +{totals['nak_sequence']} ", r"Drops +0 ",
                                 r"Paused +unknown ", r"Connections \(1\)", "1 warning")

    def test_a_bad_clock_is_mended_as_in_the_report(self):
        forms, report = spoiled(LOSSY.read_bytes()), self.json(LOSSY)
        for cause in "order", "offset", "stray":
            self.browse(self.file(forms[f"capture-clock:{cause}"], cause)).shows(
                rf"ended: {report['capture']['packets']} packets", "2 warnings",
                rf"Resent +{report['totals']['retransmitted_packets']} ")
        self.browse(self.file(forms["short-snaplen"])).shows("NAKs +unknown ")

    def test_a_sparkline_shows_when_it_happened(self):
        early = frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 1000, messages=50)
        capture = frames.pcap(early, 0) + frames.records([frames.ARP], 10**6)
        self.browse(self.file(capture)).shows(r"Packets +100/s ▇_______ ")

    def test_rates_of_a_paced_file_are_in_its_own_time(self):
        # One packet in 100 us, after a first second that a mean would include.
        steady = frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 0, messages=8000)
        capture = frames.pcap([frames.ARP], 0) + frames.records(steady, 5000)
        top = Top(self, "-r", self.file(capture), "--speed", "0.01", size=(200, 50))
        rate = r"(9\d\d\d|10\.\dk)"
        top.shows("replay at 0.01x", rf"Packets +{rate}/s", rf"^ +1 .* RC .*b/s +{rate} ")
        top.quit()

    def test_drops_that_a_file_states(self):
        packets = frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 0)
        self.browse(self.file(frames.pcapng(packets, b"eth0", 10**11, 1234))).shows(r"Drops +1,234")


class OneConnection(TopTest):
    def test_panes_one_at_a_time(self):
        end = self.json(LOSSY)["connections"][0]["ends"][0]
        top = self.browse(LOSSY)
        top.press("Enter")
        top.shows("Connection 1 +A 192.0.2.1/20 +B 192.0.2.2/24", "packet-loss:after-tap",
                  rf"Packets +{end['packets']} ", rf"Resent +{end['retransmitted_packets']} +0")
        top.press("Tab")
        top.shows(r"End A: request to ACK, \d+ samples", "█", r"min +p50 +mean +p90 +p99 +max")
        top.press("Right")
        top.shows("N NAK +r resend", BRAILLE, r"│.*N", r"│.*r")
        top.press("Tab")
        top.shows(r"Frame +Time 192.0.2.1/20 +192.0.2.2/24", "WRITE First.*▶│")
        top.press("End")
        top.shows("│◀.*Acknowledge")
        top.escape("End A +End B +Goodput")
        top.quit()

    def test_all_panes_together_when_large(self):
        top = self.browse(LOSSY, size=(200, 50))
        top.press("Enter")
        top.shows("Completed write", "request to ACK", BRAILLE, "WRITE First")

    def test_down_to_a_packets_fields(self):
        dump = self.run_program("dump", LOSSY)[0]
        frame, psn = re.search(r"(\d+) .* psn (\d+) .*NAK: sequence", dump).groups()
        top = self.browse(LOSSY)
        top.press("Enter")
        top.shows("Connection 1")
        top.press("n")
        top.selects(rf"^ +{frame} .*psn {psn}, NAK: sequence error")
        top.press("Enter")
        top.shows(f"Frame {frame} at .*192.0.2.2/24 > 192.0.2.1/20", "nak, refuses")
        top.press("NPage", "NPage")
        top.shows(rf"PSN +{psn}")
        top.press("End")
        top.shows("0000  02 00 00 00 00 01 02 00")
        top.press("Home", "Right")
        top.shows(f"Frame {int(frame) + 1} at", "retransmission")
        top.press("Escape")
        top.selects(rf"^ +{int(frame) + 1} ")

    def test_the_ladder_has_nanoseconds_where_packets_are_that_close(self):
        packets = frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 0)
        in_nanoseconds = bytes.fromhex("4d3cb2a1") + frames.pcap(packets)[4:]
        for capture, times in ((frames.pcap(packets), (r"\+0\.000100 ", r"\+0\.000200 ")),
                               (in_nanoseconds, (r"\+0\.000000100 ", r"\+0\.000000200 "))):
            top = self.browse(self.file(capture), size=(80, 24))
            top.press("Enter")
            top.shows(r"Packets +3 +3")
            top.press("Enter")
            top.shows(*times, "SEND Only psn 1")

    def test_reopening_at_once(self):
        top = self.browse(LOSSY)
        top.press("Enter")
        top.shows("Completed write")
        top.press("BSpace", "Enter", "Tab")
        top.shows("request to ACK")

    def test_zoom_and_the_other_end(self):
        top = self.browse(LOSSY)
        top.press("Enter")
        top.shows("Connection 1")
        top.press("Tab", "Tab")
        top.shows("44.7 ms across")
        top.press("+")
        top.shows("22.4 ms across")
        top.press("-", "e")
        top.shows("44.7 ms across", "End B", "asked for nothing")

    def test_says_when_packets_have_left_the_ring(self):
        top = self.browse(LOSSY, "--ring", "64K")
        top.press("Enter", "Enter")
        top.shows("Earlier packets have left the ring")

        packets = frames.exchange("10.0.0.1", "10.0.0.2", (5, 6), 0) + [frames.ARP] * 2000
        top = self.browse(self.file(frames.pcap(packets)), "--ring", "64K")
        top.press("Enter")
        top.shows(r"Packets +3 +3")
        top.press("Enter")
        top.shows("This connection's packets have left the ring")

    def test_iwarp_has_ports_and_bytes(self):
        capture = sample("iwarp_write_crc")
        port = self.json(capture)["connections"][0]["ends"][0]["port"]
        top = self.browse(capture, size=(200, 50))
        top.shows(rf"^. +1 .*/{port} .* iWARP ")
        top.type("/#1\n")
        top.lists([1])
        top.press("Enter")
        self.assertNotIn("PSN", top.shows(rf"TCP port +{port} ", "Byte plot", "bytes sent",
                                          "MPA [Rr]equest"))


class Fabric(TopTest):
    def test_a_storm(self):
        for size in SIZES:
            top = self.browse(STORM, "--link-speed", "100G", size=size)
            top.press("2")
            top.shows(r"Paused +>99.9% ▇+", r"^ 02:00:00:00:00:02 +3 >99.9% \[█+\] +866 .* ▇{15}",
                      "No CE marks and no CNPs")

    def test_the_strip_shows_when_a_priority_was_paused(self):
        # At 1 Gb/s, 65,535 quanta are 33.6 ms. The XON ends the second pause after 10 ms.
        capture = (frames.pcap([frames.pfc(3, 65535)], 0)
                   + frames.records([frames.pfc(5, 65535)], 50_000)
                   + frames.records([frames.pfc(5, 0)], 60_000)
                   + frames.records([frames.ARP], 100_000))
        top = self.browse(self.file(capture), "--link-speed", "1G")
        top.press("2")
        top.shows(r" 3 +33.6% .* ▇{6}[▁-▇]_{13}$", r" 5 +10.0% .* _{9}[_▁]▇▇[_▁]_{7}$")
        top.press("Down")
        top.shows("priority 5: paused for 10.0 ms")

    def test_without_a_link_speed_there_is_no_share(self):
        top = self.browse(STORM)
        top.press("2")
        top.shows("Paused +no speed", "--link-speed", "XOFF frames")

    def test_marks_and_notifications(self):
        capture = sample("ecn_answered")
        totals = self.json(capture)["totals"]
        for size in SIZES:
            top = self.browse(capture, size=size)
            top.press("2")
            top.shows("No PFC frames visible",
                      rf"All on priority 3 +{totals['ecn_ce']} +[\d.]+% +{totals['cnp']}")


class Findings(TopTest):
    def test_advice_and_the_way_to_the_connection(self):
        finding = self.json(FAILED)["findings"][0]
        top = self.browse(FAILED, size=(200, 50))
        top.press("3")
        top.shows(f"error .*{finding['id']}", "Advice +" + re.escape(finding["advice"][:60]))
        top.press("Enter")
        top.shows(f"Connection {finding['connections'][0]} +A ")
        top.escape("Advice")

    def test_order_and_episodes(self):
        top = self.browse(MANY)
        top.press("3")
        top.shows("worst first")
        top.press("s")
        times = re.findall(r"^ (?:error|warning|info) .*\+([\d.]+)$", top.shows("newest first"),
                           re.MULTILINE)
        self.assertGreater(len(times), 1)
        self.assertEqual(times, sorted(times, reverse=True))
        top.press("e", "Down")
        number, frame = re.search(r"Episode .* connection (\d+), frame (\d+)",
                                  top.shows("Episode ")).groups()
        top.press("Enter")
        top.shows(f"Connection {number} ")
        top.selects(rf"^ +{frame} ")

    def test_the_latest_of_many_episodes(self):
        capture = self.generate("--packets", 20000, "--connections", 8, "--losses", 10000,
                                "--snaplen", 128)
        nak = re.findall(r"(\d+) .*NAK: seq", self.run_program("dump", capture)[0])
        top = self.browse(capture)
        top.press("3", "s")
        frame = re.search(r"Latest .* frame (\d+)", top.shows("newest first", "Latest"))[1]
        self.assertGreater(len(nak), 50)
        self.assertGreater(int(frame), int(nak[-10]))

    def test_all_connections_with_a_finding(self):
        finding = self.json(MANY_SENDERS)["findings"][1]
        top = self.browse(MANY_SENDERS)
        top.press("3", "Down", "c")
        top.shows(rf"Filter: {finding['id']}\S* \({len(finding['connections'])} of 16 ")

    def test_nothing_wrong(self):
        top = self.browse(HEALTHY)
        top.press("Tab", "Tab", "Enter", "e", "c")
        top.shows("Nothing wrong was found")


class Everything(TopTest):
    def test_help(self):
        top = self.browse(LOSSY)
        top.press("3", "?")
        top.shows(r"Help\n Findings .*\n Enter +Go to the connection", "Everywhere")
        top.press("End")
        top.shows("99th percentile")
        top.escape("Advice")

    def test_captures_without_rdma(self):
        for packets, words in ([], "No packets"), ([frames.ARP] * 3, "Only: 3 ARP"):
            top = self.browse(self.file(frames.pcap(packets)))
            top.shows(words)
            top.press("Enter", "Down", "g", "Enter", "2", "Down", "5", "Enter", "4", "Enter",
                      "3", "Enter")
            top.shows("no RDMA packets to judge, so nothing was analysed")
            top.quit()

    def test_a_damaged_file_is_shown_as_far_as_it_goes(self):
        top = self.browse(self.file(LOSSY.read_bytes()[:100_000]))
        top.shows(r"Connections \(1\)", "cut short")
        self.assertIn("cut short", top.quit(status=3))

    def test_any_keys_at_any_size(self):
        keys = ("Enter Enter Enter Tab BTab Up Down Down Left Right PPage NPage Home End BSpace "
                "1 2 3 4 5 f n N + - e g s i c < > [ ] ? Space").split()
        sizes = [*SIZES, (1, 1), (2, 40), (200, 1), (13, 3), (40, 12), (141, 37), (600, 8)]
        chance = random.Random(1)
        busy = self.generate("--packets", 5000, "--connections", 50, "--pauses", 5000,
                             "--marks", 20000, "--losses", 5000, "--mixed")
        for capture in busy, sample("ipv6_mixed"), sample("ud_pingpong"), sample("iwarp_rping"):
            top = self.browse(capture, "--link-speed", "100G")
            for size in sizes * 2:
                top.resize(*size)
                for _ in range(5):
                    top.press(*chance.choices(keys, k=8))
            top.resize(80, 24)
            top.quit()
