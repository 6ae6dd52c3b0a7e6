"""Skill over time: simulated crowds against an oracle, and `medical_treat` against a static fit."""

from contextlib import contextmanager
from unittest.mock import patch

import common
import numpy as np

from crowdal.aggregation.inputs import read_inputs
from crowdal.inference.answers import Answers
from crowdal.inference.baselines import DawidSkene
from crowdal.inference.crowd_model import CrowdModel
from crowdal.inference.numerics import normalize, tally

ANNOTATORS = 20
# (classes, answers per item, answers per annotator)
DESIGNS = ((2, 5, 500), (2, 5, 2500), (4, 3, 500), (4, 3, 2500))

# How much of their skill an annotator has at time t, from 0 to 1, given their own random phase.
COURSES = {
    "collapse": lambda t, phase: t < 0.2 + 0.6 * phase,
    "fatigue": lambda t, phase: 1 - t,
    "learning": lambda t, phase: 1 - np.exp(-3 * t),
    "shifts": lambda t, phase: (4 * t + 2 * phase) % 2 < 1,
    "steady": lambda t, phase: np.ones_like(t),
}


def simulate(course, n_classes, per_item, per_annotator, seed):
    """Everyone peaks at 70% to 95%; two in three follow the course. Items come in random order."""
    rng = np.random.default_rng(seed)
    n_items = per_annotator * ANNOTATORS // per_item
    truth = rng.integers(n_classes, size=n_items)
    order = rng.permutation(n_items * per_item)
    who = rng.random((n_items, ANNOTATORS)).argsort()[:, :per_item].ravel()[order]
    item = order // per_item
    kept = course(np.arange(len(item)) / len(item), rng.random(ANNOTATORS)[who])
    peak, chance = rng.uniform(0.7, 0.95, ANNOTATORS)[who], 1 / n_classes
    skill = chance + (peak - chance) * np.where(who % 3, kept, 1)
    slip = rng.integers(1, n_classes, len(item)) * (rng.random(len(item)) > skill)
    label = (truth[item] + slip) % n_classes
    return Answers(item, who, label, n_items, ANNOTATORS, n_classes), truth, skill


def errors(answers, truth, skill):
    """Of static Dawid-Skene, of crowdal, and of an oracle that knows every skill at every time."""
    weight = np.log(skill / (1 - skill) * (answers.n_classes - 1))
    oracle = tally(answers.item, answers.label, (answers.n_items, answers.n_classes), weight)
    labels = [
        DawidSkene().fit_predict(answers),
        CrowdModel().fit_predict(answers),
        oracle.argmax(1),
    ]
    return [100 * np.mean(each != truth) for each in labels]


def simulated_row(name, seeds):
    for design in DESIGNS:
        runs = [errors(*simulate(COURSES[name], *design, seed)) for seed in range(seeds)]
        static, own, oracle = np.mean(runs, axis=0)
        closed = (
            f"{static - own:+.2f}"
            if name == "steady"
            else f"{(static - own) / (static - oracle):.0%}"
        )
        yield f"{static:.1f} / {own:.1f} / {oracle:.1f}: {closed}"


@contextmanager
def no_drift():
    def never(exposure, gap):
        return np.full((2, len(exposure)), 1e-12, np.float32)

    with (
        patch("crowdal.inference.drift.chances", never),
        patch("crowdal.inference.annotators.chances", never),
    ):
        yield


def part(answers, rows):
    columns = (answers.item[rows], answers.annotator[rows], answers.label[rows])
    sizes = (answers.n_items, answers.n_annotators, answers.n_classes)
    return Answers(*columns, *sizes, answers.time[rows])


def surprises(answers, cut, consensus):
    """Fit on the answers before `cut`. Then, for each known annotator's next 20 answers, the
    log-loss of that answer given what everyone else said of its item."""
    skills = CrowdModel().fit(part(answers, slice(cut))).skills_
    losses = []
    for who in np.flatnonzero(skills.answers >= 20):
        rows = cut + np.flatnonzero(answers.annotator[cut:] == who)[:20]
        likelihood = skills.confusion(who).T[answers.label[rows]]
        losses.append(-np.log((likelihood * consensus[rows]).sum(axis=1)))
    return np.concatenate(losses)


def medical_rows(data):
    path = data / "crowd" / "medical_treat" / "answers.csv"
    answers = read_inputs(path, None, None, None, None, ()).answers
    votes = tally(answers.item, answers.label, (answers.n_items, answers.n_classes))[answers.item]
    votes[np.arange(len(answers)), answers.label] -= 1
    consensus = normalize((votes + 0.1) ** 4)
    cuts = np.linspace(0.1, 0.95, 18) * len(answers)
    drifting = [surprises(answers, int(cut), consensus) for cut in cuts]
    with no_drift():
        static = [surprises(answers, int(cut), consensus) for cut in cuts]
    gain, error = common.mean_and_error(
        [(s - d).mean() for s, d in zip(static, drifting, strict=True)]
    )
    skills = CrowdModel().fit(answers).skills_
    busy = np.flatnonzero(skills.answers >= 100)
    swings = np.array([np.ptp(skills.trajectory(who).accuracy) for who in busy])
    yield ["later answers predicted", sum(map(len, drifting))]
    for name, losses in {"static": static, "drifting": drifting}.items():
        yield [f"log-loss, {name} skill", f"{np.mean([each.mean() for each in losses]):.4f}"]
    yield ["gain, with its standard error over cuts", f"{gain:.4f} ± {error:.4f}"]
    yield [
        "of those with 100 answers, moved by 10 points",
        f"{np.sum(swings > 0.1)} of {len(busy)}",
    ]


def main():
    arguments = common.parser(__doc__, seeds=5).parse_args()
    print("Error in percent of Dawid-Skene / crowdal / the oracle: the share of the gap closed.")
    common.print_table(
        ["course", *(f"{k} classes, {n} per item, {each} each" for k, n, each in DESIGNS)],
        ([name, *simulated_row(name, arguments.seeds)] for name in COURSES),
    )
    common.print_table(["medical_treat", ""], medical_rows(arguments.data))


if __name__ == "__main__":
    main()
