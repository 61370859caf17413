"""What all the benchmarks share."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# bench/run sets this, and builds flymem and the Go side of each benchmark into it.
CACHE = Path(os.environ["FLYMEM_BENCH_CACHE"])
DOCS = Path(__file__).parent.parent / "docs"


def run(program: str, *args: object, env: dict[str, str] | None = None) -> bytes:
    """Runs flymem or the Go side of a benchmark, and returns what it prints."""
    return subprocess.check_output([CACHE / program, *map(str, args)], env=env)


def json_lines(output: bytes) -> list[dict[str, Any]]:
    return [json.loads(line) for line in output.splitlines()]


class GoSide(subprocess.Popen[str]):
    """A running Go side, which answers each line that it is sent with a line of JSON."""

    def __init__(self, program: str, *args: str | Path, env: dict[str, str] | None = None) -> None:
        pipe = subprocess.PIPE
        super().__init__([CACHE / program, *args], stdin=pipe, stdout=pipe, text=True, env=env)

    def reply(self) -> Any:
        assert self.stdout
        return json.loads(self.stdout.readline())

    def ask(self, line: str) -> Any:
        print(line, file=self.stdin, flush=True)
        return self.reply()


def require(holds: object, claim: str) -> None:
    if not holds:
        raise RuntimeError(f"it is not so that {claim}")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Returns a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(table(header, rows), end="\n\n", flush=True)


def publish(sections: dict[str, str], into_docs: bool) -> None:
    """Prints each text, and may put it between the marks of its name in docs/performance.md."""
    path = DOCS / "performance.md"
    for name, text in sections.items():
        print(f"{name}:\n\n{text}\n")
        if into_docs:
            before, mark, rest = path.read_text().partition(f"<!-- {name} -->\n")
            path.write_text(before + mark + text + rest[rest.index(f"\n<!-- /{name} -->") :])


def resident_megabytes(process: int | str = "self") -> float:
    """Returns the memory that a process holds, not counting files that it has mapped."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024 / 1e6
