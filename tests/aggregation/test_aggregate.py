import numpy as np
import pandas as pd
import polars as pl
import pytest

import crowdal
from crowdal.errors import InputError, NotFoundError
from tests.support.answer_logs import simulated_log

CLASSES = np.array(["007", "NA", "worker"])


@pytest.fixture
def log():
    return simulated_log([0.9, 0.9, 0.85, 0.8, 1 / 3], 200)


@pytest.fixture
def answers(log):
    return pd.DataFrame(
        {
            "item": [f"i{item}" for item in log.answers.item],
            "annotator": [f"a{who}" for who in log.answers.annotator],
            "label": CLASSES[log.answers.label],
        }
    )


def known(**labels):
    return pd.DataFrame({"item": list(labels), "label": list(labels.values())})


def test_labels_and_annotators_have_the_contracts_columns(answers, log):
    result = crowdal.aggregate(answers)
    assert list(result.labels)[:8] == [
        *("item", "label", "confidence", "answers", "source"),
        *("p:007", "p:NA", "p:worker"),
    ]
    assert np.mean(result.labels.label == CLASSES[log.truth]) > 0.88
    assert list(result.annotators)[:4] == ["annotator", "answers", "accuracy", "accuracy_now"]
    assert result.summary()["conduct"] == {"a4": "spammer"}
    assert 0.2 < result.alpha < 0.6
    assert result.confusion("a0").set_index("label").loc["NA", "given:NA"] > 0.8
    with pytest.raises(NotFoundError):
        result.confusion("nobody")


def test_a_path_polars_and_a_wide_frame_agree(answers, tmp_path):
    answers.to_csv(tmp_path / "answers.csv", index=False)
    expected = crowdal.aggregate(answers).labels
    pd.testing.assert_frame_equal(crowdal.aggregate(tmp_path / "answers.csv").labels, expected)
    polars = crowdal.aggregate(pl.DataFrame(answers.to_dict("list")))
    assert polars.labels["label"].to_list() == expected.label.tolist()
    assert isinstance(polars.suspects, pl.DataFrame)
    wide = answers.pivot(index="item", columns="annotator", values="label").loc[expected.item]
    assert crowdal.aggregate(wide).labels.label.tolist() == expected.label.tolist()


def test_crowd_kit_frames_keep_their_integers(log):
    columns = {"task": log.answers.item, "worker": log.answers.annotator}
    result = crowdal.aggregate(pd.DataFrame({**columns, "label": log.answers.label * 5}))
    assert result.classes == ("0", "5", "10")
    assert result.labels.item.tolist() == list(range(200))
    assert np.mean(result.labels.label == log.truth * 5) > 0.88
    assert sorted(result.annotators.annotator) == [0, 1, 2, 3, 4]


def test_the_last_of_a_repeated_pair_counts():
    rows = {"item": ["x", "x"], "annotator": ["a", "a"], "label": ["cat", "dog"]}
    assert crowdal.aggregate(pd.DataFrame(rows)).labels.label[0] == "dog"
    result = crowdal.aggregate(pd.DataFrame(rows | {"time": ["2024-02-01", "2024-01-01"]}))
    assert result.labels.label[0] == "cat"
    assert result.summary()["superseded"] == 1
    assert result.trajectories.time.tolist() == ["2024-02-01T00:00:00.000Z"]


@pytest.mark.parametrize("method", ["crowdal", "majority", "dawid-skene"])
def test_one_class_works_with_or_without_content(answers, method):
    items = pd.DataFrame({"item": answers.item.unique(), "size": range(200)})
    for content in (None, items):
        result = crowdal.aggregate(answers.assign(label="cat"), content, method=method)
        assert set(zip(result.labels.label, result.labels.confidence, strict=True)) == {("cat", 1)}
        assert result.alpha is None
        assert result.suspects.empty


def test_content_labels_unanswered_items(answers, log):
    items = pd.DataFrame({"item": answers.item.unique(), "x": log.truth + log.rng.random(200) / 2})
    labels = crowdal.aggregate(answers[:450], items).labels
    assert set(labels.source[150:]) == {"model"}
    assert np.mean(labels.label[150:] == CLASSES[log.truth[150:]]) > 0.9
    assert crowdal.aggregate(answers[:450], items, features="none").summary()["unlabeled"] == 50


def test_known_labels_stand_and_wrong_ones_lead_the_suspects(answers, log):
    sure = crowdal.aggregate(answers).labels.confidence.idxmax()
    wrong = CLASSES[(log.truth[sure] + 1) % 3]
    gold, reviewed = known(**{f"i{sure}": wrong, "extra": "NA"}), known(i1=CLASSES[log.truth[1]])
    result = crowdal.aggregate(answers, gold=gold, reviewed=reviewed)
    labels = result.labels.set_index("item")
    assert labels.loc[f"i{sure}", ["label", "confidence", "source"]].tolist() == [wrong, 1, "gold"]
    assert labels.source[["i1", "extra"]].tolist() == ["review", "gold"]
    first = result.suspects.iloc[0]
    assert (first["item"], first.alternative) == (f"i{sure}", CLASSES[log.truth[sure]])
    assert first.reason == "answers disagree"


def test_suspects_hold_most_of_the_mistakes(answers, log):
    result = crowdal.aggregate(answers)
    mistakes = result.labels.item[result.labels.label != CLASSES[log.truth]]
    assert result.suspects.doubt.is_monotonic_decreasing
    assert len(result.suspects) < 70
    assert mistakes.isin(result.suspects.item).mean() > 0.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["007", "NA"]}, r"row \d+: 'worker' is not one of the classes: '007', 'NA'"),
        ({"classes": "a,b"}, "as a list"),
        ({"method": "best"}, "no method called 'best'"),
        ({"kind": "poem"}, "no kind of label called 'poem'"),
        ({"features": "text"}, "give those too"),
        ({"items": pd.DataFrame({"item": ["i0"], "x": [1]})}, "row 3: item 'i1' is not among"),
        ({"gold": known(other="NA")}, "such as 'other', has an answer"),
        ({"gold": known(i0="Worker")}, "differ only in case"),
        ({"gold": known(i0="{}"), "classes": CLASSES}, "gold label of 'i0': '{}' is not one of"),
        ({"groups": [["a0", "zed"]]}, "No annotator 'zed'"),
        ({"groups": [["a0", "a1"], ["a1", "a2"]]}, "'a1' is in two groups"),
        ({"groups": [["a0"]]}, "two annotators or more"),
        ({"groups": ["a0", "a1"]}, "lists of annotators"),
    ],
)
def test_mistakes_are_named(answers, options, message):
    with pytest.raises(InputError, match=message):
        crowdal.aggregate(answers, **options)
