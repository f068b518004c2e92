"""Bringing files in."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import FilePayload, expect

from home import CRATES, EXPORTS, Home, Memory
from person import Person, text_file

FILMS = "title,year,date\nAlien,1979,2026-01-03\nTombstone,1993,2026-01-17\nOur Wedding,2019,2026-02-01\n"
WISHES = "title,action\nA Walk in Wales,wish\n"
DROP = """files => {
    const dataTransfer = new DataTransfer();
    files.forEach(([name, text]) => dataTransfer.items.add(new File([text], name)));
    const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
    document.querySelector("h1").dispatchEvent(drop);
}"""


def test_a_file_is_previewed_and_then_imported_with_progress(person: Person, memory: Memory) -> None:
    person.open(memory, "Import")
    person.pick_files(
        text_file("films.csv", FILMS), text_file("ideas.md", "# Ideas\n\nPaint the shed green.\n")
    )
    for words in [
        "3 new entries would be added",
        "2 of 3 rows match",
        "Nothing would be erased",
        "Your notes",
    ]:
        person.sees("#files", words)
    person.unfold("Not in the catalogue")
    person.sees("#files", "Our Wedding")
    person.check_access()
    person.photograph("import")
    assert memory.texts() == []

    with person.holding("import"):
        person.press("Import all 2 files")
        expect(person.page.get_by_role("progressbar", name="Importing… films.csv")).to_be_visible()
        person.sees("#busy", "Working…")
    person.sees("#files", "Added 3 new entries")
    person.sees("#backlog", "1 message has not been read by a language model")
    expect(person.page.locator("#busy")).to_be_empty()
    assert len(memory.texts()) == 4


def test_every_dropped_file_is_taken_and_no_catalogue_is_a_history(person: Person, memory: Memory) -> None:
    person.open(memory)
    files = [["films.csv", FILMS], ["wishes.csv", WISHES], ["empty.csv", ""]]
    files += [["all.csv", (CRATES / "cli/demo/films.csv").read_text()], ["shop.csv", "title,price\nMug,4\n"]]
    person.page.evaluate(DROP, files)
    cards = person.page.locator("#files > li")
    expect(cards).to_contain_text(["3 new entries", "1 saved for later", "is empty", *["a catalogue"] * 2])
    person.press("Import all 2 files")
    person.sees("#summary", "4 entries")
    person.press("Remove: all.csv")
    expect(cards).to_have_count(4)


def test_a_history_that_looks_like_a_catalogue_can_still_be_imported(person: Person, memory: Memory) -> None:
    person.open(memory, "Import")
    person.pick_files(text_file("read.csv", "title,description\nEmma,Read it twice\nKim,On the train\n"))
    person.sees("#files", "looks like a catalogue")
    person.press("It is my own history")
    person.sees("#files", "2 watched, read or heard")
    person.press("Import: read.csv")
    person.sees("#files", "Added 2 new entries")
    assert sorted(memory.texts()) == ["You finished “Emma”", "You finished “Kim”"]


def test_episodes_can_keep_their_titles(person: Person, memory: Memory) -> None:
    person.open(memory, "Import")
    person.pick_files(text_file("seen.csv", "title,date\nDark: Season 1: Lies,2026-01-03\n"))
    person.sees("#files", "What you watched on Netflix")
    person.press("Keep each title whole")
    person.press("Import: seen.csv")
    person.sees("#files", "Added 1 new entry")
    assert memory.texts() == ["You finished “Dark: Season 1: Lies”"]


def test_questions_about_a_file_are_asked_in_words(person: Person, memory: Memory) -> None:
    person.open(memory, "Import")
    person.pick_files(text_file("gesehen.csv", "Was,user_id,date\nAlien,Bo,03/04/2025\nUp,Cy,04/04/2025\n"))
    for question, answer in [
        ("Which column holds the titles?", "Was"),
        ("Which comes first", "The day, as in 31/12"),
        ("Which is you?", "Bo"),
    ]:
        person.choose(question, answer)
        person.press("Go on")
    person.unfold("Not right?")
    person.choose("What does this file list?", "What I want to try")
    person.press("Look again")
    person.sees("#files", "1 saved for later")
    person.press("Import: gesehen.csv")
    person.sees("#files", "Added 1 new entry")
    [event] = memory.call("events")["events"]
    assert "wished for “Alien" in event["text"] and event["at"].startswith("2025-04-0")


def test_no_message_about_a_sample_export_names_a_flag(person: Person, memory: Memory) -> None:
    files = [FilePayload(name=it.name, mimeType="", buffer=it.read_bytes()) for it in EXPORTS.iterdir()]
    files.append(text_file("stars.csv", "title,rating,date\nUp,4,31/01/2025\nIt,900,01/31/2025\n"))
    person.open(memory, "Import")
    person.pick_files(*files)
    expect(person.page.get_by_role("button", name="Remove")).to_have_count(len(files))
    assert not re.search("--[a-z]", person.page.locator("#files").text_content() or "--none")


def test_an_import_says_what_it_erases(person: Person, memory: Memory) -> None:
    other = Memory(memory.home, f"{memory.user}'s laptop")
    other.tell("I'm allergic to peanuts", "I love jazz")
    old = other.call("export")["text"]
    other.call("forget", matching="peanuts")
    person.open(memory, "Import")
    # The second erases nothing until the first has come in.
    person.pick_files(text_file("old.jsonl", old), text_file("new.jsonl", other.call("export")["text"]))
    person.press("Import all 2 files")
    person.sees("dialog .warning", "Is allergic to peanuts")
    person.press("Cancel")
    person.sees("#files", "1 entry here would be erased")
    assert len(memory.texts()) == 2
    person.press("Import…: new.jsonl")
    person.press("Import and erase 1 entry")
    person.sees("#files", "1 entry here was erased")
    assert memory.statements() == ["Loves jazz"]

    person.pick_files(text_file("again.jsonl", old))
    person.press("Include what I erased")
    person.sees("#files", "1 new entry would be added")


def test_a_paused_memory_takes_nothing_in(person: Person, memory: Memory) -> None:
    person.open(memory, "Import")
    person.pick_files(text_file("before.csv", FILMS))
    person.sees("#files", "would be added")
    person.press("Pause")
    person.sees("#paused", "Paused")
    person.press("Import: before.csv")
    person.pick_files(text_file("after.md", "Paint the shed green.\n"))
    expect(person.page.locator("#files > li")).to_contain_text(["The memory is paused"] * 2)
    assert memory.texts() == []
    person.press("Resume")
    expect(person.button("Import all 2 files")).to_be_visible()


@pytest.mark.parametrize("model", ["smollm2-135m"])
def test_the_readers_backlog_shows_until_it_is_read(person: Person, tmp_path: Path, model: str) -> None:
    home = Home(tmp_path, model)
    home.run("model", "pull", model)
    (tmp_path / "config.toml").write_text('maintain_after = "1h"\n')
    with home.running("serve"):
        memory = Memory(home, "Ann")
        person.open(memory, "Import")
        person.pick_files(text_file("me.md", "These days I work as a nurse.\n"))
        person.press("Import: me.md")
        person.sees("#backlog", "1 message is still to be read")
        person.sees("#summary", "1 message still to read")
        expect(person.page.get_by_role("progressbar", name="Messages read")).to_be_visible()
        memory.call("maintain", budget="5m")
        person.sees("#backlog", "It has caught up with everything")
