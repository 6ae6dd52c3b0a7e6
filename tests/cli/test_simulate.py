import random
import re
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.studies import read_rows, small_log, write_rows

REPLAY = "simulate --answers log.csv --budget 60"
WAGE = "simulate --answers log.csv --budget 5 --wage 12 --currency USD --paid-seconds 60"
CROWD = "simulate --truth truth.csv --crowd mixed --budget 60"
FILES = ("labels.csv", "answers.csv", "annotators.csv", "report.html")
EXAMPLE = Path(__file__).parents[2] / "examples" / "crowd.toml"


@pytest.fixture(autouse=True)
def log(crowdal):
    answers, truth = small_log()
    write_rows(Path("truth.csv"), truth)
    sound = {"cat": "purr meow", "dog": "woof bark"}
    items = [{"item": row["item"], "text": f"a {sound[row['label']]} here"} for row in truth]
    write_rows(Path("items.csv"), items)
    write_rows(Path("log.csv"), answers)
    return answers


def written(folder, names=FILES):
    return [Path(folder, name).read_bytes() for name in names]


def pair(row):
    return row["item"], row["annotator"]


def test_a_replay_buys_logged_answers_and_scores_its_labels(crowdal, log):
    result = crowdal(f"{REPLAY} --truth truth.csv --seed 3 -o deep/out --json").json
    bought, labels = read_rows(Path("deep/out/answers.csv")), read_rows(Path("deep/out/labels.csv"))
    logged = {pair(row): row["label"] for row in log}
    assert all(logged[pair(row)] == row["label"] for row in bought)
    assert result["spent"] == "60" == str(len({pair(row) for row in bought}))
    assert [row["time"] for row in bought] == sorted(row["time"] for row in bought)
    truth = read_rows(Path("truth.csv"))
    assert [row["item"] for row in labels] == [row["item"] for row in truth]
    right = sum(ours["label"] == true["label"] for ours, true in zip(labels, truth, strict=True))
    assert result["score"] == right / 30
    assert list(labels[0])[:7] == [
        *("item", "label", "confidence", "answers", "source", "p:cat", "p:dog")
    ]
    names = [method["name"] for method in result["methods"]]
    assert names == ["crowdal", "majority", "dawid-skene", "random"]
    assert not list(Path().glob("*.db"))


@pytest.mark.parametrize("line", [REPLAY, WAGE, f"{REPLAY} --items items.csv --ask-every-item"])
def test_answers_that_were_not_bought_change_nothing(crowdal, log, line):
    line += " --truth truth.csv --baselines none --json"
    first = crowdal(f"{line} -o first").json
    bought = {pair(row) for row in read_rows(Path("first/answers.csv"))}
    other = {"cat": "dog", "dog": "cat"}
    for row in log:
        if pair(row) not in bought:
            row.update(label=other[row["label"]], seconds="999", time="1999-01-01T00:00:00")
    assert 0 < len(bought) < len(log)
    write_rows(Path("log.csv"), log)
    assert crowdal(f"{line} -o second").json == first
    assert written("second") == written("first")


def test_the_order_and_times_of_the_log_change_nothing(crowdal, log):
    crowdal(f"{REPLAY} -o first")
    random.Random(0).shuffle(log)
    write_rows(Path("log.csv"), [{**row, "time": "2020-01-01T00:00:00"} for row in log])
    crowdal(f"{REPLAY} -o second")
    assert written("first", FILES[1:]) == written("second", FILES[1:])


def test_truth_only_scores_a_replay(crowdal):
    assert "score" not in crowdal(f"{REPLAY} -o first --json").json
    write_rows(Path("truth.csv"), [{"item": "001", "label": "ant"}, {"item": "x", "label": "cat"}])
    assert crowdal(f"{REPLAY} --truth truth.csv -o second --json").json["score"] == 0
    assert written("first", FILES[:3]) == written("second", FILES[:3])


def test_the_order_of_the_truth_file_does_not_reach_the_scheduler(crowdal):
    crowdal(f"{CROWD} --baselines none -o first")
    rows = read_rows(Path("truth.csv"))
    write_rows(Path("truth.csv"), sorted(rows, key=lambda row: row["label"], reverse=True))
    crowdal(f"{CROWD} --baselines none -o second")
    assert written("first", FILES[1:]) == written("second", FILES[1:])


def test_several_seeds_start_with_the_run_in_the_files(crowdal):
    alone = crowdal(f"{CROWD} --seed 4 --baselines none -o alone --json").json
    both = crowdal(f"{CROWD} --seed 4 --seeds 2 --baselines all -o both --json").json
    assert written("alone", FILES[:3]) == written("both", FILES[:3])
    assert both["score"] == alone["score"] and len(both["methods"]) == 6
    for method in both["methods"]:
        first, second = method["runs"]
        assert (first["seed"], second["seed"]) == (4, 5)
        assert method["score"] == pytest.approx((first["score"] + second["score"]) / 2)


