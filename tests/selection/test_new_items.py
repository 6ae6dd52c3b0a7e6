import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.learning.features import featurize
from crowdal.selection.new_items import leverage


def clumps(sizes):
    """Each item's clump, and features in which a clump's items are twins."""
    clump = np.repeat(np.arange(len(sizes)), sizes)
    texts = [f"{chr(0x4E00 + number)} " * 5 for number in clump.tolist()]
    return clump, featurize({"text": texts})


def boosts(beliefs, features, count, goal="labels", pending=(), answer_counts=0):
    return leverage(
        beliefs,
        features,
        goal=goal,
        batch_size=count,
        pending=np.array(pending, np.int64),
        answer_counts=np.broadcast_to(answer_counts, len(beliefs)),
        seed=0,
    )


def best(beliefs, features, count, goal="labels", pending=()):
    boost = boosts(beliefs, features, count, goal, pending)
    return np.argsort(-boost * (1 - np.square(beliefs).sum(axis=1)), kind="stable")[:count]


def test_without_content_an_answer_helps_only_its_item():
    beliefs = np.full((4, 2), 0.5)
    assert boosts(beliefs, None, 2, "model").tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize("goal", ["labels", "model"])
@pytest.mark.parametrize("size", [10, 300], ids=["small", "sampled"])
def test_a_batch_takes_one_of_each_set_of_twins(goal, size):
    clump, features = clumps([size] * 8)
    picked = best(np.full((len(clump), 2), 0.5), features, 8, goal)
    assert sorted(clump[picked]) == list(range(8))


def test_an_item_like_many_others_comes_first_unless_its_twin_is_pending():
    clump, features = clumps([2, 12, 6])
    beliefs = np.full((20, 2), 0.5)
    assert clump[best(beliefs, features, 1)] == 1
    assert clump[best(beliefs, features, 1, pending=[5])] == 2


def test_settled_twins_add_nothing():
    clump, features = clumps([12, 3])
    beliefs = np.where((np.arange(15) < 11)[:, None], [1.0, 0.0], 0.5)
    assert clump[best(beliefs, features, 1)] == 1


@pytest.mark.parametrize("size", [400, 2000], ids=["small", "sampled"])
def test_twins_stop_mattering_once_many_answers_have_left_them_in_doubt(size):
    _, features = clumps([size, size])
    beliefs = np.full((2 * size, 2), 0.5)
    boost = boosts(beliefs, features, 50, answer_counts=np.arange(2 * size) % 2)
    np.testing.assert_allclose(boost, 1, atol=0.05)


def test_an_outlier_matters_more_to_the_labels_than_to_the_model():
    _, features = clumps([1, 4])
    beliefs = np.array([[0.5, 0.5]] + [[0.9, 0.1]] * 4)
    labels, model = (boosts(beliefs, features, 5, goal) for goal in ("labels", "model"))
    assert labels[0] / labels[1:].max() > model[0] / model[1:].max()


def test_at_equal_doubt_the_rare_class_comes_first():
    _, features = clumps([2] * 20)
    beliefs = np.array(
        [[1.0, 0, 0]] * 18 + [[0, 1, 0]] * 18 + [[0.5, 0.5, 0]] * 2 + [[0.5, 0, 0.5]] * 2
    )
    assert best(beliefs, features, 1)[0] >= 38


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(0, 1), min_size=6, max_size=6),
    st.integers(0, 3000),
    st.lists(st.integers(0, 5)),
)
def test_leverage_is_finite_positive_and_seeded(chances, batch_size, pending):
    _, features = clumps([3, 2, 1])
    beliefs = np.column_stack([chances, 1 - np.array(chances)])
    first, again = (boosts(beliefs, features, batch_size, pending=pending) for _ in range(2))
    assert np.isfinite(first).all()
    assert (first > 0).all()
    np.testing.assert_array_equal(first, again)
