import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdal.selection.choice_beliefs import ChoiceBeliefs

FIRST = np.array([0])


def beliefs_of(*rows, costs=None):
    n_classes = len(rows[0])
    return ChoiceBeliefs.from_probabilities(
        np.array(rows), np.full(n_classes, 1 / n_classes), None, costs
    )


def test_gain_matches_a_worked_example():
    # An answer that is right 80% of the time takes the Brier loss from 0.5 to 2 x 0.8 x 0.2.
    assert beliefs_of([0.5, 0.5]).gain(FIRST, 0) == pytest.approx([0.5 - 0.32])


def test_an_answer_has_value_even_if_it_cannot_flip_the_label():
    gains = beliefs_of([0.5, 0.5], [0.9, 0.1], [0.99, 0.01]).gain(np.arange(3), 0)
    assert gains[0] > gains[1] > gains[2] > 0


def test_costs_move_the_greatest_gain_to_where_the_decision_flips():
    rows = [[1 - p, p] for p in (0.02, 0.1, 0.5)]
    costs = np.array([[0, 0.2], [1.8, 0]])
    beliefs = beliefs_of(*rows, costs=costs)
    assert beliefs.gain(np.arange(2), 0).argmax() == 1
    assert beliefs.doubt(np.arange(3)) == pytest.approx([0.036, 0.18, 0.1], abs=1e-6)


def test_a_mistake_that_costs_nothing_is_no_doubt():
    costs = np.array([[0, 0, 1], [0, 0, 1], [1, 1, 0]], float)
    assert beliefs_of([0.5, 0.5, 0], costs=costs).doubt(FIRST) == pytest.approx([0], abs=1e-6)


def test_an_answer_can_raise_a_class_that_was_not_kept():
    beliefs = beliefs_of(np.full(40, 1 / 40))
    beliefs.observe(0, 0, 17, 1.0)
    assert beliefs.agrees(0, 17)
    assert beliefs.doubt(FIRST) == pytest.approx([1 - 0.61], abs=1e-4)


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=5), st.data())
def test_undoing_an_answer_restores_the_belief(weights, data):
    beliefs = beliefs_of(np.array(weights) / sum(weights))
    before = beliefs.to_arrays()["probabilities"].copy()
    code = data.draw(st.integers(0, len(weights) - 1))
    beliefs.observe(0, 0, code, 0.7)
    beliefs.observe(0, 0, code, -0.7)
    assert beliefs.to_arrays()["probabilities"] == pytest.approx(before, abs=1e-5)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=12).filter(lambda row: sum(row) > 0.01))
def test_gain_is_finite_and_less_than_a_whole_label(weights):
    (gain,) = beliefs_of(np.array(weights) / sum(weights)).gain(FIRST, 0)
    assert 0 <= gain < 1
