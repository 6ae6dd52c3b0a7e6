"""Paid time under an hourly wage, on two real logs whose answers were timed.

Compares value per cost with the same scheduler blind to time (value alone), and with random
assignment under the same inference. Each runs at several budgets.
"""

from dataclasses import replace

import common
import numpy as np

from crowdal.money import UNIT
from crowdal.simulation.source import HOUR, Pay

SETS = ("sentiment_timed", "weather_timed")
# One unit a second, so that money is paid time.
PAY = Pay(wage=HOUR * UNIT)
# Budgets, in what one random answer to every item costs.
PASSES = (1.0, 1.5, 2.0, 3.0)


def value_per_cost(study, budget, seed):
    return study.run(budget, seed)


def at_random(study, budget, seed):
    return study.run_baseline("random", budget, seed)


def value_alone(study, budget, seed):
    """Scheduled as if paid by the answer, for as many answers as the budget buys at random."""
    count = budget / mean_charge(study.pool.log.seconds)
    return replace(study, pay=Pay()).run(common.answers(count), seed)


def mean_charge(seconds):
    return UNIT * np.minimum(seconds, PAY.paid_seconds).mean()


def curve(method, study, seeds):
    """Mean paid hours and accuracy at each budget."""
    one_pass = study.pool.log.n_items * mean_charge(study.pool.log.seconds)
    points = []
    for passes in PASSES:
        runs = [method(study, round(passes * one_pass), seed) for seed in range(seeds)]
        paid = [len(run.books) * mean_charge(run.books.seconds) / UNIT / HOUR for run in runs]
        points.append([np.mean(paid), np.mean([study.pool.score(r.fit.labels) for r in runs])])
    return np.array(points).T


def hours_to(accuracy, hours, scores):
    if scores.max() < accuracy:
        return f"over {hours[-1]:.1f}"
    if scores[0] >= accuracy:
        return f"{hours[0]:.1f} or less"
    return f"{np.interp(accuracy, np.maximum.accumulate(scores), hours):.1f}"


def main():
    options = common.parser(__doc__).parse_args()
    methods = {"value per cost": value_per_cost, "value alone": value_alone, "random": at_random}
    for name in SETS:
        study = common.replay(options.data, name, pay=PAY)
        curves = {title: curve(method, study, options.seeds) for title, method in methods.items()}
        goal = curves["random"][1].max()
        header = [name, *(f"{passes} passes" for passes in PASSES), f"hours to {goal:.1%}"]
        rows = (
            [title, *(f"{s:.1%} in {h:.1f} h" for h, s in points.T), hours_to(goal, *points)]
            for title, points in curves.items()
        )
        common.print_table(header, rows)


if __name__ == "__main__":
    main()
