"""The sample captures as lists of (nanoseconds, frame), and the wrappers of tests/captures."""

import importlib.machinery
import importlib.util
import sys

from harness import ROOT

sys.path.append(str(ROOT / "tests" / "captures"))
_loader = importlib.machinery.SourceFileLoader("rewrap", str(ROOT / "tests/captures/rewrap"))
rewrap = importlib.util.module_from_spec(importlib.util.spec_from_loader("rewrap", _loader))
_loader.exec_module(rewrap)


def wrapped(frames, name, shift_ns=0):
    wrap = rewrap.WRAPPERS[name]
    return [(ns + shift_ns, wrap(n, frame)) for n, (ns, frame) in enumerate(frames)]


def nano_pcap(frames, **options):
    return rewrap.pcap(frames, unit=1, **options)
