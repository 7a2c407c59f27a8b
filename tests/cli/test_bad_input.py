"""Input that is missing, damaged or beside the point, and output that cannot be written."""

import fcntl
import json
import os
import resource
import signal
import subprocess
import termios
from pathlib import Path

import frames
from harness import (FAILED, HEALTHY, LOSSY, PATIENCE, ProgramTest, section, unwrapped, wait_until)
from variants import rewrap

TRAFFIC = frames.exchange("192.0.2.1", "192.0.2.2", (17, 18), 1000)


class UnreadableInput(ProgramTest):
    def test_one_line_names_the_file_and_the_cause(self):
        cases = {
            self.folder / "missing.pcap": "No such file",
            self.file(b"", "nothing.pcap"): "empty",
            self.file(b"Dear reader, this is no capture.\n" * 9, "letter.pcap"): "pcap",
            self.folder: "directory",
        }
        for path, cause in cases.items():
            for name in ("report", "dump"):
                self.assert_refused([name, path], path, cause)

    def test_one_bad_file_among_several(self):
        self.assert_refused(["report", HEALTHY, self.folder / "missing"], "missing")

    def test_empty_standard_input(self):
        self.assert_refused(["report", "-"], "standard input", input=b"")

    def test_name_cannot_control_the_terminal(self):
        self.assert_refused(["report", b"a\x1b[2J\n\xff"], r"a\x1b[2J\x0a\xff")


class DamagedInput(ProgramTest):
    def test_cut_file_gets_its_report_a_warning_and_status_3(self):
        path = self.file(frames.pcap(TRAFFIC)[:-10])
        text, errors = self.run_program("report", "-v", path, status=3)
        self.assertRegex(errors, rf"\Arocescope: warning: [^\n]*{path}[^\n]*\n\Z")
        self.assertIn("INCOMPLETE", text)
        self.assertIn("Verb mix", text)

        capture = self.json(path, status=3)["capture"]
        self.assertEqual((capture["packets"], capture["complete"]), (len(TRAFFIC) - 1, False))
        self.assertIn(capture["files"][0]["problem"], errors)
        self.assertEqual(self.run_program("dump", path, status=3)[0].count("\n"), len(TRAFFIC) - 1)

    def test_damage_outranks_fail_on(self):
        self.text("--fail-on", "warning", self.file(LOSSY.read_bytes()[:-10]), status=3)

    def test_malformed_packet_is_counted_and_passed(self):
        no_aeth = frames.roce("192.0.2.7", "192.0.2.8", 5, 5, frames.ACKNOWLEDGE, b"")
        path = self.file(frames.pcap([no_aeth, *TRAFFIC]))
        report = self.json(path)
        self.assertEqual(report["capture"]["malformed_packets"], 1)
        self.assertEqual(report["totals"]["completed"]["send"]["messages"], 3)
        self.assertIn("1 packet malformed", self.text(path))
        self.assertIn("malformed: ", self.run_program("dump", path)[0].splitlines()[0])


TCP_TO_SSH = bytes.fromhex("c350 0016 00000001 00000000 5002 ffff 0000 0000")


