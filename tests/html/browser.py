"""What the tests do in any browser. chromium.py and firefox.py have the rest."""

import json
import time

PATIENCE = 180  # seconds; only a hang takes this long


class Browser:
    """One tab. `requests` and `complaints` gather what the page has done since open()."""

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(expression):
            if time.monotonic() > deadline:
                raise TimeoutError(expression, self.complaints)
            time.sleep(0.01)

    def open(self, path, fragment=""):
        self.navigate("about:blank")
        self.wait_for("location.protocol === 'about:'")
        self.requests.clear()
        self.complaints.clear()
        self.navigate(path.as_uri() + fragment)
        self.wait_for("location.protocol === 'file:' && document.readyState === 'complete'")

    def back(self):
        self.evaluate("""new Promise(done => {
            addEventListener('popstate', () => done(), {once: true});
            history.back();
        })""")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => it.textContent)")

    def point_in(self, selector, share=0.5, index=0):
        """Scrolls to an element, and returns a point this far across it."""
        return self.evaluate(f"""(() => {{
            const node = document.querySelectorAll({json.dumps(selector)})[{index}];
            node.scrollIntoView({{block: 'center'}});
            const box = node.getClientRects()[0];
            return {{x: box.left + box.width * {share}, y: box.top + box.height / 2}};
        }})()""")

    def click(self, selector, index=0, times=1):
        self.click_at(self.point_in(selector, index=index), times)

    def drag(self, selector, start, end, shift=False):
        shares = (start, (start + end) / 2, end)
        self.drag_through([self.point_in(selector, share) for share in shares], shift)

    def type(self, selector, text):
        """Replaces what the field holds."""
        self.click(selector, times=3)
        self.insert(text)
