"""Each annotator's answers in time order, cut into short runs within which skill is constant."""

from itertools import pairwise

import numpy as np

from crowdal.arrays import Bools, Floats, Ints
from crowdal.inference.answers import Answers
from crowdal.inference.numerics import stable_order, tally

# The latest answers are cut finest, so that a collapse shows promptly.
RECENT_ANSWERS, RECENT_RUN = 48, 4
# Earlier runs lengthen with the record, which bounds the one sequential pass of a fit.
SHORTEST_EARLIER_RUN, MOST_EARLIER_RUNS = 8, 200
# An absence starts a new run. It lasts at least a day, and many of the crowd's usual intervals.
DAY, INTERVALS_PER_ABSENCE = 24 * 3600, 50
RUNS_PER_CHUNK = 1000


class Timeline:
    """Runs are sorted by annotator, then time."""

    def __init__(self, answers: Answers) -> None:
        self.timed = answers.time is not None
        self.count = np.bincount(answers.annotator, minlength=answers.n_annotators)
        # The caller's rows, sorted by annotator and then time, and who gave each.
        self.row = in_time_order(answers)
        self.who = np.repeat(np.arange(answers.n_annotators, dtype=np.int32), self.count)
        first = np.cumsum(self.count) - self.count
        # How many answers the annotator had given before this one.
        self.before = (np.arange(len(answers)) - first[self.who]).astype(np.int32)
        time = self.row.astype(float) if answers.time is None else answers.time[self.row]
        gap = np.diff(time, prepend=time[:1]) * (self.before > 0)
        absence = shortest_absence(gap[self.before > 0]) if self.timed else np.inf

        opening = self._opens_run() | (gap > absence)
        if not self.timed:
            opening &= (self.before == 0) | ~self._sorted_by_label(answers)[self.who]
        opens = np.flatnonzero(opening)
        # By run: its first answer, its size, whose it is, and the seconds of absence before it.
        self.start = opens
        self.size = np.diff(opens, append=len(answers))
        self.annotator = self.who[opens]
        self.gap = np.where(gap[opens] > absence, gap[opens], 0)
        # By run: the annotator's answers by its end, whether it follows another, and when it ended.
        self.given = self.before[opens] + self.size
        self.follows = self.before[opens] > 0
        self.time = time[opens + self.size - 1]
        self.n_runs = np.bincount(self.annotator, minlength=answers.n_annotators)
        # The last run of each annotator who has answered, and how long they have been absent.
        self.latest = (np.cumsum(self.n_runs) - 1)[self.count > 0]
        idle = time.max(initial=-np.inf) - self.time[self.latest]
        self.idle = np.where(idle > absence, idle, 0)
        self._align_on_the_present()

    def _opens_run(self) -> Bools:
        left = self.count[self.who] - self.before
        length = np.maximum(SHORTEST_EARLIER_RUN, self.count // MOST_EARLIER_RUNS)[self.who]
        length[left <= RECENT_ANSWERS] = RECENT_RUN
        opens: Bools = (self.before == 0) | ((left - RECENT_ANSWERS) % length == 0)
        return opens

    def _sorted_by_label(self, answers: Answers) -> Bools:
        """Whose rows never return to a label. Their order is the file's, not their own."""
        label = answers.label[self.row]
        turns = np.flatnonzero((self.before == 0) | (np.diff(label, prepend=-1) != 0))
        met = tally(self.who[turns], label[turns], (answers.n_annotators, answers.n_classes))
        once: Bools = met.max(axis=1) <= 1
        return once

    def _align_on_the_present(self) -> None:
        """Number the runs a second way, in which all annotators' chains advance together.

        `aligned[steps[t]]` are the runs that lie t before their annotator's last, the longest
        record first. So the annotators at one step are a prefix of those at the next.
        """
        busiest = stable_order(self.n_runs.max(initial=0) - self.n_runs)
        back = np.cumsum(self.n_runs)[self.annotator] - 1 - np.arange(len(self.size))
        ends = np.concatenate([[0], np.cumsum(np.bincount(back))])
        self.steps = [slice(*pair) for pair in pairwise(ends.tolist())]
        self.place = ends[back] + np.argsort(busiest)[self.annotator]
        self.aligned = np.empty_like(self.place)
        self.aligned[self.place] = np.arange(len(self.place))

    def chunks(self) -> list[tuple[slice, slice]]:
        """Consecutive (runs, their answers), few enough at a time to stay in the cache."""
        edges = [*range(0, len(self.size), RUNS_PER_CHUNK), len(self.size)]
        starts = np.append(self.start, len(self.row))
        return [(slice(a, b), slice(starts[a], starts[b])) for a, b in pairwise(edges)]


def shortest_absence(intervals: Floats) -> float:
    usual = float(np.median(intervals)) if len(intervals) else 0.0
    return max(DAY, INTERVALS_PER_ABSENCE * usual)


def in_time_order(answers: Answers) -> Ints:
    if answers.time is None:
        return stable_order(answers.annotator)
    by_time = np.argsort(answers.time, kind="stable")
    return by_time[stable_order(answers.annotator[by_time])]
