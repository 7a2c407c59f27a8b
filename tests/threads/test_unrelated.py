"""A capture's connections and findings do not depend on the other hosts that share its link."""

import os
import random
import struct
import subprocess

from harness import ROOT, ProgramTest

SEED = 1
OTHERS = "10."  # the generator's hosts; the lab's are elsewhere
NANOSECONDS = {0xA1B2C3D4: 1000, 0xA1B23C4D: 1}
COMPARES_HOSTS = "qos-mismatch:peers"  # on purpose


def read(content):
    """The time, bytes and length of each frame of a little-endian pcap."""
    unit, at, frames = NANOSECONDS[struct.unpack_from("<I", content)[0]], 24, []
    while at < len(content):
        seconds, fraction, held, length = struct.unpack_from("<4I", content, at)
        frames.append((seconds * 10**9 + fraction * unit, content[at + 16:at + 16 + held], length))
        at += 16 + held
    return frames


def write(path, frames):
    path.write_bytes(struct.pack("<IHH8xII", 0xA1B23C4D, 2, 4, 65535, 1) + b"".join(
        struct.pack("<4I", *divmod(time, 10**9), len(data), length) + data
        for time, data, length in frames))
    return path


def interleave(frames, others, chance):
    """Bursts of the others, each spread over the time between two frames."""
    bursts = chance.choices(range(len(frames) - 1), k=40)
    moments = sorted((place, chance.randint(*sorted((frames[place][0], frames[place + 1][0]))))
                     for place in chance.choices(bursts, k=len(others)))
    merged = [*enumerate(frames),
              *((place, (time, *other[1:])) for (place, time), other in zip(moments, others))]
    return [frame for _, frame in sorted(merged, key=lambda entry: entry[0])]


def without(value, keys):
    if isinstance(value, dict):
        return {key: without(item, keys) for key, item in value.items() if key not in keys}
    return [without(item, keys) for item in value] if isinstance(value, list) else value


def essence(report):
    """All but frame and connection numbers, which count the others too."""
    own = [it for it in report["connections"] if not it["ends"][0]["address"].startswith(OTHERS)]
    return (without(own, {"id", "first_frame", "request_frame"}),
            without(report["findings"],
                    {"frames", "connection", "connections", "summary", "detail"}))


class UnrelatedTest(ProgramTest):
    def setUp(self):
        super().setUp()
        path = self.folder / "others.pcap"
        subprocess.run([os.environ["GENERATE"], "--packets=20000", "--connections=64",
                        "--snaplen=96", "--losses=0", "--marks=0", "--pauses=0", f"--seed={SEED}",
                        path], check=True, stdout=subprocess.DEVNULL)
        self.others = read(path.read_bytes())

    def report_on(self, frames):
        path = write(self.folder / "mixed.pcap", frames)
        return essence(self.json("--ignore", COMPARES_HOSTS, path))

    def test_every_capture_of_the_lab(self):
        chance = random.Random(SEED)
        paths = sorted((ROOT / "pcaps" / "lab").glob("*.pcap*"))
        self.assertTrue(paths)
        for path in paths:
            frames = read(subprocess.run(["zstd", "-dcf", path], capture_output=True,
                                         check=True).stdout)
            with self.subTest(path.name):
                self.assertEqual(self.report_on(interleave(frames, self.others, chance)),
                                 self.report_on(frames))

    def test_a_copy_stays_a_copy_behind_thousands_of_other_packets(self):
        frames = read((ROOT / "pcaps" / "lab" / "cm_rping.pcap").read_bytes())
        time, data, length = [frame for frame in frames if frame[1][42:43] == b"\x04"][-1]
        between = [(time + 1 + n, *other[1:]) for n, other in enumerate(self.others)]
        later = sorted([*frames, *between, (time + 1_000_000, data, length)],
                       key=lambda frame: frame[0])
        self.assertEqual([finding["id"] for finding in self.report_on(later)[1]], ["duplicates"])
