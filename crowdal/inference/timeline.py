"""Each annotator's answers in time order, cut into short runs of equal skill."""

import numpy as np

from crowdal.inference.answers import Answers

SHORTEST_RUN = 4
# The latest answers stay in the shortest runs, so that a collapse shows promptly.
RECENT = 64
# Earlier ones share at most this many, which bounds the length of the sequential pass.
EARLIER_RUNS = 48


class Timeline:
    """Runs are numbered by step back from the present, then by annotator, the busiest first.

    So each step is one slice of runs, and the step before it in time is a prefix of that.
    """

    def __init__(self, answers: Answers) -> None:
        count = np.bincount(answers.annotator, minlength=answers.n_annotators)
        time = np.arange(len(answers), dtype=float) if answers.time is None else answers.time
        order = np.lexsort((time, answers.annotator))
        who = answers.annotator[order]
        later = np.cumsum(count)[who] - 1 - np.arange(len(order))
        length = np.maximum(SHORTEST_RUN, -((RECENT - count) // EARLIER_RUNS))
        step = np.minimum(later, RECENT) // SHORTEST_RUN
        step += np.maximum(later - RECENT, 0) // length[who]
        steps = np.ones(answers.n_annotators, np.int64)
        np.maximum.at(steps, who, step + 1)
        self.latest = np.argsort(np.argsort(-steps, kind="stable"))
        self.widths = np.cumsum(np.bincount(steps, minlength=2)[::-1])[::-1][1:]
        self.starts = np.concatenate([[0], np.cumsum(self.widths)])
        self.n_runs = int(self.starts[-1])
        self.run = np.empty(len(order), np.int64)
        self.run[order] = self.starts[step] + self.latest[who]
        place = np.arange(self.n_runs) - np.repeat(self.starts[:-1], self.widths)
        self.annotator = np.argsort(self.latest)[place]
        self.size = np.bincount(self.run, minlength=self.n_runs)
        self.time = np.zeros(self.n_runs)
        np.maximum.at(self.time, self.run, time)
        self.given = np.zeros(self.n_runs, np.int64)
        np.maximum.at(self.given, self.run[order], count[who] - later)
        self.count = count
