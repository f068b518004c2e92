"""Labelled examples: the file format of labelling.md, and the prompt that the reader is given."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

LINE = re.compile(r"(?:<(.*?)> )?(?:\[(.*?)\] )?(?:\{(.*?)\} )?(.+) => (.+)")
LABEL = re.compile(r"(?:(.+?) > )?([a-z][a-z0-9' _/-]{0,39}): (.+)")
ENDS = re.compile(r"ends ([1-9])")
QUESTION_WORDS = 20
PROTECTIONS = ("never", "allergic", "intolerant")


@dataclass(frozen=True)
class Example:
    message: str
    labels: tuple[str, ...] = ()
    previous: str = ""
    held: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()

    def prompt(self) -> str:
        """The same text as `crates/speech/src/reader/prompt.rs` builds."""
        lines = [f"? {variable}" for variable in self.variables]
        lines += [f"{number} {belief}" for number, belief in enumerate(self.held, 1)]
        asked = self.previous[: self.previous.rfind("?") + 1] or self.previous
        lines += ["Q " + " ".join(asked.split()[-QUESTION_WORDS:])] if asked.strip() else []
        return "\n".join([*lines, f"> {one_line(self.message)}\n"])

    def answer(self) -> str:
        return "\n".join(self.labels) or "nothing"


def one_line(text: str) -> str:
    return " ".join(text.split())


def is_copied(value: str, text: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(value)}(?!\w)", one_line(text)) is not None


def parse(line: str) -> Example:
    match = LINE.fullmatch(line)
    if not match:
        raise ValueError("it is not `message => labels`")
    variables, held, previous, message, labels = match.groups("")
    example = Example(
        message.replace("\\n", "\n"),
        () if labels == "nothing" else tuple(labels.split(" | ")),
        previous,
        tuple(filter(None, held.split(" | "))),
        tuple(filter(None, variables.split(" | "))),
    )
    for belief in example.held:
        parts = LABEL.fullmatch(belief)
        if not parts or parts[2] in PROTECTIONS:
            raise ValueError(f"`{belief}` cannot be a held belief")
    for label in example.labels:
        check(label, example)
    return example


def check(label: str, example: Example) -> None:
    if ends := ENDS.fullmatch(label):
        if int(ends[1]) > len(example.held):
            raise ValueError(f"`{label}` names no held belief")
        return
    parts = LABEL.fullmatch(label)
    if not parts:
        raise ValueError(f"`{label}` is not a label")
    who, key, value = parts.groups("")
    if example.variables:
        declared = [v for v in example.variables if re.split(r" \(| = ", v)[0] == key]
        if not declared:
            raise ValueError(f"`{key}` is not a variable")
        if value == "none" or (" / " in declared[0] and is_copied(value, declared[0])):
            return
    if who and not is_copied(who, " ".join([example.message, *example.held])):
        raise ValueError(f"`{who}` is not in the message")
    if (key == "plan") != (" @ " in value) and not example.variables:
        raise ValueError("a plan, and only a plan, is `what @ when`")
    for span in value.split(" @ "):
        is_ended_subject = span == "it" and sum(map(bool, map(ENDS.fullmatch, example.labels))) == 1
        if not is_ended_subject and not is_copied(span, example.message):
            raise ValueError(f"`{span}` is not copied from the message")


def load(path: Path) -> list[Example]:
    examples, faults = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            try:
                examples.append(parse(line.strip()))
            except ValueError as error:
                faults.append(f"{path}:{number}: {error}")
    if faults:
        raise SystemExit("\n".join(faults))
    return examples


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name}: {len(load(Path(name)))} examples")
