"""What a cause claims, where the captures show only a part, and the words that it uses."""

import subprocess
import sys

import frames
from fabrics import ring, simulated
from harness import LOSSY, PATIENCE, ROOT, STORM, ProgramTest, sample, unwrapped

FURTHER = ROOT / "tests/fabric/further.py"


class CausesTest(ProgramTest):
    def simulate(self, name, seed, *options):
        subprocess.run([sys.executable, "-B", ROOT / "tests/fabric/simulate", "--only", name,
                        "--snap-length=128", *options, self.folder, str(seed)],
                       check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE)
        return self.folder / name

    def worst(self, *arguments):
        return self.json(*arguments)["causes"][0]


class Claims(CausesTest):
    def test_a_stall_is_no_slow_link(self):
        for host in 0, 2, 5:
            cause = self.worst(simulated("pause_storm").folder / f"hosts/host{host}.pcapng")
            self.assertEqual((cause["id"], cause["title"], cause["severity"], cause["host"]),
                             ("pfc-storm", "Stalled traffic", "warning", None))
            self.assertIn("stood still for 150 ms", cause["summary"])

    def test_one_tap_cannot_tell_a_slow_link_from_a_shared_one(self):
        run = self.simulate("slow_uplink_in_all_to_all", 1, "--more", FURTHER)
        for host in 0, 2:
            cause = self.worst(run / f"hosts/host{host}.pcapng")
            self.assertEqual(cause["title"], "Slow or shared link")

    def test_flows_timed_at_their_receiver_are_no_measure_for_others(self):
        report = self.json(simulated("ecmp_collision").folder / "hosts/host4.pcapng")
        self.assertEqual(report["causes"], [])

    def test_marked_acks_are_no_warning(self):
        report = self.json(simulated("ecmp_collision").folder / "hosts/host3.pcapng")
        self.assertEqual([it["severity"] for it in report["findings"] if it["id"] == "congestion"],
                         ["info"])

    def test_two_lossy_hops_name_the_link_that_they_share(self):
        run = self.simulate("lossy_uplink", 1, "--leaves=12", "--spines=2", "--hosts-per-leaf=2")
        self.assertEqual(self.worst(run / "hosts", run / "uplinks")["points"], ["leaf2-spine0"])
        self.assertIn("Lossy link on the way from host", self.brief(run / "hosts"))

    def test_two_lossy_paths_name_the_host_that_they_share(self):
        run = self.simulate("lossy_cable", 2, "--tap-drops=0.01", "--more", FURTHER)
        self.assertEqual(self.worst(run / "hosts")["host"], "198.18.3.16")

    def test_retries_over_a_dead_link_are_no_incast(self):
        run = self.simulate("dead_uplink", 9105, "--tap-drops=0.01")
        self.assertEqual([cause["id"] for cause in self.json(run / "hosts")["causes"]],
                         ["dead-link"])

    def test_a_full_link_whose_samples_overstate_its_rate(self):
        run = self.simulate("incast_without_ecn", 7100, "--spines=4", "--hide-pauses",
                            "--sflow-rate=64", "--constant-ip-id", "--neutral-names")
        cause = self.worst(run / "sflow.pcapng", run / "counters")
        self.assertEqual((cause["id"], cause["host"]), ("incast", "198.18.0.10"))

    def test_uneven_samples_of_an_all_to_all_are_no_incast(self):
        run = self.simulate("dead_host", 7209, "--leaves=5", "--gbps=200", "--hide-pauses",
                            "--sflow-rate=128", "--constant-ip-id")
        causes = self.json(run / "sflow.pcapng", run / "counters")["causes"]
        self.assertEqual([cause["id"] for cause in causes], ["retry-exceeded"])

    def test_an_operation_lasts_until_the_last_packet_of_a_go_back_arrives(self):
        run = self.simulate("lossy_host_link", 7210, "--leaves=3", "--hosts-per-leaf=4",
                            "--gbps=400", "--nccl=2.29", "--constant-ip-id", "--neutral-names")
        operation = self.json(run / "hosts")["jobs"][0]["operations"][1]
        self.assertAlmostEqual(operation["duration_ns"], 268527220, delta=20000)

    def test_a_last_ack_that_the_tap_missed_is_no_slow_link(self):
        run = self.simulate("healthy_all_to_all", 7319, "--hosts-per-leaf=3", "--tap-drops=0.01",
                            "--constant-ip-id")
        for path in run / "hosts", *(run / "hosts").iterdir():
            self.assertEqual(self.json(path)["causes"], [], path.name)

    def test_one_loss_that_the_tap_dropped_too_blames_no_host(self):
        run = self.simulate("lossy_host_link", 7408, "--nccl=2.29", "--tap-drops=0.01")
        causes = self.json(run / "hosts/host5.pcapng")["causes"]
        self.assertEqual([(cause["id"], cause["host"]) for cause in causes], [("lossy-link", None)])

    def test_a_storm_costs_small_flows_their_time_too(self):
        cause = self.worst("--link-speed=100G", STORM)
        self.assertEqual((cause["connections"], cause["senders"]), ([1, 2], ["192.0.2.1"]))
        self.assertAlmostEqual(cause["cost"]["time_ns"], 2 * 260e6, delta=1e6)

    def test_losses_behind_ignored_pauses_are_no_bad_cable(self):
        (cause,) = self.json("--link-speed=25G", sample("pause_ignored"))["causes"]
        self.assertEqual((cause["id"], cause["cost"]["resent_packets"]), ("pfc-ignored", 15))
        self.assertIn("packet-loss:after-tap", cause["explains"])
        cause = self.worst(sample("pause_ignored"))
        self.assertEqual(cause["title"], "Packet loss")
        self.assertRegex(cause["advice"], "^First run again with --link-speed")
        self.assertEqual(self.worst("--link-speed=25G", sample("pause_obeyed"))["id"], "lossy-link")


