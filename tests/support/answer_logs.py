"""Simulated answer logs whose truth and skills are known."""

from dataclasses import dataclass, replace

import numpy as np

from crowdal.inference.answers import Answers


@dataclass
class Log:
    """Items come in turn, each to `per_item` random annotators. Edit `answers.label` at will."""

    answers: Answers
    truth: np.ndarray
    rng: np.random.Generator

    @property
    def progress(self):
        """Each answer's moment, from 0 to 1."""
        return np.arange(len(self.answers)) / len(self.answers)

    @property
    def right(self):
        return self.truth[self.answers.item]

    def by(self, *annotators):
        return np.isin(self.answers.annotator, annotators)

    def answer(self, accuracy, where=True):
        """Redraw the chosen answers with this accuracy, a number or one per answer."""
        n, k = len(self.answers), self.answers.n_classes
        slip = self.rng.integers(1, k, n) * (self.rng.random(n) > accuracy)
        np.copyto(self.answers.label, (self.right + slip) % k, where=where)
        return self

    def only(self, rows):
        columns = {
            name: value[rows]
            for name, value in vars(self.answers).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self.answers, **columns)

    def accuracy(self, model, items=slice(None)):
        return np.mean((model.predict() == self.truth)[items])


def simulated_log(skills, n_items=600, n_classes=3, per_item=3, shares=None, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(n_classes, n_items, p=shares)
    who = rng.random((n_items, len(skills))).argsort()[:, :per_item].ravel()
    item = np.repeat(np.arange(n_items), per_item)
    answers = Answers(item, who, np.zeros_like(item), n_items, len(skills), n_classes)
    return Log(answers, truth, rng).answer(np.array(skills)[who])
