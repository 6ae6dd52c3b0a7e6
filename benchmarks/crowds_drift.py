"""The simulated `drifting` crowd: answers saved, how soon a collapse is noticed, unjust pauses."""

import common
import numpy as np

from crowdal.simulation.spec_file import load_spec
from crowdal.simulation.study import Study

ITEMS = 1500
CLASS_COUNTS = (2, 4, 10)


def collapse_delays(crowd, run):
    """For each collapse, that annotator's answers from it to their pause, and whether one came.

    Without a pause the count runs to the end, so it is also what the collapse cost.
    """
    annotators = np.array(run.books.annotator)
    for who, group in enumerate(crowd.groups):
        if group.name != "collapsing" or run.books.answered[who] <= group.drift[0].after:
            continue
        since = [np.sum(annotators[: m.answers] == who) - group.drift[0].after for m in run.moments]
        noticed = [n for n, m in zip(since, run.moments, strict=True) if n > 0 and who in m.paused]
        yield (noticed[0], True) if noticed else (since[-1], False)


def ever_paused(crowd, run):
    """For each steady annotator, all of whom are useful, whether they were paused at any time."""
    steady = [who for who, group in enumerate(crowd.groups) if not group.drift]
    return [any(who in moment.paused for moment in run.moments) for who in steady]


def measure(n_classes, seeds):
    study = Study(common.blank_pool(ITEMS, n_classes), load_spec("drifting"))
    full, half = common.answers(5 * ITEMS), common.answers(2.5 * ITEMS)
    scores, collapses, paused = [], [], []
    for seed in range(seeds):
        run = study.run(half, seed)
        overlap = study.run_baseline("dawid-skene", full, seed)
        random = study.run_baseline("random", half, seed)
        scores.append([study.pool.score(each.fit.labels) for each in (run, overlap, random)])
        collapses += collapse_delays(study.source(seed), run)
        paused += ever_paused(study.source(seed), run)
    # A collapse that was never noticed counts as later than any that was.
    delays = [delay if noticed else np.inf for delay, noticed in collapses]
    return [
        n_classes,
        *map(common.percent, np.transpose(scores)),
        f"{np.median(delays):.0f}",
        f"{np.isfinite(delays).sum()} of {len(delays)}",
        f"{np.median([delay for delay, _ in collapses]):.0f}",
        f"{sum(paused)} of {len(paused)}",
    ]


def main():
    seeds = common.parser(__doc__, seeds=5).parse_args().seeds
    header = [
        "classes",
        "crowdal, 2.5 answers per item",
        "overlap and Dawid-Skene, 5",
        "random items and crowdal's inference, 2.5",
        "median answers from collapse to pause",
        "collapses paused",
        "median answers to pause or end",
        "steady annotators ever paused",
    ]
    common.print_table(header, (measure(n_classes, seeds) for n_classes in CLASS_COUNTS))


if __name__ == "__main__":
    main()
