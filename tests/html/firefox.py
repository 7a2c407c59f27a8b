"""Drives headless Firefox through WebDriver BiDi, on a port of the loopback address."""

import base64
import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import websocket

from browser import PATIENCE, Browser
from harness import wait_until

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Shift": "\ue008", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
CLICK = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
EVENTS = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"]


def move_to(point):
    return {"type": "pointerMove", "x": round(point["x"]), "y": round(point["y"])}


class Firefox(Browser):
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        server = Path(self.profile.name) / "WebDriverBiDiServer.json"
        self.process = subprocess.Popen(
            [shutil.which("firefox-esr") or "firefox", "--headless", "--no-remote", "--profile",
             self.profile.name, "--remote-debugging-port=0", "about:blank"],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: server.exists() and server.read_text().strip().endswith("}"))
        port = json.loads(server.read_text())["ws_port"]
        self.socket = websocket.create_connection(
            f"ws://127.0.0.1:{port}/session", timeout=PATIENCE, suppress_origin=True)
        self.last_id = 0
        self.requests = []
        self.complaints = []
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.create", type="tab")
        self.tab = {"context": self.tab["context"]}
        self.call("session.subscribe", events=EVENTS, contexts=[self.tab["context"]])

    def close(self):
        try:
            self.call("browser.close")
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.socket.close()
            self.profile.cleanup()

    def call(self, method, **parameters):
        self.last_id += 1
        self.socket.send(json.dumps({"id": self.last_id, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != self.last_id:
            if message["method"] == "network.beforeRequestSent":
                self.requests.append(message["params"]["request"]["url"])
            else:
                self.complaints.append(message["params"])
        if "error" in message:
            raise RuntimeError(message)
        return message["result"]

    def evaluate(self, expression):
        as_json = f"Promise.resolve(({expression})).then(it => JSON.stringify(it ?? null))"
        reply = self.call("script.evaluate", expression=as_json, target=self.tab, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"])
        return json.loads(reply["result"]["value"])

    def navigate(self, url):
        self.call("browsingContext.navigate", url=url, wait="complete", **self.tab)

    def resize(self, width, height):
        self.call("browsingContext.setViewport", viewport={"width": width, "height": height},
                  **self.tab)

    def prefer(self, scheme):
        if scheme != "light":
            raise unittest.SkipTest("this driver cannot set the system's theme")

    def act(self, kind, actions):
        self.call("input.performActions", actions=[{"type": kind, "id": kind, "actions": actions}],
                  **self.tab)

    def hover(self, point):
        self.act("pointer", [move_to(point)])

    def click_at(self, point, times):
        self.act("pointer", [move_to(point), *CLICK * times])
        self.call("input.releaseActions", **self.tab)

    def drag_through(self, points, shift):
        if shift:
            self.act("key", [{"type": "keyDown", "value": KEYS["Shift"]}])
        self.act("pointer", [move_to(points[0]), CLICK[0], *map(move_to, points[1:]), CLICK[1]])
        self.call("input.releaseActions", **self.tab)

    def press(self, key):
        self.act("key", [{"type": it, "value": KEYS.get(key, key)} for it in ("keyDown", "keyUp")])

    def insert(self, text):
        for character in text:
            self.press(character)

    def screenshot(self):
        return base64.b64decode(self.call("browsingContext.captureScreenshot", **self.tab)["data"])

    def pdf(self):
        return base64.b64decode(self.call("browsingContext.print", **self.tab)["data"])
