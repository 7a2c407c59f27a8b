"""Counter dumps: their forms, their differences, whose they are, and the causes that they show."""

import csv
import io
import json
import textwrap

from harness import LOSSY, ROOT, ProgramTest, sample, unwrapped

SAMPLES = ROOT / "tests" / "counters"
MLX5 = (SAMPLES / "mlx5.txt").read_text(encoding="ascii")
ETHTOOL = ("_phy", "_pause", "_duration", "_events")


def dump(counters, address=None, second=None, device="mlx5_0"):
    link = {name: value for name, value in counters.items() if name.endswith(ETHTOOL)}
    return "".join([
        "" if second is None else f"{1772442000 + second}\n",
        f"eth2 UP {address}/24\n" if address else "",
        f"link {device}/1 ",
        *(f"{name} {value} " for name, value in counters.items() if name not in link),
        "\nNIC statistics:\n", *(f"     {name}: {value}\n" for name, value in link.items())])


def counted(adapter, key="counted"):
    return {it["event"]: it[key] for it in adapter["counters"] if it[key]}


class CounterTest(ProgramTest):
    def write(self, text, name="dump.txt"):
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.file(text.encode() if isinstance(text, str) else text, name)

    def pair(self, name, rises, address=None, seconds=10):
        """Two dumps, whose counters start from 1,000."""
        return [self.write(dump({key: 1000 + rise * weight for key, rise in rises.items()}, address,
                                seconds and seconds * weight), f"{name}.{moment}.txt")
                for weight, moment in enumerate(("before", "after"))]

    def adapters(self, *arguments, **options):
        return self.json(*arguments, **options)["adapters"]

    def causes(self, *arguments):
        return [(it["id"], it["severity"], it["host"]) for it in self.json(*arguments)["causes"]]


