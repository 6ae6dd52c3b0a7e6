from collections import Counter

import numpy as np
import pytest

from crowdal.money import UNIT
from crowdal.simulation.comparison import Contender, Trial
from crowdal.simulation.pool import read_pool
from crowdal.simulation.spec import Group
from crowdal.simulation.study import Study
from tests.support.studies import small_log, study_of, with_content, write_rows

MIXED = study_of(Group("good", 0.95, count=5), Group("spammer", "random", count=3), items=150)


def test_overlap_spreads_answers_evenly_and_turns_nobody_away():
    run = MIXED.run_baseline("majority", 375 * UNIT)
    assert Counter(run.fit.answer_counts.tolist()) == {2: 75, 3: 75}
    assert run.turned_away == 0


def test_overlap_stays_even_in_a_replay(tmp_path):
    study = Study(read_pool(write_rows(tmp_path / "log.csv", small_log()[0])))
    assert set(study.run_baseline("dawid-skene", 90 * UNIT).fit.answer_counts) == {3}


def test_the_overlap_baselines_differ_only_in_inference():
    runs = [MIXED.run_baseline(name, 450 * UNIT) for name in ("majority", "dawid-skene", "random")]
    assert runs[0].books.value == runs[1].books.value == runs[2].books.value
    majority, dawid_skene, same_model = (MIXED.pool.score(run.fit.labels) for run in runs)
    assert majority < min(dawid_skene, same_model)


def test_tied_votes_do_not_all_go_to_the_first_class():
    study = study_of(Group("right", 1), Group("wrong", 0), shares=(0.9, 0.1))
    labels = study.run_baseline("majority", 200 * UNIT).fit.labels
    assert labels.mean() == pytest.approx(0.5, abs=0.15)


def test_checkpoints_fit_only_what_had_been_bought_and_leave_the_end_alone():
    run = MIXED.run_baseline("random", 200 * UNIT, checkpoints=[0, 50 * UNIT])
    assert [(m.spent, np.sum(m.labels >= 0)) for m in run.moments] == [
        (0, 0),
        (50 * UNIT, 50),
        (200 * UNIT, 150),
    ]
    assert np.array_equal(run.fit.labels, MIXED.run_baseline("random", 200 * UNIT).fit.labels)


def test_selective_relabeling_returns_to_disputed_items():
    run = MIXED.run_baseline("selective", 450 * UNIT)
    given = {}
    for item, value in zip(run.books.item, run.books.value, strict=True):
        given.setdefault(item, []).append(value)
    disputed = [len(values) for values in given.values() if len(set(values[:2])) > 1]
    agreed = [len(values) for values in given.values() if len(set(values[:2])) == 1]
    assert len(given) == 150 and np.mean(disputed) > np.mean(agreed) + 1


def test_iethresh_stops_asking_spammers():
    run, groups = MIXED.run_baseline("iethresh", 450 * UNIT), MIXED.source(0).groups
    late = Counter(groups[who].name for who in run.books.annotator[-200:])
    assert late["spammer"] < 20 and run.turned_away > 50


@pytest.mark.parametrize("name", ["random", "selective", "iethresh"])
def test_baselines_with_the_model_label_what_nobody_saw(name):
    study = with_content(study_of(Group("good", 0.95, count=3)))
    assert study.pool.score(study.run_baseline(name, 60 * UNIT).fit.labels) > 0.9


def test_a_lucky_peak_does_not_count_as_matching():
    trial = Trial(0, 40, 40, "budget", 40, 0, 1, [0, 10, 20, 30, 40], [0, 0.9, 0.7, 0.8, 0.85])
    contender = Contender("crowdal", "crowdal", [trial])
    assert (contender.spend_to_hold(0.8), contender.spend_to_hold(0.9)) == (30, None)
