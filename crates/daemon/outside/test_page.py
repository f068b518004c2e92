"""The inspector page in Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

HISTORY = """item_id,timestamp,rating
unforgiven-1992,2026-01-03,5
alien-1979,2026-01-10,4
tombstone-1993,2026-01-17,4
blade-runner-1982,2026-02-07,5
stagecoach-1939,2026-02-14,5
the-matrix-1999,2026-03-01,5
high-noon-1952,2026-03-08,4
"""


@pytest.fixture
def page(home, url):
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page(viewport={"width": 1180, "height": 860})
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or faults.append(sent.url))
        yield page
        browser.close()
        assert faults == []


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_without_its_key_the_page_shows_nothing(home, url, page):
    home.run("tell", "I love zebras")
    page.goto(url)
    expect(page.get_by_text("This page needs its key")).to_be_visible()
    assert "zebra" not in page.content()


def test_a_person_can_import_see_correct_and_forget(home, page):
    (home.folder / "history.csv").write_text(HISTORY)
    page.goto(home.run("inspect"))
    page.locator("#file").set_input_files(home.folder / "history.csv")
    expect(page.locator("#imported")).to_contain_text("Read 7 new events")
    assert "token" not in page.url
    expect(page.locator("#beliefs")).to_contain_text("westerns", timeout=30_000)

    page.locator("#beliefs summary", has_text="westerns").first.click()
    expect(page.locator("#beliefs")).to_contain_text("You finished “Tombstone")
    press(page, "Pin: westerns")
    expect(page.locator("#beliefs")).to_contain_text("pinned")
    press(page, "Never show: westerns")
    expect(page.locator("#profile")).to_contain_text("You never want westerns")

    first = page.locator("#picks strong").first.inner_text()
    press(page, f"Why?: {first}")
    expect(page.locator("#picks")).to_contain_text("For: ")
    press(page, f"Not for me: {first}")
    expect(page.locator("#picks strong").first).not_to_have_text(first)
    for unit in home.json("share", "preview"):
        expect(page.locator("#sharing")).to_contain_text(unit["sentence"])

    with page.expect_download() as download:
        press(page, "Download a copy")
    assert Path(download.value.path()).read_text().strip() == home.run("export")
    press(page, "Forget everything")
    press(page, "Keep it")
    assert home.json("events") != []
    press(page, "Forget everything")
    press(page, "Forget it")
    expect(page.locator("#summary")).to_contain_text("0 events")


def test_a_question_about_a_file_is_answered_on_the_page(home, page):
    page.goto(home.run("inspect"))
    page.locator("#file").set_input_files(home.exports / "netflix-ambiguous.csv")
    page.get_by_label("Dates are").select_option("day-first")
    press(page, "Try again")
    expect(page.locator("#imported")).to_contain_text("from this netflix file")


def test_the_keyboard_alone_is_enough(home, page):
    page.goto(home.run("inspect"))
    expect(page.locator("main")).to_be_visible()

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to("#tell-text")
    page.keyboard.type("I love musicals\n")
    expect(page.locator("#beliefs")).to_contain_text("Loves musicals")
    tab_to("#beliefs summary")
    page.keyboard.press("Enter")
    expect(page.locator("#beliefs")).to_contain_text("because:")
    tab_to("#beliefs .danger")
    page.keyboard.press("Enter")
    tab_to("dialog .danger")
    page.keyboard.press("Enter")
    expect(page.locator("#beliefs")).to_contain_text("Nothing yet")
    tab_to("#file")


def test_markup_in_a_title_stays_text(home, page):
    titles = ["<script>document.title='ran'</script>", "<img src=x onerror=alert(1)>", "=1+1"]
    (home.folder / "odd.csv").write_text("title,action\n" + "".join(f"{title},wish\n" for title in titles))
    home.run("import", str(home.folder / "odd.csv"))
    page.goto(home.run("inspect"))
    for title in titles:
        expect(page.locator("#picks")).to_contain_text(title)
    assert page.locator("main script, main img").count() == 0


@pytest.mark.parametrize("model", ["smollm2-135m"])
def test_it_fits_a_phone_and_a_desk_in_light_and_dark(home, page):
    (home.folder / "history.csv").write_text(HISTORY)
    home.run("import", str(home.folder / "history.csv"))
    home.run("tell", "Never show me horror. My sister adores musicals.")
    home.run("maintain", "--budget", "5m")
    page.goto(home.run("inspect"))
    page.locator("#beliefs summary", has_text="westerns").first.click()
    expect(page.locator("#beliefs")).to_contain_text("because:")
    backgrounds = set()
    for width, scheme in [(1180, "light"), (1180, "dark"), (360, "light"), (360, "dark")]:
        page.set_viewport_size({"width": width, "height": 860})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        folder = Path(os.environ.get("SCREENSHOTS", home.folder))
        page.screenshot(path=folder / f"inspector-{width}-{scheme}.png", full_page=True)
    assert len(backgrounds) == 2
