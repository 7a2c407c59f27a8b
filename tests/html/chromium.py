"""Drives headless Chromium through its DevTools pipe, which opens no port."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile

from browser import PATIENCE, Browser

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--hide-scrollbars", "--remote-debugging-pipe",
         "--disable-ipc-flooding-protection"]
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40, "+": 187, "-": 189}
SHIFT = 8


class Chromium(Browser):
    def __init__(self):
        program = os.environ.get("CHROMIUM") or shutil.which("chromium") or "chromium-browser"
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (commands, replies)]

        def place_pipes():
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        # Chromium's sandbox cannot start as root.
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            [program, *flags, f"--user-data-dir={self.profile.name}", "about:blank"],
            preexec_fn=place_pipes, close_fds=False, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for end in (commands, replies, *ends):
            os.close(end)
        self.received = b""
        self.last_id = 0
        self.session = {}
        self.requests = []
        self.complaints = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        os.close(self.commands)  # Chromium ends when its pipe does
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            os.close(self.replies)
            self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.received:
            if not select.select([self.replies], [], [], PATIENCE)[0]:
                raise TimeoutError("Chromium does not answer")
            more = os.read(self.replies, 1 << 20)
            if not more:
                raise EOFError("Chromium has ended")
            self.received += more
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            event = message.get("method")
            if event == "Network.requestWillBeSent":
                self.requests.append(message["params"]["request"]["url"])
            elif event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                           "Log.entryAdded", "Page.javascriptDialogOpening"):
                self.complaints.append(message["params"])
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"])
        return reply["result"].get("value")

    def navigate(self, url):
        self.call("Page.navigate", url=url)

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def mouse(self, kind, point, **details):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **point, **details)

    def hover(self, point):
        self.mouse("Moved", point)

    def click_at(self, point, times):
        for count in range(1, times + 1):
            for kind in ("Pressed", "Released"):
                self.mouse(kind, point, button="left", clickCount=count)

    def drag_through(self, points, shift):
        details = {"button": "left", "modifiers": SHIFT * shift}
        self.mouse("Pressed", points[0], clickCount=1, **details)
        for point in points[1:]:
            self.mouse("Moved", point, buttons=1, **details)
        self.mouse("Released", points[-1], clickCount=1, **details)

    def press(self, key):
        for kind in ("rawKeyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key,
                      windowsVirtualKeyCode=KEY_CODES[key])

    def insert(self, text):
        self.call("Input.insertText", text=text)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])
