"""The default aggregator."""

from typing import Self

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.drift import quantile, smooth
from crowdal.inference.numerics import normalize, row_sums, softmax, summing
from crowdal.inference.skills import Skills
from crowdal.inference.timeline import Timeline

KNOWS = np.array([0, 0.12, 0.25, 0.38, 0.5, 0.6, 0.7, 0.78, 0.85, 0.91, 0.95, 0.985])
CORRELATION = 0.05


class CrowdModel:
    def __init__(self, random_state: int = 0, warm_start: bool = False) -> None:
        self.random_state = random_state
        self.warm_start = warm_start

    def fit(
        self,
        answers: Answers,
        prior: Floats | None = None,
        known: Ints | None = None,
        groups: Ints | None = None,
    ) -> Self:
        item, who, label = answers.item, answers.annotator, answers.label
        n, k, rows = answers.n_annotators, answers.n_classes, np.arange(len(answers))
        timeline = Timeline(answers)
        by_item, by_run = summing(item, answers.n_items), summing(timeline.run, timeline.n_runs)
        by_cell = summing(who * k + label, n * k)
        levels = KNOWS + (1 - KNOWS) / k
        start = normalize(np.gradient(KNOWS) * (0.3 + KNOWS))
        population, classes = start, np.full(k, 1 / k)
        skill = np.full(len(answers), 0.6 + 0.4 / k)
        warm = self.warm_start and hasattr(self, "skills_")
        if warm:
            old = np.append(self.skills_.accuracy, self.skills_.typical)
            skill = old[np.minimum(who, len(old) - 1)]
        personal = np.ones((len(answers), k), np.float32)
        anchor = np.zeros((answers.n_items, k), np.float32)
        if prior is not None:
            anchor += np.log(prior + 1e-9)
        if known is not None:
            anchor[np.flatnonzero(known >= 0), known[known >= 0]] += 1000
        for _ in range(3 if warm else 10):
            message = personal * ((1 - skill) / (k - 1)).astype(np.float32)[:, None]
            message[rows, label] = personal[rows, label] * skill
            evidence = by_item @ np.log(message)
            base = anchor + (np.log(classes).astype(np.float32) if prior is None else 0)
            belief = softmax(evidence + base)
            classes = normalize(np.bincount(item, minlength=len(belief)).clip(0, 1) @ belief + 5)
            mine = belief[item]
            others = mine / message
            agree = others[rows, label] / row_sums(others)
            fit = np.outer(agree, levels) + np.outer(1 - agree, (1 - levels) / (k - 1))
            posterior = smooth(timeline, softmax(by_run @ np.log(fit)), population)
            population = normalize(posterior[:n].sum(axis=0) + 5 * start)
            skill = (skill + normalize(posterior[timeline.run] / fit) @ levels) / 2
            accuracy = np.bincount(who, skill, n) / np.maximum(timeline.count, 1)
            accuracy[timeline.count == 0] = population @ levels
            counts = (by_cell @ mine).reshape(n, k, k).transpose(0, 2, 1)
            plain = one_coin(accuracy, k)
            top, bottom = counts + 10 * k * plain, counts.sum(axis=2) + 10 * k
            personal = (top[who, :, label] - mine) / (bottom[who] - mine) / plain[who, :, label]
            personal = personal.astype(np.float32)
        evidence /= 1 + CORRELATION * np.maximum(by_item.sum(axis=1) - 1, 0)[:, None]
        self.evidence_ = softmax(evidence.astype(float))
        self.probabilities_ = softmax((evidence + base).astype(float))
        self.class_prior_ = classes
        self.ambiguous_ = (by_item.sum(axis=1) >= 7) & (self.probabilities_.max(axis=1) < 0.7)
        path = [posterior @ levels, *(quantile(posterior, levels, q) for q in (0.05, 0.95))]
        now, low, high = (column[timeline.latest] for column in path)
        typical = float(population @ levels)
        matrices = one_coin(np.append(now, typical), k)
        matrices[:n] = normalize(matrices[:n] * top / plain)
        history = np.column_stack([timeline.annotator, timeline.given, timeline.time, *path])
        overlap = np.unique(who[by_item.sum(axis=1)[item] > 1])
        self.skills_ = Skills(
            answers=timeline.count,
            accuracy=accuracy,
            accuracy_now=now,
            low=low,
            high=high,
            conduct=np.where(high < levels[2], "spammer", ""),
            identified=len(overlap) >= 3 or (known is not None and bool((known[item] >= 0).any())),
            typical=typical,
            correlation=CORRELATION,
            group_correlation=0.5,
            matrices=matrices.astype(np.float32),
            history=history[np.lexsort((timeline.given, timeline.annotator))],
        )
        return self


def one_coin(accuracy: Floats, k: int) -> Floats:
    hit = accuracy[:, None, None]
    return np.where(np.eye(k, dtype=bool), hit, (1 - hit) / (k - 1))
