"""A running monitor, and a network of the test's own to run it in."""

import ctypes
import http.client
import itertools
import json
import os
import re
import signal
import socket
import struct
import subprocess
import unittest
from pathlib import Path

import frames
from harness import PATIENCE, ProgramTest, wait_until

CLONE_NEWNET = 0x40000000
PCAP_HEADER = 24
SEQUENCE_NAK = bytes.fromhex("60000001")
os.environ["PATH"] += ":/usr/sbin:/sbin"


def run(*arguments):
    result = subprocess.run([a if isinstance(a, bytes) else str(a) for a in arguments],
                            capture_output=True, timeout=PATIENCE, check=False)
    if result.returncode:
        raise AssertionError(f"{arguments}: {result.stdout!r} {result.stderr!r}")
    return result.stdout


def enter_namespace():
    """Moves this process to a new network, which goes away with it."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET) != 0:
        raise unittest.SkipTest(
            f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    ipv6 = Path("/proc/sys/net/ipv6/conf/default/disable_ipv6")
    try:
        if ipv6.exists():
            ipv6.write_text("1", encoding="ascii")  # or the kernel adds frames of its own
        run("ip", "link", "set", "lo", "up")
        run("ip", "link", "add", "trial", "type", "veth")
    except (OSError, AssertionError) as error:
        raise unittest.SkipTest(f"cannot make a network namespace with a veth pair: {error}")


def add_cable(sender, receiver):
    run("ip", "link", "add", sender, "mtu", 9000, "type", "veth", "peer", "name", receiver, "mtu",
        9000)
    for end in sender, receiver:
        run("ip", "link", "set", end, "up")
    for end in sender, receiver:
        wait_until(lambda end=end: b"state UP" in run("ip", "link", "show", end))


def pcap_records(data):
    """Each record of a little-endian pcap file, with its header."""
    offset = PCAP_HEADER
    while offset < len(data):
        (length,) = struct.unpack_from("<I", data, offset + 8)
        yield data[offset:offset + 16 + length]
        offset += 16 + length


def churn(pairs):
    return [frame for i in range(pairs)
            for frame in frames.exchange(f"10.0.{i >> 8}.{i & 255}", "10.1.0.1", (5, 6), 100 * i)]


def lossy(connections):
    """Each connection loses one packet before the tap, draws a NAK and recovers."""
    result = []
    for i in range(connections):
        hosts, qps, psn = ("10.0.0.1", "10.0.0.2"), (2 * i + 2, 2 * i + 3), 1000 * i
        send0, ack0, send1, ack1, send2, ack2 = frames.exchange(*hosts, qps, psn)
        nak = frames.roce(*hosts[::-1], qps[0], psn + 1, frames.ACKNOWLEDGE, SEQUENCE_NAK)
        result += [send0, ack0, send2, nak, send1, send2, ack1, ack2]
    return result


def two_links():
    """A pcapng in which one MAC pauses priority 3 five times on one link, and storms on another."""
    xoff = frames.pfc(3, 65535)
    return b"".join([
        frames.block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        *[frames.block(1, struct.pack("<HHI", 1, 0, 0))] * 2,
        *(frames.block(6, struct.pack("<5I", i >= 5, 0, 100 * i, len(xoff), len(xoff)) + xoff)
          for i in range(2005))])


def process_status(process):
    lines = Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8").splitlines()
    return {key: value.split() for key, _, value in (line.partition(":") for line in lines)}


def stalled_client(port, request=b"GET /metrics HTTP/1.0\r\n\r\n"):
    """A scraper that reads nothing."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.connect(("127.0.0.1", port))
    client.sendall(request)
    return client


def parse_metrics(page):
    """From each series, as it is written, to its value."""
    samples = (line.rpartition(" ") for line in page.splitlines() if not line.startswith("#"))
    return {series.removeprefix("rocescope_"): float(value) for series, _, value in samples}


def family(metrics, name):
    return {series: value for series, value in metrics.items() if series.split("{")[0] == name}


def fetch(port, path, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


class Monitor:
    """Once made, it is capturing and serving."""

    serials = itertools.count()

    def __init__(self, test, *arguments, feed=None, **options):
        self.test = test
        stem = test.folder / f"monitor{next(self.serials)}"
        self.output, self.errors, self.report = (stem.with_suffix(suffix)
                                                 for suffix in (".out", ".err", ".json"))
        with self.output.open("wb") as output, self.errors.open("wb") as errors:
            options = {"stdout": output, "stderr": errors, **options}
            if feed is not None:
                arguments += ("-r", "-")
                options["stdin"] = subprocess.PIPE
            self.process = test.start("monitor", "--listen", 0, "--report", self.report,
                                      *arguments, **options)
        if feed is not None:
            self.feed(feed)
        self.port = int(self.await_message(r"serving http://127\.0\.0\.1:(\d+)/metrics")[1])

    def wait_until(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition())
        self.test.assertIsNone(self.process.poll(), self.messages())

    def feed(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def messages(self):
        return self.errors.read_text(encoding="utf-8")

    def await_message(self, pattern):
        self.wait_until(lambda: re.search(pattern, self.messages(), re.DOTALL))
        return re.search(pattern, self.messages(), re.DOTALL)

    def lines(self, **wanted):
        whole = self.output.read_text(encoding="utf-8").split("\n")[:-1]
        return [line for line in map(json.loads, whole) if wanted.items() <= line.items()]

    def await_line(self, **wanted):
        self.wait_until(lambda: self.lines(**wanted))
        return self.lines(**wanted)[0]

    def page(self):
        status, page = fetch(self.port, "/metrics")
        self.test.assertEqual(status, 200)
        return page

    def metrics(self):
        return parse_metrics(self.page())

    def total(self, name):
        return sum(family(self.metrics(), name).values())

    def await_total(self, name, value):
        self.wait_until(lambda: self.total(name) >= value)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self, stop_signal=signal.SIGTERM):
        """Returns the report."""
        self.process.send_signal(stop_signal)
        self.test.assertEqual(self.process.wait(PATIENCE), 0, self.messages())
        return json.loads(self.report.read_bytes())


class MonitorTest(ProgramTest):
    def monitor(self, *arguments, **options):
        """The lines about findings. Those about causes have tests of their own."""
        output, _ = self.run_program("monitor", *arguments, **options)
        return [line for line in map(json.loads, output.splitlines()) if line["event"] != "cause"]


class CableTest(ProgramTest):
    """Starts in a new network, where what is replayed into tx0 arrives on rx0."""

    def setUp(self):
        super().setUp()
        enter_namespace()
        add_cable("tx0", "rx0")

    def plain(self, capture):
        """tcpreplay reads no compressed files."""
        if capture.suffix != ".zst":
            return capture
        return self.file(run("zstd", "-dc", capture), capture.stem)

    def replay(self, capture, *options, into="tx0"):
        run("tcpreplay", "--quiet", "--timer=nano", "-i", into, *options, self.plain(capture))
