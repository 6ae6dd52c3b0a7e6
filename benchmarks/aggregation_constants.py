"""How much the vote sets' figures owe to the model's constants, which were chosen on those sets.

Each constant is moved down and up. Then, for each set in turn, the variant that is best on the
other sets is scored on it.
"""

from contextlib import nullcontext
from unittest.mock import patch

import common
import numpy as np
from aggregation_sets import by_crowdal, mean, score, vote_sets

VARIANTS = {
    "habits.WORTH_WITH_HARD_ITEMS": (1.5, 6),
    "crowd.PATTERN_TRUST": (0.5, 1),
    "annotators.EVEN_GUESSES": (0.3, 1.2),
    "items.UNDISPUTED": (0.65, 0.85),
    "dependence.CROWD_THRESHOLD": (2, 6),
    "drift.USUAL_HAZARD": (1 / 3000, 1 / 300),
    "doubt.DISSENT": ((0.025, 0.2), (0.1, 0.8)),
    "doubt.LEAST_UNSEEN": (0.004, 0.007),
}


def row(name, scores):
    sure, wrong, items = (mean(scores, field) for field in ("sure", "sure_but_wrong", "items"))
    figures = [f"{mean(scores):.2f}", f"{mean(scores, 'log_loss'):.3f}"]
    return [name, *figures, f"{sure / items:.1%}", f"{wrong / max(sure, 1e-9):.2%}"]


def chosen_elsewhere(table, merit):
    """For each set, its score under the variant with the most merit on all the others."""
    merits = np.array([[merit(each) for each in scores] for scores in table])
    best = (merits.sum(axis=1, keepdims=True) - merits).argmax(axis=0)
    return [table[variant][place] for place, variant in enumerate(best)]


def rows(sets):
    changes = {"as shipped": nullcontext()} | {
        f"{name} = {np.round(value, 4)}": patch(f"crowdal.inference.{name}", value)
        for name, values in VARIANTS.items()
        for value in values
    }
    table = []
    for name, change in changes.items():
        with change:
            table.append([score(by_crowdal(answers), truth) for answers, truth in sets.values()])
        yield row(name, table[-1])
    yield row("left out, chosen for accuracy", chosen_elsewhere(table, lambda s: s.accuracy))
    yield row("left out, chosen for log-loss", chosen_elsewhere(table, lambda s: -s.log_loss))


def main():
    sets = vote_sets(common.parser(__doc__).parse_args().data)
    header = ["variant", "accuracy", "log-loss", "called 99% sure", "wrong among those"]
    common.print_table(header, rows(sets))


if __name__ == "__main__":
    main()