class Forms(CounterTest):
    def test_a_session_on_a_host_with_two_adapters(self):
        first, second = self.adapters(SAMPLES / "mlx5.txt")
        self.assertEqual([(it["host"], it["device"], it["interface"], it["machine"])
                          for it in (first, second)],
                         [("192.0.2.3", "mlx5_0/1", "eth2", "node3"),
                          ("198.51.100.3", "mlx5_1/1", "eth3", "node3")])
        self.assertEqual(counted(first), {"sequence_errors": 12, "fcs_errors": 14, "pauses_sent": 4,
                                          "pausing_ns": 20_000, "writes_received": 1000})
        self.assertEqual((first["first_ns"], first["interval_ns"], first["wraps"], first["reset"]),
                         (1772442000 * 10**9, 10**10, 1, False))
        self.assertEqual(counted(second), {"writes_received": 1000})

    def test_other_drivers_and_forms(self):
        self.assertEqual(
            [(it["name"], it["interval_ns"], counted(it))
             for it in self.adapters(SAMPLES / "others.txt")],
            [("192.0.2.4", 60 * 10**9, {"naks_received": 5, "timeouts": 2}),
             ("node5", None, {"naks_received": 1, "cnps_received": 30, "cnps_ignored": 30}),
             ("node6", 15 * 10**9, {"naks_received": 2, "pauses_received": 4})])

    def test_each_driver_has_the_same_events(self):
        for names in [("out_of_sequence", "packet_seq_err", "out_of_buffer"),
                      ("oos_drop_count", "seq_err_naks_rcvd", "rx_out_of_buffer"),
                      ("Rcvd Out of order packets", "Nak Sequence Error", "RNR sent"),
                      ("resp_rx_outouf_seq", "req_rx_pkt_seq_err", "resp_rx_outof_buf"),
                      ("out_of_seq_request", "rcvd_seq_err", "send_rnr_err")]:
            with self.subTest(names):
                (adapter,) = self.adapters(*self.pair("a", dict(zip(names, (1, 2, 3)))))
                self.assertEqual(counted(adapter),
                                 {"sequence_errors": 1, "naks_received": 2, "rnr_sent": 3})

    def test_however_it_was_saved_or_pasted(self):
        lines = MLX5.splitlines()
        expected = self.adapters(SAMPLES / "mlx5.txt")
        for name, text in {
            "CRLF": MLX5.replace("\n", "\r\n"),
            "CR": MLX5.replace("\n", "\r"),
            "BOM": "\ufeff" + MLX5,
            "UTF-16": MLX5.replace("\n", "\r\n").encode("utf-16"),
            "no last newline": MLX5.rstrip(),
            "tabs": MLX5.replace("     ", "\t").replace(": ", ":\t"),
            "no-break spaces": MLX5.replace(" ", "\u00a0"),
            "blank lines": MLX5.replace("\n", "\n\n"),
            "colours": MLX5.replace("root@node3", "\033]0;me@there\a\033[01;32mroot@node3\033[00m"),
            "quoted": "".join(f"> {line}\n" for line in lines),
            "fenced": f"Here it is:\n```\n{MLX5}```\nWhy does out_of_sequence rise?\n",
            "pdsh": "".join(f"node3: {line}\n" for line in lines),
            "80 columns": "".join(line[at:at + 80].rstrip() + "\n"
                                  for line in lines for at in range(0, len(line), 80)),
            "mailed": "".join(textwrap.fill(line, 72) + "\n" for line in lines),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.adapters(self.write(text)), expected)
        self.assertEqual(self.adapters("-", input=MLX5.encode()), expected)

    def test_the_forms_of_date(self):
        for date in ["2026-03-02T09:00:%s+00:00", "2026-03-02 10:00:%s.000 +0100", "17724420%s",
                     "Mon Mar  2 09:00:%s UTC 2026", "Mon 02 Mar 2026 09:00:%s AM UTC",
                     "Mon Mar  2 09:00:%s AM UTC 2026", "Mon, 02 Mar 2026 04:00:%s -0500"]:
            with self.subTest(date):
                text = "".join(f"{date % second}\nout_of_sequence 1\n" for second in ("00", "07"))
                (adapter,) = self.adapters(self.write(text))
                self.assertEqual((adapter["first_ns"], adapter["interval_ns"]),
                                 (1772442000 * 10**9, 7 * 10**9))

    def test_one_moment_in_two_forms_is_one_dump(self):
        (adapter,) = self.adapters(self.write(
            "link mlx5_0/1 out_of_sequence 5\n"
            "/sys/class/infiniband/mlx5_0/ports/1/hw_counters/out_of_sequence:9\n"))
        self.assertEqual((adapter["dumps"], counted(adapter)), (1, {}))

    def test_sets_of_qps_add_up(self):
        line = "link mlx5_0/1 cntn %d qp-type RC pid 7 comm app packet_seq_err %d\n    LQPN: <5>\n"
        (adapter,) = self.adapters(self.write("".join(
            line % it for it in [(1, 10), (2, 20), (1, 11), (2, 22)])))
        self.assertEqual(counted(adapter), {"naks_received": 3})

    def test_a_loop_over_interfaces_is_no_difference(self):
        path = self.write("$ for i in eth0 eth1; do ethtool -S $i; done\n" + "".join(
            f"NIC statistics:\n     rx_crc_errors_phy: {count}\n" for count in (3, 900)))
        self.assertEqual([it["dumps"] for it in self.adapters(path)], [1, 1])


