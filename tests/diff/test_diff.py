"""rocescope diff, on runs whose times and losses are known."""

import json
import random
import struct
import subprocess

import frames
from harness import FAILED, HEALTHY, LOSSY, PATIENCE, ProgramTest, sample, section, unwrapped

A, B = "10.0.0.1", "10.0.0.2"
NANO_PCAP = struct.pack("<IHHiIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, 1)
START_NS = 1_700_000_000 * 10**9
CLEAN = sample("rc_write")


def turned(frame):
    return frame[6:12] + frame[:6] + frame[12:]


def sends(qp, round_trip_us, hosts=(A, B), count=200, size=1024, idle_us=100, lost=(), marked=()):
    """Timed frames of one SEND at a time. Those in `lost` are sent again after a timeout."""
    now_us, result = 0, []
    plain = frames.exchange(*hosts, (qp, qp + 1), 1000 * qp, count)
    for i, ack in enumerate(plain[1::2]):
        send = frames.roce(*hosts, qp + 1, 1000 * qp + i, body=bytes(size))
        if i in marked:
            send = send[:15] + bytes([send[15] | 3]) + send[16:]
        if i in lost:
            result.append((now_us, send))
            now_us += 70_000
        result.append((now_us, send))
        now_us += round_trip_us() if callable(round_trip_us) else round_trip_us
        result.append((now_us, turned(ack)))
        now_us += idle_us
    return result


class DiffTest(ProgramTest):
    def capture(self, name, *timed):
        merged = sorted((it for part in timed for it in part), key=lambda it: it[0])
        return self.file(NANO_PCAP + b"".join(
            struct.pack("<IIII", *divmod(START_NS + round(1000 * us), 10**9), len(frame),
                        len(frame)) + frame for us, frame in merged), f"{name}.pcap")

    def diff(self, *arguments, **options):
        return json.loads(self.run_program("diff", "--format=json", "--fail-on=never", *arguments,
                                           **options)[0])

    def of(self, before, after, *options):
        return self.diff(*options, self.capture("before", before), self.capture("after", after))


class Measures(DiffTest):
    def test_the_figures_are_those_of_the_packets(self):
        result = self.of(sends(2, 100), sends(40, 200))
        measures = result["pairs"][0]["measures"]
        self.assertEqual(measures, result["all"]["measures"])
        self.assertEqual({key: (it["before"], it["after"], it["change"])
                          for key, it in measures.items()},
                         {"goodput_bps": (81_920_000, 40_960_000, "worse"),
                          "latency_p50_ns": (100_000, 200_000, "worse"),
                          "latency_p99_ns": (100_000, 200_000, "worse"),
                          "resends_per_million": (0, 0, "no-clear-difference"),
                          "ce_share": (0, 0, "no-clear-difference"),
                          "pause_share": (None, None, None)})
        self.assertEqual(result["summary"], "Worse: over all traffic, goodput of a busy QP went "
                                            "from 81.9 Mb/s to 41.0 Mb/s.")

    def test_idle_time_and_the_length_of_a_run_are_no_change(self):
        result = self.of(sends(2, 100), sends(40, 100, count=600, idle_us=5000))
        self.assertEqual(result["summary"], "No clear difference.")

    def test_a_small_change_counts_only_with_a_lower_tolerance(self):
        for options, verdict in ((), "no-clear-difference"), (("--tolerance", "2%"), "better"):
            self.assertEqual(self.of(sends(2, 109, count=2000), sends(40, 100, count=2000),
                                     "--no-icrc", *options)["verdict"], verdict)

    def test_noise_is_no_change_even_without_a_tolerance(self):
        chance = random.Random(1)
        runs = [self.capture(str(i), sends(2 + 2 * i, lambda: chance.lognormvariate(5, 0.5)))
                for i in range(12)]
        self.assertEqual({self.diff("--tolerance=0", *pair)["verdict"]
                          for pair in zip(runs, runs[1:])}, {"no-clear-difference"})
        slower = self.capture("slower", sends(40, lambda: chance.lognormvariate(6.2, 0.5)))
        self.assertEqual(self.diff(runs[0], slower)["verdict"], "worse")

    def test_what_cannot_be_compared_is_shown_and_not_judged(self):
        for doubt, after in ("workload", {"size": 4096}), ("too-few", {"count": 5}):
            result = self.of(sends(2, 100), sends(40, 900, **after))
            latency = result["all"]["measures"]["latency_p50_ns"]
            self.assertEqual((result["verdict"], latency["after"], latency["not_judged"]),
                             ("no-clear-difference", 900_000, doubt))
            self.assertIn("not all could be judged", result["summary"])

    def test_marks_that_cost_nothing_are_not_worse(self):
        result = self.of(sends(2, 100), sends(40, 100, marked=range(0, 200, 2)),
                         "--ignore=ecn-without-cnp")
        self.assertEqual((result["verdict"], result["all"]["measures"]["ce_share"]["after"],
                          result["all"]["measures"]["ce_share"]["change"]),
                         ("no-clear-difference", 0.5, "higher"))

    def test_pauses_are_a_share_of_the_working_time(self):
        paused = sends(40, 100, idle_us=300)
        paused += [(us + 10, frames.pfc(3, 9766)) for us, _ in paused[::2]]  # 50 us each
        result = self.of(sends(2, 100), paused, "--link-speed=100G")
        share = result["all"]["measures"]["pause_share"]
        self.assertEqual((share["before"], share["change"]), (0, "worse"))
        self.assertAlmostEqual(share["after"], 0.5, 2)

    def test_one_slow_pair_among_many_comes_first(self):
        def run(name, qp, slow):
            return self.capture(name, *(sends(qp + 2 * i, 400 if i == slow else 100,
                                              (f"10.0.1.{i + 1}", B), 50, idle_us=100 + 1.01 * i)
                                        for i in range(12)))

        result = self.diff(run("before", 2, None), run("after", 40, 7))
        self.assertRegex(result["summary"], "^Worse: for 10.0.1.8 -> 10.0.0.2, goodput")
        self.assertEqual([it["measures"]["goodput_bps"]["change"] for it in result["pairs"]],
                         ["worse"] + 11 * ["no-clear-difference"])

    def test_runs_on_other_hosts_are_compared_as_a_whole(self):
        result = self.of(sends(2, 300), sends(2, 100, ("10.0.2.1", "10.0.2.2")))
        self.assertEqual((result["verdict"], result["all"]["shared_pairs"]), ("better", 0))
        self.assertEqual([it["in"] for it in result["pairs"]], [["before"], ["after"]])


class Troubles(DiffTest):
    def test_a_loss_or_two_may_be_chance(self):
        result = self.of(sends(2, 100), sends(40, 100, lost=[50]))
        self.assertEqual([(it["id"], it["state"], it["not_judged"]) for it in result["findings"]],
                         [("timeout", "new", "too-few")])
        resends = result["all"]["measures"]["resends_per_million"]
        self.assertEqual((round(resends["after"]), resends["change"]),
                         (4975, "no-clear-difference"))

    def test_losses_in_both_runs_are_judged_by_their_rate(self):
        for count, change in (7, "no-clear-difference"), (40, "worse"):
            result = self.of(sends(2, 100, lost=range(5, 25, 4)),
                             sends(40, 100, lost=range(5, 5 + 4 * count, 4)))
            self.assertEqual({it["state"] for it in result["causes"]}, {"stays"})
            self.assertEqual(result["all"]["measures"]["resends_per_million"]["change"], change)

    def test_one_fault_for_another_fails_and_names_both(self):
        text = self.run_program("diff", FAILED, sample("rnr_exhausted"), status=1)[0]
        self.assertRegex(unwrapped(text), r"^Worse in part: .*\[rnr-stall:exhausted\] is new\. "
                         r"On the other hand: .*\[retry-exceeded:path-lost\] is gone\.")

    def test_a_fault_of_the_capture_is_no_change(self):
        whole = sends(40, 100)
        result = self.of(sends(2, 100), [it for i, it in enumerate(whole) if i % 20 != 10])
        self.assertEqual([(it["id"], it["state"], it["not_judged"]) for it in result["findings"]],
                         [("capture-gap", "new", "capture")])
        self.assertEqual(result["verdict"], "no-clear-difference")


class Targets(DiffTest):
    def test_its_latencies_are_those_of_the_report(self):
        capture = sample("nvme_slow_target")
        target, = self.diff(capture, capture)["targets"]
        self.assertEqual(target["address"], "198.18.1.1")
        text = self.run_program("diff", capture, capture)[0]
        for figure in "80.3 us", "8.00 ms":
            self.assertRegex(text, f"Read .* {figure} +{figure} +0% +within the margin")
            self.assertIn(figure, section(self.brief(capture), "Storage targets")[1])

    def test_one_that_takes_twice_as_long_is_worse(self):
        data = subprocess.run(["editcap", "-F", "nsecpcap", sample("nvme_slow_target"), "-"],
                              stdout=subprocess.PIPE, timeout=PATIENCE, check=True).stdout
        slow, offset, first = bytearray(data), len(NANO_PCAP), None
        while offset < len(data):
            seconds, ns, length = struct.unpack_from("<III", data, offset)
            first = first or seconds * 10**9 + ns
            later_ns = 2 * (seconds * 10**9 + ns) - first
            struct.pack_into("<II", slow, offset, *divmod(later_ns, 10**9))
            offset += 16 + length
        result = self.diff(sample("nvme_slow_target"), self.file(slow))
        self.assertEqual(result["summary"], "Worse: at target 198.18.1.1, read latency went from "
                                            "80.3 us to 161 us.")


class Use(DiffTest):
    def test_the_status_follows_the_verdict(self):
        runs = {"worse": (CLEAN, LOSSY), "better": (LOSSY, CLEAN), "same": (LOSSY, LOSSY)}
        for gate, failing in (((), {"worse"}), (("--fail-on=change",), {"worse", "better"}),
                              (("--fail-on=not-better",), {"worse", "same"}),
                              (("--fail-on=never",), set())):
            for name, paths in runs.items():
                self.run_program("diff", *gate, *paths, status=int(name in failing))

    def test_a_summary_a_folder_and_a_pipe_give_what_the_capture_gives(self):
        folder = self.folder / "run"
        folder.mkdir()
        self.brief("--format=summary", "-o", folder / "tap.summary", LOSSY)
        want = self.diff(CLEAN, LOSSY)
        for after in folder, folder / "tap.summary", "-":
            got = self.diff(CLEAN, after, input=LOSSY.read_bytes())
            self.assertEqual([got[key] for key in ("verdict", "all", "pairs", "findings")],
                             [want[key] for key in ("verdict", "all", "pairs", "findings")])

    def test_what_it_refuses(self):
        self.assert_refused(["diff", LOSSY], "two runs")
        self.assert_refused(["diff", LOSSY, LOSSY, HEALTHY], "their folder")
        self.assert_refused(["diff", "-", "-"], "standard input")
        self.assert_refused(["diff", LOSSY, self.folder / "none"], "none")
        self.assert_refused(["diff", "--tolerance=-1", LOSSY, LOSSY], "percentage")
        empty = self.file(frames.pcap([frames.ARP]))
        self.assert_refused(["diff", LOSSY, empty], empty, "no RDMA connection")

    def test_it_writes_over_neither_run(self):
        summary = self.folder / "tap.summary"
        self.brief("--format=summary", "-o", summary, LOSSY)
        content = summary.read_bytes()
        for runs in (summary, LOSSY), (LOSSY, self.folder):
            self.assert_refused(["diff", "-o", summary, *runs], summary.name)
        self.assertEqual(summary.read_bytes(), content)

    def test_a_cut_run_is_said_to_be_so(self):
        cut = self.file(LOSSY.read_bytes()[:-10])
        result = self.diff(CLEAN, cut, status=3)
        self.assertEqual([result[run]["complete"] for run in ("before", "after")], [True, False])

    def test_the_text_fits_and_names_stay_text(self):
        odd = self.file(LOSSY.read_bytes(), "a\x1b[31m\n.pcap")
        for width in 60, 100:
            for runs in (CLEAN, odd), (sample("ipv6_mixed"), sample("nvme_of")):
                self.assert_fits(self.run_program("diff", "--fail-on=never", *runs,
                                                  env={"COLUMNS": str(width)})[0], width)
