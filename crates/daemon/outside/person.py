"""Someone who uses the page in one way: with a mouse, on a phone, or by keyboard alone.

Nothing here depends on how fast the machine is. The person acts only once the page has done what they last asked,
their taps carry times of their own, and a test that needs a slow reply holds it back.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, FilePayload, Locator, Route, expect

from home import Memory

WAYS = ["mouse", "phone", "keyboard"]
# Only a test that fails waits this long.
TIMEOUT_MS = 120_000

# Runs before the page's own scripts. It times the taps, and notes the last one's place and each passing notice.
WATCH = """
window.watched = { time: 0, clicked: null, spot: null, notice: "" };
addEventListener("click", (tap) => {
    Object.defineProperty(tap, "timeStamp", { value: watched.time });
    Object.assign(watched, { clicked: watched.time, spot: [tap.clientX, tap.clientY] });
}, { capture: true });
new MutationObserver((changes) => {
    const shown = changes.findLast(({ target }) => target.id === "notice" && target.checkVisibility());
    if (shown?.target.textContent) watched.notice = shown.target.textContent;
}).observe(document, { childList: true, subtree: true });
"""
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
        self.held: list[Route] | None = None
        self.page.set_default_timeout(TIMEOUT_MS)
        self.page.add_init_script(WATCH)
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
        """Waits until the page has done all that was asked of it, unless a reply is being held back."""
        if self.held is None:
            expect(self.page.locator("body")).not_to_have_attribute("aria-busy", "true")

    @contextmanager
    def holding(self, operation: str) -> Iterator[None]:
        """Holds back the page's requests for an operation until the block ends. It must make at least one."""
        held: list[Route] = []

        def hold(route: Route) -> None:
            if self.held is held:
                held.append(route)
            else:
                route.continue_()

        address = f"**/v1/{operation}?*"
        self.wait()
        self.held = held
        self.page.route(address, hold)
        try:
            with self.page.expect_request(address):
                yield
        finally:
            self.held = None
            for route in held:
                route.continue_()
        self.wait()

    def is_told(self, words: str) -> None:
        """The last notice had these words, whether or not it is still up."""
        self.page.wait_for_function("words => watched.notice.includes(words)", arg=words)

    def sees(self, where: str, text: str | re.Pattern[str]) -> None:
        expect(self.page.locator(where)).to_contain_text(text, use_inner_text=True)

    def does_not_see(self, where: str, text: str) -> None:
        expect(self.page.locator(where)).not_to_contain_text(text)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first

    def press(self, target: str | Locator) -> None:
        """Presses a control, or the button whose name starts so, a second after the last press."""
        control = self.button(target) if isinstance(target, str) else target
        self.wait()
        expect(control).to_be_enabled()
        self.check_layout()
        self.page.evaluate("watched.time += 1000")
        if self.way == "keyboard":
            self.reach(control)
            self.page.keyboard.press("Enter")
        else:
            control.evaluate("control => control.scrollIntoView({ block: 'center' })")
            (control.tap if self.way == "phone" else control.click)()
        self.wait_for_click()

    def press_again(self) -> None:
        """Makes the last press a double tap. The second tap falls on whatever the first has put there."""
        self.wait()
        spot = self.page.evaluate("watched.time += 150, watched.spot")
        if self.way == "keyboard":
            self.page.keyboard.press("Enter")
        else:
            (self.page.touchscreen.tap if self.way == "phone" else self.page.mouse.click)(*spot)
            self.wait_for_click()

    def wait_for_click(self) -> None:
        """A touch becomes a click some time after the browser has taken it."""
        self.page.wait_for_function("() => watched.clicked === watched.time")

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
        self.wait()
        if self.way == "keyboard":
            self.reach(self.field(label))
            self.page.keyboard.press("ControlOrMeta+A")
            self.page.keyboard.insert_text(text)
        else:
            self.field(label).fill(text)
        self.page.keyboard.press("Enter")

    def pick_day(self, label: str, day: str) -> None:
        """Sets a date whose day and month are the same number, so that their order cannot matter."""
        self.wait()
        if self.way == "keyboard":
            year, month, _ = day.split("-")
            self.reach(self.field(label))
            self.page.keyboard.type(month + month + year)
        else:
            self.field(label).fill(day)

    def choose(self, label: str, option: str) -> None:
        self.wait()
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
