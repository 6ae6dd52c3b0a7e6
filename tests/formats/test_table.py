import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.errors import InputError
from crowdal.formats import limits
from crowdal.formats.delimited import parse_delimited
from crowdal.formats.table import read_table

CLEAN = 'item,text\n007,"crème, brûlée"\nNA,null\n'
COLUMNS = {"item": ["007", "NA"], "text": ["crème, brûlée", "null"]}

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons": "item;text\n007;crème, brûlée\nNA;null",
    "tabs": "item\ttext\n007\tcrème, brûlée\nNA\tnull",
    "separator hint": "sep=;\nitem;text\n007;crème, brûlée\nNA;null",
    "header case": CLEAN.replace("item,text", " ITEM,Text "),
    "spaces after commas": 'item, text\n007, "crème, brûlée"\nNA, null\n',
    "empty rows": '\n,\nitem,text\n\n007,"crème, brûlée"\n,\n  \nNA,null\n\n',
    "title": "Desserts, March\n\n" + CLEAN,
    "padded title": "Desserts,\n" + CLEAN,
    "title with a quote": '"Best" desserts\n' + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "row numbers": ',item,text\n0,007,"crème, brûlée"\n1,NA,null\n',
    "joined files": CLEAN.replace("NA", "item,text\nNA"),
    "JSON Lines": '{"Item": "007", "text": "crème, brûlée"}\n\n{"text": "null", "Item": "NA"}',
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_gives_the_clean_result(saved, form):
    assert read_table(saved(AS_PEOPLE_SAVE_IT[form])).columns == COLUMNS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv is empty"),
        ("item,text\n", "at least one row"),
        ("item,text,Text\n1,a,b\n", "2 columns are named 'text'"),
        ('item,text\n1,"a\nb"\n\n2,b,c\n', "line 5: has 3 cells where the header has 2"),
        ("item,text\n1,a\n2\n", "line 3: has 1 cell where"),
        ("review\nhello, world\nfine, thanks\n", "line 2: has 2 cells"),
        ('item,text\n1,a\n2,"open\n3,c\n', "line 3: a quote is not closed"),
        ('item,text\n1,"open\n2,"b"\n', "line 2: a quote is not closed"),
        ("item,text\n1,a\n2,b\0\n", "line 3: has a NUL"),
        ("item,text,\n1,a,\n2,b,c\n", "line 3: 'c' is in column 3, which has no name"),
        (b"\x89PNG\x81\x8d\x8f", "not text in a known encoding"),
        ('{"a": 1}\n{"a": "\\ud800"}', "line 2: 'a' has a broken character"),
        ('{"a": "\\u0000"}', "line 1: 'a' has a NUL"),
        ('{"a": 1}\n\n{"a": ', "line 3: is not a whole JSON object"),
        ('{"a": 1}\n[1]', "line 2: is not an object"),
        ('{"a": 1, "a": 2}', "the key 'a' twice"),
        ('[{"a": 1}]', "is a JSON array"),
        pytest.param('{"a": ' + "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a,b\n1," + "x" * 1_000_001, "line 2: .* past the limit", id="long cell"),
        pytest.param("".join(f'{{"{n}": 1}}\n' for n in range(10_001)), "cells", id="sparse"),
        pytest.param("a," * 20_000 + "a\n" + "1," * 20_000 + "1", "20,001 columns", id="wide"),
    ],
)
def test_refuses_in_one_line(saved, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_table(saved(content))
    assert "\n" not in str(refusal.value)


def test_refuses_what_it_cannot_open(saved, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "missing.csv")
    with pytest.raises(InputError, match="use CSV, TSV or JSON Lines"):
        read_table(saved("PK", "book.xlsx"))
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(saved(CLEAN))


def test_says_when_it_assumed_an_encoding(saved, caplog):
    read_table(saved(CLEAN))
    assert not caplog.text
    read_table(saved(CLEAN.encode("cp1252")))
    assert "Windows-1252" in caplog.text


@pytest.mark.parametrize("text", ["a,b\n1,%%$$é##@@\x01😀😀", "é,ü\nÃ©,¶§", "名,字\n一,二"])
def test_valid_utf8_is_never_taken_for_anything_else(saved, text):
    assert [cells[0] for cells in read_table(saved(text)).columns.values()] == (
        text.split("\n")[1].split(",")
    )


def test_a_data_row_is_not_taken_for_the_header(saved):
    assert read_table(saved("id,kind\n1,text\nb,image\n")).names == ["id", "kind"]


def test_a_title_above_unfamiliar_columns(saved):
    assert read_table(saved("Patients,,\nage,sex,site\n40,f,arm\n")).names == ["age", "sex", "site"]


def test_a_list_of_texts_keeps_its_commas(saved):
    table = read_table(saved('text\nwell, fine; ok\n"a, b"\n'))
    assert table.columns == {"text": ["well, fine; ok", "a, b"]}


def test_tab_separated_text_need_not_be_quoted(saved):
    table = read_table(saved('item\ttext\n1\t"Good" film\n2\t"bad\n', "data.tsv"))
    assert table.columns["text"] == ['"Good" film', '"bad']


def test_json_values_stay_as_typed(saved):
    lines = '{"a": 1.10, "b": true, "c": [1, "é"]}\n{"a": 12345678901234567890123, "b": null}'
    assert read_table(saved(lines, "data.jsonl")).columns == {
        "a": ["1.10", "12345678901234567890123"],
        "b": ["true", ""],
        "c": ['[1, "é"]', ""],
    }


def test_rows_are_named_by_the_line_they_start_on(saved):
    table = read_table(saved('Title\n\nitem,text\n1,"a\nb"\n\n2,c\n'))
    assert [table.where(row).rsplit("/")[-1] for row in (0, 1)] == [
        "data.csv, line 4",
        "data.csv, line 7",
    ]


def outcome(text):
    try:
        return parse_delimited(text, "file", ",")[0]
    except InputError as error:
        return str(error)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["a", "item", ",", ",", " ", "\n", "\r\n", "1,b\n"])).map("".join))
def test_quoting_the_header_changes_nothing(body):
    assert outcome("item,text\n" + body) == outcome('"item",text\n' + body)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'a1,;\t|" \n\r', "item", "text", "sep="])).map("".join))
def test_any_text_is_a_table_or_a_refusal(text):
    result = outcome(text)
    assert isinstance(result, str) or len(set(map(len, result.values()))) <= 1


def test_reading_a_file_imports_nothing_heavy(saved):
    script = (
        "import sys; from crowdal.formats.items import read_items; read_items(sys.argv[1]);"
        "print({'pandas', 'polars', 'httpx', 'scipy'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script, saved(CLEAN)], capture_output=True)
    assert run.stdout.strip() == b"set()"
