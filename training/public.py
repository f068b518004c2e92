"""Examples from public data: LAPS, ReDial and CLINC150's requests, each from its training part."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

from examples import Example, one_line

LONGEST = 45
WISH = re.compile(
    r"\b(want|wanna|looking|mood|tonight|today|would|i'd|can you|could you|craving|let's|try|"
    r"need|feel like|hoping|this time|something|please|will|i'll|sounds?)\b",
    re.IGNORECASE,
)
LASTING = re.compile(
    r"\b(favou?rites?|usually|always|often|typically|fan|i (really |also |do )?(love|like|enjoy))\b",
    re.IGNORECASE,
)
# The labels say nothing of these people, so a turn that speaks of them would teach silence.
OTHERS = re.compile(
    r"\b(wife|husband|partner|kids?|child|children|sons?|daughters?|\w*friends?|mom|mother|dad|"
    r"father|sister|brother|baby|family|he|she|live|work|job)\b",
    re.IGNORECASE,
)
DENIAL = r"(no|not|nothing|non|without|don'?t|doesn'?t|can'?t|cannot|avoids?|dislikes?|allergic)"
LEAD_IN = r"(do|does|eat|likes?|loves?|enjoys?|prefers?|really|tend|to|of|a|an|the)"
BLANK = re.compile(r"none|allerg|restrict|require|prefer|goal|dietary|specific|special|particular|constr")
MINOR = "a an the and or of to in on with for i my is it that movie film food dish meal"
# LAPS has "Italian" where our labels copy "Italian food".
HEAD = r"( (foods?|cuisines?|dishes|movies|films))?"


def words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+", text.lower())]


def laps_key(category: str, denied: bool, passing: bool) -> str | None:
    """The label for a value, or None for circumstances, which state nothing."""
    if category == "allergies":
        return "allergic"
    if category.endswith("dislike"):
        return "dislikes"
    if re.search("compan|ingredient_av|occasion|platform", category):
        return None
    if category == "skill_level":
        return "cooking skill"
    if denied:
        return "never" if category in ("diet_requirements", "content_restrictions") else "dislikes"
    if category == "diet_requirements":
        return "diet"
    return "wants" if passing or category in ("users_mood", "time_availability") else "likes"


def find(value: list[str], message: str) -> re.Match[str] | None:
    """The longest run of a value's words, if that is all of it or two words and half of it."""
    shortest = min(len(value), max(2, (len(value) + 1) // 2))
    for length in range(len(value), shortest - 1, -1):
        for run in (value[at : at + length] for at in range(len(value) - length + 1)):
            if length < len(value) and {run[0], run[-1]} & set(MINOR.split()):
                continue
            pattern = r"\W+".join(rf"{re.escape(word)}(e?s)?" for word in run)
            if match := re.search(rf"(?<![\w'-]){pattern}{HEAD}(?![\w'-])", message, re.IGNORECASE):
                return match
    return None


def laps_turn(previous: str, message: str, values: list[tuple[str, str]]) -> Example | None:
    """LAPS labels whole sessions. A turn gets the values that occur in it, and is left out if it
    has many words of others, since its right labels are then unknown."""
    found: dict[tuple[int, int], str] = {}
    unfound: set[str] = set()
    covered: set[str] = set()
    for category, label in values:
        lead = re.match(rf"(({DENIAL}|{LEAD_IN})\s+)*", label.lower())
        assert lead
        denied = re.search(rf"\b{DENIAL}\b", lead[0]) is not None
        value = re.sub(r" (allergy|allergies)$", "", label.lower()[lead.end() :])
        if not words(value) or BLANK.search(value):
            continue
        match = find(words(value), message)
        if not match:
            unfound.update(words(value))
            continue
        covered.update(words(value))
        sentence = re.split(r"[.!?]", message[: match.end()])[-1]
        sentence += re.split(r"[.!?]", message[match.end() :])[0]
        asked = WISH.search(previous[-120:]) and not LASTING.search(previous[-120:])
        passing = bool(WISH.search(sentence) or asked) and not LASTING.search(sentence)
        key = laps_key(category, denied, passing)
        if key == "allergic" and "allerg" not in f"{previous} {message}".lower():
            key = "never"
        if key == "never" and "intoleran" in sentence:
            key = "intolerant"
        if key == "likes" and re.search(r"\blove\b", sentence):
            key = "loves"
        is_negated = re.search(r"(\bnot|n't|\bno) (\w+ ){0,2}$", message[: match.start()])
        if is_negated and key in ("likes", "loves", "wants", "diet", "cooking skill"):
            return None
        if key and not any(start < match.end() and match.start() < end for start, end in found):
            found[match.span()] = f"{key}: {match[0]}"
    stray = (unfound - covered - set(MINOR.split())) & set(words(message))
    if len(stray) > len(found) // 2 or OTHERS.search(message):
        return None
    return Example(message, tuple(found[span] for span in sorted(found)), previous)


def laps(folder: Path) -> Iterator[Example]:
    for topic in ("movie", "recipe"):
        for person in json.loads((folder / f"laps/{topic}_train.json").read_text()):
            for session in person["sessions"]:
                values = [(c, v) for c, labels in session["preferences"].items() for v in labels]
                previous = ""
                for turn in session["dialogue"]:
                    text = one_line(re.sub(r"http\S+", "", turn["message"]))
                    if turn["role"] != "User":
                        previous = text
                    elif 0 < len(text.split()) <= LONGEST:
                        example = laps_turn(previous, text, values)
                        yield from [example] if example and len(example.labels) <= 8 else []


def redial(folder: Path) -> Iterator[Example]:
    """Messages that give a verdict on the one film that they name. A third of the seekers are kept
    out of training."""
    verdicts = {
        1: ("likes", r"\b(liked?|loved?|enjoy(ed)?|favorite|was (great|good|awesome))\b"),
        0: ("dislikes", r"\b(didn.?t|did not|don.?t|wasn.?t|not a|hated?)\b.*\b(like|fan|care)"),
    }
    for line in (folder / "redial/valid_data.jsonl").read_text().splitlines():
        record = json.loads(line)
        seeker, answers = record["initiatorWorkerId"], record["initiatorQuestions"] or {}
        for message in record["messages"] if seeker % 3 else []:
            text, films = message["text"], re.findall(r"@(\d+)", message["text"])
            if message["senderWorkerId"] != seeker or len(films) != 1 or films[0] not in answers:
                continue
            key, cue = verdicts.get(answers[films[0]]["liked"], ("", ""))
            title = one_line((record["movieMentions"].get(films[0]) or "").split(" (")[0])
            is_plain = not (WISH.search(text) or OTHERS.search(text)) and len(text.split()) <= 14
            if key and title and is_plain and re.search(cue, text, re.IGNORECASE):
                yield Example(one_line(text.replace(f"@{films[0]}", title)), (f"{key}: {title}",))


# Requests of these intents can state something lasting, so they are neither taught nor measured.
STATING = {
    "calendar_update",
    "change_accent",
    "change_ai_name",
    "change_language",
    "change_speed",
    "change_user_name",
    "oos",
    "reminder_update",
    "travel_notification",
    "whisper_mode",
}


def requests(folder: Path) -> Iterator[Example]:
    """A third of the intents are kept for measuring: those whose bytes add up to a multiple of 3."""
    with (folder / "requests.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["intent"] not in STATING and sum(row["intent"].encode()) % 3:
                yield Example(row["text"])
