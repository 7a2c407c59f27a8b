"""Which packets are written, and what happens when that fails."""

import os
import resource
import select
import signal
import threading

from extracting import ExtractTest, numbers, read_pcapng
from frames import ARP, LLDP, exchange, pcap, pcapng, pfc
from harness import HEALTHY, LOSSY, MANY, STORM, sample, wait_until
from variants import nano_pcap, rewrap, wrapped

A, B, C = "192.0.2.1", "192.0.2.2", "192.0.2.3"


class Selection(ExtractTest):
    def cm_messages(self, path):
        text = self.run_program("dump", path)[0]
        return [line.split("CM ")[1].split()[0] for line in text.splitlines() if "CM " in line]

    def test_the_whole_cm_exchange_comes_along(self):
        frames = rewrap.read(sample("cm_lost_reply.receiver-side"))
        ns, request = next(entry for entry in frames if rewrap.is_roce(entry[1]))
        path = self.file(nano_pcap([(ns - 10**9, request)] + frames))
        self.extract(path, "--connection", 1)
        self.assertEqual(self.cm_messages(self.out), self.cm_messages(path))
        self.assertEqual(self.cm_messages(self.out).count("REQ"), 2)

    def test_each_cm_message_goes_with_one_connection(self):
        path, seen = sample("cm_many_connections"), []
        report = self.json(path)
        for connection in report["connections"]:
            seen += numbers(self.extract(path, "--connection", connection["id"]))
            self.assertLessEqual({"REQ", "REP", "RTU", "DREQ"}, set(self.cm_messages(self.out)))
        self.assertEqual(len(seen), len(set(seen)))
        self.assertEqual(len(seen), report["capture"]["rdma_packets"])

    def test_iwarp_has_its_handshake_and_bare_acks(self):
        path = sample("iwarp_write_crc")
        port = self.json(path)["connections"][0]["ends"][0]["port"].to_bytes(2, "big")
        self.assertEqual(numbers(self.extract(path, "--connection", 1)),
                         [n for n, (_, f) in enumerate(rewrap.read(path), 1)
                          if f[12:14] == b"\x08\0" and port in (f[34:36], f[36:38])])

    def test_qp_and_host(self):
        path = self.file(pcap([ARP, *exchange(A, B, (20, 24), 100), LLDP, pfc(3, 100),
                               *exchange(C, B, (20, 25), 5000)]))
        self.assertEqual(numbers(self.extract(path, "--qp", 24)), [*range(2, 10)])
        self.assertEqual(numbers(self.extract(path, "--qp", f"{C}/20")), [*range(8, 16)])
        self.assertEqual(numbers(self.extract(path, "--host", C)), [*range(8, 16)])
        self.assertEqual(len(self.extract(path)), 15)

    def test_time_ranges(self):
        path = self.file(pcap(exchange(A, B, (20, 24), 100)))
        for start, end in (("0.0001", "300us"), ("@1700000000.0001", "@1700000000.000399999"),
                           ("2023-11-14T22:13:20.0001Z", "0.3ms")):
            self.assertEqual(numbers(self.extract(path, "--from", start, "--to", end)), [2, 3, 4])
        self.assertEqual(numbers(self.extract(path, "--qp", 20, "--from", "0.0004")), [5, 6])

    def test_a_finding_brings_its_moments_on_its_connections(self):
        (finding,) = (f for f in self.json(MANY)["findings"] if f["id"] == "packet-loss")
        packets = self.extract(MANY, "--finding", "packet-loss", "--around", "20us")
        marked = numbers(p for p in packets if "evidence of packet-loss:before-tap" in p.comment)
        self.assertLessEqual(set(finding["frames"]), set(marked))
        ids = ",".join(map(str, finding["connections"]))
        whole = self.extract(MANY, "--connection", ids)
        self.assertLess(set(numbers(packets)), set(numbers(whole)))
        self.extract(MANY, "--finding", "packet-loss")
        (again,) = (f for f in self.json(self.out)["findings"] if f["id"] == "packet-loss")
        self.assertEqual(again["count"], finding["count"])

    def test_a_finding_brings_pauses_and_lldp(self):
        frames = rewrap.read(LOSSY)
        first, _ = frames[0]
        loss, _ = frames[self.json(LOSSY)["findings"][0]["frames"][0]]
        extra = [(first - 10**10, LLDP), (first - 10**9, pfc(3, 1)), (loss - 1, pfc(3, 2))]
        path = self.file(nano_pcap(sorted(frames + extra, key=lambda entry: entry[0])))
        written = [packet.data for packet in self.extract(path, "--finding", "packet-loss")]
        self.assertEqual([frame in written for _, frame in extra], [True, False, True])

    def test_every_finding_shows_again_in_its_extract(self):
        for name, finding in (("pfc_storm", "pfc-storm"), ("pfc_ignored", "pfc-ignored"),
                              ("cm_reject", "cm-rejected"), ("lost_tail.sender-side", "timeout"),
                              ("cm_lost_reply.receiver-side", "cm-retry"),
                              ("retry_exceeded.sender-side", "retry-exceeded"),
                              ("rnr_recovery", "rnr-stall"), ("remote_access_error", "fatal-nak"),
                              ("ecn_unanswered", "ecn-without-cnp"),
                              ("reorder.receiver-side", "reordering"),
                              ("iwarp_write_tcp_loss.sender-side", "tcp-retransmission")):
            with self.subTest(name):
                self.extract(sample(name), "--link-speed", "100G", "--finding", finding)
                self.assertIn(finding, self.findings(self.out))

    def test_interfaces_keep_name_speed_and_drops(self):
        path = self.file(pcapng(exchange(A, B, (20, 24), 100), b"mlx5_0", 400 * 10**9, 7))
        self.extract(path, "--connection", 1)
        (interface,) = self.json(self.out)["capture"]["interfaces"]
        self.assertEqual([interface[key] for key in ("name", "speed_bps", "dropped_packets")],
                         ["mlx5_0", 400 * 10**9, 7])

    def test_nanoseconds_and_unwrapping(self):
        frames = [(ns + n, f) for n, (ns, f) in enumerate(rewrap.read(HEALTHY))]
        for name in ("erspan1", "erspan2", "erspan3-subheader", "gre-bridging", "gre-8949"):
            packets = self.extract(self.file(nano_pcap(wrapped(frames, name))), "--unwrap")
            self.assertEqual([(packet.ns, packet.data) for packet in packets], frames)

    def test_unwrapping_into_a_second_link_type(self):
        frames = wrapped(rewrap.read(HEALTHY), "erspan2") + [(2 * 10**18, ARP)]
        path = self.file(nano_pcap([(ns, rewrap.sll(f)) for ns, f in frames], link=113))
        packets = self.extract(path, "--unwrap")
        self.assertEqual([packets[i].interface.link_type for i in (0, -1)], [1, 113])
        self.assertEqual(self.tshark("_ws.col.Protocol")[-1], ["ARP"])

    def test_gaps_in_the_mirror_sequence_are_announced(self):
        path = self.file(nano_pcap(wrapped(rewrap.read(MANY), "erspan2")))
        _, errors = self.run_program("extract", path, "--connection", 1, "-o", self.out)
        self.assertIn("--unwrap", errors)

    def test_infiniband_becomes_erf(self):
        frames = [(ns + n, rewrap.infiniband(f))
                  for n, (ns, f) in enumerate(rewrap.read(HEALTHY)) if rewrap.is_roce(f)]
        path = self.file(nano_pcap(frames, link=247))
        packets = self.extract(path)
        self.assertEqual([(p.ns, p.data[16:], p.interface.link_type) for p in packets],
                         [(ns, frame, 197) for ns, frame in frames])
        self.assertEqual(self.json(self.out)["totals"], self.json(path)["totals"])
        expected = [["%d.%09d" % divmod(ns, 10**9), str(frame[48])] for ns, frame in frames]
        for options in ([], ["--headers-only"]):
            self.extract(path, *options)
            self.assertEqual(self.tshark("frame.time_epoch", "infiniband.bth.opcode"), expected)

    def test_pipes(self):
        expected = self.extract(MANY, "--connection", 2)
        self.assertEqual(self.extract("-", "--connection", 2, input=MANY.read_bytes()), expected)
        fifo = self.folder / "fifo"
        os.mkfifo(fifo)
        threading.Thread(target=fifo.write_bytes, args=[MANY.read_bytes()], daemon=True).start()
        process = self.start("extract", fifo, "--connection", 2)
        self.assertEqual(read_pcapng(process.communicate()[0]), expected)


