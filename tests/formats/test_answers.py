from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.errors import InputError
from crowdal.formats.answers import read_answers, read_labels
from crowdal.formats.frames import to_frame

HEADER = "item,annotator,label\n"
MOMENT = datetime(2024, 1, 25, 15, tzinfo=UTC)


def triples(answers):
    columns = (answers.item, answers.annotator, answers.label)
    return list(zip(*(column.values() for column in columns), strict=True))


def with_column(name, *values):
    rows = "".join(f"i{n};ann;cat;{value}\n" for n, value in enumerate(values))
    return f"item;annotator;label;{name}\n{rows}"


def test_ids_and_labels_lose_only_their_outer_spaces(saved):
    answers = read_answers(saved(HEADER + "007,NA,None\n7, NA ,None \n"))
    assert triples(answers) == [("007", "NA", "None"), ("7", "NA", "None")]
    assert answers.label.names == ["None"]


def test_an_accent_is_one_letter_however_it_is_stored(saved):
    assert read_answers(saved(HEADER + "1,a,caf\u00e9\n2,a,cafe\u0301\n")).label.names == ["café"]


def test_rows_without_a_label_are_left_out_aloud(saved, caplog):
    answers = read_answers(saved(HEADER + "1,a,\n2,b,cat\n"))
    assert (answers.item.names, triples(answers)) == (["2"], [("2", "b", "cat")])
    assert answers.where(0).endswith("line 3")
    assert "line 2: no label" in caplog.text


def test_wide_files_have_a_column_per_annotator(saved):
    answers = read_answers(saved("item,text,ann,bob,cy\n1,hi,cat,dog,\n2,ho,,cat,\n"))
    assert triples(answers) == [("1", "ann", "cat"), ("1", "bob", "dog"), ("2", "bob", "cat")]
    assert answers.annotator.names == ["ann", "bob"]
    assert answers.where(2).endswith("line 3, column 'bob'")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,a,Cat\n2,a,cat\n", r"line 3: the label 'cat' differs from 'Cat' \(.*line 2"),
        (HEADER + "1,,cat\n", "line 2: the annotator is empty"),
        (HEADER + "1,a,\n", "has no answers"),
        ("item,ann,bob\n1,,\n", "has no answers"),
        ("id,annotator,label\n1,a,cat\n", "no 'item' column; its columns are 'id'"),
        ("item,rater,label\n1,a,cat\n", "no 'annotator' column"),
        ("item,annotator,answer\n1,a,cat\n", "no 'label' column"),
        ("item,worker_id,answer\n1,1,1\n2,2,2\n", "no 'annotator' and 'label'"),
        ("item,wer,was\n1,1,1\n1,2,2\n", "line 3 repeats an item"),
        ("item,wer,was\n1,a,cat\n2,b,dog\n", "'wer' does not hold the labels"),
        ("item,a,b,url\n1,x,x,u1\n2,y,x,u2\n3,y,y,u3\n", "'url' does not hold the labels"),
        (with_column("time", "01/02/2024"), "line 2: time '01/02/2024' could have the day or"),
        (with_column("time", "13/02/2024", "02/13/2024"), "day or the month"),
        (with_column("time", "2024-01-01", "soon"), "line 3: time 'soon' is not a date"),
        (with_column("time", "10:30"), "is not a date"),
        (with_column("seconds", "1,234"), "could be 1234 or 1.234"),
        (with_column("seconds", "1,5", "1.234"), "line 3: .* could be 1234 or 1.234"),
        (with_column("seconds", "-2"), "out of range"),
        (with_column("seconds", "fast"), "is not a number"),
    ],
)
def test_refusals(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_answers(saved(content))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-25T15:00:00Z",
        "2024-01-25 16:00+01:00",
        "2024/01/25 15:00",
        "25.01.2024 15:00",
        "25/01/24 15:00",
        "1/25/2024 3:00 PM",
        "Thu Jan 25 07:00:00 PST 2024",
        "25 January 2024, 15:00",
        "1706194800",
        "1706194800000",
        "45316.625",
        "45316,625",
    ],
)
def test_time_spellings(saved, spelling):
    assert read_answers(saved(with_column("time", spelling))).time == [MOMENT.timestamp()]


def test_one_clear_date_settles_the_column_and_gaps_follow_row_order(saved):
    times = read_answers(saved(with_column("time", "", "02/01/2024", "", "25/01/2024"))).time
    assert ((times - times[0]) / 86_400).tolist() == [0, 0, 0, 23]


def test_seconds_spellings(saved):
    content = with_column("seconds", "1,5", "1,250", "1.234,5", "0:01:05", "")
    np.testing.assert_equal(read_answers(saved(content)).seconds, [1.5, 1.25, 1234.5, 65, np.nan])
    assert read_answers(saved(with_column("seconds", ""))).seconds is None


@settings(max_examples=50)
@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1))
def test_the_last_answer_in_time_counts(rows):
    frame = pd.DataFrame(rows, columns=["item", "annotator", "time"]).assign(label="x")
    in_order = frame.sort_values("time", kind="stable")
    expected = in_order.drop_duplicates(["item", "annotator"], keep="last").index
    assert read_answers(frame).latest().tolist() == expected.tolist()


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_read_like_files(library):
    frame = library.DataFrame(
        {
            "task": [7, 8, 7],
            "worker": ["a", " a", "b"],
            "label": [1.0, 2.5, None],
            "time": [MOMENT, None, MOMENT],
            "seconds": [1, 2, 3],
        }
    )
    answers = read_answers(frame)
    assert triples(answers) == [("7", "a", "1"), ("8", "a", "2.5")]
    assert answers.time.tolist() == [MOMENT.timestamp()] * 2
    assert answers.seconds.tolist() == [1, 2]
    assert isinstance(to_frame({"a": np.array(["x"], object)}, like=frame), library.DataFrame)


def test_categories_and_named_indexes():
    frame = pd.DataFrame({"item": [1, 2], "ann": ["x", None], "bob": ["x", "y"]}).set_index("item")
    frame["bob"] = pd.Categorical(frame["bob"], ["unused", "y", "x"])
    assert triples(read_answers(frame)) == [("1", "ann", "x"), ("1", "bob", "x"), ("2", "bob", "y")]


@pytest.mark.parametrize(
    ("label", "message"), [("a\0b", "NUL"), ("\ud800", "surrogate"), ("A", "differs from")]
)
def test_frames_are_checked_like_files(label, message):
    frame = pd.DataFrame({"item": [1, 2], "annotator": "a", "label": ["a", label]})
    with pytest.raises(InputError, match=f"row 1: .*{message}"):
        read_answers(frame)


def test_other_objects_are_refused():
    with pytest.raises(InputError, match="but got list"):
        read_answers([("1", "a", "cat")])
    with pytest.raises(InputError, match="empty"):
        read_answers(pd.DataFrame(columns=["item", "annotator", "label"]))


def test_labels(saved):
    assert read_labels(saved("item,label\n1,cat \n2,\n1,cat\n")) == {"1": "cat"}
    with pytest.raises(InputError, match="line 3: item '1' is 'dog' here but 'cat' earlier"):
        read_labels(saved("item,label\n1,cat\n1,dog\n"))
