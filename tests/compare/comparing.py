"""Runs compare on lists of frames."""

import json

from harness import ProgramTest
from variants import nano_pcap

HOUR = 3600 * 10**9


def frames_of(result, only_in, fate=None):
    return sorted(packet["frame"] for packet in result["missing"]
                  if packet["only_in"] == only_in and fate in (None, packet["fate"]))


def changed(result, change):
    return sorted((packet["first"]["frame"], packet["second"]["frame"])
                  for packet in result["changed"] if change in packet["changes"])


def fates(result):
    """The totals that are not zero, matches aside."""
    return {fate: count for fate, count in result["totals"].items() if count and fate != "matched"}


class CompareTest(ProgramTest):
    def files(self, first, second):
        return [self.file(capture if isinstance(capture, bytes) else nano_pcap(capture), name)
                for capture, name in ((first, "first.pcap"), (second, "second.pcap"))]

    def compare(self, first, second, *options, **keywords):
        output, _ = self.run_program("compare", "--format", "json", *options,
                                     *self.files(first, second), **keywords)
        result = json.loads(output)
        for side in ("first", "second"):
            counts = result[side]
            self.assertEqual(counts["rdma_packets"] - counts["duplicate_packets"],
                             result["totals"]["matched"] + len(frames_of(result, side)))
        return result
