from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from crowdal.errors import InputError
from crowdal.learning.classifier import ContentClassifier
from crowdal.learning.columns import Holds, what_column_holds
from crowdal.learning.features import featurize, featurize_chunks, prepare_chunk
from crowdal.learning.prepared import prepare

TRUTH = np.random.default_rng(0).integers(2, size=160)


def accuracy_on_second_half(content):
    """Trains on the first half's true labels."""
    evidence = np.eye(2)[TRUTH]
    evidence[80:] = 0.5
    predicted = ContentClassifier(featurize(content), 2).fit(evidence).left_out_.argmax(axis=1)
    return np.mean(predicted[80:] == TRUTH[80:])


def sentences(marks, filler, joiner=" "):
    rng = np.random.default_rng(1)
    return [joiner.join([*rng.choice(filler, 4), rng.choice(marks[true])]) for true in TRUTH]


def picture(true, rng, file_format):
    image = Image.new("RGB", tuple(rng.integers(40, 60, 2).tolist()), "white")
    start, end = rng.integers(5, 35, 2).tolist()
    line = (0, start, 60, start) if true else (end, 0, end, 60)
    ImageDraw.Draw(image).line(line, fill=tuple(rng.integers(0, 150, 3).tolist()), width=4)
    file = BytesIO()
    image.save(file, file_format)
    return file.getvalue()


@pytest.mark.parametrize(
    ("cells", "holds"),
    [
        (["1", " 2.5", "", "NA", "-3e2"], Holds.NUMBERS),
        (["1,5", "2,25", "3"], Holds.NUMBERS),
        (["red", "blue", "red", "", "blue"], Holds.CATEGORIES),
        (["the cat sat on the mat", "a dog ran off"] * 5, Holds.TEXT),
        (["Oslo", "Lima", "Pune"], Holds.TEXT),
        ([b"", b"bytes"], Holds.NOTHING),
        (["same", "same"], Holds.NOTHING),
        (["", ""], Holds.NOTHING),
    ],
)
def test_columns_are_told_apart(cells, holds):
    assert what_column_holds(prepare({"x": cells})["x"], np.random.default_rng(0)) is holds


