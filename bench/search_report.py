"""Turns the results of search.py into tables and plots."""

import math
from pathlib import Path
from statistics import geometric_mean

from common import CACHE, DOCS, publish, table
from peers import FaissFastScan, FaissFlat, Hnswlib, SymphonyQG
from sweep import GOALS, Result, Task

FLYMEM = "flymem"
Results = dict[str, dict[str, Result]]  # by data set, then by contender


def rates(results: dict[str, Result], task: Task, accuracy: float) -> dict[str, float]:
    """Returns each contender's rate. A peer is never counted as slower than the exact scan."""
    exact = results[FaissFlat.name].rate(task, accuracy) if FaissFlat.name in results else 0
    return {
        name: max(result.rate(task, accuracy), 0 if name == FLYMEM else exact)
        for name, result in results.items()
    }


def cases(results: Results, part: str, k: int) -> list[tuple[str, Task]]:
    """Returns the data sets that have such a task, each with it."""
    return [
        (name, task)
        for name, contenders in results.items()
        for task in contenders[FLYMEM].curves
        if (task.part, task.k) == (part, k)
    ]


def leads(results: Results, part: str, k: int) -> str:
    """Returns a table of flymem beside the fastest peer and hnswlib."""
    rows = []
    for accuracy in GOALS:
        ratios = []
        for name, task in cases(results, part, k):
            theirs = rates(results[name], task, accuracy)
            ours, best = theirs.pop(FLYMEM), max(theirs, key=lambda peer: theirs[peer])
            ratios.append((ours / theirs[best], ours / theirs.get(Hnswlib.name, math.nan)))
            fastest = f"{theirs[best]:,.0f} ({best})"
            rows.append([str(accuracy), name, f"{ours:,.0f}", fastest, *times(*ratios[-1])])
        if len(ratios) > 1:
            means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
            rows.append([str(accuracy), "**geometric mean**", "", "", *times(*means)])
    return table(["Accuracy", "Set", FLYMEM, "Fastest peer", "Ratio", "To hnswlib"], rows)


def times(*ratios: float) -> list[str]:
    return ["" if math.isnan(ratio) else f"{ratio:.2f}×" for ratio in ratios]


def everyone(results: Results) -> str:
    """Returns a table of every contender's rate at each accuracy."""
    columns = [
        [rates(results[name], task, accuracy) for accuracy in GOALS]
        for name, task in cases(results, "queries", 10)
    ]
    rows = [
        [who, *(" / ".join(f"{at[who]:,.0f}" for at in column) for column in columns)]
        for who in columns[0][0]
    ]
    return table([" / ".join(map(str, GOALS)), *results], rows)


def costs(results: Results) -> str:
    """Returns a table of build times, the main ones as multiples of flymem's, and memory."""

    def cell(who: str, contenders: dict[str, Result]) -> str:
        seconds, memory = contenders[who].build_seconds, f"{contenders[who].megabytes:,.0f} MB"
        if math.isnan(seconds):
            return memory
        if who in (Hnswlib.name, SymphonyQG.name, FaissFastScan.name):
            return f"{memory}, {seconds:.1f} s ({seconds / contenders[FLYMEM].build_seconds:.1f}×)"
        return f"{memory}, {seconds:.2f} s"

    names = next(iter(results.values()))
    return table(
        ["", *results], [[who, *(cell(who, c) for c in results.values())] for who in names]
    )


def promises(results: Results) -> str:
    """Returns a table of the accuracy that flymem was asked for, and what it gave."""
    rows = []
    for name, contenders in results.items():
        for task, (curve,) in contenders[FLYMEM].curves.items():
            given = {point.setting[0]: point.accuracy for point in curve}
            worst = min(accuracy - setting for setting, accuracy in given.items())
            label = name if task.part == "queries" else task.part
            rows.append([label, str(task.k), *(f"{given[a]:.4f}" for a in GOALS), f"{worst:+.4f}"])
    return table(["Queries", "k", *(f"Set to {a}" for a in GOALS), "Worst of any setting"], rows)


def plot(results: Results, path: Path) -> None:
    """Draws each contender's best rate against accuracy."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 7.5), layout="constrained")
    misses = [0.1 * 0.1 ** (step / 20) for step in range(21)]
    for i, (name, task) in enumerate(cases(results, "queries", 10)):
        axes = figure.add_subplot(2, 2, i + 1, title=name, xscale="log", yscale="log")
        for who, result in results[name].items():
            speeds = [result.rate(task, 1 - miss) or math.nan for miss in misses]
            ours = who == FLYMEM
            axes.plot(misses, speeds, "k" if ours else "", linewidth=3 if ours else 1.3, label=who)
        ticks = [0.1, 0.05, 0.02, 0.01]
        axes.set(xlim=(ticks[0], ticks[-1]), xlabel="accuracy", ylabel="queries a second")
        axes.set_xticks(ticks, [f"{1 - miss:g}" for miss in ticks])
        axes.set_xticks([], minor=True)
        axes.grid(which="both", alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, dpi=90)


def report(results: Results, avx2: Results, missing: list[str], into_docs: bool) -> None:
    absent = f"\n\nNot installed: {', '.join(missing)}." if missing else ""
    sections = {
        "search": leads(results, "queries", 10),
        "peers": everyone(results) + absent,
        "builds": costs(results),
        "accuracy": promises(results),
    }
    if avx2:
        sections["hundred"] = leads(results, "queries", 100)
        sections["headwords"] = leads(results, "headwords", 10)
        sections["avx2"] = leads(avx2, "queries", 10)
    publish(sections, into_docs)
    plot(results, (DOCS if into_docs else CACHE) / "search.png")
