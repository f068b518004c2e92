"""Trains the reader's adapter for one model, a round at a time. `training/run` calls this."""

import argparse
import ast
import functools
import random
import time
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import public
import torch
from huggingface_hub import snapshot_download
from network import Network
from tokenizers import Tokenizer
from torch.nn import functional

from examples import ENDS, LABEL, PROTECTIONS, Example, load

ROOT = Path(__file__).parent.parent
# The chat template around an empty system message, up to the start of the answer.
PREFIX = "<|im_start|>system\n<|im_end|>\n<|im_start|>assistant\n"
TOKENS_A_STEP = 256
LEARNING_RATE, WARM_UP = 6e-4, 30


@dataclass(frozen=True)
class Round:
    """The files `messages/N-*.txt` for each N in `files`, and so many examples of each other kind."""

    files: tuple[int, ...]
    # From earlier files, starting with those that the adapter has most often got wrong.
    earlier: int
    laps: int
    redial: int
    requests: int
    # The share of the learning rate at its start and at its end.
    rate: tuple[float, float]
    # Further turns of LAPS that state nothing.
    silent: int = 0


# Each round's files were written from the default model's errors in the rounds before.
ROUNDS = {
    "smollm2-360m": [
        Round((1,), earlier=0, laps=900, redial=100, requests=450, rate=(1, 0.7)),
        Round((2,), earlier=2000, laps=600, redial=40, requests=200, rate=(0.8, 0.55)),
        Round((3,), earlier=900, laps=1000, redial=30, requests=150, rate=(0.7, 0.35)),
        Round((4, 5), earlier=2700, laps=1050, redial=30, requests=250, rate=(0.45, 0)),
        Round((6,), earlier=330, laps=200, redial=0, requests=40, rate=(0.2, 0), silent=280),
    ],
    "smollm2-135m": [
        Round((1, 2, 3, 4), earlier=0, laps=900, redial=50, requests=450, rate=(1.6, 0)),
    ],
}


def varied(example: Example, beliefs: list[str], chatter: list[str], rng: random.Random) -> Example:
    """The example as it might come in use: beside beliefs that it has nothing to do with, after
    some turn of the assistant's, or in lower case."""
    if example.variables:
        return example
    if not example.previous and rng.random() < 0.04:
        example = replace(example, previous=rng.choice(chatter))
    if rng.random() < (0.5 if example.held else 0.25):
        text = " ".join([example.message, *example.labels, *example.held])
        taken = set(public.words(text)) - {"like", "love", "dislike"}
        drawn = rng.sample(beliefs, rng.choice([1, 1, 2, 3]))
        others = [belief for belief in drawn if not taken & set(public.words(belief))]
        held = [*example.held, *others][:4]
        rng.shuffle(held)

        def renumbered(label: str, old: tuple[str, ...] = example.held) -> str:
            ends = ENDS.fullmatch(label)
            return f"ends {held.index(old[int(ends[1]) - 1]) + 1}" if ends else label

        example = replace(example, held=tuple(held), labels=tuple(map(renumbered, example.labels)))
    if not example.held and rng.random() < 0.1:
        labels = tuple(label.lower() for label in example.labels)
        example = replace(example, message=example.message.lower(), labels=labels)
    return example


def joined(examples: list[Example], requests: list[Example], rng: random.Random) -> list[Example]:
    """Puts some short statements beside a request, or beside each other, in one message."""

    def join(first: Example, second: Example) -> Example:
        stop = "" if first.message[-1] in ".!?" else rng.choice([".", ".", ",", ". Also"])
        message = f"{first.message}{stop} {second.message}"
        return Example(message, first.labels + second.labels, held=first.held + second.held)

    rest: list[Example] = []
    waiting: list[Example] = []
    for example in examples:
        has_context = example.previous or example.variables
        is_short = example.labels and not has_context and len(example.message.split()) <= 16
        draw = rng.random() if is_short else 1
        if draw < 0.1:
            rest.append(join(*rng.sample([example, rng.choice(requests)], 2)))
        elif draw < 0.45 and not example.held:
            waiting.append(example)
        elif draw < 0.2 and waiting:
            rest.append(join(*rng.sample([example, waiting.pop()], 2)))
        else:
            rest.append(example)
    while waiting:
        count = rng.choice([2, 2, 3, 3, 4])
        rest.append(functools.reduce(join, waiting[-count:]))
        del waiting[-count:]
    return rest


