"""Runs the real tshark with the plugin, in a home folder of its own.

Wireshark ignores root's personal plugins, so root runs it as the user nobody. That user may not
be able to read the source tree, so what it needs is copied.
"""
import concurrent.futures
import json
import os
import pathlib
import re
import shutil
import struct
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("ROCE_BUILD", ROOT / "build"))
PLUGIN = BUILD / "plugin/rocescope.so"
PCAPS = ROOT / "pcaps"
NOBODY = 65534
LIST_SEPARATOR = "|"
# Wireshark's own dissectors trip over some of the samples, with the plugin or without.
OTHERS_BUGS = re.compile(r".*Dissector bug, protocol (?!rocescope).*\n")


class Home:
    def __init__(self, plugin=PLUGIN):
        self.path = pathlib.Path(tempfile.mkdtemp(prefix="rocescope-home-"))
        self.user = {}
        if os.geteuid() == 0:
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(self.path, NOBODY, NOBODY)
        self.environment = {"HOME": str(self.path), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        # Hides a copy that is installed for all users.
        self.environment["WIRESHARK_PLUGIN_DIR"] = str(self.path / "none")
        # tshark would start every external capture program, and one hangs under the sanitizer.
        self.environment["WIRESHARK_EXTCAP_DIR"] = str(self.path / "none")
        if plugin:
            self.add_plugin(plugin)
            assert str(self.path) in self.tshark("-G", "plugins"), "tshark did not load the plugin"

    def remove(self):
        shutil.rmtree(self.path)

    def folder(self, name):
        folders = self.tshark("-G", "folders")
        return pathlib.Path(re.search(rf"^{name}:\s*(.*)", folders, re.M)[1])

    def copy(self, source, target=None):
        """Copies a file or a folder to where the user can read it, whatever the umask."""
        target = target or pathlib.Path(tempfile.mkdtemp(dir=self.path)) / source.name
        target.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
        for path in (*target.parents, target, *target.glob("**/*")):
            if self.user and self.path in path.parents:
                os.chown(path, NOBODY, NOBODY)
        return target

    def add_plugin(self, plugin, name=None):
        self.copy(plugin, self.folder("Personal Plugins") / "epan" / (name or plugin.name))

    def run(self, *command, **options):
        environment = dict(self.environment)
        if "ROCE_PRELOAD" in os.environ:
            environment.update(LD_PRELOAD=os.environ["ROCE_PRELOAD"], ASAN_OPTIONS="detect_leaks=0")
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run([str(word) for word in command], env=environment, cwd=self.path,
                              stderr=subprocess.PIPE, text=True, check=False, **self.user,
                              **options)

    def tshark(self, *arguments):
        done = self.run("tshark", *arguments)
        complaints = OTHERS_BUGS.sub("", done.stderr)
        assert done.returncode == 0 and not complaints, f"tshark {arguments}: {done.stderr}"
        return done.stdout

    def read(self, capture, *arguments):
        return self.tshark("-n", "-r", self.copy(capture), *arguments)

    def rows(self, capture, fields, *arguments):
        return parse_rows(self.read(capture, *arguments, *field_options(fields)), fields)

    def infos(self, capture, *arguments):
        """By frame number. Later versions fill the field _ws.col.info before a plugin runs."""
        text = self.read(capture, '-ogui.column.format:"No.","%m","Info","%i"', *arguments)
        return {int(number): info for number, info in re.findall(r"^ *(\d+) (.*)", text, re.M)}


def field_options(fields):
    return ["-Tfields", f"-Eaggregator={LIST_SEPARATOR}", *(f"-e{name}" for name in fields)]


def parse_rows(text, fields):
    """For each frame, the list of values of each field."""
    return [{name: cell.split(LIST_SEPARATOR) if cell else []
             for name, cell in zip(fields, line.split("\t"), strict=True)}
            for line in text.splitlines()]


def sample(name):
    """A capture in pcaps/, by its name without folder or suffix."""
    return next(PCAPS.glob(f"*/{name}.pcap*"))


def plain_bytes(capture):
    return subprocess.run(["zstd", "-dcf", capture], check=True, stdout=subprocess.PIPE).stdout


def frames_of(path):
    data, at = plain_bytes(path), 24
    while at < len(data):
        size = struct.unpack_from("<I", data, at + 8)[0]
        yield data[at + 16:at + 16 + size]
        at += 16 + size


def write_frames(path, frames, snap_lengths=None):
    """Ethernet frames 10 us apart, each cut to its snap length."""
    parts = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)]
    for index, frame in enumerate(frames):
        kept = frame[:snap_lengths[index]] if snap_lengths else frame
        parts += [struct.pack("<IIII", 1, 10 * index, len(kept), len(frame)), kept]
    path.write_bytes(b"".join(parts))
    return path


def rocescope(*arguments, **options):
    return subprocess.run([BUILD / "rocescope", *arguments], check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def report_text(capture, *arguments):
    """A point is named after its file, and the plugin calls its own "capture"."""
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "capture").symlink_to(capture)
        return rocescope("report", "-v", *arguments, "capture", cwd=folder)


def report(capture, *arguments):
    """The plugin takes all the interfaces of a file for one point."""
    return json.loads(report_text(capture, "--one-point", "--format", "json", *arguments))


def rewrap(capture, folder):
    """Writes the capture in every tunnel and link type."""
    subprocess.run([ROOT / "tests/captures/rewrap", folder, capture.with_suffix("")
                    if capture.suffix == ".zst" else capture], check=True)


class PluginTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Home()
        cls.addClassCleanup(cls.home.remove)

    def new_home(self, plugin=PLUGIN):
        home = Home(plugin)
        self.addCleanup(home.remove)
        return home

    def scratch(self):
        return pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check_each(self, captures, check):
        self.assertTrue(captures)
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            for capture, future in [(path, pool.submit(check, path)) for path in captures]:
                with self.subTest(capture.name):
                    future.result()