class Words(CausesTest):
    def test_a_storm_names_each_host_once_and_its_share_names_its_base(self):
        report = self.json(simulated("pause_storm").folder / "hosts")
        cause = report["causes"][0]
        self.assertTrue(set(cause["senders"]) & set(cause["bystanders"]))
        for host in cause["senders"]:
            self.assertEqual(cause["summary"].count(host), 1)
        (pauses,) = (it for it in report["findings"] if it["id"] == "pfc-pause")
        self.assertRegex(pauses["summary"], r"150 ms in all \([\d.]+% of the capture's [\d.]+ m?s,")

    def test_an_incast_clears_the_parts_only_if_nothing_else_is_wrong(self):
        text = unwrapped(self.brief(simulated("sender_ignores_cnps").folder / "hosts"))
        self.assertRegex(text, r"CNPs are ignored by 198\S+ .* Incast at .* marks their packets CE")
        self.assertNotIn("No part is faulty", text)
        self.assertIn("No part is faulty",
                      self.worst(simulated("incast").folder / "hosts")["advice"])

    def test_a_point_is_named_only_among_others_and_only_once(self):
        text = unwrapped(self.brief(LOSSY))
        self.assertIn("Lossy link after the capture point [lossy-link] Packets are lost: ", text)
        text = unwrapped(self.brief(LOSSY, sample("write_drops.receiver-side")))
        self.assertIn("Packet loss after point write_drops.sender-side [packet-loss", text)

    def test_the_point_of_a_cause_has_a_timeline_however_late_it_stands(self):
        folder = ring(self.folder / "ring", 20)
        last = folder / "node0019.pcap"
        pauses = frames.records([frames.pfc(3, 0xFFFF)] * 2000, 1_700_000_001 * 10**6)
        last.write_bytes(last.read_bytes() + pauses)
        options = "--link-speed=100G", folder
        self.assertEqual(self.worst(*options)["points"], ["node0019"])
        timeline = self.text("--format=csv", "--table=timeline", *options)
        self.assertIn("node0019", timeline)
        self.assertNotIn("node0018", timeline)
