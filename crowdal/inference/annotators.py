"""The annotators' half of a pass: from how well each answer fits the others, to skill."""

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.drift import USUAL_HAZARD, Chain, chances, hazards
from crowdal.inference.items import Items
from crowdal.inference.layout import Layout
from crowdal.inference.leaning import lopsidedness, without_common_leaning
from crowdal.inference.levels import ATTENDS, FLAT, GUESSES, USUAL, level_mixes
from crowdal.inference.numerics import links, normalize, sum_by, tally
from crowdal.inference.ordering import class_clustering, evened_out
from crowdal.inference.shrinkage import prior_worth
from crowdal.inference.timeline import Timeline

# How many annotators the usual spread of skill is worth.
USUAL_ANNOTATORS = 5
# What the belief that someone has no favourite label is usually worth, in guesses per class.
EVEN_GUESSES = 0.6
# Curvature of the log prior that a routed item is no harder than the model says: sd 0.07.
ROUTING_PRIOR = 200


class Annotators:
    """Per-answer arrays are in the timeline's order."""

    def __init__(
        self, answers: Answers, layout: Layout, alone: Bools, last: "Annotators | None"
    ) -> None:
        self.timeline = timeline = Timeline(answers)
        self.levels = level_mixes(answers.n_classes)
        in_layout = np.empty(len(answers), np.int32)
        in_layout[layout.row] = np.arange(len(answers))
        self._in_layout = in_layout[timeline.row]
        self._in_timeline = np.empty_like(in_layout)
        self._in_timeline[self._in_layout] = np.arange(len(answers), dtype=np.int32)
        self._slot = layout.slot[self._in_layout]
        self._label = layout.label[self._in_layout]
        self._alone = np.flatnonzero(alone[self._in_layout])
        self._lopsided = lopsidedness(layout.label, answers.n_classes)
        at_random = answers.at_random
        self._routed = np.flatnonzero(False if at_random is None else ~at_random[timeline.row])

        # P(level) for a newcomer.
        self.population: Floats = USUAL if last is None else last.population
        # The share of their attention that annotators keep on an item that was routed to them.
        self.kept: float = 1.0 if last is None else last.kept
        self.hazard = np.full(answers.n_annotators, USUAL_HAZARD)
        self.guess = np.full((answers.n_annotators, answers.n_classes), 1 / answers.n_classes)
        # (ways, answers): the annotator's skill at that moment, judged without that answer.
        self.mix = np.repeat(self.typical[:, None], len(answers), axis=1)
        if last is not None:
            self._carry_over(last)
        self._guessed = self.guess[timeline.who, self._label].astype(np.float32)
        # (levels, runs)
        self.belief = np.repeat(self.population[:, None], len(timeline.size), axis=1)

    @property
    def typical(self) -> Floats:
        return np.asarray(self.levels @ self.population, np.float32)

    def _carry_over(self, last: "Annotators") -> None:
        n = len(last.hazard)
        self.hazard[:n], self.guess[:n] = last.hazard, last.guess
        had = np.pad(last.timeline.count, (0, len(self.hazard) - n))
        known = np.flatnonzero(had[self.timeline.who])
        who = self.timeline.who[known]
        nearest = np.minimum(self.timeline.before[known], had[who] - 1)
        self.mix[:, known] = last.mix[:, (np.cumsum(had) - had)[who] + nearest]

    def start_from_known(self, known: Ints) -> None:
        """Judge everyone on known labels alone, so that those can overturn a wrong majority.

        `known` is by slot.
        """
        truth, chance = known[self._slot], 1 / self.guess.shape[1]
        ways = self._ways(np.where(truth < 0, chance, truth == self._label))
        self._infer_levels(self._fit_of_runs(ways), ways)

    def weights(self) -> tuple[Floats, Floats]:
        """In layout order, each answer's weight on attending, and its probability otherwise."""
        mix = self.mix
        if len(self._routed):
            mix = mix.copy()
            lost = (1 - self.kept) * np.maximum(mix[ATTENDS, self._routed], 0)
            mix[ATTENDS, self._routed] -= lost
            mix[GUESSES, self._routed] += lost
        # As pairs, so that each answer costs one cache miss rather than two.
        pairs = np.column_stack([mix[ATTENDS], mix[GUESSES] * self._guessed + mix[FLAT]])
        attends, rest = np.ascontiguousarray(pairs.take(self._in_timeline, axis=0).T)
        return attends, rest

    def idle_answers(self) -> Floats:
        """(annotators, K): P(label) when not attending."""
        mix = self.levels @ self.overall()[:-1].T
        return normalize(mix[GUESSES, :, None] * self.guess + mix[FLAT, :, None])

    def overall(self) -> Floats:
        """P(level) over each annotator's answers, of shape (annotators + a newcomer, levels)."""
        timeline = self.timeline
        share = timeline.size / timeline.count[timeline.annotator]
        shape = (len(timeline.count) + 1, len(share))
        levels: Floats = (
            links(timeline.annotator, np.arange(len(share)), shape, share) @ self.belief.T
        )
        levels[np.append(timeline.count, 0) == 0] = self.population
        return levels

    def now(self) -> Floats:
        """Likewise at their next answer, which only the past can inform."""
        timeline = self.timeline
        seen = np.flatnonzero(timeline.count)
        levels = np.tile(self.population, (len(timeline.count) + 1, 1))
        change = chances(self.hazard[seen], timeline.idle)
        levels[seen] = Chain(self.population).advance(self.belief[:, timeline.latest], *change).T
        return levels

    def update(self, items: Items, usual: Floats) -> None:
        """`usual` is P(label) for an attentive annotator on a random item."""
        support = items.support.take(self._in_layout)
        telling = self._as_if_balanced(self._ways(support), usual)
        if len(self._routed):
            self._allow_for_routing(telling)
        fit = self._fit_of_runs(telling)
        if clustering := class_clustering(self.timeline, self._slot, items.posterior):
            # What the labels alone say of skill then counts for the whole record, not for a run.
            # With no times, so does the rest: the order is the file's.
            blind = self._as_if_balanced(self._ways(usual[self._label]), usual)
            timeless = self._fit_of_runs(blind) if self.timeline.timed else fit
            fit += clustering * (evened_out(timeless, self.timeline) - timeless)
        self._infer_levels(fit, telling)
        guessed = self.mix[GUESSES] * self._guessed
        self._learn_guesses(guessed / (self.mix[ATTENDS] * support + guessed + self.mix[FLAT]))

    def _ways(self, support: Floats) -> Floats:
        """(ways, answers): each answer's probability under each way to answer."""
        return np.stack([support, self._guessed, np.ones_like(support)], dtype=np.float32)

    def _as_if_balanced(self, ways: Floats, usual: Floats) -> Floats:
        """An answer that stands alone tells of skill only by agreeing with the item's content.

        Its label being rare or common tells nothing: files are sorted, and batches differ.
        Changes `ways` in place.
        """
        k = len(usual)
        support, base = ways[ATTENDS, self._alone], usual[self._label[self._alone]]
        lift, drop = support * (1 - base) + 1e-9, (1 - support) * base * (k - 1)
        ways[ATTENDS, self._alone], ways[GUESSES, self._alone] = lift / (lift + drop), 1 / k
        return ways

    def _allow_for_routing(self, ways: Floats) -> None:
        """Routed items are the doubtful ones. What everyone loses on them is not anyone's drift,
        so skill keeps the scale of the answers that were assigned at random."""
        routed, mix = ways[:, self._routed], self.mix[:, self._routed]
        edge = routed[ATTENDS] - routed[GUESSES]
        gain = mix[ATTENDS] * edge
        score = gain / ((mix * routed).sum(axis=0) - (1 - self.kept) * gain)
        step = (score.sum() + ROUTING_PRIOR * (1 - self.kept)) / (score @ score + ROUTING_PRIOR)
        self.kept = float(np.clip(self.kept + step, 0.5, 1))
        ways[ATTENDS, self._routed] -= (1 - self.kept) * edge

    def _fit_of_runs(self, ways: Floats) -> Floats:
        """(levels, runs): log-likelihoods."""
        timeline = self.timeline
        fit = np.empty((len(USUAL), len(timeline.size)), np.float32)
        for runs, answers in timeline.chunks():
            logs = np.log(self.levels.T @ ways[:, answers])
            fit[:, runs] = np.add.reduceat(logs, timeline.start[runs] - answers.start, axis=1)
        return fit

    def _infer_levels(self, fit: Floats, ways: Floats) -> None:
        timeline = self.timeline
        fit -= fit.max(axis=0)
        np.exp(np.maximum(fit, -30, out=fit), out=fit)
        self.belief, jumps = Chain(self.population).smooth(timeline, fit, self.hazard)
        self.hazard = hazards(jumps, timeline)
        beginners = self.belief[:, ~timeline.follows].sum(axis=1)
        self.population = normalize(beginners + USUAL_ANNOTATORS * USUAL)
        for runs, answers in timeline.chunks():
            # Dividing an answer's own likelihood out keeps it from vouching for itself.
            others = np.repeat(self.belief[:, runs], timeline.size[runs], axis=1)
            others /= self.levels.T @ ways[:, answers]
            self.mix[:, answers] = self.levels @ others / others.sum(axis=0)

    def _learn_guesses(self, was_guess: Floats) -> None:
        who, n_classes = self.timeline.who, self.guess.shape[1]
        counts = tally(who, self._label, (len(self.guess), n_classes), was_guess)
        sharpness = float(was_guess @ was_guess / (was_guess.sum() + 1e-9))
        even = np.full(n_classes, 1 / n_classes)
        counts += even * prior_worth(counts, even, sharpness, EVEN_GUESSES)
        total, timeline = counts.sum(axis=1), self.timeline
        attention = (np.maximum(self.levels[ATTENDS], 0) @ self.belief) * timeline.size
        heed = sum_by(timeline.annotator, attention, len(counts))
        self.guess = without_common_leaning(counts / total[:, None], heed, self._lopsided)
        # Each answer's chance as a guess, with its own part taken out of the counts.
        cell = who * np.int64(n_classes) + self._label
        self._guessed = self.guess.astype(np.float32).take(cell)
        self._guessed *= 1 - was_guess / counts.astype(np.float32).take(cell)
        self._guessed /= 1 - was_guess / np.repeat(total.astype(np.float32), timeline.count)
