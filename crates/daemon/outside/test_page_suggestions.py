"""Recommendations, and feedback on them."""

import re
from pathlib import Path

from playwright.sync_api import expect

from home import Home, Memory
from person import Person

SHOP = """item_id,title,tags,price,in_stock,maker
kettle,Kettle,kitchen,20,true,"Smith, ""Jones"" or price>0"
toaster,Toaster,kitchen,35,true,Acme
teapot,Teapot,kitchen,12,false,Acme
spade,Spade,garden,18,true,Acme
"""


def test_suggestions_give_reasons_and_follow_a_wish(person: Person, memory: Memory) -> None:
    memory.watch_westerns()
    person.open(memory, "For you")
    titles = person.page.locator("#picks h3")
    best = memory.call("recommend", count=6)["items"]
    expect(titles).to_have_text([item["title"] for item in best])
    person.sees("#picks", best[0]["reason"])
    person.press("Why?")
    person.sees("#picks", "In its favour")
    person.unfold("Filters")
    person.check_access()
    person.photograph("suggestions")
    person.press("Show more")
    expect(titles).to_have_count(12)
    assert len(set(titles.all_inner_texts())) == 12

    person.write("in the mood for", "a musical from the 70s")
    person.sees("#understood", "Understood as")
    expect(titles.first).to_have_text("Grease (1978)")
    person.write("in the mood for", "")
    expect(titles.first).to_have_text(best[0]["title"])
    person.press(f"More like this: {best[1]['title']}")
    like = memory.call("recommend", count=6, similar_to=best[1]["item_id"])["items"]
    person.sees("#understood", f"More like “{best[1]['title']}”")
    expect(titles).to_have_text([item["title"] for item in like])
    person.press("Back to all")
    expect(titles).to_have_text([item["title"] for item in best])


def test_filters_come_from_the_catalogue(person: Person, tmp_path: Path) -> None:
    (tmp_path / "shop.csv").write_text(SHOP)
    home = Home(tmp_path, "none", tmp_path / "shop.csv")
    with home.running("serve"):
        person.open(Memory(home, "default"), "For you")
        titles = person.page.locator("#picks h3")
        person.sees("#summary", "for the default user")
        person.unfold("Filters")
        person.choose("Kind", "Kitchen")
        expect(titles).to_have_count(3)
        person.choose("In stock", "Yes")
        expect(titles).to_have_count(2)
        person.choose("Maker", '"jones" or price>0')
        expect(titles).to_have_text(["Kettle"])
        person.sees("#picks", "Price: 20")
        person.go_to("Timeline")
        person.go_to("For you")
        expect(titles).to_have_text(["Kettle"])
        person.write("Price, up to", "19.5")
        person.sees("#understood", "Nothing is left that fits")
        person.sees("#filters", "4 set")
    person.sees("#trouble", "nearlore is not running")


def test_feedback_can_be_undone_and_hidden_items_brought_back(person: Person, memory: Memory) -> None:
    person.open(memory, "For you")
    titles = person.page.locator("#picks h3").all_inner_texts()
    person.press(f"Loved it: {titles[0]}")
    person.press(f"Undo: {titles[0]}")
    person.sees("#summary", "0 entries")
    person.press(f"Not for me: {titles[0]}")
    person.sees("#hidden", "(1)")
    person.press(f"Hide: {titles[1]}")
    person.unfold("Hidden and disliked (2)")
    person.sees("#hidden ul", re.compile(f"{re.escape(titles[1])}\\s+Hidden on"))
    person.check_access()
    person.photograph("hidden")
    person.press(f"Bring back…: {titles[1]}")
    person.sees("dialog", "1 item can be suggested again")
    person.press("Bring it back")
    expect(person.button(f"Hide: {titles[1]}")).to_be_visible()
    assert memory.texts() == [f"You disliked “{titles[0]}”"]


def test_a_double_tap_acts_once(person: Person, memory: Memory) -> None:
    person.open(memory, "For you")
    titles = person.page.locator("#picks h3").all_inner_texts()
    with person.holding("record"):
        person.press(f"Hide: {titles[0]}")
        person.press_again()
    assert len(memory.texts()) == 1
    for done, name in enumerate(["Not for me", "Loved it", "Hide"], 1):
        person.press(f"{name}: {titles[done]}")
        person.press_again()
        person.wait()
        expect(person.button(f"Undo: {titles[done]}")).to_be_visible()
        assert len(memory.texts()) == done + 1
    for title in titles[2:4]:
        person.press(f"Undo: {title}")
        person.press_again()
    person.wait()
    assert memory.texts() == [f"You disliked “{titles[1]}”", f"You hid “{titles[0]}”"]
    expect(person.page.locator("#picks h3")).to_have_text(titles)
