"""What the benchmarks share: the data sets, the digits set-up, paired seeds and tables."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crowdal.learning.features import featurize
from crowdal.money import UNIT
from crowdal.questions.kinds import label_type
from crowdal.simulation.pool import Pool, read_pool
from crowdal.simulation.source import Pay
from crowdal.simulation.spec_file import load_spec
from crowdal.simulation.study import Study

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REPLAY_SETS = ("CF_amt", "MS", "SP", "SP_amt", "ZenCrowd_us", "bluebird", "dog", "rte")


def parser(description, seeds=3):
    """A command line with --data and --seeds."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the data sets' folder")
    arguments.add_argument("--seeds", type=int, default=seeds, help="how many seeds to run")
    return arguments


def replay(data, name, content=False, pay=None):
    """A real log from votes/ or crowd/, with its items' content if asked."""
    folder = data / "votes" / name if (data / "votes" / name).is_dir() else data / "crowd" / name
    items = folder / "items.csv" if content else None
    return Study(read_pool(folder / "answers.csv", folder / "truth.csv", items), pay=pay or Pay())


def simulated(data, name, crowd="mixed", features="text"):
    """A set from gold/, labeled by a simulated crowd."""
    folder = data / "gold" / name
    pool = read_pool(truth=folder / "truth.csv", items=folder / "items.csv", features=features)
    return Study(pool, load_spec(crowd))


def blank_pool(n_items, n_classes, shares=None):
    """Items with no content, whose classes are drawn with these shares (default: equal)."""
    classes = [f"c{code}" for code in range(n_classes)]
    truth = np.random.default_rng(0).choice(classes, n_items, p=shares).tolist()
    ids = [str(item) for item in range(n_items)]
    return Pool(ids, label_type("single-choice", classes), dict(enumerate(truth)))


@dataclass(frozen=True)
class Digits:
    study: Study
    # Pixels / 16.
    pool_pixels: np.ndarray
    test_pixels: np.ndarray
    test_truth: np.ndarray

    @property
    def test_content(self):
        return pixel_columns(self.test_pixels)


def digits(seed, crowd="mixed"):
    """A random half of scikit-learn's digits to label (898 items), and the other half to test."""
    from sklearn.datasets import load_digits

    pixels, truth = load_digits(return_X_y=True)
    order = np.random.default_rng(seed).permutation(len(truth))
    inside, outside = np.split(order, [len(order) // 2])
    pool = Pool(
        ids=[str(row) for row in inside],
        label_type=label_type("single-choice", [str(digit) for digit in range(10)]),
        truth={item: str(digit) for item, digit in enumerate(truth[inside])},
        features=featurize(pixel_columns(pixels[inside] / 16)),
    )
    study = Study(pool, load_spec(crowd))
    return Digits(study, pixels[inside] / 16, pixels[outside] / 16, truth[outside])


def pixel_columns(pixels):
    """As a CSV file would deliver them."""
    return {f"p{n}": [str(value) for value in column] for n, column in enumerate(pixels.T.tolist())}


def answers(count):
    """The budget that buys this many answers at the default price."""
    return round(count) * UNIT


def full_budget(study):
    """How many answers five-fold overlap buys from a log."""
    return int(np.minimum(np.bincount(study.pool.log.item), 5).sum())


def first_reaching(study, run, score):
    """The answers bought when the pool's labels first had this score; None if they never did."""
    reached = (m.answers for m in run.moments if study.pool.score(m.labels) >= score)
    return next(reached, None)


def mean_and_error(values):
    """The mean and its standard error. For paired seeds, pass the differences."""
    values = np.asarray(values, dtype=float)
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return values.mean(), error


def percent(values):
    """Such as `83.8 ± 0.4`, from shares; a single share has no error."""
    mean, error = mean_and_error(np.atleast_1d(values))
    return f"{100 * mean:.1f}" if np.isnan(error) else f"{100 * mean:.1f} ± {100 * error:.1f}"


def print_table(header, rows):
    """Print Markdown, each row as soon as it is ready."""
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(str(cell) for cell in row) + " |", flush=True)
