"""report --log: from the error lines of a job to why its connections failed."""

import gzip

from fabrics import address, ring, simulated
from harness import FAILED, HEALTHY, LOSSY, ProgramTest, sample, section, unwrapped
from logs import LAUNCHERS, NAMELESS, Failure, content, launched

A, B = "192.0.2.1", "192.0.2.2"
DIED = Failure(A, 17, B, 22)  # in FAILED


def refused(sender):
    """In a ring of eight."""
    return Failure(address(sender), 100 + 2 * sender, address((sender + 1) % 8), 101 + 2 * sender,
                   status=10, host=f"node{sender}", pid=500 + sender)


class LogTest(ProgramTest):
    def log(self, lines, name="job.log"):
        return self.file(lines if isinstance(lines, bytes) else content(lines), name)

    def answers(self, lines, *inputs):
        return self.json("--log", self.log(lines), *inputs)["log"]["answers"]

    def outcomes(self, lines, *inputs):
        return [(answer["outcome"], error["connections"])
                for answer in self.answers(lines, *inputs) for error in answer["errors"]]

    def said(self, lines, *inputs):
        text = self.brief("--log", self.log(lines), *inputs)
        return unwrapped(" ".join(section(text, "The job")))


class Formats(LogTest):
    def test_each_form_leads_to_its_connection_and_cause(self):
        for name, lines in DIED.naming_forms().items():
            with self.subTest(name):
                report = self.json("--log", self.log(lines), FAILED)
                (answer,) = report["log"]["answers"]
                (error,) = answer["errors"]
                self.assertEqual((answer["outcome"], answer["status"], error["connections"]),
                                 ("failed", 12, [1]))
                self.assertEqual(error["finding"], "retry-exceeded:path-lost")
                self.assertEqual(report["causes"][answer["cause"]]["id"], "retry-exceeded")

    def test_the_values_of_a_line(self):
        (error,) = self.answers(DIED.nccl("2.29.7"), FAILED)[0]["errors"]
        self.assertEqual((error["program"], error["line"], error["device"], error["setup_peer"]),
                         ("nccl", 4, "mlx5_3", "10.9.0.7"))
        self.assertEqual(error["local"], {"host": "node1", "address": A, "qpn": 17})
        self.assertEqual(error["remote"], {"host": None, "address": B, "qpn": None})

    def test_ipv6_gids_and_lids(self):
        lines = Failure("fd00::1", 1, "fd00::2", 2).nccl("2.20") + [
            DIED.ucx_mlx5()[0], "RC QP 0x11 wqe[0]: SEND s-e [rqpn 0x16 rlid 703] [inl len 18]"]
        self.assertEqual([error["remote"]["address"] for answer in self.answers(lines, FAILED)
                          for error in answer["errors"]], ["fd00::2", "lid:703"])

    def test_interleaved_ranks_behind_each_launcher(self):
        senders = 1, 4, 6
        captures = ring(self.folder / "ring", 8, refused=senders)
        self.text("--format=summary", "-o", self.folder / "summary", captures)
        numbers = {it["ends"][0]["address"]: it["id"] for it in self.json(captures)["connections"]}
        forms = [refused(it).naming_forms() for it in senders]
        for launcher in LAUNCHERS:
            with self.subTest(launcher):
                logs = [self.file(content(launched(launcher, *(it[name] for it in forms)), "\r\n"),
                                  name) for name in forms[0]]
                for log in logs:
                    (answer,) = self.json("--log", log, self.folder / "summary")["log"]["answers"]
                    self.assertEqual([it["connections"] for it in answer["errors"]],
                                     [[numbers[address(it)]] for it in senders], log.name)
                    self.assertEqual((answer["outcome"], answer["status"]), ("failed", 10))

    def test_interleaved_ranks_without_a_launcher(self):
        other = Failure("192.0.2.8", 90, "192.0.2.9", 91, host="node8", pid=12)
        for name in "nccl 2.29.7", "ucx mlx5", "ucx verbs", "libmlx5", "kernel":
            pairs = zip(other.naming_forms()[name], DIED.naming_forms()[name])
            self.assertEqual(self.outcomes([line for pair in pairs for line in pair], FAILED),
                             [("failed", [1]), ("absent", [])], name)

    def test_files_as_they_are_saved(self):
        lines = DIED.ucx_mlx5()
        plain = content(lines)
        for name, saved in {
            "mark": b"\xef\xbb\xbf" + plain, "utf-16": plain.decode().encode("utf-16"),
            "returns": content(lines, "\r"), "unended": plain[:-1], "gzip": gzip.compress(plain),
            "pasted": plain.replace(b" ", b"\xc2\xa0"), "tabs": plain.replace(b" ", b" \t"),
            "hole": bytes(5000) + plain, "progress": b"\xe2\x96\x88." * 9000 + b" " + plain,
        }.items():
            self.assertEqual(self.outcomes(saved, FAILED), [("failed", [1])], name)

    def test_lines_that_name_no_connection(self):
        for program, line in NAMELESS.items():
            with self.subTest(program):
                (answer,) = self.answers([line], FAILED)
                self.assertEqual((answer["outcome"], answer["status"], answer["cause"],
                                  answer["errors"][0]["program"]), ("unnamed", 12, None, program))
                self.assertIn("1 connection failed with this status", answer["summary"])
        self.assertIn("No connection in the capture failed", self.said([NAMELESS["spdk"]], HEALTHY))

    def test_lines_that_are_no_errors(self):
        lines = [*DIED.banner(), DIED.ucx_mlx5()[1], DIED.libmlx5()[-1], "loss 0.25",
                 "[rank3]: Watchdog caught collective operation timeout"]
        self.assertEqual(self.answers(lines, FAILED), [])
        self.assertIn("No known error in 9 lines", self.said(lines, FAILED))
        self.assertIn("No known error in 0 lines", self.said([], FAILED))