def test_a_wage_pays_logged_seconds_up_to_the_limit(crowdal, log):
    write_rows(Path("log.csv"), [{**row, "seconds": ""} for row in log[:50]] + log[50:])
    spent = Decimal(crowdal(f"{WAGE} -o out --json").json["spent"])
    bought = read_rows(Path("out/answers.csv"))
    for row in bought:
        paid_for = min(float(row["seconds"] or 60), 60)
        assert float(row["cost"]) == pytest.approx(12 * paid_for / 3600, abs=1e-6)
    assert 4.8 < sum(Decimal(row["cost"]) for row in bought) == spent <= 5


def test_a_campaigns_config_gold_and_content_apply(crowdal):
    items = [{**row, "gold": ""} for row in read_rows(Path("items.csv"))]
    items[7]["gold"] = "bird"
    write_rows(Path("items.csv"), items)
    Path("campaign.toml").write_text(
        'items = "items.csv"\nclasses = ["dog", "cat", "bird"]\nbudget = 30\nprice = 2\n'
        'instructions = "Listen."'
    )
    result = crowdal("simulate --answers log.csv --config campaign.toml -o out")
    labels = read_rows(Path("out/labels.csv"))
    assert result.code == 0 and len(read_rows(Path("out/answers.csv"))) <= 15
    assert (labels[7]["label"], labels[7]["source"]) == ("bird", "gold")
    assert {row["source"] for row in labels} == {"crowd", "model", "gold"}


def test_the_example_crowd_runs(crowdal):
    line = "simulate --truth truth.csv --currency USD --budget 4 -o out --crowd"
    result = crowdal(line, str(EXAMPLE))
    assert result.code == 0 and "Overlap, Dawid-Skene" in result.out


def test_the_report_is_self_contained_and_keeps_text_as_text(crowdal, log):
    markup = '"><script>alert(1)</script>'
    write_rows(Path("log.csv"), [{**row, "annotator": markup + row["annotator"]} for row in log])
    crowdal(
        f"{REPLAY} --truth truth.csv -o out --price 1", "--question", markup, "--currency", markup
    )
    page = Path("out/report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;alert(1)&lt;/script&gt;w" in page
    assert not re.search(r"https?:|src=|@import|\bnan\b", page)
    assert "Quality against spend" in page and "Skill over time" in page


def test_a_run_that_buys_nothing_still_writes_its_files(crowdal):
    result = crowdal(f"{CROWD} --mistake-cost 0 --items items.csv -o out --json").json
    assert int(result["spent"]) == len(read_rows(Path("out/answers.csv")))
    assert all(written("out"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate --budget 5", "either --answers"),
        (f"{REPLAY} --crowd mixed", "either --answers"),
        ("simulate --crowd mixed --budget 5", "add --truth"),
        ("simulate --answers gone.csv --budget 5", "gone.csv"),
        (f"{REPLAY} --budget lots", "budget must be a number"),
        (f"{REPLAY} --budget 0.5", "does not cover one task"),
        (f"{REPLAY} --classes cat,bird", r"log.csv, line \d+: 'dog' is not one of the classes"),
        (f"{CROWD} --classes cat,bird", r"truth.csv, item '\d+': 'dog' is not one"),
        (f"{REPLAY} --items few.csv", "line 7: item '001' is not in the items file"),
        (f"{CROWD} --items few.csv", "no label for item 'x'"),
        (f"{REPLAY} --truth other.csv", "no label for any item of the log"),
        (f"{CROWD} --truth other.csv", "list them all with --classes"),
        (f"{REPLAY} --baselines majority", "needs --truth"),
        (f"{CROWD} --baselines best", "no baseline 'best'"),
        (f"{REPLAY} --features text", "add --items"),
        (f"{REPLAY} --wage 12", "needs --currency"),
        (f"{REPLAY} --currency USD", "with --price or --wage"),
        (f"{WAGE} --price 1", "not both"),
        (f"{WAGE} --answers untimed.csv", "'seconds' column"),
        (f"{WAGE} --paid-seconds nan", "time limits"),
        (f"{REPLAY} --mistake-cost ant,cat=5", "'ant'"),
        (f"{REPLAY} --kind essay", "essay"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(crowdal, log, line, message):
    write_rows(Path("few.csv"), [{"item": "000", "text": "a"}, {"item": "x", "text": "b"}])
    write_rows(Path("other.csv"), [{"item": "x", "label": "cat"}])
    write_rows(Path("untimed.csv"), [dict(list(row.items())[:3]) for row in log])
    result = crowdal(f"{line} -o out")
    assert result.code != 0 and len(result.err.splitlines()) == 1
    assert re.search(message, result.err)
    assert not Path("out").exists()


def test_the_output_never_replaces_an_input(crowdal):
    before = Path("log.csv").rename("answers.csv").read_bytes()
    assert "would overwrite" in crowdal("simulate --answers answers.csv --budget 9 -o .").err
    assert "is a file" in crowdal("simulate --answers answers.csv --budget 9 -o truth.csv/out").err
    assert Path("answers.csv").read_bytes() == before
