"""One fit of the default model: messages passed between items and annotators until they settle."""

import numpy as np

from crowdal.arrays import Floats, Ints
from crowdal.inference.annotators import Annotators
from crowdal.inference.answers import Answers
from crowdal.inference.crowd import Crowd, CrowdLearner
from crowdal.inference.dependence import answers_are_dependent
from crowdal.inference.groups import Witnesses
from crowdal.inference.habits import HabitLearner, Habits
from crowdal.inference.items import Items
from crowdal.inference.known import instructive, shows_someone_good
from crowdal.inference.layout import Layout

# A fit has settled when the average item's belief moves less than this in a pass.
TOLERANCE = 0.002
MOST_PASSES, MOST_WARM_PASSES = 20, 3
# Large fits make fewer passes: as many as read this many answers, but at least this many.
ANSWERS_READ, FEWEST_PASSES = 5_000_000, 6


class Fitting:
    def __init__(
        self,
        answers: Answers,
        prior: Floats | None,
        known: Ints | None,
        groups: Ints | None,
        last: "Fitting | None",
    ) -> None:
        self.layout = layout = Layout(answers)
        witnesses = None if groups is None or (groups < 0).all() else Witnesses(layout, groups)
        self.known = known = instructive(layout, known)
        self.items = Items(layout, prior, known, witnesses)
        before = None if last is None else last.annotators
        self.annotators: Annotators = Annotators(answers, layout, self.items.alone, before)
        self.crowd: Crowd = Crowd.usual(answers.n_classes, 1) if last is None else last.crowd
        self.habits: Habits | None = None
        self._crowd_learner = CrowdLearner(layout, self.items.checked)
        self._habit_learner = HabitLearner(
            layout, self.annotators.timeline.count, self.items.checked
        )
        self.passes, self.settled = 0, False
        if last is None:
            self._start_cold(known)
        else:
            self.items.resume(last.items)
            self._settle(MOST_WARM_PASSES)

    def _start_cold(self, known: Ints | None) -> None:
        """Take the simplest account that the answers allow: hard items only if they show."""
        most = np.clip(ANSWERS_READ // (len(self.layout.slot) + 1), FEWEST_PASSES, MOST_PASSES)
        if known is not None and shows_someone_good(self.layout, known):
            self.annotators.start_from_known(known[self.layout.items])
        self.attends, self.rest = self.annotators.weights()
        self._exchange_messages()
        self._settle(most)
        if answers_are_dependent(self.layout, self.items.belief, self.items.leading):
            self.items.split_by_dispute(self.attends)
            self.crowd = Crowd.usual(self.layout.n_classes, 2)
            self._settle(most)

    def _settle(self, most_passes: int) -> None:
        for done in range(most_passes):
            self._learn_parameters()
            # What the first pass teaches of the annotators reaches the items only in the second.
            self.settled = self._exchange_messages() < TOLERANCE and done > 0
            if self.settled:
                break

    def _learn_parameters(self) -> None:
        self.attends, self.rest = self.annotators.weights()
        belief, idle = self.items.belief, self.annotators.idle_answers()
        self.crowd = self._crowd_learner.update(self.crowd, belief, self.attends, idle)
        self.habits = self._habit_learner.update(self.crowd, belief, self.attends, idle)
        if self.items.witnesses is not None:
            knows = self.attends * np.trace(self.crowd.perceived) / self.layout.n_classes
            self.items.witnesses.learn(knows + (1 - self.attends) / self.layout.n_classes)

    def _exchange_messages(self) -> float:
        moved = self.items.update(self.crowd, self.attends, self.rest, self.habits)
        self.annotators.update(self.items, self.crowd.class_prior @ self.crowd.perceived)
        self.passes += 1
        return moved
