"""Checks the manual: its length, its links, and that its shell examples work.

Every `sh` block of a page is run, in order and in one shell, with a fresh home folder. The working folder is fresh
too, and holds a copy of `examples/`. A line that ends in `&` starts a server: the next line waits until it listens,
and it is stopped at the end of the page. A block that cannot run here is marked on the line above it with
`<!-- not run: the reason -->`, and is listed. Running examples needs Linux.
"""

import argparse
import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORD_LIMIT = 21_000
PAGE_SECONDS = 1200
FENCE = re.compile(
    r"^(?:<!-- not run: (?P<reason>[^\n]+) -->\n)?(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
# All that a download needs. Any other variable could lead an example to the real account's settings or key store.
INHERITED = re.compile(r"PATH|LANG|SSL_CERT_\w+|HF_\w+|(HTTPS?|ALL|NO)_PROXY", re.IGNORECASE)
PRELUDE = r"""
set -euo pipefail
trap 'echo "This failed: $BASH_COMMAND"' ERR
servers=()

# Waits until the job that was just started has a bound UDP socket or a listening TCP one.
await_server() {
  servers+=($!)
  for _ in {1..600}; do
    kill -0 $! 2>/dev/null || { echo "The server stopped before it listened."; return 1; }
    for inode in $(awk '$4 == "07" || $4 == "0A" { print $10 }' /proc/net/{tcp,udp}*); do
      if [[ $(ls -l /proc/$!/fd 2>/dev/null) == *"socket:[$inode]"* ]]; then sleep 0.5; return; fi
    done
    sleep 0.1
  done
  echo "The server did not listen within a minute."
  return 1
}

check_servers() {
  for server in "${servers[@]}"; do
    kill -0 "$server" 2>/dev/null || wait "$server" || { echo "A server failed."; return 1; }
  done
}
"""


@dataclass(frozen=True)
class Example:
    """One block of shell commands."""

    place: str
    code: str
    reason_not_run: str | None


def main() -> int:
    manual = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="check only these, and not the manual's length")
    parser.add_argument("--binary", type=Path, help="the nearlore program; without it, no example is run")
    parser.add_argument("--verbose", action="store_true", help="print what the examples print")
    arguments = parser.parse_args()
    pages = [page.resolve() for page in arguments.pages] or [*manual, ROOT / "CHANGELOG.md"]

    problems = [problem for page in pages for problem in broken_links(page)]
    words = sum(len(page.read_text().split()) for page in manual)
    print(f"The manual has {words} words, of at most {WORD_LIMIT}.")
    if words > WORD_LIMIT and not arguments.pages:
        problems.append("The manual is too long. Move what only a maintainer needs into the code's comments.")

    for page in pages if arguments.binary else []:
        runnable = []
        for example in examples(page):
            if example.reason_not_run:
                print(f"not run  {example.place}: {example.reason_not_run}", flush=True)
            else:
                runnable.append(example)
        if runnable:
            passed, output = run(runnable, arguments.binary.resolve(strict=True))
            print(f"{'ok' if passed else 'FAILED':7}  {name(page)}: {len(runnable)} run", flush=True)
            if not passed:
                problems.append(f"An example of {name(page)} failed.")
            if arguments.verbose or not passed:
                print(output, flush=True)

    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


def name(page: Path) -> str:
    return os.path.relpath(page, ROOT)


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\((?!https?://)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{name(page)} links to {link}, and there is no such file."
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            yield f"{name(page)} links to {link}, and there is no such heading."


def anchors(page: Path) -> set[str]:
    """The anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(page: Path) -> Iterator[Example]:
    text = page.read_text()
    for block in FENCE.finditer(text):
        if block["language"] in ("sh", "bash", "shell"):
            line = text.count("\n", 0, block.start("code"))
            yield Example(f"{name(page)}:{line}", block["code"], block["reason"])


def script(blocks: list[Example]) -> str:
    parts = [PRELUDE]
    for block in blocks:
        parts.append(f"echo {shlex.quote('--- ' + block.place)}")
        parts.append(re.sub(r" &( +#.*)?$", " &\nawait_server", block.code, flags=re.MULTILINE))
    return "\n".join([*parts, "check_servers"])


def run(blocks: list[Example], binary: Path) -> tuple[bool, str]:
    """Runs one page's examples. Returns whether they passed, and what they printed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as output:
        home, work, programs = (Path(folder, part) for part in ("home", "work", "bin"))
        home.mkdir()
        programs.mkdir()
        (programs / "nearlore").symlink_to(binary)
        shutil.copytree(ROOT / "examples", work / "examples")
        variables = {key: value for key, value in os.environ.items() if INHERITED.fullmatch(key)}
        # Only the models are shared with the real account, so that they are downloaded once.
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        variables["NEARLORE_MODELS"] = os.environ.get("NEARLORE_MODELS") or str(cache / "nearlore/models")
        variables |= {"HOME": str(home), "PATH": f"{programs}:{variables['PATH']}"}
        shell = subprocess.Popen(
            ["bash", "-c", script(blocks)],
            cwd=work,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            passed, note = shell.wait(PAGE_SECONDS) == 0, ""
        except subprocess.TimeoutExpired:
            passed, note = False, f"The page took over {PAGE_SECONDS} seconds."
        finally:
            stop_session(shell.pid)
            shell.wait()
        output.seek(0)
        return passed, output.read() + note


def stop_session(session: int) -> None:
    """Stops all that the page's shell started. A daemon leaves its process group, but stays in its session."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError):
            if os.getsid(int(process.name)) == session:
                os.kill(int(process.name), signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