class Differences(CounterTest):
    def between(self, before, after, names=("a.before.txt", "a.after.txt")):
        paths = [self.write(dump(it), name) for it, name in zip((before, after), names)]
        (adapter,) = self.adapters(*paths)
        self.assertEqual([adapter], self.adapters(*paths[::-1]))
        return adapter

    def test_a_wrap(self):
        adapter = self.between({"packet_seq_err": 2**32 - 2}, {"packet_seq_err": 3})
        self.assertEqual((counted(adapter), adapter["wraps"]), ({"naks_received": 5}, 1))

    def test_a_reset_is_no_wrap(self):
        adapter = self.between({"packet_seq_err": 2**32 - 2, "out_of_sequence": 500},
                               {"packet_seq_err": 3, "out_of_sequence": 1})
        self.assertEqual((counted(adapter), adapter["wraps"], adapter["reset"]),
                         ({"naks_received": 3, "sequence_errors": 1}, 0, True))

    def test_counts_give_the_order_where_nothing_else_does(self):
        adapter = self.between({"packet_seq_err": 7}, {"packet_seq_err": 9}, ("a.2.txt", "a.1.txt"))
        self.assertEqual((counted(adapter), adapter["reset"]), ({"naks_received": 2}, False))

    def test_one_dump_is_never_the_present(self):
        path = self.write(dump({"packet_seq_err": 10**6, "rp_cnp_ignored": 10**6,
                                "tx_prio3_pause_duration": 10**9}, "192.0.2.1"))
        self.assertEqual(self.causes(path), [])
        self.assertEqual(self.causes(path, LOSSY), self.causes(LOSSY))
        (adapter,) = self.adapters(path)
        self.assertEqual((counted(adapter), counted(adapter, "since_boot")["naks_received"]),
                         ({}, 10**6))
        self.assertIn("One dump cannot tell what is wrong now", self.brief(path))

    def test_a_number_that_is_cut_is_left_out(self):
        whole = "link mlx5_0/1 out_of_sequence 12345 packet_seq_err 777777 duplicate_request 1\n"
        for cut, moment in ("before", "after"), ("after", "before"):
            (adapter,) = self.adapters(self.write(whole[:whole.index("777") + 3], f"a.{cut}"),
                                       self.write(whole, f"a.{moment}"))
            self.assertEqual((counted(adapter), adapter["cut"], adapter["reset"]),
                             ({}, True, False))

    def test_damage_is_counted_and_named_and_stops_nothing(self):
        path = self.write(MLX5.replace("rx_discards_phy: 0", "rx_discards_phy: 0x?")
                          + '[{"ifname":"mlx5_0","port":1,"out_of_seq')
        output, errors = self.run_program("report", "--format", "json", path, status=3)
        self.assertIn(f"{path}: 3 lines are damaged, from line 19 on", errors)
        self.assertEqual(counted(json.loads(output)["adapters"][0])["fcs_errors"], 14)

    def test_an_empty_dump_stops_nothing(self):
        output, errors = self.run_program("report", SAMPLES / "mlx5.txt", self.write(""), status=3)
        self.assertIn("dump.txt: is empty", errors)
        self.assertIn("Damaged frames at 192.0.2.3", output)

    def test_the_caps(self):
        path = self.write("".join(f"link mlx5_{i}/1 packet_seq_err 1\n" for i in range(130)))
        output, errors = self.run_program("report", "--format", "json", path, status=3)
        self.assertIn("more than can be kept", errors)
        self.assertEqual(len(json.loads(output)["adapters"]), 128)