def is_belief(label: str) -> bool:
    parts = LABEL.fullmatch(label)
    return parts is not None and parts[2] not in (*PROTECTIONS, "wants", "seen")


def examples_of(rounds: list[Round], data: Path, errors: Counter[str]) -> list[Example]:
    """Those of the last of these rounds."""

    def written(numbers: Iterable[int]) -> list[Example]:
        files = [sorted(ROOT.glob(f"training/messages/{n}-*.txt")) for n in numbers]
        return [example for paths in files for path in paths for example in load(path)]

    def share(examples: list[Example], kind: str) -> list[Example]:
        """Each round goes on through one fixed order, so that few examples come twice."""
        random.Random(0).shuffle(examples)
        start = sum(getattr(earlier, kind) for earlier in rounds[:-1])
        count = getattr(rounds[-1], kind)
        return [examples[at % len(examples)] for at in range(start, start + count)]

    rng = random.Random(len(rounds))
    new, earlier = written(rounds[-1].files), written(range(1, rounds[-1].files[0]))
    laps = list(public.laps(data))
    chatter = [example.previous for example in laps if "?" not in example.previous]
    # Most turns of LAPS state nothing, and teach less than those that do.
    silent = [example for at, example in enumerate(laps) if not example.labels and at % 6]
    laps = [example for at, example in enumerate(laps) if example.labels or at % 6 == 0]
    tellings = [example for example in new + earlier if not example.variables]
    beliefs = [label for example in tellings for label in example.labels if is_belief(label)]
    earlier.sort(key=lambda example: -errors[example.message.lower()] - 1.5 * rng.random())
    chosen, requests = new + earlier[: rounds[-1].earlier], list(public.requests(data))
    rng.shuffle(chosen)
    chosen = joined(chosen, requests, rng) if rounds[-1].files != (1,) else chosen
    chosen += share(requests, "requests") + share(laps, "laps")
    chosen += share(list(public.redial(data)), "redial") + share(silent, "silent")
    rng.shuffle(chosen)
    return [varied(example, beliefs, chatter, rng) for example in chosen]


@dataclass(frozen=True)
class Encoded:
    example: Example
    prompt: list[int]
    answer: list[int]


def batches(examples: list[Example], tokenizer: Tokenizer) -> Iterator[list[Encoded]]:
    batch: list[Encoded] = []
    for example in examples:
        prompt = tokenizer.encode(example.prompt()).ids
        batch.append(Encoded(example, prompt, tokenizer.encode(example.answer() + "<|im_end|>").ids))
        if sum(len(row.prompt) + len(row.answer) for row in batch) >= TOKENS_A_STEP:
            yield batch
            batch = []


def answer_states(network: Network, prefix: list[int], batch: list[Encoded]) -> torch.Tensor:
    """The state before each token of each answer. The examples share one copy of the prefix."""
    tokens, positions, owners = list(prefix), list(range(len(prefix))), [0] * len(prefix)
    answers: list[int] = []
    for owner, row in enumerate(batch, 1):
        own = row.prompt + row.answer[:-1]
        tokens += own
        positions += range(len(prefix), len(prefix) + len(own))
        owners += [owner] * len(own)
        answers += range(len(tokens) - len(row.answer), len(tokens))
    of = torch.tensor(owners)
    sees = ((of[:, None] == of) | (of == 0)).tril()
    states: torch.Tensor = network(torch.tensor(tokens), torch.tensor(positions), sees)[answers]
    return states


