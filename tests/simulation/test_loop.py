from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.engine.decisions import NoTask
from crowdal.engine.policy import Policy
from crowdal.engine.scheduler import Scheduler
from crowdal.money import UNIT
from crowdal.simulation.baselines import BASELINES
from crowdal.simulation.replay import Log, Replay
from crowdal.simulation.spec import Group
from tests.support.studies import study_of

groups = st.builds(
    Group,
    name=st.just("g"),
    accuracy=st.floats(0, 1),
    count=st.integers(1, 3),
    price=st.sampled_from([None, None, 0, 3 * UNIT]),
    wage=st.sampled_from([None, 60 * UNIT]),
    abandons=st.sampled_from([0, 0.3]),
    leaves_after=st.none() | st.integers(1, 9),
    arrivals_per_hour=st.sampled_from([5, 120]),
)


@settings(max_examples=40)
@given(
    crowd=st.lists(groups, min_size=1, max_size=3),
    method=st.sampled_from(["crowdal"] * 5 + list(BASELINES)),
    items=st.integers(1, 12),
    budget=st.integers(0, 60),
    cap=st.integers(1, 5),
)
def test_every_run_ends_within_budget_and_cap(crowd, method, items, budget, cap):
    study, terms = study_of(*crowd, items=items), (budget * UNIT, 0, Policy(max_answers=cap))
    run = study.run(*terms) if method == "crowdal" else study.run_baseline(method, *terms)
    books = run.books
    assert run.stop_reason != "stalled"
    assert sum(books.cost) == books.spent <= budget * UNIT
    assert books.reserved == 0 and not books.open
    assert len(set(zip(books.item, books.annotator, strict=True))) == len(books)
    assert run.moments[-1].answers == run.fit.answer_counts.sum() == len(books)
    if not any(moment.paused for moment in run.moments):
        assert run.fit.answer_counts.max() <= cap


def test_a_scheduler_that_only_says_wait_cannot_hang_a_run(monkeypatch):
    monkeypatch.setattr(Scheduler, "pick", lambda *_: NoTask("wait", "Later."))
    run = study_of(Group("g", 0.8, count=3)).run(10 * UNIT)
    assert (run.stop_reason, len(run.books)) == ("stalled", 0)


def test_a_watcher_sees_each_fit_and_can_end_the_run():
    seen = []

    def watch(books, fit):
        seen.append((len(books), fit.answer_counts.sum()))
        return len(books) >= 20

    run = study_of(Group("g", 0.8, count=3)).run(200 * UNIT, watch=watch)
    assert run.stop_reason == "watch" and 20 <= len(run.books) < 40
    assert seen == [(moment.answers, moment.answers) for moment in run.moments]


def test_in_a_replay_each_arrives_as_often_as_their_share_of_the_log():
    item, annotator = np.array([3, 0, 2, 1]), np.array([1, 1, 0, 1])
    replay = Replay(Log(4, ["rare", "busy"], item, annotator, list("abcd")), seed=5)
    arrivals = Counter(replay.names[who] for _, who in islice(replay.arrivals(), 4000))
    assert arrivals["busy"] == pytest.approx(3000, rel=0.05)
    busy = replay.names.index("busy")
    assert replay.answerable(busy).tolist() == [0, 1, 3]
    assert [replay.reply(busy, item, 0, 0).value for item in (0, 1, 3)] == ["b", "d", "a"]
