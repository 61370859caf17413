"""Times every job through every interface beside a baseline, on few rows and on many."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from common import CACHE, publish, table
from python_calls import install
from width_sets import SETS, dataset, write_case
from width_sides import INTERFACES, Side, Timer, go

FEW = 100
Times = dict[tuple[str, str, int, Side], float]  # by job, set, rows and side


@dataclass(frozen=True)
class Group:
    """Jobs that run in order on the same rows. The later ones need the first."""

    jobs: dict[str, str]  # with their titles
    sets: tuple[str, ...]
    rows: int = 0  # or else the jobs are on a store of the whole set

    def most(self, name: str) -> int:
        return self.rows or SETS[name][2]

    def needing(self, wanted: list[str]) -> list[str]:
        return [job for n, job in enumerate(self.jobs) if n == 0 or job in wanted]

    def interfaces(self, job: str) -> list[str]:
        return [name for name in INTERFACES if name != "HTTP" or not (self.rows or job == "dupes")]


STORE_JOBS = {
    "add": "add",
    "search": "search, singly",
    "batch": "search, 1,000 at once",
    "exact": "exact search",
    "filter": "search in 5% of the rows",
    "recall": "recall",
    "blend": "blend",
    "get": "get",
    "export": "export",
    "dupes": "dupes",
    "delete": "delete one",
}
GROUPS = [
    Group(STORE_JOBS, tuple(SETS)),
    Group({"fill": "fill"}, ("narrow", "counts"), 4000),
    Group({"hash": "hash"}, ("embeddings", "counts"), 10_000),
    Group({"unhash": "hash and unhash"}, ("features",), 1000),
    Group({"novelty": "novelty"}, ("embeddings", "narrow"), 3000),
    Group({"classify": "classify"}, ("features", "narrow"), 3000),
    Group({"train": "Hopfield train", "restore": "Hopfield recall"}, tuple(SETS)[:2], 10_000),
    Group({"capacity": "capacity"}, ("narrow",), 1000),
]


def best(time: Timer, job: str, interface: str) -> float:
    """Returns the least of up to twenty times. A job that is long, or adds rows, is done once."""
    if job in ("recall", "blend") and interface != "Command":
        time(job)  # the first one after opening measures the store
    times = [time(job)]
    while job != "add" and len(times) < 20 and sum(times) < (0.4 if len(times) == 1 else 0.15):
        times.append(time(job))
    return min(times)


def profile(group: Group, name: str, wanted: list[str], folder: Path) -> None:
    """Writes a CPU profile of each job's Go side, on few rows and on many."""
    for rows, job in product((FEW, group.most(name)), wanted):
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            case = write_case(Path(work), dataset(name), rows, store=not group.rows)
            with go(case, Path(work)) as time:
                for earlier in group.needing([job]):
                    time(earlier)
                time(f"{job} {folder / f'{job}-{name}-{rows}.prof'}")


def measure(group: Group, name: str, wanted: list[str]) -> Times:
    times, most, jobs = Times(), group.most(name), group.needing(wanted)
    for rows in sorted({FEW, most // 10, most}):
        sides = {ours: interface for interface, (ours, _) in INTERFACES.items()}
        sides |= {theirs: interface for interface, (_, theirs) in INTERFACES.items()}
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            case = write_case(Path(folder), dataset(name), rows, store=not group.rows)
            for side, interface in sides.items():
                if its := [job for job in jobs if interface in group.interfaces(job)]:
                    with (
                        tempfile.TemporaryDirectory(dir=folder) as work,
                        side(case, Path(work)) as t,
                    ):
                        times |= {(job, name, rows, side): best(t, job, interface) for job in its}
        for job in jobs:
            each = (
                f"{key[3].__name__} {t * 1e3:.2f}"
                for key, t in times.items()
                if key[:3] == (job, name, rows)
            )
            print(f"{job}, {name}, {rows} rows, ms: {', '.join(each)}", file=sys.stderr)
    return times


def speed(times: Times, job: str, rows: dict[str, int], interface: str) -> str:
    """Returns how many times faster flymem is on its worst set, which is named if it is behind."""
    ours, theirs = INTERFACES[interface]
    ratio, name = min(
        (times[job, s, n, theirs] / times[job, s, n, ours], s) for s, n in rows.items()
    )
    if ratio < 1:
        return f"**{ratio:.2f}** {name[0]}"
    return f"{ratio:.{1 if ratio < 10 else 0}f}"


def growth(times: Times, job: str, rows: dict[str, int], sides: list[Side]) -> str:
    """Returns the worst rise in time from a tenth of the rows."""
    rises = (
        times[job, s, n, side] / times[job, s, n // 10, side]
        for s, n in rows.items()
        for side in sides
    )
    return f"{max(rises):.1f}"


def line(times: Times, group: Group, job: str, sets: list[str]) -> Iterator[str]:
    most = {name: group.most(name) for name in sets}
    has = group.interfaces(job)
    yield group.jobs[job]
    yield f"{group.rows:,}" if group.rows else "all"
    for interface in INTERFACES:
        sizes = (dict.fromkeys(sets, FEW), most) if interface in has else ()
        yield " / ".join(speed(times, job, rows, interface) for rows in sizes)
    yield " / ".join(growth(times, job, most, [INTERFACES[i][n] for i in has]) for n in (0, 1))


def main() -> None:
    jobs = [job for group in GROUPS for job in group.jobs]
    parser = argparse.ArgumentParser(prog="bench/run width", description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--profile", type=Path, metavar="FOLDER", help="profile instead of timing")
    options, lines = parser.parse_args(), []
    install()
    for group in GROUPS:
        wanted = [job for job in group.jobs if job in options.jobs]
        sets = [name for name in group.sets if name in options.sets]
        if options.profile:
            for name in sets:
                profile(group, name, wanted, options.profile.absolute())
        elif wanted and sets:
            times = Times()
            for name in sets:
                times |= measure(group, name, wanted)
            lines += [list(line(times, group, job, sets)) for job in wanted]
    if lines:
        whole = options.jobs == jobs and options.sets == list(SETS)
        publish({"width": table(["Job", "Rows", *INTERFACES, "Growth"], lines)}, whole)


if __name__ == "__main__":
    main()
