from pathlib import Path

import pandas as pd
import pytest

from tests.support.answer_logs import simulated_log


@pytest.fixture(autouse=True)
def answers_file(crowdal):
    answers = simulated_log([0.9, 0.9, 0.85, 0.8, 1 / 3], 200).answers
    columns = {"item": answers.item, "annotator": answers.annotator, "label": answers.label}
    pd.DataFrame(columns).to_csv("answers.csv", index=False)


def test_it_writes_every_table_and_a_summary(crowdal):
    outputs = "-o l.csv --annotators a.csv --suspects s.csv --trajectories t.jsonl"
    summary = crowdal(f"aggregate answers.csv {outputs} --group 0,1 --json").json
    assert (summary["items"], summary["answers"], summary["conduct"]) == (
        200,
        600,
        {"4": "spammer"},
    )
    assert (len(pd.read_csv("l.csv")), len(pd.read_csv("a.csv"))) == (200, 5)
    assert len(pd.read_csv("s.csv")) == summary["suspects"]
    assert pd.read_json("t.jsonl", lines=True).groupby("annotator").answers.max().sum() == 600
    assert not Path("crowdal.db").exists()


def test_stdout_holds_only_the_labels(crowdal):
    result = crowdal("aggregate answers.csv -o - --method majority --classes 2,1,0,3")
    assert result.out.startswith("item,label,confidence,answers,source,p:2,p:1,p:0,p:3,")
    assert len(result.out.splitlines()) == 201
    assert "Krippendorff" in result.err


def test_a_wide_file_with_gold_among_the_items(crowdal):
    Path("wide.csv").write_text("item,ann,bob\n007,cat,cat\n7,dog,\nNA,cat,dog\n")
    Path("items.csv").write_text("item,truth\n007,\n7,\nNA,dog\nnew,\n")
    result = crowdal("aggregate wide.csv --items items.csv --gold-column truth -o l.csv")
    labels = pd.read_csv("l.csv", dtype=str, keep_default_na=False)
    assert labels[["item", "label", "source"]].to_numpy().tolist() == [
        ["007", "cat", "crowd"],
        ["7", "dog", "crowd"],
        ["NA", "dog", "gold"],
        ["new", "", ""],
    ]
    assert "No label for 1 item" in result.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.csv -o l.csv", "missing.csv"),
        ("answers.csv -o answers.csv", "already an input or an output"),
        ("answers.csv -o l.csv --annotators ./l.csv", "already an input or an output"),
        ("answers.csv -o l.csv --annotators nowhere/a.csv", "no folder nowhere"),
        ("answers.csv -o - --json", "Only one output"),
        ("answers.csv -o l.csv --classes 0,1", "answers.csv, line"),
        ("answers.csv -o l.csv --method majority --trajectories t.csv", "over time"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(crowdal, arguments, message):
    before = Path("answers.csv").read_text()
    result = crowdal(f"aggregate {arguments}")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert not Path("l.csv").exists()
    assert Path("answers.csv").read_text() == before