class Hosts(CounterTest):
    RISES = {"packet_seq_err": 3}

    def test_hosts_pasted_one_after_another(self):
        path = self.write("".join(
            "docker0 DOWN 172.17.0.1/16\n"
            + dump({"packet_seq_err": host * moment, "rx_discards_phy": 0}, f"192.0.2.{host}")
            for moment in (1, 2) for host in (1, 2, 3)
        ).replace("link ", "$ ethtool -S eth2\nlink "))
        self.assertEqual([(it["host"], counted(it)) for it in self.adapters(path)],
                         [(f"192.0.2.{host}", {"naks_received": host}) for host in (1, 2, 3)])

    def test_paired_by_their_paths(self):
        for names in [("before/a.txt", "after/a.txt"), ("a/before", "a/after"),
                      ("a_pre.log", "a_post.log"), ("ethtool-a-start", "ethtool-a-end")]:
            with self.subTest(names):
                paths = [self.write(dump({"packet_seq_err": i}), it) for i, it in enumerate(names)]
                self.assertEqual([(it["name"], it["dumps"]) for it in self.adapters(*paths)],
                                 [("a", 2)])

    def test_strangers_are_not_paired(self):
        paths = [self.write(dump({"packet_seq_err": i}), f"node-{i}.txt") for i in (1, 2)]
        self.assertEqual([it["dumps"] for it in self.adapters(*paths)], [1, 1])
        (adapter,) = self.adapters("--point", f"192.0.2.1={paths[0]},{paths[1]}", LOSSY)
        self.assertEqual((adapter["host"], adapter["dumps"]), ("192.0.2.1", 2))

    def test_the_traffic_tells_which_address_is_the_adapters(self):
        paths = self.pair("a", self.RISES, "192.0.2.1")
        for path in paths:
            path.write_text("eno1 UP 203.0.113.1/24\n" + path.read_text())
        self.assertIsNone(self.adapters(*paths)[0]["host"])
        self.assertEqual(self.adapters(*paths, LOSSY)[0]["host"], "192.0.2.1")

    def test_what_is_not_tied_says_how(self):
        self.assertIn("--point ADDRESS=BEFORE,AFTER",
                      unwrapped(self.brief(*self.pair("a", self.RISES), LOSSY)))

    def test_a_dump_is_not_overwritten(self):
        before, after = self.pair("a", self.RISES)
        self.assert_refused(["report", "-o", before, before, after], before)


class Verdicts(CounterTest):
    HOST = "192.0.2.1"

    def test_of_one_adapter(self):
        for rises, expected in [
            ({"packet_seq_err": 0, "tx_prio3_pause": 9, "tx_prio3_pause_duration": 900}, []),
            ({"tx_prio3_pause": 10**5, "tx_prio3_pause_duration": 10**6},
             [("slow-receiver", "warning", self.HOST)]),
            ({"tx_prio3_pause_duration": 10**7}, [("pfc-storm", "error", self.HOST)]),
            ({"tx_pause_storm_error_events": 1}, [("pfc-storm", "error", self.HOST)]),
            ({"rp_cnp_ignored": 50, "rp_cnp_handled": 0}, [("cnp-ignored", "warning", self.HOST)]),
            ({"rp_cnp_ignored": 50, "rp_cnp_handled": 5000}, []),
            ({"rx_crc_errors_phy": 9, "out_of_sequence": 9},
             [("lossy-link", "warning", self.HOST)]),
            ({"rx_crc_errors_phy": 9, "out_of_sequence": 0}, [("lossy-link", "info", self.HOST)]),
            ({"rx_discards_phy": 90}, [("lossy-link", "warning", self.HOST)]),
            ({"link_down_events_phy": 2}, [("dead-link", "warning", self.HOST)]),
            ({"packet_seq_err": 9}, [("lossy-link", "warning", None)]),
            ({"packet_seq_err": 1}, [("lossy-link", "info", None)]),
            ({"req_transport_retries_exceeded": 1, "local_ack_timeout_err": 8},
             [("retry-exceeded", "error", None)]),
            ({"out_of_buffer": 40}, [("rnr-stall", "warning", self.HOST)]),
            ({"out_of_buffer": 4}, [("rnr-stall", "info", self.HOST)]),
            ({"rx_prio3_pause_duration": 8 * 10**6}, [("pfc-pause", "warning", None)]),
        ]:
            with self.subTest(rises):
                paths = self.pair("a", rises, self.HOST)
                self.assertEqual(self.causes(*paths), expected)
                self.assert_fits(self.brief(*paths))

    def test_an_ignored_finding_is_no_cause(self):
        paths = self.pair("a", {"out_of_buffer": 40, "packet_seq_err": 9})
        self.assertEqual(self.causes("--ignore", "rnr-stall", *paths),
                         [("lossy-link", "warning", None)])

    def test_pauses_without_dates_are_only_a_note(self):
        paths = self.pair("a", {"tx_prio3_pause_duration": 10**6}, self.HOST, seconds=None)
        self.assertEqual(self.causes(*paths), [("slow-receiver", "info", self.HOST)])

    def test_a_crowd_and_a_sender_outside_its_class(self):
        quiet = {"np_cnp_sent": 0, "rp_cnp_handled": 0, "packet_seq_err": 0, "out_of_sequence": 0}
        for host, rises in enumerate([{"np_cnp_sent": 6000, "out_of_sequence": 8},
                                      {"rp_cnp_handled": 3000}, {"rp_cnp_handled": 3000},
                                      {"packet_seq_err": 8}], 1):
            self.pair(f"n{host}", {**quiet, **rises}, f"192.0.2.{host}", seconds=1)
        self.assertEqual(self.causes(self.folder), [("qos-mismatch", "warning", "192.0.2.4"),
                                                    ("incast", "warning", "192.0.2.1")])
        self.run_program("report", "--fail-on", "warning", self.folder, status=1)
        self.assertEqual(self.causes("--host", "192.0.2.1", self.folder),
                         [("incast", "warning", "192.0.2.1")])

    def test_fcs_errors_place_a_loss_that_the_capture_cannot(self):
        self.assertEqual(self.causes(LOSSY)[0], ("lossy-link", "warning", None))
        start = self.json(LOSSY)["capture"]["start_ns"] // 10**9 - 1772442000
        path = self.write(dump({"rx_crc_errors_phy": 0}, "192.0.2.2", start)
                          + dump({"rx_crc_errors_phy": 3}, "192.0.2.2", start + 0.001))
        (cause,) = self.json(LOSSY, path)["causes"]
        self.assertEqual((cause["host"], cause["counter"]["event"]), ("192.0.2.2", "fcs_errors"))

    def test_every_format(self):
        rows = list(csv.DictReader(io.StringIO(
            self.brief("--format", "csv", "--table", "counters", SAMPLES / "mlx5.txt"))))
        self.assertIn(("192.0.2.3", "fcs_errors", "14", "114"),
                      [(it["host"], it["event"], it["counted"], it["since_boot"]) for it in rows])
        self.assertRegex(self.brief(SAMPLES / "mlx5.txt"), r"192\.0\.2\.3 +FCS errors +14\n")
        self.assertIn('"fcs_errors"', self.brief("--format", "html", SAMPLES / "mlx5.txt"))
        self.assert_refused(["report", "--format", "summary", SAMPLES / "mlx5.txt"], "no packets")


