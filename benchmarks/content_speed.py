"""CPU time of a whole refresh (infer, train, value, plan) on a pool of generated texts."""

import argparse
import resource
import time
from string import ascii_lowercase

import common
import numpy as np
from threadpoolctl import threadpool_limits

from crowdal.engine.policy import Policy
from crowdal.engine.refresh import Engine
from crowdal.engine.snapshot import AnswerLog, Member, Snapshot
from crowdal.learning.features import featurize
from crowdal.money import UNIT
from crowdal.questions.kinds import label_type

VOCABULARY, WORDS_PER_TEXT, ANSWERS_PER_ITEM, ANNOTATORS = 50_000, 20, 3, 500
# The share of the answers that is new at each warm refresh, and how many of those are timed.
NEW, WARM_REFRESHES = 0.025, 3


def texts(truth, rng):
    """Words follow Zipf's law; one in five follows a ranking that is the class's own."""
    letters = list(ascii_lowercase)
    words = np.array(
        ["".join(rng.choice(letters, size)) for size in rng.integers(2, 10, VOCABULARY)], object
    )
    ranks = (VOCABULARY ** rng.random((len(truth), WORDS_PER_TEXT))).astype(int)
    topical = rng.random(ranks.shape) < 0.2
    drawn = (ranks + topical * 37 * (truth[:, None] + 1)) % VOCABULARY
    return [" ".join(row) for row in words[drawn]]


def answer_log(truth, classes, rng):
    item = np.repeat(np.arange(len(truth)), ANSWERS_PER_ITEM)
    first, gap = rng.integers(ANNOTATORS, size=len(truth)), rng.integers(1, 100, len(truth))
    annotator = (first[:, None] + gap[:, None] * np.arange(ANSWERS_PER_ITEM)).ravel() % ANNOTATORS
    knows = rng.random(len(item)) < rng.beta(4, 2, ANNOTATORS)[annotator]
    label = np.where(knows, truth[item], rng.integers(len(classes), size=len(item)))
    order = rng.permutation(len(item))
    return item[order], annotator[order], np.array(classes, object)[label[order]].tolist()


def snapshot(log, count, n_items):
    item, annotator, value = (column[:count] for column in log)
    times = np.arange(count, dtype=float)
    answers = AnswerLog(item, annotator, value, times, np.full(count, np.nan), np.ones(count, bool))
    no_tasks = np.empty((0, 2), np.int64)
    members = [Member(UNIT)] * ANNOTATORS
    return Snapshot(
        n_items, members, answers, no_tasks, no_tasks, 2 * count * UNIT, count * UNIT, times[-1]
    )


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def measure(n_items, n_classes):
    rng = np.random.default_rng(0)
    classes = [f"c{code}" for code in range(n_classes)]
    truth = rng.integers(n_classes, size=n_items)
    log = answer_log(truth, classes, rng)
    features, featurizing = timed(featurize, {"text": texts(truth, rng)})
    engine = Engine(label_type("single-choice", classes), Policy())
    seconds = []
    for still_to_come in range(WARM_REFRESHES, -1, -1):
        count = round(ANSWERS_PER_ITEM * n_items * (1 - NEW * still_to_come))
        outcome, spent = timed(engine.refresh, snapshot(log, count, n_items), features)
        seconds.append(spent)
    return (
        f"{n_items:,}",
        n_classes,
        *(f"{spent:.1f} s" for spent in (featurizing, seconds[0], np.median(seconds[1:]))),
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB",
        common.percent(np.mean(outcome.fit.model.argmax(axis=1) == truth)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--classes", type=int, default=5)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        common.print_table(
            ("items", "classes", "features", "cold", "warm", "peak memory", "model right"),
            (measure(n_items, arguments.classes) for n_items in sorted(arguments.items)),
        )
