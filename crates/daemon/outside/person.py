"""Someone who uses the page in one way: with a mouse, on a phone, or by keyboard alone."""

import math
import os
import re
import time
from pathlib import Path

from playwright.sync_api import Browser, FilePayload, Locator, expect

from home import Memory

WAYS = ["mouse", "phone", "keyboard"]
# The page takes two taps within this time and distance for one.
DOUBLE_TAP_SECONDS, DOUBLE_TAP_PIXELS = 0.55, 40

# Where the keyboard is: on the target (0), or before it (1) or after it (-1) in the page.
WAY_TO = """target => target === document.activeElement ? 0
    : document.activeElement.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING ? 1 : -1"""
LAYOUT = """() => {
    const isCut = (part) => {
        const box = part.getBoundingClientRect();
        return part.checkVisibility() && (box.left < 0 || box.right > innerWidth);
    };
    const parts = [...document.querySelectorAll("button, input, select, a, p, li, dialog")];
    const cut = parts.filter(isCut).map((part) => part.outerHTML.slice(0, 100));
    return [document.documentElement.scrollWidth, cut, document.body.innerText];
}"""
AXE = """async () => (await axe.run({ resultTypes: ["violations"], preload: false })).violations
    .map((fault) => `${fault.impact} ${fault.id}: ${fault.nodes.map((node) => node.html.slice(0, 150))}`)"""


def text_file(name: str, text: str) -> FilePayload:
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


class Person:
    def __init__(self, browser: Browser, way: str) -> None:
        self.way, self.width = way, 375 if way == "phone" else 1280
        self.page = browser.new_page(
            viewport={"width": self.width, "height": 740 if way == "phone" else 860},
            has_touch=way == "phone",
            locale="en-GB",
            timezone_id="America/New_York",
            reduced_motion="reduce",
        )
        self.faults: list[str] = []
        self.last_tap = (0.0, (0.0, 0.0))
        own = ("http://127.0.0.1:", "blob:", "data:")
        self.page.on("pageerror", lambda error: self.faults.append(str(error.stack)))
        self.page.on("request", lambda it: None if it.url.startswith(own) else self.faults.append(it.url))

    def open(self, memory: Memory, screen: str = "About you") -> None:
        self.page.goto(memory.link)
        expect(self.page.get_by_role("main")).to_be_visible()
        self.go_to(screen)

    def go_to(self, screen: str) -> None:
        link = self.page.get_by_role("link", name=screen)
        if not link.get_attribute("aria-current"):
            self.press(link)
        expect(self.page.get_by_role("heading", name=screen, level=2)).to_be_visible()
        self.wait()

    def leave(self) -> None:
        try:
            self.check_layout()
        finally:
            self.page.unroute_all()
            self.page.evaluate("location.protocol === 'http:' && sessionStorage.clear()")
            self.page.goto("about:blank")
            self.page.emulate_media(color_scheme="light")
            faults, self.faults = self.faults, []
        assert faults == []

    def wait(self) -> None:
        expect(self.page.locator("body")).not_to_have_attribute("aria-busy", "true")

    def sees(self, where: str, text: str | re.Pattern[str]) -> None:
        expect(self.page.locator(where)).to_contain_text(text, use_inner_text=True)

    def does_not_see(self, where: str, text: str) -> None:
        expect(self.page.locator(where)).not_to_contain_text(text)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first

    def press(self, target: str | Locator, times: int = 1) -> None:
        """Presses a control, or the button whose name starts so. Two times are a double tap."""
        control = self.button(target) if isinstance(target, str) else target
        expect(control).to_be_enabled()
        self.check_layout()
        if self.way == "keyboard":
            self.reach(control)
        else:
            control.evaluate("control => control.scrollIntoView({ block: 'center' })")
            box = control.bounding_box()
            assert box
            spot = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            if math.dist(spot, self.last_tap[1]) < DOUBLE_TAP_PIXELS:
                time.sleep(max(0.0, self.last_tap[0] + DOUBLE_TAP_SECONDS - time.monotonic()))
        if times == 1 and self.way != "keyboard":
            (control.tap if self.way == "phone" else control.click)()
        else:
            for tap in range(times):
                time.sleep(0.15 * tap)
                if self.way == "keyboard":
                    self.page.keyboard.press("Enter")
                else:
                    (self.page.touchscreen.tap if self.way == "phone" else self.page.mouse.click)(*spot)
        if self.way != "keyboard":
            self.last_tap = (time.monotonic(), spot)

    def unfold(self, words: str) -> None:
        self.press(self.page.locator("summary:visible", has_text=words).first)

    def reach(self, control: Locator) -> None:
        """Gets to a control with Tab and Shift+Tab alone."""
        for _ in range(150):
            way = control.evaluate(WAY_TO)
            if way == 0:
                return
            self.page.keyboard.press("Tab" if way > 0 else "Shift+Tab")
        raise AssertionError(f"Tab never reaches {control}")

    def field(self, label: str) -> Locator:
        return self.page.get_by_label(label).and_(self.page.locator("input:visible, select:visible")).first

    def write(self, label: str, text: str) -> None:
        """Replaces what is in a box, and presses Enter."""
        if self.way == "keyboard":
            self.reach(self.field(label))
            self.page.keyboard.press("ControlOrMeta+A")
            self.page.keyboard.insert_text(text)
        else:
            self.field(label).fill(text)
        self.page.keyboard.press("Enter")

    def pick_day(self, label: str, day: str) -> None:
        """Sets a date whose day and month are the same number, so that their order cannot matter."""
        if self.way == "keyboard":
            year, month, _ = day.split("-")
            self.reach(self.field(label))
            self.page.keyboard.type(month + month + year)
        else:
            self.field(label).fill(day)

    def choose(self, label: str, option: str) -> None:
        choices = self.field(label)
        if self.way != "keyboard":
            choices.select_option(label=option)
            return
        self.reach(choices)
        steps = choices.locator("option").all_inner_texts().index(option)
        steps -= choices.evaluate("list => list.selectedIndex")
        for _ in range(abs(steps)):
            self.page.keyboard.press("ArrowDown" if steps > 0 else "ArrowUp")

    def pick_files(self, *files: FilePayload) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.press(self.page.locator("#file" if self.way == "keyboard" else "#drop"))
        chooser.value.set_files(list(files))

    def check_layout(self) -> None:
        """Nothing is wider than the window, and no message names a command-line flag."""
        width, cut, text = self.page.evaluate(LAYOUT)
        assert width <= self.width and cut == []
        assert not re.search(r"(?<![\w-])--[a-z]", text), text

    def check_access(self) -> None:
        """axe-core finds nothing at all. The keyboard's window is the mouse's, so it has the dark colours."""
        self.wait()
        self.page.emulate_media(color_scheme="dark" if self.way == "keyboard" else "light")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Path(os.environ["AXE"]).read_text())
        assert self.page.evaluate(AXE) == []

    def photograph(self, name: str) -> None:
        """Keeps a picture in light and in dark, if SCREENSHOTS names a folder."""
        if "SCREENSHOTS" not in os.environ or self.way == "keyboard":
            return
        self.wait()
        self.page.evaluate("document.querySelector('dialog').open || scrollTo(0, 0)")
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            path = Path(os.environ["SCREENSHOTS"]) / f"{name}-{self.width}-{scheme}.png"
            self.page.screenshot(path=path, full_page=not self.page.get_by_role("dialog").is_visible())
