import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdal.engine.sample import random_slice
from crowdal.learning.features import featurize
from crowdal.money import UNIT
from tests.support.engine import Bench


def mistakes_cost(units):
    return {"mistake_costs": {"*": {"*": units * UNIT}}}


def telling_content(n_items):
    """One number that gives each item's class away."""
    noise = np.random.default_rng(0).normal(0, 0.05, n_items)
    return featurize({"x": [str(item % 3 + noise[item]) for item in range(n_items)]})


def test_a_target_stops_on_the_lower_end_of_the_interval():
    bench = Bench([0.85] * 6, n_items=150, target_accuracy=0.85)
    bench.play()
    progress = bench.progress()
    assert (progress.stop_reason, progress.basis) == ("target-accuracy", "model")
    assert 0.85 <= progress.accuracy_low < progress.accuracy < progress.accuracy_high
    assert progress.open_items > 0
    assert bench.accuracy() >= 0.85


def test_added_items_reopen_a_campaign_that_met_its_target():
    bench = Bench([0.95] * 4, n_items=60, target_accuracy=0.8)
    bench.fill(range(60))
    assert bench.ask(0).status == "done"
    bench.scheduler.grow(200)
    assert bench.take(0) >= 60


def test_settled_items_stop_costing_money():
    bench = Bench([0.97] * 10, n_items=60)
    bench.play()
    assert bench.progress().stop_reason == "settled"
    assert bench.counts().mean() < 4
    assert bench.accuracy() > 0.98


def test_an_ambiguous_item_stops_costing_money():
    bench = Bench([0.97] * 12, n_items=41, max_answers=12)
    bench.fill(range(40))
    for who in range(8):
        bench.answer(who, 40, f"c{who % 2}")
    assert bench.refresh().fit.ambiguous[40]
    assert bench.ask(11).status == "done"


def test_dearer_mistakes_buy_more_answers_until_nothing_is_worth_its_price():
    cheap, dear = (Bench([0.8] * 8, n_items=50, **mistakes_cost(cost)) for cost in (4, 60))
    cheap.play()
    dear.play()
    assert cheap.progress().stop_reason == "not-worth-price"
    assert 50 <= len(cheap.answers) < 0.8 * len(dear.answers)


def test_answers_go_to_the_doubt_that_is_costly():
    costs = {"c1": {"c0": 200 * UNIT}, "c0": {"c1": 20 * UNIT}}
    bench = Bench([0.85] * 5, n_items=62, n_classes=2, mistake_costs=costs, turn_away=False)
    bench.fill(range(60))
    bench.answer(0, 60, "c0")
    bench.answer(0, 61, "c1")
    assert bench.ask(1, np.array([60, 61])).question.items == (60,)


@pytest.mark.parametrize("ask_every_item", [False, True])
def test_a_sure_model_labels_what_nobody_saw_unless_that_is_forbidden(ask_every_item):
    options = {"target_accuracy": 0.85, "ask_every_item": ask_every_item}
    bench = Bench([0.95] * 3, n_items=150, features=telling_content(150), **options)
    bench.play()
    assert bench.progress().stop_reason == "target-accuracy"
    assert bench.accuracy() > 0.9
    assert (bench.counts().min() > 0) == ask_every_item


def test_the_model_is_audited_on_the_random_slice():
    options = {"target_accuracy": 0.999, "ask_every_item": True}
    bench = Bench([0.9] * 3, n_items=300, features=telling_content(300), **options)
    bench.fill(random_slice(300, 0)[10:], [0, 1, 2])
    bench.play(rounds=3)
    assert "audit" in bench.reasons
    assert bench.counts()[random_slice(300, 0)[:4]].min() > 0


def test_an_item_with_no_answer_and_no_model_counts_as_wrong():
    bench = Bench([0.95] * 3, n_items=100)
    assert bench.progress().accuracy is None
    bench.fill(range(30))
    assert bench.progress().accuracy_high <= 0.3


def test_reviews_are_judged_against_the_labels_that_came_before_them():
    bench = Bench([1.0] * 3, n_items=100)
    bench.fill(range(100))
    sample = random_slice(100, 0).tolist()
    bench.reviewed = {item: bench.truth(item + (n < 6)) for n, item in enumerate(sample)}
    bench.refresh()
    progress = bench.progress()
    assert (progress.basis, progress.accuracy) == ("verified", pytest.approx(24 / 30))
    assert (progress.accuracy_low, progress.accuracy_high) == pytest.approx((0.657, 0.893), 0.01)


def test_reviews_of_chosen_items_verify_nothing():
    bench = Bench([0.9] * 2, n_items=400)
    bench.reviewed = {item: bench.truth(item) for item in random_slice(400, 0)[8:].tolist()}
    bench.fill(range(20))
    assert bench.progress().basis == "model"


def test_the_forecast_for_overlap_is_exact():
    bench = Bench([0.9] * 4, n_items=50, overlap=3, max_answers=3)
    bench.fill(range(10), [0, 1, 2])
    progress = bench.progress()
    assert progress.forecast_cost == 120 * UNIT
    assert progress.forecast_seconds == pytest.approx(120 * 0.01)


def test_the_forecast_is_near_what_is_then_spent_and_never_over_budget():
    bench = Bench([0.88] * 8, n_items=80)
    bench.play(rounds=15)
    forecast, before = bench.progress().forecast_cost, bench.spent
    bench.play()
    assert 0.5 < forecast / (bench.spent - before) < 2
    assert bench.progress().forecast_cost == 0
    short = Bench([0.88] * 8, n_items=80, budget=20)
    short.refresh()
    assert short.progress().forecast_cost == 20 * UNIT


@given(st.integers(500, 3000), st.integers(0, 3000), st.integers(0, 2**40))
def test_the_slice_keeps_its_items_and_their_order_as_the_pool_grows(n_items, added, seed):
    before, after = random_slice(n_items, seed), random_slice(n_items + added, seed)
    assert after[after < n_items].tolist() == before.tolist()


def test_the_slice_is_uniform():
    drawn = np.concatenate([random_slice(400, seed)[:20] for seed in range(500)])
    quarters = np.bincount(drawn // 100) / len(drawn)
    assert quarters == pytest.approx([0.25] * 4, abs=0.02)
    assert len(random_slice(0, 0)) == 0
    assert sorted(random_slice(7, 0)) == list(range(7))
