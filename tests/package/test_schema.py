"""The published schema against real reports."""

import json
import subprocess
import sys
import unittest

import jsonschema

from built import LOSSY, PROGRAM, ROOT, scratch_folder

sys.path.append(str(ROOT / "tests" / "cli"))
import frames  # noqa: E402
import logs  # noqa: E402
import sflow  # noqa: E402
from clocks import spoiled  # noqa: E402

SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def report(*arguments):
    done = subprocess.run([PROGRAM, "report", "--format", "json", *arguments],
                          capture_output=True, check=False)
    return json.loads(done.stdout)


def flattened(schema):
    if "$ref" not in schema:
        return schema
    base = flattened(SCHEMA["$defs"][schema["$ref"].split("/")[-1]])
    return {**base, "properties": {**base.get("properties", {}), **schema.get("properties", {})}}


def described_keys(schema, path=""):
    schema = flattened(schema)
    if "items" in schema:
        yield from described_keys(schema["items"], path)
    for key, member in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from described_keys(member, f"{path}.{key}")


def written_keys(value, schema, path=""):
    """Leaves out the keys of tables, such as the carriers, which are data."""
    schema = flattened(schema)
    if isinstance(value, list):
        for item in value:
            yield from written_keys(item, schema.get("items", {}), path)
    elif isinstance(value, dict) and "additionalProperties" not in schema:
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from written_keys(member, schema.get("properties", {}).get(key, {}),
                                    f"{path}.{key}")


class Schema(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = scratch_folder(cls)
        made = {
            "empty.pcap": frames.pcap([]),
            "cut.pcap": LOSSY.read_bytes()[:50000],
            "dcbx.pcapng": frames.pcapng([frames.LLDP, frames.ARP], b"tap0", 10**11, 7),
        }
        made["sflow.pcap"] = sflow.capture([sflow.datagram([
            sflow.flow(sflow.packet("10.0.0.1", "10.0.0.2", 5, 6), 9, (1, 2),
                       sflow.number(1040, 7)),
            sflow.counters(1, 1)])])
        made.update(spoiled(LOSSY.read_bytes()))
        for name, content in made.items():
            (folder / name).write_bytes(content)
        cls.reports = {path.name: report(path)
                       for path in (*ROOT.glob("pcaps/*/*.pcap*"), *folder.iterdir())}
        cls.reports["options"] = report("--link-speed", "100G", "--filter", "not arp", "--no-icrc",
                                        "--top", "1", *ROOT.glob("pcaps/congestion/pfc*"))
        log = scratch_folder(cls) / "job.log"
        log.write_bytes(logs.content(logs.Failure("192.0.2.1", 17, "192.0.2.2", 22).nccl("2.22")))
        cls.reports["log"] = report("--log", log, LOSSY)
        cls.reports["window"] = report("--from", "20ms", LOSSY)
        cls.reports["strict"] = report("--strict", LOSSY)

    def test_schema_is_valid(self):
        VALIDATOR.check_schema(SCHEMA)

    def test_reports_are_valid(self):
        self.assertGreater(len(self.reports), 50)
        for name, document in self.reports.items():
            with self.subTest(name):
                VALIDATOR.validate(document)

    def test_every_key_that_is_written_is_described(self):
        written = {key for document in self.reports.values()
                   for key in written_keys(document, SCHEMA)}
        self.assertIn(".connections.ends.ack_latency.p99_ns", written)
        self.assertEqual(written - set(described_keys(SCHEMA)), set())

    def test_added_keys_pass_and_lost_or_changed_ones_do_not(self):
        document = report(LOSSY)
        end = document["connections"][0]["ends"][0]
        document["later"] = end["later"] = document["totals"]["later"] = "anything"
        self.assertTrue(VALIDATOR.is_valid(document))
        end["timeouts"] = None
        self.assertFalse(VALIDATOR.is_valid(document))
        del end["timeouts"]
        self.assertFalse(VALIDATOR.is_valid(document))
