"""A real daemon on loopback, in a home folder of its own. NEARLORE names the binary."""

import json
import os
import subprocess
from pathlib import Path

import pytest

CRATES = Path(__file__).parents[2]


class Home:
    def __init__(self, folder, model):
        self.folder = folder
        self.command = [os.environ["NEARLORE"], "--home", str(folder), "--model", model]
        self.exports = CRATES / "import/tests/exports"
        self.run("catalog", "import", str(CRATES / "cli/demo/films.csv"))

    def run(self, *arguments):
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def json(self, *arguments):
        return json.loads(self.run("--json", *arguments))


@pytest.fixture
def model():
    return "none"


@pytest.fixture
def home(tmp_path, model):
    return Home(tmp_path, model)


@pytest.fixture
def url(home):
    serve = [*home.command, "--json", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as daemon:
        yield json.loads(daemon.stdout.readline())["url"]
        daemon.terminate()
        assert daemon.wait(30) == 0
