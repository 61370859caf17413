"""What all the benchmarks share."""

import os
from collections.abc import Sequence
from pathlib import Path

# bench/run sets this, and builds flymem and the Go side of each benchmark into it.
CACHE = Path(os.environ["FLYMEM_BENCH_CACHE"])


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table."""
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