class Failure(ExtractTest):
    def assert_nothing_written(self, arguments, *words, **options):
        self.out.write_bytes(b"earlier")
        before = set(self.folder.iterdir())
        self.assert_refused(["extract", *arguments, "-o", self.out], *words, **options)
        self.assertEqual(self.out.read_bytes(), b"earlier")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_the_input_is_never_overwritten(self):
        path = self.file(HEALTHY.read_bytes())
        (self.folder / "soft").symlink_to(path)
        os.link(path, self.folder / "hard")
        for name in (path.name, "soft", "hard", f"../{self.folder.name}/{path.name}"):
            self.assert_refused(["extract", path, "-o", self.folder / name], "also an input")
        with path.open("rb") as file:
            self.assert_refused(["extract", "-", "--qp", 17, "-o", path], "input", stdin=file)
        with path.open("ab") as file:
            self.assert_refused(["extract", path], "also an input", stdout=file)
        self.assertEqual(path.read_bytes(), HEALTHY.read_bytes())

    def test_nothing_matches(self):
        self.assert_nothing_written([HEALTHY, "--connection", 9], "no connection")
        self.assert_nothing_written([STORM, "--host", "203.0.113.9"], "no packet")
        self.assert_nothing_written([HEALTHY, "--from", "1h"], "no packet")
        self.assert_nothing_written([LOSSY, "--finding", "timeout"], "packet-loss:after-tap")

    def test_wrong_usage(self):
        self.assert_nothing_written([], "no capture file")
        self.assert_nothing_written([HEALTHY, "--finding", "bad-luck"], "--finding")
        self.assert_nothing_written([HEALTHY, "--around", "1ms"], "--finding")
        self.assert_nothing_written([HEALTHY, "--from", "2", "--to", "1"], "later")
        for value in ("noon", "-1", "@", "1.5.2", "2026-13-01T00:00:00", "@99999999999999999999"):
            self.assert_nothing_written([HEALTHY, "--from", value], "--from")
        self.assert_nothing_written(["-", "--qp", 1], "standard input", input=b"text, " * 20)

    def test_a_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        self.assert_nothing_written([LOSSY], "too large", preexec_fn=limit)
        self.assert_nothing_written(["-", "--qp", 1], "TMPDIR", preexec_fn=limit,
                                    input=LOSSY.read_bytes()[:20000])

    def test_input_cut_short(self):
        whole = numbers(self.extract(LOSSY, "--connection", 1))
        _, errors = self.run_program("extract", "-", "--connection", 1, "-o", self.out, status=3,
                                     input=LOSSY.read_bytes()[:100_000])
        self.assertRegex(errors, r"\A[^\n]*standard input[^\n]*\n\Z")
        part = numbers(read_pcapng(self.out.read_bytes()))
        self.assertEqual(part, whole[:len(part)])
        self.assertGreater(len(part), 50)

    def test_ctrl_c_ends_a_pipe_and_keeps_what_came(self):
        for options in ([], ["--connection", 1]):
            reading, writing = os.pipe()
            self.addCleanup(os.close, writing)
            self.addCleanup(os.close, reading)
            process = self.start("extract", "-", *options, "-o", self.out, stdin=reading,
                                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            for part in pcap([]), pcap(exchange(A, B, (20, 24), 100))[24:]:
                os.write(writing, part)
                wait_until(lambda: not select.select([reading], [], [], 0)[0])
            process.send_signal(signal.SIGINT)
            self.assertIn(process.wait(), (0, 3))
            self.assertEqual(len(read_pcapng(self.out.read_bytes())), 6)
