"""Simulated annotators, who see an item's truth and blur it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from crowdal.arrays import Ints
from crowdal.engine.snapshot import Member
from crowdal.errors import InputError
from crowdal.learning.features import Features
from crowdal.simulation.blind_spots import BlindSpots, content_regions
from crowdal.simulation.source import Pay, Reply, random_arrivals
from crowdal.simulation.spec import Accuracy, CrowdSpec, Group

# Standard deviation of the logarithm of an answer's time.
TIME_SPREAD = 0.5
_NORMAL = NormalDist()


class SimulatedCrowd:
    """Chance is drawn per item and annotator, so the order of asking changes only the drift."""

    def __init__(
        self,
        spec: CrowdSpec,
        truth: Ints,
        classes: Sequence[str],
        seed: int = 0,
        pay: Pay | None = None,
        features: Features | None = None,
    ) -> None:
        _check_favourites(spec, classes)
        self._spec, self._truth, self._classes, self._seed = spec, truth, classes, seed
        self._shares = np.bincount(truth, minlength=len(classes)) / len(truth)
        rng = np.random.default_rng([seed, 0])
        everyone = list(_named(spec))
        # Shuffled, so that an annotator's number says nothing about their skill.
        people = [everyone[index] for index in rng.permutation(len(everyone))]
        self.n_items = len(truth)
        self.names: Sequence[str] = [name for name, _ in people]
        self.groups = [group for _, group in people]
        self.members: Sequence[Member] = [_pay_of(g, pay or Pay()).member() for g in self.groups]
        self._hardness = rng.standard_normal(len(truth))
        self._lookalike = (truth + rng.integers(1, len(classes), len(truth))) % len(classes)
        self._blind_spots = {
            group: BlindSpots.draw(_kinds(group, truth, features, rng), truth, len(classes), rng)
            for group in spec.groups
            if group.mistakes != "random"
        }

    def arrivals(self) -> Iterator[tuple[float, int]]:
        per_hour = np.array([group.arrivals_per_hour for group in self.groups], dtype=float)
        return random_arrivals(per_hour, np.random.default_rng([self._seed, 1]))

    def answerable(self, annotator: int) -> None:
        return None

    def has_left(self, annotator: int, answered: int) -> bool:
        return answered >= (self.groups[annotator].leaves_after or self.n_items)

    def reply(self, annotator: int, item: int, answered: int, now: float) -> Reply | None:
        group = self.groups[annotator]
        rng = np.random.default_rng([self._seed, 2, annotator, item])
        if rng.random() < group.abandons:
            return None
        seconds = round(group.seconds * math.exp(TIME_SPREAD * self._strain(item, rng)), 3)
        if rng.random() < group.bias:
            return Reply(group.favourite, seconds, delay=seconds)
        label = self._judge(group, item, self._skill(group, answered, now), rng)
        return Reply(self._classes[label], seconds, delay=seconds)

    def accuracy(self, annotator: int, answered: int, now: float) -> float:
        """Their true accuracy on a random item at that moment."""
        group = self.groups[annotator]
        lucky = self._shares[self._classes.index(group.favourite)] if group.favourite else 0
        return float((1 - group.bias) * self._skill(group, answered, now) + group.bias * lucky)

    def _skill(self, group: Group, answered: int, now: float) -> float:
        moment = answered if group.clock == "answers" else now / 60
        skill = self._level(group.accuracy)
        for change in group.drift:
            if moment >= change.after:
                done = min(1, (moment - change.after) / change.over) if change.over else 1
                skill += done * (self._level(change.to) - skill)
        return skill

    def _level(self, accuracy: Accuracy) -> float:
        return 1 / len(self._classes) if accuracy == "random" else accuracy

    def _strain(self, item: int, rng: np.random.Generator) -> float:
        """How hard the item is this time. Standard normal, so that difficulty keeps the mean."""
        share = self._spec.difficulty
        return float(share**0.5 * self._hardness[item] + (1 - share) ** 0.5 * rng.normal())

    def _judge(self, group: Group, item: int, skill: float, rng: np.random.Generator) -> int:
        n_classes, truth = len(self._classes), int(self._truth[item])
        if spots := self._blind_spots.get(group):
            return truth if spots.rank[item] < skill else int(spots.wrong_label[item])
        # They know the class or guess it, in the proportion that makes `skill` their accuracy.
        chance = 1 / n_classes
        knows = _NORMAL.cdf(self._strain(item, rng)) < (skill - chance) / (1 - chance)
        if rng.random() < min(skill, chance) or knows:
            return truth
        if rng.random() < self._spec.shared_errors:
            return int(self._lookalike[item])
        return (truth + int(rng.integers(1, n_classes))) % n_classes


def _named(spec: CrowdSpec) -> Iterator[tuple[str, Group]]:
    seen: Counter[str] = Counter()
    for group in spec.groups:
        for _ in range(group.count):
            seen[group.name] += 1
            yield f"{group.name}-{seen[group.name]}", group


def _kinds(group: Group, truth: Ints, features: Features | None, rng: np.random.Generator) -> Ints:
    if group.mistakes == "class":
        return truth
    if features is None:
        raise InputError(
            f"The mistakes of group {group.name!r} go with content; add --items, with features."
        )
    return content_regions(features, rng)


def _pay_of(group: Group, default: Pay) -> Pay:
    if group.price is not None:
        return Pay(price=group.price)
    return default if group.wage is None else replace(default, wage=group.wage)


def _check_favourites(spec: CrowdSpec, classes: Sequence[str]) -> None:
    for group in spec.groups:
        if group.favourite is not None and group.favourite not in classes:
            raise InputError(
                f"The favourite of group {group.name!r}, {group.favourite!r}, is not a class; "
                f"choose from {', '.join(classes)}."
            )
