"""The fixtures. Tests of the page share one daemon and one browser, and each has a user of its own."""

import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from home import Home, Memory
from person import TIMEOUT_MS, WAYS, Person

expect.set_options(timeout=TIMEOUT_MS)
USERS = count(1)


@pytest.fixture
def model() -> str:
    return "none"


@pytest.fixture
def home(tmp_path: Path, model: str) -> Home:
    return Home(tmp_path, model)


@pytest.fixture
def url(home: Home) -> Iterator[str]:
    with home.running("serve") as daemon:
        yield daemon["url"]


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Home]:
    home = Home(tmp_path_factory.mktemp("home"), "none")
    # What the daemon does by itself happens during every test, and not during one by chance.
    (home.folder / "config.toml").write_text('sync_every = "1s"\nmaintain_after = "200ms"\n')
    with home.running("serve"):
        yield home


@pytest.fixture
def memory(shared_home: Home) -> Memory:
    return Memory(shared_home, f"Ann {next(USERS)}")


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture(scope="session", params=WAYS)
def seated(browser: Browser, request: pytest.FixtureRequest) -> Person:
    return Person(browser, request.param)


@pytest.fixture
def person(seated: Person) -> Iterator[Person]:
    """Each test runs three times: with a mouse, on a phone, and by keyboard alone."""
    yield seated
    seated.leave()
