import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdal.errors import InputError
from crowdal.money import UNIT
from crowdal.questions.kinds import label_type
from crowdal.questions.single_choice import SingleChoice


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        (["a"], "from 2 to 1000"),
        ([str(n) for n in range(1001)], "not 1001"),
        (["a", "b", "a "], "twice"),
        (["Cat", "cat"], "only in case"),
        (["a", " "], "empty"),
    ],
)
def test_bad_classes_are_refused(classes, cause):
    with pytest.raises(InputError, match=cause):
        SingleChoice(classes)


def test_an_unknown_kind_or_method_names_the_known_ones():
    with pytest.raises(InputError, match="single-choice"):
        label_type("essay", ["a", "b"])
    with pytest.raises(InputError, match="dawid-skene"):
        SingleChoice(["a", "b"]).fitter("guess")


@pytest.mark.parametrize("raw", ["7", "na", "", 7, None, ["NA"], "x\n" * 1000])
def test_a_bad_label_gets_one_short_line_that_names_the_classes(raw):
    with pytest.raises(InputError, match="007, NA") as refusal:
        SingleChoice(["007", "NA"]).parse(raw)
    assert "\n" not in str(refusal.value)
    assert len(str(refusal.value)) < 200


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.text().map(str.strip).filter(bool), min_size=2, unique_by=str.casefold))
def test_any_label_text_survives_as_typed(classes):
    kind = SingleChoice(classes)
    values = [kind.parse(f" {name} ") for name in classes]
    assert [kind.to_cell(value) for value in values] == classes
    assert kind.encode(values).tolist() == list(range(len(classes)))


def test_a_missing_label_scores_as_wrong():
    assert SingleChoice(["a", "b"]).score(["a", "", "b", "b"], ["a", "a", "a", "b"]) == 0.5


def test_a_named_class_overrides_the_wildcard():
    kind = SingleChoice(["a", "b", "c"])
    costs = kind.cost_matrix({"a": {"b": 9, "*": 5}, "*": {"c": 2}})
    np.testing.assert_array_equal(costs, [[0, 9, 5], [UNIT, 0, 2], [UNIT, UNIT, 0]])
    with pytest.raises(InputError, match="'d' is not one of the classes"):
        kind.cost_matrix({"d": {"*": 1}})


def test_checking_labels_loads_no_heavy_library():
    code = "import sys, crowdal.questions.kinds, crowdal.questions.fit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "pandas"} & set(loaded)
