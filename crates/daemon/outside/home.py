"""A real daemon on loopback, in a home folder of its own. NEARLORE names the binary."""

import json
import os
import subprocess
import urllib.parse
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CRATES = Path(__file__).parents[2]
EXPORTS = CRATES / "import/tests/exports"


class Home:
    def __init__(self, folder: Path, model: str, catalog: Path = CRATES / "cli/demo/films.csv") -> None:
        self.folder = folder
        self.command = [os.environ["NEARLORE"], "--home", str(folder), "--model", model]
        self.run("catalog", "import", str(catalog))

    def run(self, *arguments: str) -> str:
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run("--json", *arguments))

    @contextmanager
    def running(self, *server: str) -> Iterator[Any]:
        """Runs a server on a free port, and gives the line in which it says where."""
        serve = [*self.command, "--json", *server, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout
            try:
                yield json.loads(process.stdout.readline())
            finally:
                process.terminate()
            assert process.wait(120) == 0


class Memory:
    """One user's memory in a running daemon, as a client other than the page reaches it."""

    def __init__(self, home: Home, user: str) -> None:
        self.home, self.user = home, user
        self.link = home.run("--user", user, "inspect")
        self.url, key = self.link.split("/#")
        self.token = urllib.parse.parse_qs(key)["token"][0]

    def call(self, operation: str, **request: Any) -> Any:
        address = f"{self.url}/v1/{operation}?{urllib.parse.urlencode({'user': self.user})}"
        headers = {"Authorization": f"Bearer {self.token}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(address, json.dumps(request).encode(), headers)) as reply:
            return json.load(reply)

    def tell(self, *texts: str) -> None:
        for text in texts:
            self.call("tell", text=text)

    def watch_westerns(self) -> None:
        films = ["unforgiven-1992", "tombstone-1993", "stagecoach-1939", "high-noon-1952", "alien-1979"]
        for day, film in enumerate(films, 1):
            self.call("record", item_id=film, rating=5, at=f"2026-01-{day:02}T20:00Z")
        self.call("maintain")

    def texts(self) -> list[str]:
        """Every event, newest first."""
        return [event["text"] for event in self.call("events", count=1000)["events"]]

    def statements(self) -> list[str]:
        return [belief["statement"] for belief in self.call("beliefs")["beliefs"]]
