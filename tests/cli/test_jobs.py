"""NCCL's jobs, on built captures. tests/fabric has them with many points, and with faults."""

import csv
import random
import struct

from frames import ARP
from harness import ROOT, ProgramTest, unwrapped
from nccl import LAYOUTS, LL, TREE, Channel, Wire, connect, host, ring, run, with_straggler

OPERATION_BYTES = 3 * 4 * 2048
RING = [host(0), host(2), host(1)]
LATER_THAN_ANY_OPERATION = 5 * 10**6


class JobTest(ProgramTest):
    def report(self, wire, **options):
        return self.json("--one-point", self.file(wire.pcap(**options)))

    def job(self, wire, **options):
        [job] = self.report(wire, **options)["jobs"]
        return job

    def assert_operations(self, job, count=3, size=OPERATION_BYTES):
        self.assertEqual([(it["complete"], it["bytes"]) for it in job["operations"]],
                         [(True, size)] * count)


class RecognitionTest(JobTest):
    def test_each_layout(self):
        for layout, (_, fields, *_) in LAYOUTS.items():
            with self.subTest(layout):
                wire = Wire()
                report = self.report(run(wire, ring(wire, layout=layout)))
                [job] = report["jobs"]
                self.assertEqual((job["pattern"], job["ranks"], job["nccl_versions"]),
                                 ("ring", RING, layout))
                self.assertEqual([member["ranks"] for member in job["members"]],
                                 [[0], [2], [1]] if "rank" in fields else [[]] * 3)
                self.assertEqual({it["protocol"] for it in report["connections"]}, {"NCCL"})
                self.assert_operations(job)

    def test_a_payload_cut_anywhere_gives_the_same_operations(self):
        for layout in LAYOUTS:
            wire = Wire()
            run(wire, ring(wire, layout=layout))
            for snap in 74, 86, 96, 108, 128:
                with self.subTest(layout=layout, snap=snap):
                    job = self.job(wire, snap=snap)
                    self.assertEqual(job["ranks"], RING)
                    self.assert_operations(job)

    def test_the_queue_of_offers_starts_over(self):
        wire = Wire()
        self.assert_operations(self.job(run(wire, ring(wire, layout="2.12-2.19"), 20)), 20)

    def test_other_small_writes_are_not_taken_for_it(self):
        noise = random.Random(1).randbytes
        payloads = {"zeros": bytes, "noise": noise, "ones": lambda size: b"\1" * size,
                    "counters": lambda size: struct.pack("<I", 1) * (size // 4)}
        for name, payload in payloads.items():
            for size, stride in (64, 512), (32, 256), (64, 64), (512, 512):
                wire = Wire()
                forth, back = connect(wire, host(0), host(1))
                for n in range(20):
                    forth.write(0x1000_0000 + n * stride, 7, payload(size))
                    back.write(0x2000_0000, 9, bytes(256), immediate=stride == 64)
                for snap in 74, 65535:
                    with self.subTest(name, size=size, stride=stride, snap=snap):
                        report = self.report(wire, snap=snap)
                        self.assertEqual(report["jobs"], [])
                        self.assertIsNone(report["connections"][0]["protocol"])

    def test_no_sample_capture_has_a_job(self):
        for path in sorted((ROOT / "pcaps").glob("*/*.pcap*")):
            with self.subTest(path.name):
                self.assertEqual(self.json(path)["jobs"], [])


class ShapeTest(JobTest):
    def test_several_qps_for_one_connection(self):
        for form in "plain", "split":
            with self.subTest(form):
                wire = Wire()
                report = self.report(run(wire, ring(wire, qps=4), cycle=4000, form=form))
                [job] = report["jobs"]
                self.assertEqual((job["channels"], job["qps"]), (1, 12))
                self.assertEqual({it["protocol"] for it in report["connections"]}, {"NCCL"})
                self.assert_operations(job)

    def test_adaptive_routing_ends_each_message_with_an_empty_one(self):
        wire = Wire()
        self.assert_operations(self.job(run(wire, ring(wire), form="adaptive")))

    def test_a_tree(self):
        wire = Wire()
        edges = [(0, 1), (0, 2), (1, 3)]
        channels = [Channel(wire, *edge[::step], room=TREE) for edge in edges for step in (1, -1)]
        job = self.job(run(wire, channels))
        self.assertEqual((job["pattern"], job["ranks"]), ("tree", [host(n) for n in range(4)]))
        self.assert_operations(job, size=2 * OPERATION_BYTES)

    def test_several_ranks_of_a_host_share_a_connection(self):
        wire = Wire()
        channels = [Channel(wire, a, b, room=1 << 17, ranks=[2 * a, 2 * a + 1])
                    for a in range(3) for b in range(3) if a != b]
        job = self.job(run(wire, channels))
        self.assertEqual(job["pattern"], "all-to-all")
        self.assertEqual([member["ranks"] for member in job["members"]], [[0, 1], [2, 3], [4, 5]])
        self.assert_operations(job, size=4 * OPERATION_BYTES)

    def test_a_hosts_ranks_that_work_together_are_one_job(self):
        wire = Wire()
        channels = [Channel(wire, n, (n + 1) % 3, ranks=[2 * n + own])
                    for n in range(3) for own in range(2)]
        job = self.job(run(wire, channels))
        self.assertEqual((job["pattern"], job["channels"]), ("ring", 2))
        self.assertEqual(job["members"][1]["ranks"], [2, 3])

    def test_two_jobs(self):
        wire = Wire()
        jobs = self.report(run(wire, ring(wire) + ring(wire, (5, 6, 7, 8))))["jobs"]
        self.assertEqual([len(job["ranks"]) for job in jobs], [3, 4])


class TimingTest(JobTest):
    def test_duration_and_bus_bandwidth(self):
        for room, useful in (1 << 20, 1), (LL, 0.5):
            wire = Wire()
            job = self.job(run(wire, ring(wire, room=room)))
            # From the third rank's first offer to the last packet of data: one frame each us.
            duration = (4 + 3 * (4 * 3 + 2 * 2) - 2) * 1000
            operation = job["operations"][1]
            self.assertEqual(operation["entered_after_ns"], [8000, 0, 4000])
            self.assertEqual((operation["duration_ns"], operation["last_to_enter"]),
                             (duration, host(0)))
            self.assertAlmostEqual(operation["bus_bps"], useful * 8192 * 8e9 / duration, delta=1)

    def test_a_capture_that_starts_or_ends_inside_an_operation(self):
        wire = Wire()
        run(wire, ring(wire), 6)
        each = len(wire.frames) // 6
        for cut in range(2, each - 3, 5):
            with self.subTest(cut):
                report = self.report(wire, keep=slice(2 * each + cut, 5 * each + cut))
                operations = report["jobs"][0]["operations"]
                self.assertEqual([it["bytes"] for it in operations if it["complete"]],
                                 [OPERATION_BYTES] * 2)
                self.assertFalse(operations[-1]["complete"])
                self.assertLessEqual({it["severity"] for it in report["causes"]}, {"info"})

    def test_data_that_comes_long_before_the_first_offer(self):
        wire = Wire()
        channel = Channel(wire, 0, 1)
        for _ in range(300):
            channel.senders[0].write(channel.slot(0), channel.key, bytes(16))
        wire.now += 1000
        self.assert_operations(self.job(run(wire, [channel])), size=OPERATION_BYTES // 3)

    def test_a_long_job_keeps_its_last_operations(self):
        wire = Wire()
        job = self.job(run(wire, [Channel(wire, 0, 1)], 1100, size=8))
        self.assertTrue(job["earlier_operations"])
        self.assert_operations(job, 1023, 32)
        self.assertEqual(job["operations"][-1]["start_ns"] % 10**10, 1099 * 2000 * 1000)


class CauseTest(JobTest):
    def late(self, operations):
        return self.file(with_straggler(operations).pcap())

    def table(self, name, path):
        return csv.DictReader(self.brief("--format", "csv", "--table", name, path).splitlines())

    def stopped(self, offers, wait=LATER_THAN_ANY_OPERATION):
        """After three operations, these channels offer buffers, and much later an ARP passes."""
        wire = Wire()
        channels = ring(wire)
        run(wire, channels)
        for n in offers:
            channels[n].offer(2)
        wire.now += wait
        wire.add(ARP)
        return [(it["id"], it["severity"], it["host"]) for it in self.report(wire)["causes"]]

    def test_a_straggler_is_named_with_its_rank_and_cost(self):
        path = self.late(8)
        self.assertEqual([(it["id"], it["severity"], it["host"], it["cost"]["time_ns"])
                          for it in self.json(path)["causes"]],
                         [("straggler", "warning", host(2), 8 * 704_000)])
        text = self.brief(path)
        self.assertIn(f"{host(2)} (rank 2) entered 8 of 8 operations late", unwrapped(text))
        self.assertIn("38.2% of the job's time", unwrapped(text))
        self.assert_fits(text)

    def test_one_late_start_is_a_note(self):
        [cause] = self.json(self.late(1))["causes"]
        self.assertEqual((cause["id"], cause["severity"]), ("straggler", "info"))

    def test_each_ranks_time_adds_up(self):
        path = self.late(8)
        rows = self.table("ranks", path)
        times = {row["address"]: {key[:-3]: int(value) for key, value in row.items()
                                  if key.endswith("_ns") and key[:-3] not in ("late", "first_data")}
                 for row in rows}
        self.assertEqual(len({sum(each.values()) for each in times.values()}), 1)
        self.assertGreater(times[host(0)]["receiver"], 8 * 690_000)
        self.assertGreater(times[host(1)]["upstream"], 8 * 690_000)
        self.assertGreater(times[host(2)]["outside"], times[host(1)]["outside"] + 8 * 690_000)
        self.assertEqual([row["last_to_enter"] for row in self.table("operations", path)],
                         [host(2)] * 8)

    def test_the_rank_that_never_entered(self):
        self.assertEqual(self.stopped([1, 2]), [("hang", "error", host(2))])

    def test_none_is_named_if_two_never_entered(self):
        self.assertEqual(self.stopped([1]), [("hang", "error", None)])

    def test_a_short_wait_is_only_a_note(self):
        self.assertEqual(self.stopped([1, 2], wait=100_000), [("hang", "info", host(2))])

    def test_a_job_that_has_ended_is_no_hang(self):
        self.assertEqual(self.stopped([]), [])

    def test_a_capture_that_misses_the_last_packets_shows_no_hang(self):
        wire = Wire()
        run(wire, ring(wire))
        last_of_each_channel = [-2, -5, -8]
        for index in sorted(len(wire.frames) + n for n in last_of_each_channel)[::-1]:
            del wire.frames[index]
        wire.now += LATER_THAN_ANY_OPERATION
        wire.add(ARP)
        report = self.report(wire)
        self.assertEqual(report["causes"], [])
        self.assert_operations(report["jobs"][0])

    def test_a_summary_has_the_same_job(self):
        path, summary = self.late(8), self.folder / "a.summary"
        self.run_program("report", "--format", "summary", "-o", summary, path)
        for key in "jobs", "causes":
            self.assertEqual(self.json(summary)[key], self.json(path)[key])