class Answers(LogTest):
    def test_the_report_leads_with_why(self):
        text = self.brief("--log", self.log(DIED.nccl("2.22")), FAILED)
        self.assertTrue(text.startswith("The job's log\n"))
        self.assertRegex(unwrapped(text),
                         r"Why: Retries ran out.* line 2, NCCL on node1 \(mlx5_3\): "
                         r"status 12 .* That is connection 1: .* ERROR Retries")
        self.assert_fits(text)

    def test_many_errors_with_one_cause(self):
        taps = simulated("dead_host").folder / "hosts"
        report = self.json(taps)
        dead = report["causes"][0]["host"]
        failed = [it for it in report["connections"] if it["severity"] == "error"]
        ends = [sorted(it["ends"], key=lambda end: end["address"] == dead) for it in failed]
        lines = [line for near, _ in ends
                 for line in Failure(near["address"], 0, dead, 0).nccl("2.22")]
        self.assertEqual(self.outcomes(lines, taps), [("failed", [it["id"]]) for it in failed])
        self.assertEqual(self.said(lines, taps).count(f"Why: Dead host at {dead} [dead-host]"), 1)

    def test_the_cause_of_the_log_comes_before_a_worse_one(self):
        inputs = "--one-point", FAILED, sample("remote_access_error_read")
        line = Failure(A, 21, B, 19, status=10).ucx_verbs()
        self.assertRegex(self.brief(*inputs), r"(?s)ERROR +Retries.*ERROR +The responder")
        self.assertRegex(self.brief("--log", self.log(line), *inputs),
                         r"(?s)ERROR +The responder.*ERROR +Retries")

    def test_a_connection_that_is_not_in_the_capture(self):
        said = self.said(Failure("192.0.2.8", 1, "192.0.2.9", 2).nccl("2.22"), FAILED)
        self.assertIn("no traffic of 192.0.2.9", said)
        self.assertIn("Capture on node1 (192.0.2.8), device mlx5_3,", said)
        self.assertIn("but not this connection",
                      self.said(Failure(A, 17, B, 23).ucx_mlx5(), FAILED))

    def test_the_tcp_peer_is_no_roce_address(self):
        elsewhere = Failure("192.0.2.8", 1, "192.0.2.9", 2).nccl("2.20", peer=B)
        self.assertEqual(self.outcomes(elsewhere, FAILED), [("absent", [])])
        self.assertIn("may be on another network", self.said(DIED.nccl("2.10"), FAILED))

    def test_a_qp_number_alone_must_have_failed_in_that_way(self):
        for failure in Failure(A, 22, B, 17), Failure(A, 17, B, 22, status=10):
            self.assertEqual(self.outcomes(failure.libmlx5(), FAILED), [("absent", [])])

    def test_a_peer_that_never_answered_shows_no_local_qp(self):
        capture = sample("retry_never_answered.sender-side")
        for lines in Failure(A, 99, B, 17).nccl("2.29.7"), Failure(A, 99, B, 17).ucx_mlx5():
            self.assertEqual(self.outcomes(lines, capture), [("failed", [1])])

    def test_a_connection_that_does_not_fail_in_the_capture(self):
        self.assertEqual(self.outcomes(DIED.nccl("2.22"), HEALTHY), [("intact", [1])])
        self.assertEqual(self.outcomes(DIED.nccl("2.22"), LOSSY), [("troubled", [1])])
        self.assertIn("Nothing wrong was found in the capture.",
                      self.brief("--log", self.log(DIED.nccl("2.22")), HEALTHY))

    def test_local_errors(self):
        self.assertEqual(self.outcomes(Failure(A, 17, B, 22, status=4).nccl("2.22"), FAILED),
                         [("local", [1])])
        self.assertEqual(self.outcomes(Failure(B, 24, A, 18, status=4).libmlx5(),
                                       sample("send_too_long")), [("failed", [1])])

    def test_dc_is_not_promised_an_answer(self):
        self.assertEqual(self.outcomes(DIED.ucx_mlx5("DCI"), FAILED), [("unfollowed", [])])

    def test_flushes_are_consequences(self):
        flush = Failure(A, 17, B, 22, status=5).nccl("2.22")
        lines = flush * 3 + DIED.nccl("2.22")
        self.assertEqual(self.outcomes(lines, FAILED), [("failed", [1]), ("flushed", [])])
        self.assertIn("1 error and 3 flushed work requests", self.said(lines, FAILED))
        self.assertEqual(self.outcomes(flush, FAILED), [("failed", [1])])
        self.assertIn("Look for the first error", self.said(flush, HEALTHY))

    def test_a_window_and_a_selection(self):
        for options in ["--from", "0"], ["--host", "192.0.2.77"]:
            self.assertEqual(self.outcomes(DIED.ucx_mlx5(), *options, FAILED), [("failed", [1])])

    def test_a_huge_log_stays_short(self):
        flushes = [line for qp in range(1, 2000) for line in Failure(A, qp, B, qp, 5).ucx_mlx5()]
        others = [line for qp in range(100, 3100) for line in Failure(A, qp, B, qp).ucx_mlx5()]
        log = self.log(flushes + DIED.nccl("2.22") * 5000 + others)
        report = self.json("--log", log, FAILED)["log"]
        self.assertEqual((report["failures"], report["failures_left_out"], report["flushes"]),
                         (8000, 3000 - 1023, 1999))
        self.assertEqual(report["answers"][0]["errors"][0]["count"], 5000)
        self.assertLess(len(section(self.brief("--log", log, FAILED), "The job")), 30)


