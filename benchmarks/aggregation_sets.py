"""What the aggregation benchmarks share: the public logs, Crowd-Kit, and scoring."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

import crowdal

SURE = 0.99


def read_set(folder):
    """The answers, without exact duplicates as for the peers' figures; and the truth by item."""
    answers, truth = (
        pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        for name in ("answers.csv", "truth.csv")
    )
    truth = truth.set_index("item").label
    return answers.drop_duplicates(), truth[truth.index.isin(answers.item)]


def vote_sets(data):
    return {folder.name: read_set(folder) for folder in sorted((data / "votes").iterdir())}


def at_most(answers, per_item, seed):
    """A random subsample in the original row order."""
    return answers.sample(frac=1, random_state=seed).groupby("item").head(per_item).sort_index()


def by_crowdal(answers, method="crowdal"):
    """Probabilities, with a row per item and a column per class."""
    labels = crowdal.aggregate(answers, method=method).labels.set_index("item")
    return labels.filter(like="p:").rename(columns=lambda name: name[2:])


def by_crowd_kit(answers):
    """Its Dawid-Skene, at its defaults."""
    from crowdkit.aggregation import DawidSkene

    with warnings.catch_warnings(action="ignore"):
        frame = answers.rename(columns={"item": "task", "annotator": "worker"})
        return DawidSkene().fit_predict_proba(frame)


@dataclass(frozen=True)
class Score:
    items: int
    # In percent. A tie earns its share of the credit.
    accuracy: float
    confidence: float
    log_loss: float
    sure: int
    sure_but_wrong: float


def score(probabilities, truth):
    table = probabilities.loc[truth.index]
    values = table.to_numpy()
    true = (values * (table.columns.to_numpy() == truth.to_numpy()[:, None])).sum(axis=1)
    best = values.max(axis=1)
    credit = (true >= best - 1e-9) / (values >= best[:, None] - 1e-9).sum(axis=1)
    log_loss = -np.log(np.maximum(true, 1e-15)).mean()
    sure = best >= SURE
    wrong = (1 - credit)[sure].sum()
    return Score(len(truth), 100 * credit.mean(), 100 * best.mean(), log_loss, sure.sum(), wrong)


def mean(scores, field="accuracy"):
    return np.mean([getattr(each, field) for each in scores])
