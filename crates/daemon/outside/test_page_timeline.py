"""Finding and erasing what is held."""

from pathlib import Path

from playwright.sync_api import expect

from home import Memory
from person import Person


def write_diary(memory: Memory) -> None:
    """Two messages a day for 30 days of January, at 23:30 in New York, and then a film."""
    messages = [
        {"id": f"{source}{day}", "text": text, "source": source, "at": f"2026-01-{day:02}T23:30-05:00"}
        for day in range(1, 31)
        for source, text in [
            ("user", f"Lunch with Zoë Müller, day {day}" if day % 10 == 0 else f"A walk on day {day}"),
            ("assistant", f"Noted for day {day}"),
        ]
    ]
    memory.call("record_messages", messages=messages)
    memory.call("record", item_id="alien-1979", at="2026-02-02T23:30-05:00")


def test_everything_can_be_searched_filtered_and_paged(person: Person, memory: Memory) -> None:
    write_diary(memory)
    person.open(memory, "Timeline")
    rows = person.page.locator("#events > li")
    person.sees("#found", "61 entries")
    expect(rows.first).to_contain_text("You finished “Alien")
    person.check_access()
    person.choose("From whom", "You")
    person.sees("#found", "31 entries found")
    person.press("Older")
    person.sees("#place", "Page 2 of 2")
    expect(rows).to_have_count(6)
    expect(rows.last).to_contain_text("A walk on day 1")
    person.press("Newer")
    expect(rows).to_have_count(25)
    person.choose("Show", "Things done")
    person.sees("#found", "1 entry found")
    expect(person.page.locator("#forget-found")).to_be_hidden()
    person.press("Clear the search")
    person.write("Search for", "zoe muller")
    person.sees("#found", "3 entries found")
    person.photograph("timeline")
    person.write("Search for", "zebra")
    person.sees("#found", "Nothing found")


def test_an_entry_a_phrase_and_a_range_are_erased_as_previewed(person: Person, memory: Memory) -> None:
    write_diary(memory)
    person.open(memory, "Timeline")
    person.press("Forget…: Noted for day 30")
    person.sees("dialog", "This erases 1 entry for good")
    person.press("Cancel")
    assert len(memory.texts()) == 61
    person.press("Forget…: Noted for day 30")
    person.press("Forget 1 entry")
    person.sees("#found", "60 entries")

    person.write("Search for", "zoe muller")
    person.press("Forget all 3")
    person.sees("dialog", "Lunch with Zoë Müller, day 20")
    person.press("Forget 3 entries")
    person.sees("#found", "Nothing found")
    assert "Zoë" not in person.page.content() + "".join(memory.texts())

    # The days are the user's own, and the last one counts to its end.
    person.press("Clear the search")
    person.pick_day("First day", "2026-02-02")
    person.pick_day("Last day", "2026-02-02")
    person.sees("#found", "1 entry found")
    person.press("Forget what was found")
    person.sees("dialog", "from 2 Feb 2026 up to and including 2 Feb 2026")
    person.press("Forget 1 entry")
    person.is_told("Erased 1 entry")
    assert len(memory.texts()) == 56 and not any("Alien" in text for text in memory.texts())


def test_the_preview_gives_the_true_count_and_what_ends(person: Person, memory: Memory) -> None:
    # A belief cites at most 32 events, and rests on all of these.
    said = [{"id": f"m{n}", "text": "I'm allergic to peanuts"} for n in range(40)]
    memory.call("record_messages", messages=said)
    person.open(memory)
    person.unfold("allergic to peanuts")
    person.press("Forget…")
    person.sees("dialog", "This erases 40 entries for good")
    person.sees("dialog .warning", "Is allergic to peanuts")
    person.check_access()
    person.photograph("erasure")

    memory.tell("I'm allergic to peanuts")
    person.press("Forget 40 entries")
    person.sees("dialog", "The memory changed meanwhile, so nothing was erased")
    assert len(memory.texts()) == 41
    person.press("Forget 41 entries")
    person.is_told("Erased 41 entries")
    assert memory.texts() == []


def test_everything_can_be_downloaded_and_forgotten(person: Person, memory: Memory) -> None:
    memory.tell("I love jazz", "I live in Leeds")
    person.open(memory, "Timeline")
    with person.page.expect_download() as download:
        person.press("Download a copy")
    assert Path(download.value.path()).read_text() == memory.call("export")["text"]
    person.press("Forget everything")
    person.sees("dialog", "Lives in Leeds")
    person.press("Forget 2 entries")
    person.is_told("Erased 2 entries")
    person.sees("#summary", "0 entries")
    assert "Lives in Leeds" not in person.page.content()