def test_numbers_are_read_as_people_write_them():
    numbers = prepare({"x": ["1,5", " 2 ", "", "inf", "n/a"]})["x"].numbers
    np.testing.assert_array_equal(numbers, [1.5, 2, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    "texts",
    [
        sentences([["awful", "Dull"], ["great", "FUN"]], ["a", "the", "film", "was", "it"]),
        sentences([["难看", "无聊"], ["精彩", "有趣"]], ["这", "电影", "很", "的"], joiner=""),
        sentences([["किताब"], ["कुतुब"]], ["यह", "एक", "है"]),
        sentences([["😡"], ["😀"]], ["a", "the", "film", "was", "it"]),
    ],
    ids=["english", "chinese", "hindi", "emoji"],
)
def test_text_is_learned_in_any_script(texts):
    assert accuracy_on_second_half({"text": texts}) > 0.95


def test_a_word_is_known_by_its_spelling():
    stems = np.where(TRUTH, "wonderful", "terrible")
    assert accuracy_on_second_half({"text": [f"{s}{n}" for n, s in enumerate(stems)]}) > 0.95


def test_scale_gaps_and_an_outlier_do_not_hide_a_numeric_signal():
    rng = np.random.default_rng(1)
    signal = [str(value) for value in (TRUTH + rng.normal(0, 0.15, 160)) / 1000]
    signal[::20] = [""] * 8
    signal[1] = "1e300"
    noise = [str(value) for value in rng.normal(0, 1e6, 160)]
    assert accuracy_on_second_half({"signal": signal, "noise": noise}) > 0.9


def test_pixels_keep_their_common_scale():
    rng = np.random.default_rng(1)
    pixels = rng.integers(0, 9, (160, 64)) + 8 * (TRUTH[:, None] == np.arange(64) % 2)
    pixels[:, :16] = rng.random((160, 16)) < 0.02
    content = {f"p{n}": [str(value) for value in column] for n, column in enumerate(pixels.T)}
    assert featurize(content).table is None
    assert accuracy_on_second_half(content) == 1


def test_a_gap_is_itself_a_signal():
    cells = ["" if true else str(row % 7) for row, true in enumerate(TRUTH)]
    assert accuracy_on_second_half({"x": cells}) > 0.95


@pytest.mark.parametrize("telling", ["text", "kind", "size"])
def test_a_mixed_table_is_learned_from_whichever_column_tells(telling):
    rng = np.random.default_rng(1)
    text, kind, size = (
        TRUTH if name == telling else rng.permutation(TRUTH) for name in ("text", "kind", "size")
    )
    content = {
        "text": [f"note {row} is {['bad', 'good'][value]}" for row, value in enumerate(text)],
        "kind": [["cat", "dog"][value] for value in kind],
        "size": [str(value + rng.normal(0, 0.1)) for value in size],
    }
    assert accuracy_on_second_half(content) > 0.95


def test_images_of_any_size_are_learned_and_broken_ones_pass():
    rng = np.random.default_rng(1)
    cells = [picture(true, rng, ["PNG", "JPEG"][row % 2]) for row, true in enumerate(TRUTH)]
    cells[:3] = b"", b"not an image", cells[2][:60]
    assert accuracy_on_second_half({"image": cells}) > 0.95


@pytest.mark.parametrize(
    "content",
    [{}, {"text": []}, {"text": ["one"]}, {"x": ["1", "1.0"]}, {"audio": [b"RIFF1", b"RIFF2"]}],
)
def test_content_that_tells_no_items_apart_gives_no_features(content):
    assert featurize(content) is None


def test_new_rows_need_the_pools_columns():
    with pytest.raises(InputError, match="'text'"):
        featurize({"text": ["one thing", "another"]}).of({"body": ["one"]})


CELLS = st.one_of(st.text(max_size=8), st.floats().map(str), st.sampled_from(["", "NA", "a", "1"]))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=2, max_size=8), st.integers(2, 4))
def test_any_table_gives_finite_probabilities(rows, n_classes):
    content = dict(zip("ab", map(list, zip(*rows, strict=True)), strict=True))
    features = featurize(content)
    if features is None:
        return
    evidence = np.eye(n_classes)[np.arange(len(rows)) % 2]
    model = ContentClassifier(features, n_classes).fit(evidence)
    unseen = model.predict_proba({"a": ["", "1e99"], "b": ["new words", "-1"]})
    for probabilities in (model.left_out_, unseen):
        assert (probabilities > 0).all()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(features.similarity(np.arange(len(rows))).diagonal(), 1, atol=1e-3)


def assert_same(first, second):
    assert (first is None) == (second is None)
    for one, other in zip(first.views, second.views, strict=True) if first else ():
        weights = np.random.default_rng(0).random((one.width, 2), np.float32)
        np.testing.assert_array_equal(one.dot(weights), other.dot(weights))


def in_chunks(content, cuts):
    return [
        prepare_chunk({n: cells[a:b] for n, cells in content.items()}) for a, b in pairwise(cuts)
    ]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(CELLS, min_size=2, max_size=12), st.integers(0, 12))
def test_chunks_give_the_same_features_however_the_pool_is_cut(cells, cut):
    content = {"a": cells, "b": cells[::-1]}
    assert_same(featurize(content, 3), featurize_chunks(in_chunks(content, [0, cut, 12]), 3))


def test_chunks_carry_images_beside_text():
    rng = np.random.default_rng(1)
    images = [b"", *(picture(true, rng, "PNG") for true in TRUTH[:5])]
    content = {"image": images, "text": ["7", "a\0b", "\ud800", "", "a b", "b a"]}
    assert_same(featurize(content), featurize_chunks(in_chunks(content, [0, 0, 1, 4, 6])))
