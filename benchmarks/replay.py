"""Accuracy on eight real logs with no content, beside fixed overlap at the same budget.

Annotators walk in at random and can only repeat what they once answered. A budget is a share of
what five-fold overlap buys. Runs with the same seed are paired.
"""

import common
import numpy as np

from crowdal.engine.policy import Policy


def compare(study, share, seeds, policy):
    """By seed: crowdal's accuracy, Dawid-Skene's, the share turned away and the share spent."""
    budget = common.answers(share * common.full_budget(study))
    rows = []
    for seed in range(seeds):
        ours = study.run(budget, seed, policy)
        theirs = study.run_baseline("dawid-skene", budget, seed)
        scores = [study.pool.score(run.fit.labels) for run in (ours, theirs)]
        rows.append([*scores, ours.turned_away / ours.arrivals, ours.books.spent / budget])
    return np.array(rows)


def describe(name, results):
    ours, theirs, turned_away, spent = results.T
    lead, error = common.mean_and_error(ours - theirs)
    verdict = "BEHIND" if lead < -2 * error else ""
    cells = map(common.percent, (ours, theirs, ours - theirs, turned_away.mean(), spent.mean()))
    return [name, *cells, verdict]


def rows(studies, share, seeds, policy):
    results = []
    for name, study in studies.items():
        results.append(compare(study, share, seeds, policy))
        yield describe(name, results[-1])
    yield describe("mean", np.mean(results, axis=0))


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--shares", type=float, nargs="+", default=[0.4, 0.5], help="budgets")
    parser.add_argument("--sets", nargs="+", default=common.REPLAY_SETS, help="logs to replay")
    parser.add_argument("--no-turn-away", action="store_true", help="give every arrival a task")
    options = parser.parse_args()
    studies = {name: common.replay(options.data, name) for name in options.sets}
    policy = Policy(turn_away=not options.no_turn_away)
    for share in options.shares:
        title = f"{share:.0%} of the full budget"
        header = [title, "crowdal", "overlap + Dawid-Skene", "lead", "turned away", "spent", ""]
        common.print_table(header, rows(studies, share, options.seeds, policy))


if __name__ == "__main__":
    main()
