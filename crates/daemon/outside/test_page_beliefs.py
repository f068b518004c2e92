"""Seeing, telling, asking and correcting."""

from playwright.sync_api import expect

from home import Memory
from person import Person


def test_beliefs_are_grouped_and_show_their_evidence(person: Person, memory: Memory) -> None:
    memory.watch_westerns()
    memory.tell(
        "I live in Leeds", "My sister loves musicals", "I'm allergic to peanuts", "Never show me horror"
    )
    for text, fact in [
        ("Keep your answers short", {"attribute": "instruction", "value": "Keep your answers short"}),
        ("Dentist on Friday at 3", {"attribute": "plan", "value": "Dentist", "when": "Friday at 3"}),
    ]:
        memory.call("tell", text=text, facts=[fact])
    person.open(memory)
    for group, words in [
        ("About me", "Lives in Leeds"),
        ("People", "Your sister loves musicals"),
        ("Instructions", "Keep your answers short"),
        ("Tastes", "westerns"),
        ("Protections", "Is allergic to peanuts"),
        ("Protections", "Never wants horror"),
        ("Plans", "Dentist, Friday at 3"),
    ]:
        expect(person.page.get_by_role("list", name=group)).to_contain_text(words)
    person.photograph("about")
    person.unfold("westerns")
    person.sees("#beliefs", "You finished “Tombstone")
    person.sees("#beliefs", "It noticed a pattern")
    person.photograph("belief")
    person.unfold("Lives in Leeds")
    person.sees("#beliefs", "You said so")
    person.check_access()


def test_it_can_be_told_asked_and_corrected(person: Person, memory: Memory) -> None:
    person.open(memory)
    person.write("Tell it something", "I live in Leeds. I like jazz.")
    person.sees("#told", "Noted: Lives in Leeds; Likes jazz")
    person.write("Ask what it knows", "Where do I live?")
    person.sees("#answer", "Lives in Leeds")
    person.sees("#answer", "You said ·")

    person.unfold("Lives in Leeds")
    person.write("The right words", "York")
    person.sees("#answer", "Lives in York")
    person.unfold("Lives in York")
    person.sees("#beliefs", ": Lives in Leeds")
    person.press("No longer true")
    person.unfold("No longer believed")
    person.sees("#past", "Lives in York")

    person.unfold("Likes jazz")
    person.press("Pin")
    person.sees("#beliefs .badge", "pinned")
    person.press("Dislike it")
    person.unfold("Dislikes jazz")
    person.press("Never show")
    expect(person.page.get_by_role("list", name="Protections")).to_contain_text("Never wants jazz")
    assert memory.statements() == ["Never wants jazz"]


def test_a_question_reaches_every_project_whose_beliefs_are_listed(person: Person, memory: Memory) -> None:
    memory.call("tell", text="I love tulips", project="garden")
    person.open(memory)
    person.sees("#beliefs", "Loves tulips")
    person.write("Ask what it knows", "tulips")
    person.sees("#answer", "Loves tulips")


def test_forgetting_a_past_belief_leaves_the_current_one(person: Person, memory: Memory) -> None:
    memory.tell("I live in Leeds", "I live in York")
    person.open(memory)
    person.unfold("No longer believed")
    person.unfold("Lives in Leeds")
    person.press("Forget…: Lives in Leeds")
    person.press("Forget 1 entry")
    person.is_told("Erased 1 entry")
    assert memory.statements() == ["Lives in York"]


def test_a_protection_ends_only_when_the_user_says_so(person: Person, memory: Memory) -> None:
    memory.tell("I'm allergic to peanuts")
    person.open(memory)
    person.unfold("allergic to peanuts")
    expect(person.page.locator("#beliefs button:visible")).to_have_text(["End this protection…", "Forget…"])
    person.press("End this protection")
    person.press_again()
    person.wait()
    assert memory.statements() == ["Is allergic to peanuts"]
    if person.way == "keyboard":
        # The second Enter fell on the safe answer.
        person.press("End this protection")
    person.sees("dialog", "Anything with peanuts could be suggested again")
    person.press("End the protection")
    person.is_told("Now: Does not mind peanuts")