def errors_in(files: list[Path]) -> Counter[str]:
    """How often each message, in lower case, was read wrongly."""
    lines = [line for path in files for line in path.read_text().splitlines()]
    prompts = [ast.literal_eval(line.split("\t")[0]) for line in lines]
    return Counter(prompt.splitlines()[-1].removeprefix("> ").lower() for prompt in prompts)


def train_round(
    number: int,
    network: Network,
    optimizer: torch.optim.Optimizer,
    tokenizer: Tokenizer,
    options: argparse.Namespace,
) -> None:
    """Also writes down each example that the adapter got wrong before it learned from it."""
    files = [options.work / f"{options.model}-{n}-errors.txt" for n in range(1, number + 1)]
    rounds = ROUNDS[options.model][:number]
    steps = list(batches(examples_of(rounds, options.data, errors_in(files[:-1])), tokenizer))
    prefix = tokenizer.encode(PREFIX).ids
    # The grammar allows only a message's words and a label's, so other tokens need no logit.
    common = {token for batch in steps for row in batch for token in row.answer}
    started, losses = time.monotonic(), []
    with files[-1].open("w") as errors:
        for step, batch in enumerate(steps):
            first, last = rounds[-1].rate
            warm = min(1, (step + 1) / WARM_UP) if number == 1 else 1
            rate = LEARNING_RATE * warm * (first + (last - first) * step / len(steps))
            optimizer.param_groups[0]["lr"] = rate
            allowed = torch.tensor(sorted(common.union(*(row.prompt for row in batch))))
            logits = answer_states(network, prefix, batch) @ network.embeddings[allowed].T
            right = torch.tensor([token for row in batch for token in row.answer])
            targets = torch.searchsorted(allowed, right)
            loss = functional.cross_entropy(logits, targets, reduction="sum") / len(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimizer.step()
            optimizer.zero_grad()

            guesses = allowed[logits.argmax(1)].split([len(row.answer) for row in batch])
            for row, guess in zip(batch, guesses, strict=True):
                if guess.tolist() != row.answer:
                    texts = row.example.prompt(), row.example.answer(), tokenizer.decode(guess.tolist())
                    print(*map(repr, texts), sep="\t", file=errors, flush=True)
            losses.append(loss.item())
            if step % 25 == 24:
                mean, seconds = sum(losses[-25:]) / 25, time.monotonic() - started
                print(f"round {number}: {step + 1}/{len(steps)}, loss {mean:.2f}, {seconds:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=ROUNDS)
    parser.add_argument("data", type=Path, help="the folder with laps/, redial/ and requests.csv")
    parser.add_argument("work", type=Path, help="where each round's adapter and errors are kept")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    manifest = tomllib.loads((ROOT / f"crates/model/manifests/{options.model}.toml").read_text())
    files = [file["path"] for file in manifest["files"]]
    folder = Path(snapshot_download(manifest["repository"], revision=manifest["revision"], allow_patterns=files))
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network, tokenizer = Network(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), fused=True)
    numbers = range(1, len(ROUNDS[options.model]) + 1)
    checkpoints = [options.work / f"{options.model}-{number}.pt" for number in numbers]
    for number, checkpoint in enumerate(checkpoints, 1):
        if checkpoint.exists():
            weights, moments = torch.load(checkpoint)
            network.load_state_dict(weights)
            optimizer.load_state_dict(moments)
        else:
            train_round(number, network, optimizer, tokenizer, options)
            torch.save((network.state_dict(), optimizer.state_dict()), checkpoint)
        network.write_adapter(checkpoint.with_suffix(".gguf"))
    # The mean of the last two rounds makes fewer odd mistakes than either.
    ends = [torch.load(path)[0] for path in checkpoints[-2:]]
    network.load_state_dict({name: sum(end[name] for end in ends) / len(ends) for name in ends[0]})
    network.write_adapter(options.work / f"{options.model}-reader.gguf")


if __name__ == "__main__":
    main()
