"""Small simulated studies and logs."""

import csv
from dataclasses import replace

import numpy as np

from crowdal.learning.features import featurize
from crowdal.questions.kinds import label_type
from crowdal.simulation.pool import Pool
from crowdal.simulation.spec import CrowdSpec
from crowdal.simulation.study import Study


def study_of(*groups, items=100, shares=(1 / 3,) * 3, **crowd):
    """Items with no content, whose classes c0, c1, ... have these shares."""
    classes = [f"c{code}" for code in range(len(shares))]
    truth = np.random.default_rng(0).choice(classes, items, p=shares).tolist()
    ids = [str(item) for item in range(items)]
    pool = Pool(ids, label_type("single-choice", classes), dict(enumerate(truth)))
    return Study(pool, CrowdSpec(groups, **crowd))


def with_content(study, noise=0.1):
    """Gives each item two numbers that lie near a point of its class."""
    angle = 2 * np.pi * study.pool.truth_codes / len(study.pool.label_type.classes)
    places = np.random.default_rng(0).normal([np.cos(angle), np.sin(angle)], noise)
    features = featurize(
        {name: list(map(str, row)) for name, row in zip("xy", places, strict=True)}
    )
    return replace(study, pool=replace(study.pool, features=features))


def small_log(items=30, seed=0):
    """Rows of answers, five for each item, and rows of truth."""
    rng = np.random.default_rng(seed)
    answers, truth = [], []
    for item in range(items):
        right, wrong = rng.permutation(["cat", "dog"]).tolist()
        truth.append({"item": f"{item:03}", "label": right})
        for who in rng.choice(8, 5, replace=False):
            answers.append(
                {
                    "item": f"{item:03}",
                    "annotator": f"w{who}",
                    "label": right if rng.random() < 0.95 - 0.04 * who else wrong,
                    "time": f"2024-03-{rng.integers(1, 29):02}T12:00:00",
                    "seconds": str(rng.integers(2, 90)),
                }
            )
    return answers, truth


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
