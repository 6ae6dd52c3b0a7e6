import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.errors import InputError
from crowdal.formats.table import read_table
from crowdal.formats.writing import write_table

AWKWARD = st.text(st.sampled_from("a1é=+-@'\",;|\t\r\n .\u2028😀"), max_size=6)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@settings(max_examples=60)
@given(texts=st.lists(AWKWARD, min_size=1, max_size=8))
def test_what_is_written_reads_back(tmp_path_factory, suffix, texts):
    columns = {"item": [f"i{n}" for n in range(len(texts))], "text": texts, "=sum": texts}
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    write_table(columns, path)
    assert read_table(path).columns == columns


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "'=1"]
    harmless = ["-1", "+1", "-1.5e-3", "-", "++", "'tis", "a=b"]
    write_table({"label": formulas + harmless}, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [row["label"] for row in csv.DictReader(file)]
    assert cells == ["'" + formula for formula in formulas] + harmless


def test_numbers_and_gaps(tmp_path, capsys):
    columns = {"p": np.array([0.25, np.nan]), "n": [np.int64(-3), None], "é": np.array(["é", ""])}
    write_table(columns, "-")
    assert capsys.readouterr().out == "p,n,é\n0.25,-3,é\n,,\n"
    write_table(columns, tmp_path / "out.jsonl")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())) == [
        {"p": 0.25, "n": -3, "é": "é"},
        {"p": None, "n": None, "é": ""},
    ]


def test_a_failed_write_leaves_the_old_file(saved, tmp_path):
    path = saved("old")
    with pytest.raises(ValueError, match="shorter"):
        write_table({"a": [1, 2], "b": [1]}, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_private_file_stays_private(saved):
    path = saved("old")
    path.chmod(0o600)
    write_table({"a": [1]}, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing/out.csv", "there is no folder"),
        ("", "it is a folder"),
        ("out.xlsx", "end its name in .csv"),
        pytest.param("x" * 300, "too long", id="long name"),
    ],
)
def test_unwritable_paths(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table({"a": [1]}, tmp_path / name)
