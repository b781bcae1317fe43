"""The review page in a real Chromium, served by the real command."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import sync_playwright

from tests.support.commands import COMMAND

_PRESS = """(keys) => keys.forEach((key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))"""
_IDLE = """async (patience) => {
    const start = performance.now();
    while (document.querySelector("[aria-busy=true]")) {
        if (performance.now() - start > patience) throw new Error("The page stays busy.");
        await new Promise((later) => setTimeout(later, 5));
    }
}"""
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


PATIENCE = 120_000
"""The milliseconds after which a wait fails. Only a failing test waits that long."""


class Curator:
    """A page that is used only while it is not busy, and that is given the time to finish.

    So no key is refused, and no check sees the state before the action. `hasty` is the page itself.
    """

    _ACTIONS = frozenset(
        ("goto", "reload", "go_back", "click", "dblclick", "fill", "select_option", "set_checked")
    )

    def __init__(self, page):
        self.hasty = page

    def __getattr__(self, name):
        own = getattr(self.hasty, name)
        return partial(self.do, own) if name in self._ACTIONS else own

    def do(self, action, *arguments):
        self.wait()
        action(*arguments)
        self.wait()

    def press(self, *keys):
        for key in keys:
            self.do(self.hasty.keyboard.press, key)

    def press_at_once(self, *keys):
        """With no time between the keys for an answer or a timer, and with no wait after them."""
        self.wait()
        self.hasty.evaluate(_PRESS, keys)

    def wait(self):
        self.hasty.evaluate(_IDLE, PATIENCE)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE)


@contextmanager
def reviewing(*arguments):
    """The page's address. The server is killed at the end, as by a crash."""
    command = [*COMMAND, "review", *map(str, arguments), "--no-browser", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()
