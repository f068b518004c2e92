"""What leaves, against a real coordinator."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import expect

from home import Home, Memory
from person import Person


@pytest.fixture
def consent(tmp_path: Path) -> Iterator[dict[str, str]]:
    operator = Home(tmp_path, "none")
    operator.run("coordinator", "init")
    with operator.running("coordinator", "serve") as coordinator:
        yield {
            "coordinator": coordinator["listening"],
            "certificate": (tmp_path / "coordinator/certificate.pem").read_text(),
            "invitation": operator.json("coordinator", "invite")["invitation"],
        }


def test_a_memory_with_nothing_to_share_spends_nothing(
    person: Person, memory: Memory, consent: dict[str, str]
) -> None:
    memory.call("share", **consent)
    memory.call("sync")
    person.open(memory, "Sharing")
    for words in ["Sharing is on", "Nothing has ever left", "100% is left"]:
        person.sees("#shared", words)
    memory.call("share")


def test_sharing_is_told_in_plain_words(person: Person, memory: Memory, consent: dict[str, str]) -> None:
    memory.watch_westerns()
    person.open(memory, "Sharing")
    preview = [unit["sentence"] for unit in memory.call("sharing")["preview"]]
    for words in ["Sharing is off", "Nothing has ever left", "Nobody", "None of it has been used", *preview]:
        person.sees("#shared", words)
    assert preview
    person.photograph("sharing-off")

    memory.call("share", **consent, sensitive=["horror"])
    person.sees("#shared", "Sharing is on")
    person.sees("#shared", "anything tagged “horror”")
    # The daemon also syncs by itself, so the upload may have left already.
    memory.call("sync")
    person.sees("#shared", "1 upload so far")
    person.unfold("The notes that they were made from")
    now = memory.call("sharing")
    sent = [unit["sentence"] for unit in now["sent"]]
    for words in [*sent, *now["visibility"], consent["coordinator"], f"{now['budget']['uploads_left']} more"]:
        person.sees("#shared", words)
    assert sent and now["visibility"]
    person.sees("#shared", re.compile(r"(?<!\d)\d\d% is left"))
    person.check_access()
    person.photograph("sharing-on")

    person.press("Turn off")
    person.press("Turn it off")
    expect(person.page.locator(".state")).to_have_text("Sharing is off.")
    person.sees("#shared", "1 upload so far")
    assert memory.call("sharing")["mode"] == "off"