class Lab(CounterTest):
    def test_rxe_counts_what_its_captures_show(self):
        agreeing, differing = 0, {}
        for path in sorted((ROOT / "pcaps" / "lab").glob("*.truth.json")):
            truth = json.loads(path.read_text())
            for capture in truth["captures"] if truth["stack"]["driver"] == "rxe" else []:
                name, host = capture["file"].removesuffix(".pcap"), capture["tap_at_host"]
                if not list(path.parent.glob(f"{name}.pcap*")):
                    continue
                dumps = self.pair("a", truth["counters"][host], truth["hosts"][host]["ip"], None)
                (adapter,) = self.adapters(sample(name), *dumps)
                for it in adapter["counters"]:
                    if it["event"].startswith("packets") or it["agrees"] is None:
                        continue
                    agreeing += it["agrees"] and it["counted"] > 0
                    if not it["agrees"]:
                        differing[name, it["event"]] = it["counted"], it["captured"], it["remark"]
        self.assertGreater(agreeing, 40)
        omits = "rxe omits NAKs that ack nothing new"
        self.assertEqual(differing, {
            ("lost_read_request.sender-side", "naks_received"): (0, 1, omits),
            ("many_qps_drops.sender-side", "naks_received"): (4, 6, omits),
            ("retry_mtu_black_hole.sender-side", "naks_received"): (0, 1, omits),
            ("snaplen_128.sender-side", "naks_received"): (3, 4, omits),
            ("lost_read_response.sender-side", "resend_rounds"):
                (1, 0, "rxe also counts READs asked again"),
            ("reorder.sender-side", "resend_rounds"): (2, 4, "rxe makes one round of several NAKs"),
            ("retry_7_blackhole.sender-side", "retries_exceeded"):
                (0, 1, "it may still have been retrying")})
