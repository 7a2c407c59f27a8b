"""A real Prometheus scrapes a live monitor, and answers the dashboard's queries."""

import json
import re
import subprocess
import urllib.parse

from harness import LOSSY, ROOT, sample
from rig import CableTest, Monitor, add_cable, fetch

PORT = 9090  # in the test's own network
RULES = ROOT / "contrib" / "prometheus" / "rocescope.rules.yml"
DASHBOARD = ROOT / "contrib" / "grafana" / "rocescope.json"
VARIABLES = {"$instance": ".*", "$__rate_interval": "10m", "$__range": "10m"}


def query(expression):
    try:
        status, body = fetch(PORT, "/api/v1/query?query=" + urllib.parse.quote(expression))
    except ConnectionError:
        return []
    if status == 503:  # still starting
        return []
    assert status == 200, (expression, body)
    return json.loads(body)["data"]["result"]


def dashboard_queries():
    for panel in json.loads(DASHBOARD.read_bytes())["panels"]:
        for target in panel["targets"]:
            yield re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], target["expr"])


class Prometheus(CableTest):
    def start_prometheus(self, monitor):
        configuration = self.file(json.dumps({
            "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "rocescope",
                                "static_configs": [{"targets": [f"127.0.0.1:{monitor.port}"]}]}],
        }).encode(), "prometheus.yml")
        process = self.enterContext(subprocess.Popen(
            ["prometheus", f"--config.file={configuration}", "--log.level=error",
             f"--storage.tsdb.path={self.folder / 'data'}",
             f"--web.listen-address=127.0.0.1:{PORT}"]))
        self.addCleanup(process.kill)

    def test_from_the_wire_to_an_alert_and_the_dashboard(self):
        add_cable("tx1", b'a"}\\\x1b\xff\xc3\xa9')
        monitor = Monitor(self, "-i", "rx0", "-i", b'a"}\\\x1b\xff\xc3\xa9')
        self.start_prometheus(monitor)
        # A rate needs a scrape from before the growth, so each series gets a start.
        self.replay(sample("rc_write"), "--topspeed")
        self.replay(sample("pfc_timers"), "--topspeed")
        monitor.wait_until(lambda: query("rocescope_paused_seconds_total"))
        self.assertEqual({row["metric"]["interface"] for row in query("rocescope_interface_up")},
                         {"rx0", 'a"}\\\\x1b\\xffé'})

        for capture in sample("pfc_timers"), sample("remote_access_error"), LOSSY:
            self.replay(capture, "--topspeed")
        monitor.wait_until(lambda: query('ALERTS{alertname="RdmaFailure", id="fatal-nak"}'))
        monitor.wait_until(lambda: query('ALERTS{alertname="RdmaCause", id="fatal-nak"}'))
        for expression in dashboard_queries():
            with self.subTest(expression=expression):
                monitor.wait_until(lambda expression=expression: query(expression))
        for name in set(re.findall(r"rocescope_\w+", RULES.read_text(encoding="utf-8"))):
            self.assertTrue(query(name), name)
