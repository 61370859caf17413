"""Finds copies among photographs, beside imagehash's perceptual hash, and restores painted ones.

The originals are crops that do not overlap. Half of them get one or two copies, each resized,
recompressed, brightened, or all three. A pair of files is right if both come from one original,
and a copy is found if it is paired with its own. The hash gets its best threshold for each set.
"""

import importlib.util
import itertools
import os
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import imagehash
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageStat

import datasets
from common import CACHE, json_lines, print_table, run

Pairs = set[tuple[str, str]]
BLANK = 3  # a crop whose grey levels have a smaller deviation shows nothing to tell it by


def wallpapers(work: Path) -> list[Path]:
    packages = "mate-backgrounds", "plasma-workspace-wallpapers"
    return datasets.pictures(datasets.unpack_debian(work, *packages))


def more_wallpapers(work: Path) -> list[Path]:
    packages = "lomiri-wallpapers-16.04", "lomiri-wallpapers-20.04", "ukui-wallpapers"
    return datasets.pictures(datasets.unpack_debian(work, *packages))


def scikit_pictures(work: Path) -> list[Path]:
    """Returns the photographs that scikit-image and scikit-learn bundle."""
    paths: list[Path] = []
    for package, folder in ("skimage", "data"), ("sklearn", "datasets/images"):
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin, f"{package} is not installed"
        paths += sorted((Path(spec.origin).parent / folder).glob("*.[jp][pn]g"))
    repeating = "chessboard", "motorcycle_right", "phantom"  # their crops are not distinct
    return [path for path in paths if not path.name.startswith(repeating)]


def crops(path: Path) -> Iterator[Image.Image]:
    """Cuts a picture into nine, and yields the parts that are neither tiny nor blank."""
    with Image.open(path) as file:
        whole = Image.alpha_composite(Image.new("RGBA", file.size, "white"), file.convert("RGBA"))
    width, height = whole.width // 3, whole.height // 3
    for x, y in itertools.product(range(3), repeat=2):
        crop = whole.crop((x * width, y * height, (x + 1) * width, (y + 1) * height)).convert("RGB")
        if min(crop.size) >= 96 and ImageStat.Stat(crop.convert("L")).stddev[0] >= BLANK:
            yield crop


def save_copy(picture: Image.Image, path: Path, chance: random.Random) -> None:
    change = chance.choice(["resized", "recompressed", "brightened", "all"])
    if change in ("resized", "all"):
        scale = max(chance.uniform(0.25, 0.9), 64 / min(picture.size))
        size = round(picture.width * scale), round(picture.height * scale)
        picture = picture.resize(size, chance.choice(list(Image.Resampling)[1:]))
    if change in ("brightened", "all"):
        picture = ImageEnhance.Brightness(picture).enhance(chance.uniform(1.03, 1.12))
    picture.save(path, quality=chance.randint(40, 80) if change in ("recompressed", "all") else 90)


def painted(picture: Image.Image, chance: random.Random) -> Image.Image:
    """Paints a rectangle of a quarter of the area, of any shape, place and colour."""
    share = 0.25 ** chance.random()
    width, height = picture.width * share, picture.height * 0.25 / share
    x, y = chance.uniform(0, picture.width - width), chance.uniform(0, picture.height - height)
    colour = chance.choice([(0, 0, 0), (255, 255, 255), tuple(chance.randbytes(3))])
    cue = picture.copy()
    ImageDraw.Draw(cue).rectangle((x, y, x + width, y + height), fill=colour)
    return cue


def prepare(name: str, source: Callable[[Path], list[Path]]) -> Path:
    """Returns a folder of originals, copies and cues, each named by its original's number."""
    folder, chance = CACHE / name, random.Random(0)
    if folder.exists():
        return folder
    with tempfile.TemporaryDirectory(dir=CACHE) as work:
        made = Path(work) / name
        for part in "originals", "copies", "cues":
            (made / part).mkdir(parents=True)
        for i, crop in enumerate(itertools.chain(*map(crops, source(Path(work))))):
            crop.save(made / f"originals/{i}.jpg", quality=92)
            with Image.open(made / f"originals/{i}.jpg") as original:
                for j in range(chance.choice([0, 0, 1, 2])):
                    save_copy(original, made / f"copies/{i}.{j}.jpg", chance)
                painted(original, chance).save(made / f"cues/{i}.jpg", quality=85)
        shutil.move(made, folder)
    return folder


