"""Times the inspector page in Chromium, on a memory of 100,000 events.

    python page.py NEARLORE [--model NAME]

NEARLORE is an optimised binary. It needs Playwright, and Chromium on the PATH. Half of the events are
made-up messages of about 25 words, and half are ratings of the demo's films. Each opening is the first
of a new daemon, in a new browser profile. The same is timed with 100 events, for comparison.
"""

import argparse
import csv
import json
import random
import shutil
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from playwright.sync_api import sync_playwright

FILMS = Path(__file__).parents[1] / "cli/demo/films.csv"
OPENINGS = 5
SEARCHES = {
    "a rare name": "zoe muller",
    "the commonest word": "the",
    "two common words": "of the",
    "a tag": "westerns",
    "a word that is absent": "zebra",
}
# Each gives the milliseconds until the browser has painted the result.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
IDLE = "do await new Promise((done) => setTimeout(done)); while (document.body.ariaBusy !== 'false');"
OPEN = f"async () => {{ {IDLE} {PAINTED} return performance.now(); }}"
TIMELINE = f"""async () => {{
    const start = performance.now();
    location.hash = "timeline";
    await new Promise((done) => addEventListener("hashchange", done));
    {IDLE} {PAINTED} return performance.now() - start;
}}"""
SEARCH = f"""async (words) => {{
    const start = performance.now();
    document.getElementById("search-text").value = words;
    document.getElementById("search").requestSubmit();
    {IDLE} {PAINTED} return performance.now() - start;
}}"""


def run(command: list[str], *arguments: str) -> str:
    return subprocess.run([*command, *arguments], text=True, stdout=subprocess.PIPE, check=True).stdout


def fill(command: list[str], events: int) -> None:
    chance = random.Random(1)
    with FILMS.open() as file:
        films = list(csv.DictReader(file))
    words = " ".join(film["description"] for film in films).replace(".", "").split()
    start = datetime(2020, 1, 1, tzinfo=UTC)
    messages, actions = [], []
    for number in range(events // 2):
        at = (start + timedelta(hours=number)).isoformat()
        text = " ".join(chance.choices(words, k=chance.randint(10, 40)))
        text += " with Zoë Müller" * (number % 500 == 0) + " – it’s true" * (number % 5 == 0)
        text = f"I love {chance.choice(words)}" if number % 1000 == 1 else text
        source = "user" if number % 2 else "assistant"
        messages.append({"id": f"m{number}", "text": text, "at": at, "source": source})
        film = chance.choice(films)["item_id"]
        actions.append({"id": f"a{number}", "item_id": film, "at": at, "rating": chance.randint(1, 5)})
    run(command, "catalog", "import", str(FILMS))
    with serving(command) as link:
        headers = {"Authorization": f"Bearer {run(command, 'token').strip()}"}
        for name, request in [("messages", {"messages": messages}), ("history", {"actions": actions})]:
            address = f"{link.split('/#')[0]}/v1/record_{name}"
            build_opener(ProxyHandler({})).open(Request(address, json.dumps(request).encode(), headers))
    run(command, "maintain", "--budget", "10m")


@contextmanager
def serving(command: list[str]) -> Iterator[str]:
    with subprocess.Popen([*command, "serve", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE) as daemon:
        assert daemon.stdout
        try:
            daemon.stdout.readline()
            yield run(command, "inspect").strip()
        finally:
            daemon.terminate()


def measure(browser: Any, command: list[str], events: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(OPENINGS):
        with serving(command) as link:
            page = browser.new_page(viewport={"width": 1280, "height": 860})
            page.goto(link)
            times["opening, with beliefs shown"].append(page.evaluate(OPEN))
            assert page.locator(".belief").count() > 0 and f"{events:,}" in page.inner_text("#summary")
            times["going to the timeline"].append(page.evaluate(TIMELINE))
            for name, words in SEARCHES.items():
                times[f"searching for {name}"].append(page.evaluate(SEARCH, words))
                assert ("Nothing found" in page.inner_text("#found")) == (words == "zebra") or events < 1000
            page.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--model", default="none", help="the daemon's model, which also brings the embedder")
    arguments = parser.parse_args()
    results = []
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for events in (100, 100_000):
            with tempfile.TemporaryDirectory() as home:
                command = [arguments.binary, "--home", home, "--model"]
                fill([*command, "none"], events)
                results.append(measure(browser, [*command, arguments.model], events))
    print(f"{'milliseconds':40}{'100 events':>12}{'100,000':>10}{'slowest':>10}{'ratio':>8}")
    for name, times in results[1].items():
        small, large = statistics.median(results[0][name]), statistics.median(times)
        print(f"{name:40}{small:12.0f}{large:10.0f}{max(times):10.0f}{large / small:8.1f}")


if __name__ == "__main__":
    main()
