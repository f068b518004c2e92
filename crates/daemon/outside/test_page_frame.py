"""What holds on every screen: the key, staying up to date, and text staying text."""

from playwright.sync_api import expect

from home import Home, Memory
from person import Person, text_file

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
LONG = "W" * 300
ZOO = {"id": "zoo", "title": "Zebra Crossing", "tags": ["zebras"]}
WISHES = [{"item_id": item, "action": "wish"} for item in ["zoo", "park"]]


def test_the_page_shows_only_the_memory_whose_key_it_has(person: Person, memory: Memory) -> None:
    memory.tell("I love zebras")
    person.page.goto(memory.url)
    person.sees("#trouble", "This page needs its key")
    assert "zebra" not in person.page.content()

    person.open(memory)
    person.sees("h1", f"{memory.user}’s memory")
    person.sees("#beliefs", "Loves zebras")
    assert "token" not in person.page.url and memory.user in person.page.title()

    other = Memory(memory.home, f"Not {memory.user}")
    person.page.goto(other.link)
    person.sees("h1", f"{other.user}’s memory")
    assert "zebra" not in person.page.content()


def test_the_page_follows_another_clients_changes(person: Person, memory: Memory) -> None:
    memory.watch_westerns()
    memory.tell("I live in Leeds")
    person.open(memory)
    person.unfold("Lives in Leeds")
    person.field("The right words").fill("Half typ")
    memory.tell("I love jazz")
    memory.call("pause", paused=True)
    person.sees("#beliefs", "Loves jazz")
    person.sees("#paused", "Paused")
    expect(person.field("The right words")).to_be_focused()
    expect(person.field("The right words")).to_have_value("Half typ")
    person.press("Resume")
    person.does_not_see("#paused", "Paused")

    person.go_to("For you")
    memory.tell("Never show me westerns")
    person.sees("#picks", "No longer suggested")
    person.go_to("Timeline")
    memory.call("forget", matching="jazz")
    person.does_not_see("#events", "jazz")


def test_an_open_page_does_not_put_off_maintenance(person: Person, home: Home, url: str) -> None:
    memory = Memory(home, "Ann")
    person.open(memory)
    for film in ["unforgiven-1992", "tombstone-1993", "stagecoach-1939", "high-noon-1952"]:
        memory.call("record", item_id=film, rating=5)
    # However busy it is, the daemon maintains after a minute, so a longer wait would prove nothing.
    expect(person.page.locator("#beliefs")).to_contain_text("from your history", timeout=55_000)


def test_a_late_reply_leaves_nothing_in_a_screen_that_was_left(person: Person, memory: Memory) -> None:
    memory.tell("I love zebras")
    memory.call("record_history", items=[ZOO, {**ZOO, "id": "park", "tags": ["parks"]}], actions=WISHES)
    person.open(memory, "Import")
    for screen, operation in [
        ("About you", "beliefs"),
        ("About you", "profile"),
        ("Timeline", "events"),
        ("For you", "facets"),
        ("For you", "recommend"),
    ]:
        with person.holding(operation):
            person.go_to(screen)
            person.go_to("Import")
        assert "zebra" not in person.page.content().lower(), operation


def test_text_stays_text_and_fits(person: Person, memory: Memory) -> None:
    memory = Memory(memory.home, f"{memory.user} {MARKUP}")
    facts = [{"attribute": "nickname", "value": MARKUP}]
    memory.call("tell", text=f"My nickname is {MARKUP} {LONG} שלום", facts=facts, project="<b>work</b>")
    memory.call("tell", text=f"Zebra {MARKUP}")
    person.open(memory)
    person.sees("h1", MARKUP)
    person.unfold(MARKUP)
    person.sees("#beliefs .quoted", MARKUP)
    person.write("Ask what it knows", "zebra")
    person.sees("#answer", MARKUP)

    person.go_to("Import")
    person.pick_files(text_file(f"<i>{LONG[:80]}.csv", f"title,action\n{MARKUP},wish\n{LONG},wish\n"))
    person.unfold("Not in the catalogue")
    person.sees("#files", MARKUP)
    person.press("Import: ")
    person.sees("#files", "Added 2")

    person.go_to("For you")
    person.press("More like this: <img")
    person.sees("#understood", MARKUP)

    person.go_to("Timeline")
    person.press("Show all")
    person.sees("#events", "שלום")
    person.write("Search for", MARKUP)
    person.press("Forget all 3")
    person.sees("#question", MARKUP)
    person.check_layout()
    expect(person.page.locator("body :is(script, b, i, img[src=x])")).to_have_count(0)