class NoRdma(ProgramTest):
    def advice(self, packets, *options):
        text = self.text(*options, self.file(frames.pcap(packets)))
        self.assertIn("so nothing was analysed", text)
        self.assertNotIn("Nothing wrong", text)
        self.assertNotIn("Nothing serious", text)
        return unwrapped(" ".join(section(text, "No RDMA packets")))

    def test_a_hosts_own_traffic_suggests_kernel_bypass(self):
        packets = [frames.ARP, rewrap.outer_udp(53, bytes(30)), rewrap.outer_udp(53, bytes(30)),
                   rewrap.outer_ip(89, bytes(30)), rewrap.outer_ip(6, TCP_TO_SSH),
                   frames.MACS + b"\x88\xf7" + bytes(46)]
        advice = self.advice(packets)
        for words in ("UDP port 53 (DNS): 2", "IP protocol 89 (OSPF): 1", "TCP port 22 (SSH): 1",
                      "EtherType 0x88f7 (PTP): 1", "bypasses the kernel", "No iWARP was found"):
            self.assertIn(words, advice)
        self.assertNotIn("--udp-port", advice)
        capture = self.json(self.file(frames.pcap(packets)))["capture"]
        self.assertIn("nothing was analysed", capture["nothing_analysed"])
        self.assertEqual([(it["kind"], it["number"], it["packets"])
                          for it in capture["other_traffic"]],
                         [("udp-port", 53, 2), ("ethertype", 0x88F7, 1), ("tcp-port", 22, 1),
                          ("ip-protocol", 89, 1)])

    def test_other_causes_are_not_put_down_to_kernel_bypass(self):
        def roce(**options):
            return frames.roce("192.0.2.1", "192.0.2.2", 5, 5, **options)

        for packet, words in (
                (roce(port=4000), "--udp-port 4000"),
                (roce(port=4000)[:-4] + bytes(4), "UDP port 4000"),
                (roce(opcode=0xC6), "MRC"),
                (roce(opcode=0x46, body=b"\x11" + bytes(63)), "Mellanox DC"),
                (roce(opcode=0xE0), "vendor's or a reserved opcode"),
                (frames.trimmed(roce(), 60), "trimmed by a switch"),
                (rewrap.outer_udp(4793, b"\x18" + bytes(59)), "Ultra Ethernet"),
                (frames.MACS + b"\x88\xe5\x2c" + bytes(99), "encrypted by MACsec"),
                (frames.MACS + b"\x89\x4f" + bytes(99), "EtherType 0x894f"),
                (rewrap.outer_udp(51820, bytes(99)), "WireGuard hides"),
                (rewrap.outer_ip(50, bytes(99)), "IPsec"),
                (rewrap.WRAPPERS["erspan2"](0, frames.ARP), "from a mirror"),
                (frames.pfc(3, 0), "from a mirror or a tap")):
            with self.subTest(words):
                advice = self.advice([frames.ARP, packet])
                self.assertIn(words, advice)
                self.assertNotIn("bypass", advice)

    def test_what_is_not_analysed_is_named_beside_what_is(self):
        packets = frames.exchange("192.0.2.1", "192.0.2.2", (5, 6), 100)
        packets.append(frames.roce("192.0.2.1", "192.0.2.2", 6, 9000, opcode=0xC7, port=4971))
        path = self.file(frames.pcap(packets))
        report = self.json(path)
        self.assertEqual((report["findings"], report["capture"]["nothing_analysed"]), ([], None))
        self.assertIn("Not analysed 1 packet of MRC", unwrapped(self.text(path)))
        self.assertIn("MRC WRITE Middle psn 9000", self.run_program("dump", path)[0])

    def test_a_port_scan_hides_no_busy_port_with_any_number_of_threads(self):
        packets = [packet for port in range(10000, 30000)
                   for packet in (rewrap.outer_udp(port, b""), rewrap.outer_udp(port % 2 + 7, b""))]
        path = self.file(frames.pcap(packets))
        one, many = (self.json("--threads", n, path)["capture"]["other_traffic"] for n in "14")
        self.assertEqual(one, many)
        self.assertEqual(len(one), 20)
        self.assertEqual([(it["number"], it["packets"]) for it in one[:2]],
                         [(7, 10000), (8, 10000)])

    def test_no_packets_at_all(self):
        path = self.file(frames.pcap([]))
        self.assertIn("No RDMA packets", self.text(path))
        capture = self.json(path)["capture"]
        self.assertEqual((capture["packets"], capture["start_ns"], capture["duration_ns"]),
                         (0, None, None))

    def test_filter_is_suspected(self):
        self.assertIn("may have removed them", self.text("--filter", "port 1", HEALTHY))


