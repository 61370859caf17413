"""What all the benchmarks share."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# bench/run sets this, and builds flymem and the Go side of each benchmark into it.
CACHE = Path(os.environ["FLYMEM_BENCH_CACHE"])
DOCS = Path(__file__).parent.parent / "docs"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Returns a Markdown table."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(table(header, rows))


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
