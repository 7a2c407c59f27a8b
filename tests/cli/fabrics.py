"""Captures from several points, for tests of how reports show them."""

import atexit
import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import frames
from harness import PATIENCE, ROOT


class Scenario:
    def __init__(self, folder):
        self.folder = folder
        self.taps = sorted(folder.glob("*/*.pcapng"))


@functools.cache
def simulated(name):
    """One scenario of tests/fabric, with 16 taps."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    subprocess.run([sys.executable, "-B", ROOT / "tests/fabric/simulate", "--only", name, folder,
                    "1"], check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE)
    return Scenario(folder / name)


def address(number):
    return f"198.18.{number // 200}.{number % 200 + 1}"


def ring(folder, size, refused=()):
    """A capture for each host of a ring. The hosts in `refused` get a remote access error."""
    def traffic(sender):
        source, destination = address(sender), address((sender + 1) % size)
        qps, psn = (100 + 2 * sender, 101 + 2 * sender), 5000 * sender
        packets = frames.exchange(source, destination, qps, psn, messages=6)
        if sender in refused:
            packets[-1] = frames.roce(destination, source, qps[0], psn + 5, frames.ACKNOWLEDGE,
                                      bytes([0x62, 0, 0, 5]))
        return packets

    folder.mkdir()
    for host in range(size):
        packets = traffic((host - 1) % size) + traffic(host)
        (folder / f"node{host:04}.pcap").write_bytes(frames.pcap(packets))
    return folder