class Output(ProgramTest):
    def test_file_gets_what_standard_output_would(self):
        path = self.file(b"older and much longer" * 9999, "out")
        for name in ("report", "dump"):
            self.assertEqual(self.run_program(name, "-o", path, HEALTHY), ("", ""))
            self.assertEqual(path.read_text(), self.run_program(name, "-o", "-", HEALTHY)[0])

    def test_input_is_never_overwritten(self):
        content = frames.pcap(TRAFFIC)
        path = self.file(content)
        (self.folder / "soft").symlink_to(path)
        (self.folder / "hard").hardlink_to(path)
        for name in (path.name, "soft", "hard"):
            self.assert_refused(["report", "-o", self.folder / name, HEALTHY, path], "an input")
        with path.open("rb") as stdin:
            self.assert_refused(["dump", "-o", path, "-"], "an input", stdin=stdin)
        with path.open("ab") as stdout:
            self.assert_refused(["dump", path], "an input", stdout=stdout)
        self.assertEqual(path.read_bytes(), content)

    def test_failed_run_keeps_the_old_output(self):
        path = self.file(b"last night's", "out")
        self.assert_refused(["report", "-o", path, self.folder / "missing"], "missing")
        self.assertEqual(path.read_bytes(), b"last night's")

    def test_unwritable_path(self):
        path = self.folder / "no" / "out"
        self.assert_refused(["report", "-o", path, HEALTHY], path, "No such file")

    def test_full_disk(self):
        for arguments in (["report", HEALTHY], ["dump", "-v", LOSSY], ["--help"], ["dump", "-h"]):
            with open("/dev/full", "wb") as full:
                self.assert_refused(arguments, "No space left", stdout=full)

    def test_write_that_fails_midway_leaves_no_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.assert_refused(["dump", "-o", self.folder / "out", LOSSY], "File too large",
                            preexec_fn=limit)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_closed_pipe_is_quiet_and_keeps_the_status(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for arguments, status in ((["dump", "-v", LOSSY], 0), (["--help"], 0),
                                  (["report", "--fail-on", "error", FAILED], 1)):
            self.assertEqual(self.run_program(*arguments, status=status, stdout=writer)[1], "")

    def test_closed_pipe_ends_an_endless_dump(self):
        process = self.start("dump", "-", stdin=subprocess.PIPE)
        process.stdout.close()
        process.stdin.write(frames.pcap(TRAFFIC))
        process.stdin.flush()
        self.assertEqual(process.wait(PATIENCE), 0)


def catches(process, number):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (number - 1) & 1


def default_sigint():
    """A test runner in the background would pass on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Interrupt(ProgramTest):
    def interrupt_quiet_pipe(self, process, pipe, number):
        pipe.write(frames.pcap(TRAFFIC)[:-10])
        pipe.flush()
        wait_until(lambda: fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)) == bytes(4))
        wait_until(lambda: catches(process, number))
        process.send_signal(number)
        self.assertEqual(process.wait(PATIENCE), 3)
        self.assertRegex(process.stderr.read(), rb"\Arocescope: warning: interrupted[^\n]*\n\Z")
        capture = json.load(process.stdout)["capture"]
        self.assertEqual((capture["packets"], capture["complete"], capture["interrupted"]),
                         (len(TRAFFIC) - 1, False, True))

    def test_standard_input(self):
        process = self.start("report", "--format", "json", "-", stdin=subprocess.PIPE,
                             preexec_fn=default_sigint)
        self.interrupt_quiet_pipe(process, process.stdin, signal.SIGINT)

    def test_named_pipe(self):
        os.mkfifo(self.folder / "fifo")
        process = self.start("report", "--format", "json", self.folder / "fifo")
        with (self.folder / "fifo").open("wb") as pipe:
            self.interrupt_quiet_pipe(process, pipe, signal.SIGTERM)

    def test_long_file(self):
        """The dump cannot finish while nobody reads it, so the signal comes in mid-file."""
        count = 50_000
        process = self.start("dump", self.file(frames.pcap([frames.ARP] * count)),
                             preexec_fn=default_sigint)
        wait_until(lambda: catches(process, signal.SIGINT))
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, 3)
        self.assertLess(output.count(b"\n"), count)
        self.assertIn(b"interrupted", errors)
