import io
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from crowdal import Campaign

CREATE = "campaign create pets --items pets.csv --classes cat,dog --budget 10"


def test_a_campaign_from_start_to_end(crowdal, monkeypatch):
    assert crowdal("campaign list --json").json == []
    assert "6 items" in crowdal(f"{CREATE} --price 0.25 --currency EUR").out
    Path("pets.csv").unlink()
    monkeypatch.setenv("CROWDAL_PUBLIC_URL", "https://label.example/")
    ann = crowdal("annotator add ann --campaign pets --json").json
    assert ann["link"] == f"https://label.example/label/pets#{ann['token']}"
    with Campaign("pets") as campaign:
        campaign.answer("ann", campaign.next_task("ann")["task"]["id"], "dog")

    status = crowdal("campaign status pets --json").json
    wanted = {"items": 6, "answers": 1, "open_tasks": 1, "spent": "0.25", "budget": "10"}
    assert status.items() >= {**wanted, "state": "running", "stop_reason": None}.items()
    assert "0.25 of 10 EUR" in crowdal("campaign status pets").out
    assert "0.25" in crowdal("annotator list --campaign pets").out

    for what, columns in {
        "labels": ["item", "label", "confidence", "answers", "source", "p:cat", "p:dog"],
        "answers": ["item", "annotator", "label", "time", "seconds"],
        "annotators": ["annotator", "answers", "accuracy", "accuracy_now"],
        "pay": ["annotator", "answers", "amount"],
    }.items():
        assert crowdal(f"export pets --what {what} -o out.csv").out == ""
        assert list(pd.read_csv("out.csv").columns[: len(columns)]) == columns

    for command, state in [("pause", "paused"), ("resume", "running")]:
        crowdal(f"campaign {command} pets")
        assert crowdal("campaign list --json").json[0]["state"] == state
    crowdal("annotator revoke ann --campaign pets")
    crowdal("campaign budget pets 0.25")
    assert "the budget is spent" in crowdal("campaign status pets").out


@pytest.mark.parametrize(("typed", "left"), [("y\n", 0), ("n\n", 1), ("", 1)])
def test_deleting_asks_first(crowdal, monkeypatch, typed, left):
    crowdal(CREATE)
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    assert "6 items" in crowdal("campaign delete pets").err
    assert len(crowdal("campaign list --json").json) == left


def test_the_database_can_be_named_anywhere(crowdal, monkeypatch):
    crowdal(f"--db sqlite:///other.db {CREATE}")
    assert crowdal("campaign --db sqlite:///other.db status pets").code == 0
    assert crowdal("campaign status pets --db sqlite:///other.db").code == 0
    assert crowdal("campaign status pets").code == 1
    monkeypatch.setenv("CROWDAL_DATABASE_URL", "sqlite:///other.db")
    assert "already up to date" in crowdal("db upgrade").out
    assert not Path("crowdal.db").exists()


def test_a_config_file_gives_defaults_that_options_override(crowdal):
    Path("study").mkdir()
    Path("pets.csv").rename("study/pets.csv")
    Path("study/campaign.toml").write_text(
        'items = "pets.csv"\nclasses = ["cat, big", "dog"]\nbudget = 7.5\nmax-answers = 3\n'
        'question = "Which?"\nmistake_cost = 4\nturn-away = false\n'
    )
    assert crowdal("campaign create pets --config study/campaign.toml --budget 9").code == 0
    status = crowdal("campaign status pets --json").json
    assert (status["classes"], status["budget"]) == (["cat, big", "dog"], "9")
    assert status["question"] == "Which?"


@pytest.mark.parametrize(
    ("line", "file", "cause"),
    [
        ("campaign add-items pets bad.csv", "", "empty"),
        ("campaign add-items pets bad.csv", "item,text\na,x\na,y\n", "duplicate item id"),
        ("campaign add-items pets bad.csv", "item,body\na,x\n", "'text'"),
        ("campaign add-items pets bad.csv", "text,gold\nx,fox\n", "line 2"),
        ("campaign add-items pets nowhere.csv", "", "nowhere.csv"),
        ("import pets bad.csv", "item,annotator,label\ni0,x,fox\n", "fox"),
        ("import pets bad.csv", "item,annotator\ni0,x\n", "label"),
        ("review pets bad.csv", "item,label\nzz,cat\n", "'zz'"),
        ("export pets -o no/such/folder.csv", "", "no/such"),
        ("export pets -o crowdal.db", "", "database"),
        ("export pets --what nonsense", "", "nonsense"),
        ("campaign status cats", "", "'cats'"),
        ("campaign budget pets lots", "", "'lots'"),
        ("campaign set pets --policy overlap", "", "overlap:K"),
        ("annotator revoke nobody --campaign pets", "", "'nobody'"),
        ("annotator add ann --campaign pets --wage 5", "", "--currency"),
        (CREATE, "", "already a campaign"),
        ("campaign create a/b --items pets.csv --classes a,b --budget 1", "", "links"),
        ("campaign create new --items pets.csv --classes a --budget 1", "", "class"),
        ("campaign create new --items pets.csv --classes a,b", "", "--budget"),
        ("campaign create new --config bad.csv", "budgte = 1", "'budgte'"),
        ("campaign create new --config bad.csv", "budget =", "TOML"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(crowdal, line, file, cause):
    crowdal(CREATE)
    before = crowdal("campaign list --json").json
    Path("bad.csv").write_text(file)
    result = crowdal(line)
    assert (result.code != 0, result.out, result.err.count("\n")) == (True, "", 1)
    assert cause in result.err
    assert crowdal("campaign list --json").json == before


def test_a_port_in_use_is_named(crowdal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = crowdal(f"serve --port {port}")
    assert result.code == 1
    assert result.err == f"Error: Port {port} is already in use; choose another with --port.\n"
    assert not Path("crowdal.db").exists()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        (
            "from crowdal.cli import crowdal; crowdal(['--help'], standalone_mode=False)",
            ["numpy", "sqlalchemy", "fastapi"],
        ),
        ("import crowdal.web.server", ["sklearn", "scipy", "pandas", "alembic"]),
        ("from crowdal import Campaign", ["sklearn", "scipy", "pandas", "alembic"]),
    ],
)
def test_start_up_imports_nothing_heavy(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not set(loaded) & set(unwanted)