class Inputs(LogTest):
    def test_files_folders_and_standard_input(self):
        (self.folder / "ranks").mkdir()
        self.log(DIED.ucx_mlx5(), "ranks/0.err")
        self.file(FAILED.read_bytes(), "ranks/host.pcap")
        log = self.json("--log", self.folder / "ranks", "--log", "-", "--log", self.log([]), FAILED,
                        input=content(DIED.perftest()))["log"]
        self.assertEqual(log["files"], 3)
        self.assertEqual([it["file"] for it in log["answers"][0]["errors"]],
                         [str(self.folder / "ranks/0.err"), "standard input"])

    def test_a_cut_gzip_file_loses_nothing_already_read(self):
        log = self.log(gzip.compress(content(DIED.ucx_mlx5()))[:-6])
        text, errors = self.run_program("report", "--log", log, FAILED)
        self.assertIn("Why: ", text)
        self.assertIn("cut short", errors)

    def test_the_name_of_a_file_stays_text(self):
        self.assert_fits(self.brief("--log", self.log(DIED.ucx_mlx5(), "a\x1b[2Jb"), FAILED))

    def test_mistakes(self):
        log = self.log(launched("colour", DIED.nccl("2.22")))
        self.assert_refused(["report", log, FAILED], log, "--log")
        self.assert_refused(["report", log], log, "--log")
        self.assert_refused(["report", "--log", FAILED, FAILED], "is a capture")
        self.assert_refused(["report", "--log", "missing.log", FAILED], "missing.log", "No such")
        self.assert_refused(["report", "--log", "-", "-"], "both")
        self.assert_refused(["report", "--log", log, "--format=csv", FAILED], "--log needs")
        self.assert_refused(["report", "--log", log, "-o", log, FAILED], "also an input")
        self.assertIn(b"NCCL", log.read_bytes())
