"""Whether --target-accuracy is met on simulated crowds, and the estimate on real logs."""

from dataclasses import replace

import common
import numpy as np

from crowdal.engine.policy import Policy
from crowdal.engine.refresh import Engine
from crowdal.engine.sample import random_slice
from crowdal.engine.scheduler import Scheduler
from crowdal.simulation.spec_file import PRESETS, load_spec
from crowdal.simulation.study import Study

TARGET = 0.95
ITEMS = 1000


def covers(estimate, truth):
    return estimate.accuracy_low <= truth <= estimate.accuracy_high


def pools(crowd):
    """Names, and how to make the study for a seed."""
    for n_classes in (2, 5):
        study = Study(common.blank_pool(ITEMS, n_classes), load_spec(crowd))
        yield f"{n_classes} classes, no content", lambda seed, study=study: study
    yield "digits", lambda seed: common.digits(seed, crowd).study


def to_target(study, seed):
    n_items = len(study.pool.ids)
    run = study.run(common.answers(10 * n_items), seed, Policy(target_accuracy=TARGET))
    estimate, truth = run.moments[-1].progress, study.pool.score(run.fit.labels)
    stopped = run.stop_reason == "target-accuracy"
    per_item = len(run.books) / n_items
    return stopped, truth >= TARGET, covers(estimate, truth), estimate.accuracy, truth, per_item


def simulated_row(crowd, pool, runs):
    *counts, estimates, truths, per_item = np.transpose(runs)
    counted = [f"{count.sum():.0f} of {len(runs)}" for count in counts]
    means = common.percent(estimates), common.percent(truths), f"{per_item.mean():.2f}"
    return [crowd, pool, *counted, *means]


def simulated_rows(seeds):
    everything = []
    for crowd in PRESETS:
        for pool, study_for in pools(crowd):
            runs = [to_target(study_for(seed), seed) for seed in range(seeds)]
            everything += runs
            yield simulated_row(crowd, pool, runs)
    yield simulated_row("all", "", everything)


def after_review(study, run, seed):
    """The estimate, and the true accuracy of the other items, once the random slice is reviewed.

    The reviewer is always right. Reviews also anchor the fit, so the other labels change too.
    """
    setup, books = study.setup(run.books.budget, seed), run.books
    reviewed = {item: study.pool.truth[item] for item in random_slice(books.n_items, seed).tolist()}
    snapshot = replace(books.snapshot(run.seconds, {}, None), reviewed=reviewed)
    outcome = Engine(setup.label_type, setup.policy).refresh(snapshot, None)
    scheduler = Scheduler(setup.label_type, setup.policy, outcome.plan, books.n_items)
    others = {item: value for item, value in study.pool.truth.items() if item not in reviewed}
    truth = replace(study.pool, truth=others).score(outcome.fit.labels)
    return scheduler.progress(books.members, books.money_left, run.seconds), truth


def real_row(data, name, seeds):
    study = common.replay(data, name)
    budget = common.answers(0.5 * common.full_budget(study))
    runs = [study.run(budget, seed) for seed in range(seeds)]
    by_model = [(run.moments[-1].progress, study.pool.score(run.fit.labels)) for run in runs]
    verified = [after_review(study, run, seed) for seed, run in enumerate(runs)]
    return [name, *beside_truth(by_model), *beside_truth(verified)]


def beside_truth(pairs):
    means = np.mean([(t, e.accuracy, e.accuracy_low, e.accuracy_high) for e, t in pairs], axis=0)
    truth, estimate, low, high = 100 * means
    covered = sum(covers(*pair) for pair in pairs)
    return f"{truth:.1f}", f"{estimate:.1f} ({low:.1f}-{high:.1f})", f"{covered} of {len(pairs)}"


def main():
    parser = common.parser(__doc__, seeds=6)
    parser.add_argument("--only", choices=["simulated", "real"])
    arguments = parser.parse_args()
    if arguments.only != "real":
        header = ["crowd", "pool", "stopped on target", "truly reached", "interval covers"]
        header += ["estimate", "truth", "answers per item"]
        common.print_table(header, simulated_rows(arguments.seeds))
    if arguments.only != "simulated":
        header = ["log", "truth", "`model` estimate", "covers"]
        header += ["truth after review", "`verified` estimate", "covers"]
        rows = (real_row(arguments.data, name, arguments.seeds) for name in common.REPLAY_SETS)
        common.print_table(header, rows)


if __name__ == "__main__":
    main()
