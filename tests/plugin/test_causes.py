"""The report's causes, as fields and expert items."""
import unittest

from wireshark import PluginTest, report, sample

SPEED = ("-o", "roce.link_speed:100G")
STORM = sample("pfc_storm")
LOSSY = sample("write_drops.receiver-side")


class Causes(PluginTest):
    def test_a_storm_is_on_its_first_pause_frame(self):
        finding = report(STORM, "--link-speed", "100G")["findings"][0]
        fields = ["frame.number", "roce.cause.host", "roce.pfc", "_ws.col.Info"]
        row, = self.home.rows(STORM, fields, "-2", *SPEED, "-Y",
                              'roce.cause.id == "pfc-storm" && roce.cause.severity == "error"')
        self.assertEqual(row["frame.number"], [str(finding["frames"][0])])
        self.assertEqual(row["roce.cause.host"], ["192.0.2.2"])
        self.assertTrue(row["roce.pfc"])
        self.assertRegex(row["_ws.col.Info"][0], r"^\[cause: pfc-storm\] ")

    def test_a_loss_is_on_its_connection_when_it_began(self):
        cause, = report(LOSSY)["causes"]
        fields = ["frame.time_epoch", "roce.connection", "roce.cause.connection",
                  "roce.cause.source_port", "roce.cause.explains"]
        row, = self.home.rows(LOSSY, fields, "-2", "-Y", "roce.expert.cause.warning")
        self.assertEqual(int(row["frame.time_epoch"][0].replace(".", "")), cause["since_ns"])
        self.assertEqual(row["roce.connection"], row["roce.cause.connection"])
        self.assertEqual(row["roce.cause.source_port"], [str(cause["example"]["source_port"])])
        self.assertEqual(row["roce.cause.explains"], cause["explains"])

    def test_one_pass_has_them_only_in_the_report(self):
        self.assertEqual(self.home.read(STORM, *SPEED, "-Y", "roce.cause"), "")
        self.assertIn('"title":"Pause storm"',
                      self.home.read(STORM, *SPEED, "-q", "-z", "roce,report,json"))

    def test_a_read_filter_moves_them_to_a_frame_that_is_left(self):
        rows = self.home.rows(STORM, ["roce.cause.id"], "-2", *SPEED, "-R", "!roce.pfc")
        self.assertEqual([name for row in rows for name in row["roce.cause.id"]], ["pfc-storm"])


if __name__ == "__main__":
    unittest.main()
