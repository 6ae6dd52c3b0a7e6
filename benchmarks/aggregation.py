"""Accuracy and calibration on the public vote sets, beside Crowd-Kit's Dawid-Skene."""

from functools import partial

import common
import numpy as np
import pandas as pd
from aggregation_sets import at_most, by_crowd_kit, by_crowdal, mean, score, vote_sets

METHODS = {
    "crowdal": by_crowdal,
    "majority vote": partial(by_crowdal, method="majority"),
    "our Dawid-Skene": partial(by_crowdal, method="dawid-skene"),
    "Crowd-Kit's Dawid-Skene": by_crowd_kit,
}


def accuracy_rows(sets, scores, data):
    peers = pd.read_csv(data / "peers-aggregation.csv").pivot(index="set", columns="method")
    accuracy = pd.DataFrame({name: [s.accuracy for s in each] for name, each in scores.items()})
    accuracy["EBCC"] = 100 * peers.accuracy.EBCC.reindex(sets).to_numpy()
    for name, row, own in zip(sets, accuracy.to_numpy(), scores["crowdal"], strict=True):
        yield [name, *(f"{a:.1f}" for a in row), f"{own.confidence:.1f}", f"{own.log_loss:.2f}"]
    own = scores["crowdal"]
    last = [f"{mean(own, 'confidence'):.1f}", f"{mean(own, 'log_loss'):.2f}"]
    yield ["mean", *(f"{a:.2f}" for a in accuracy.mean()), *last]


def calibration_row(name, scores):
    sure, wrong, items = (mean(scores, field) for field in ("sure", "sure_but_wrong", "items"))
    return [name, f"{mean(scores, 'log_loss'):.3f}", f"{sure / items:.1%}", f"{wrong / sure:.2%}"]


def subsample_row(sets, per_item, seeds):
    """Mean accuracy over the sets by method, and crowdal's lead over each Dawid-Skene."""
    accuracy = np.empty((seeds, len(sets), len(METHODS)))
    for seed in range(seeds):
        for place, (answers, truth) in enumerate(sets.values()):
            few = at_most(answers, per_item, seed)
            accuracy[seed, place] = [score(run(few), truth).accuracy for run in METHODS.values()]
    by_seed = accuracy.mean(axis=1) / 100
    leads = by_seed[:, :1] - by_seed[:, 2:]
    return [per_item, *(f"{100 * a:.1f}" for a in by_seed.mean(0)), *map(common.percent, leads.T)]


def order_rows(sets):
    orders = {
        "shuffled": lambda answers, _, seed: answers.sample(frac=1, random_state=seed),
        "sorted by label": lambda answers, *_: answers.sort_values("label", kind="stable"),
        "sorted by true class": lambda answers, truth, _: answers.sort_values(
            "item", key=lambda item: item.map(truth), kind="stable"
        ),
    }
    for name, order in orders.items():
        by_seed = [
            mean([score(by_crowdal(order(*each, seed)), each[1]) for each in sets.values()]) / 100
            for seed in range(3 if name == "shuffled" else 1)
        ]
        yield [name, common.percent(by_seed)]


def main():
    arguments = common.parser(__doc__, seeds=5).parse_args()
    sets = vote_sets(arguments.data)
    scores = {
        name: [score(run(answers), truth) for answers, truth in sets.values()]
        for name, run in METHODS.items()
    }
    common.print_table(
        ["set", *METHODS, "EBCC, as recorded", "crowdal's confidence", "crowdal's log-loss"],
        accuracy_rows(list(sets), scores, arguments.data),
    )
    common.print_table(
        ["method", "mean log-loss", "called 99% sure", "wrong among those"],
        (calibration_row(name, each) for name, each in scores.items()),
    )
    common.print_table(["rows", "mean accuracy"], order_rows(sets))
    common.print_table(
        ["answers per item", *METHODS, "lead over ours", "lead over Crowd-Kit's"],
        (subsample_row(sets, per_item, arguments.seeds) for per_item in (2, 3)),
    )


if __name__ == "__main__":
    main()