def flymem(*args: str | Path) -> list[dict[str, Any]]:
    return json_lines(run("flymem", *args, "--json"))


def flymem_pairs(store: Path, *folders: Path) -> Pairs:
    flymem("add", store, *folders)
    groups = [[g["keep"], *(d["id"] for d in g["dupes"])] for g in flymem("dupes", store)]
    return {pair for group in groups for pair in itertools.combinations(group, 2)}


def phash(path: Path) -> Any:
    with Image.open(path) as picture:
        return imagehash.phash(picture).hash.ravel()


def hash_pairs(paths: list[Path]) -> Callable[[int], Pairs]:
    """Hashes files on all cores, and returns the pairs that differ in at most so many bits."""
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        bits = np.array(list(pool.map(phash, paths, chunksize=8)))
    differing = (bits[:, None] != bits).sum(axis=2)
    return lambda most: {
        (str(paths[i]), str(paths[j])) for i, j in np.argwhere(np.triu(differing <= most, 1))
    }


def number(path: str) -> str:
    return Path(path).name.split(".")[0]


def score(pairs: Pairs, copies: int) -> tuple[float, float]:
    """Returns the share of the copies that were found, and that of the pairs that are right."""
    right = [pair for pair in pairs if number(pair[0]) == number(pair[1])]
    found = {a for a, b in right + [p[::-1] for p in right] if Path(b).parent.name == "originals"}
    return len(found) / copies, len(right) / max(len(pairs), 1)


def dupes_rows(folder: Path, work: Path) -> list[list[str]]:
    originals, copies = (sorted((folder / part).iterdir()) for part in ("originals", "copies"))
    start = time.perf_counter()
    ours = flymem_pairs(work / "mixed", folder / "originals", folder / "copies")
    middle = time.perf_counter()
    within = hash_pairs(originals + copies)
    end = time.perf_counter()

    def merit(bits: int) -> tuple[float, float]:
        found, right = score(within(bits), len(copies))
        return min(right, 0.99), found

    best = max(range(0, 21, 2), key=merit)
    among_originals = {p for p in within(best) if Path(p[1]).parent.name == "originals"}
    return [
        [f"{folder.name}, {len(originals)} + {len(copies)}", name]
        + [f"{share:.1%}" for share in score(pairs, len(copies))]
        + [str(len(false)), f"{seconds:.2f}"]
        for name, pairs, false, seconds in [
            ("flymem", ours, flymem_pairs(work / "plain", folder / "originals"), middle - start),
            (f"phash, {best} bits", within(best), among_originals, end - middle),
        ]
    ]


def recall_row(folder: Path, work: Path) -> list[str]:
    """Recalls each cue from all the originals, and from a store that lacks every other one."""
    answers = flymem("recall", work / "plain", folder / "cues")
    right = sum(number(a.get("id", "")) == number(a["cue"]) for a in answers)
    flymem("add", work / "half", *sorted((folder / "originals").glob("*[02468].jpg")))
    strangers = flymem("recall", work / "half", folder / "cues")
    unknown = [a["status"] == "unknown" for a in strangers if int(number(a["cue"])) % 2]
    return [folder.name, f"{right / len(answers):.1%}", f"{np.mean(unknown):.1%}"]


def main() -> None:
    dupes, recalls = [], []
    sets = {"wallpapers": wallpapers, "scikit": scikit_pictures, "more-wallpapers": more_wallpapers}
    for name, source in sets.items():
        folder = prepare(name, source)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            dupes += dupes_rows(folder, Path(work))
            recalls.append(recall_row(folder, Path(work)))
    measures = ["Copies found", "Precision", "Pairs without copies", "Seconds from files"]
    print_table(["Originals + copies", "Method", *measures], dupes)
    print_table(["A quarter painted over", "Original found", "Unknown if not stored"], recalls)


if __name__ == "__main__":
    main()
