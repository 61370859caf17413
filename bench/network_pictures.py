"""Restores noisy pictures with the default rule of flymem hopfield, for networks.py."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import datasets
from common import CACHE, print_table

NOISE = 0.1
# A child's peak memory starts from its parent's, so a bare Python stands between.
WITH_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024))
"""


def hopfield(*args: str | Path) -> tuple[list[str], int]:
    """Returns the command's lines of JSON, and its peak memory in bytes."""
    command = [sys.executable, "-S", "-c", WITH_PEAK, CACHE / "flymem", "hopfield", *args, "--json"]
    *lines, peak = subprocess.check_output(list(map(str, command)), text=True).splitlines()
    return lines, int(peak)


def restore(name: str, pictures: NDArray[np.uint8]) -> list[str]:
    random, on = np.random.default_rng(1), pictures >= 128
    with tempfile.TemporaryDirectory() as folder:
        clean, noisy, network = (Path(folder, part) for part in ("clean", "noisy", "pictures.hop"))
        clean.mkdir()
        noisy.mkdir()
        for i, picture in enumerate(pictures):
            flips = random.permutation(picture.size).reshape(picture.shape) < NOISE * picture.size
            cv2.imwrite(str(clean / f"{i:03}.png"), picture)
            cv2.imwrite(str(noisy / f"{i:03}.png"), (255 * (on[i] ^ flips)).astype(np.uint8))
        _, training = hopfield("train", clean, "-o", network)
        lines, recalling = hopfield("recall", network, noisy)
    states = np.array([json.loads(line)["state"] for line in lines]).reshape(on.shape)
    exact = (states == on).all((1, 2)).sum()
    return [name, f"{exact} of {len(on)}", f"{max(training, recalling) / 1e6:.0f}"]


def main() -> None:
    small = datasets.prepare("fashion").load("rows")[:50].astype(np.uint8).reshape(-1, 28, 28)
    large = np.array([cv2.resize(picture, (100, 100)) for picture in small[:8]], np.uint8)
    print_table(
        ["Fashion-MNIST pictures, 10% of pixels flipped", "Restored exactly", "Peak memory, MB"],
        [restore("the first 50", small), restore("the first 8, at 100 x 100", large)],
    )


if __name__ == "__main__":
    main()
