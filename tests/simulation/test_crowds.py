from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.errors import InputError
from crowdal.learning.features import featurize
from crowdal.money import UNIT
from crowdal.simulation.crowds import SimulatedCrowd
from crowdal.simulation.source import Pay
from crowdal.simulation.spec import Change, CrowdSpec, Group
from crowdal.simulation.spec_file import PRESETS, load_spec

CLASSES = ["a", "b", "c", "d"]
TRUTH = np.arange(2000) % 4


def crowd_of(*groups, seed=0, pay=None, **spec):
    return SimulatedCrowd(CrowdSpec(groups, **spec), TRUTH, CLASSES, seed, pay)


def labels(crowd, who=0, answered=0):
    replies = (crowd.reply(who, item, answered, 0) for item in range(len(TRUTH)))
    return np.array([CLASSES.index(reply.value) for reply in replies])


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_answers_are_as_accurate_as_stated(accuracy, difficulty, shared_errors, bias):
    group = Group("g", accuracy, favourite="b", bias=bias)
    crowd = crowd_of(group, difficulty=difficulty, shared_errors=shared_errors)
    stated = (1 - bias) * accuracy + bias / 4
    assert crowd.accuracy(0, 0, 0) == pytest.approx(stated)
    assert np.mean(labels(crowd) == TRUTH) == pytest.approx(stated, abs=0.04)


def test_difficulty_makes_annotators_fail_on_the_same_items():
    def both_wrong(difficulty):
        crowd = crowd_of(Group("g", 0.8, count=2), difficulty=difficulty)
        return np.mean((labels(crowd, 0) != TRUTH) & (labels(crowd, 1) != TRUTH))

    assert both_wrong(0) == pytest.approx(0.04, abs=0.015)
    assert both_wrong(0.8) > 0.08


def test_shared_errors_name_the_same_wrong_class():
    crowd = crowd_of(Group("g", 0, count=2), shared_errors=1)
    assert np.array_equal(labels(crowd, 0), labels(crowd, 1))


def test_mistakes_that_go_with_class_are_concentrated_and_repeated():
    crowd = crowd_of(Group("machine", 0.85, count=2, mistakes="class"))
    given = labels(crowd)
    wrong = given != TRUTH
    assert wrong.mean() == pytest.approx(0.15) and np.array_equal(given, labels(crowd, 1))
    worst = np.bincount(TRUTH[wrong]).argmax()
    assert wrong[worst == TRUTH].mean() > 1.5 * 0.15
    assert len(set(given[wrong & (worst == TRUTH)])) == 1


def test_mistakes_that_go_with_content_fall_on_neighbours():
    spec = CrowdSpec((Group("machine", 0.85, mistakes="content"),))
    features = featurize({"x": [str(item / 7) for item in range(len(TRUTH))]})
    wrong = labels(SimulatedCrowd(spec, TRUTH, CLASSES, features=features)) != TRUTH
    assert wrong.mean() == pytest.approx(0.15)
    assert wrong[1:][wrong[:-1]].mean() > 0.35
    with pytest.raises(InputError, match="add --items"):
        SimulatedCrowd(spec, TRUTH, CLASSES)


def test_drift_follows_answers_or_the_clock():
    drift = (Change(0.5, after=10, over=20), Change("random", after=50), Change(1, after=60))
    by_answers = crowd_of(Group("g", 0.9, drift=drift))
    by_minutes = crowd_of(Group("g", 0.9, drift=drift, clock="minutes"))
    for moment, expected in {0: 0.9, 10: 0.9, 20: 0.7, 49: 0.5, 50: 0.25, 60: 1}.items():
        assert by_answers.accuracy(0, moment, 1e6) == pytest.approx(expected)
        assert by_minutes.accuracy(0, 999, 60 * moment) == pytest.approx(expected)
    assert np.array_equal(labels(by_answers, answered=60), TRUTH)


def test_arrivals_speed_and_dropout_follow_the_spec():
    keen = Group("keen", 0.8, arrivals_per_hour=300, seconds=20, abandons=0.3, leaves_after=5)
    crowd = crowd_of(keen, Group("rare", 0.8, arrivals_per_hour=100))
    who = crowd.names.index("keen-1")
    times, arrivals = zip(*islice(crowd.arrivals(), 4000), strict=True)
    assert Counter(arrivals)[who] == pytest.approx(3000, rel=0.05)
    assert times[-1] == pytest.approx(36_000, rel=0.05)
    replies = [reply for item in range(2000) if (reply := crowd.reply(who, item, 0, 0))]
    assert len(replies) == pytest.approx(1400, rel=0.05)
    assert np.median([reply.seconds for reply in replies]) == pytest.approx(20, rel=0.05)
    assert (crowd.has_left(who, 4), crowd.has_left(who, 5)) == (False, True)


def test_a_group_keeps_its_own_pay():
    groups = Group("own", 1, price=7), Group("paid", 1, wage=36 * UNIT), Group("plain", 1)
    crowd = crowd_of(*groups, pay=Pay(price=3, paid_seconds=100))
    pay = {name: (m.price, m.wage) for name, m in zip(crowd.names, crowd.members, strict=True)}
    assert pay == {"own-1": (7, None), "paid-1": (UNIT, 36 * UNIT), "plain-1": (3, None)}


def test_an_annotators_number_says_nothing_of_their_skill():
    groups = load_spec("mixed").groups
    firsts = {crowd_of(*groups, seed=seed).groups[0].name for seed in range(20)}
    assert firsts == {"expert", "average", "spammer"}


def test_presets():
    assert list(PRESETS) == ["drifting", "experts", "mixed"]
    mixed = [(group.count, group.accuracy) for group in load_spec("mixed").groups]
    assert mixed == [(6, 0.95), (8, 0.75), (6, "random")]
    assert sum(group.count for group in load_spec("drifting").groups if group.drift) == 10


GROUP = '[[groups]]\nname = "g"\naccuracy = 0.8\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "add the setting 'groups'"),
        ("groups = [", "cannot be read as TOML"),
        ("[groups]\nname = 'g'", r"one or more \[\[groups\]\]"),
        ("groups = [1]", "must be a table"),
        ("[[groups]]\nname = 'g'", "table 1: add the setting 'accuracy'"),
        (GROUP + GROUP.replace("0.8", "80"), "table 2: accuracy must be a number from 0 to 1"),
        (GROUP.replace("0.8", "nan"), "accuracy must be"),
        (GROUP + "skill = 1", "unknown setting 'skill'; choose from name, accuracy"),
        (GROUP + "count = true", "count must be a whole number"),
        (GROUP + "count = 2.5", "count must be a whole number"),
        (GROUP + "price = -1", "price must be a number"),
        (GROUP + "price = 1\nwage = 2", "not both"),
        (GROUP + "bias = 0.5", "go together"),
        (GROUP + "abandons = 1", "from 0 to 0.9"),
        (GROUP + "drift = 0.5", "drift must be a list"),
        (
            GROUP + "drift = [{after = 5, over = 9, to = 0}, {after = 6, to = 1}]",
            "must start after",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "crowd.toml").write_text(text)
    with pytest.raises(InputError, match=f"crowd.toml.*{message}"):
        load_spec(tmp_path / "crowd.toml")


def test_unknown_preset_and_favourite():
    with pytest.raises(InputError, match="drifting, experts, mixed"):
        load_spec("mixd")
    with pytest.raises(InputError, match="'z', is not a class"):
        crowd_of(Group("g", 0.8, favourite="z", bias=1))
