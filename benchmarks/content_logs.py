"""What item content adds on real crowd logs: in aggregation, and in a replay."""

import common
import numpy as np

from crowdal.inference.answers import Answers
from crowdal.learning.features import featurize

SETS = ("music_genre", "sentiment_polarity", "sentiment_timed", "weather_timed", "medical_treat")


def subsample(pool, per_item, seed):
    """At most `per_item` of each item's answers, drawn at random, in the log's order."""
    log = pool.log
    order = np.lexsort((np.random.default_rng(seed).random(len(log.item)), log.item))
    place = np.arange(len(order)) - np.searchsorted(log.item[order], log.item[order])
    rows = np.sort(order[place < per_item])
    labels = pool.label_type.encode(log.value)[rows]
    sizes = log.n_items, len(log.names), len(pool.label_type.classes)
    return Answers(log.item[rows], log.annotator[rows], labels, *sizes)


def accuracy_on_answered(pool, answers, features, seed):
    """Unanswered items are left out, since without content they get no label at all."""
    fit = pool.label_type.fitter(seed=seed).fit(answers, features)
    values = fit.label_values()
    return np.mean([values[i] == true for i, true in pool.truth.items() if fit.answer_counts[i]])


def aggregation_rows(data, names, seeds):
    for name in names:
        pool = common.replay(data, name, content=True).pool
        noise = np.random.default_rng(0).normal(size=(10, len(pool.ids)))
        useless = featurize(common.pixel_columns(noise.T))
        for per_item in (1, 2, 3, np.inf):
            samples = [subsample(pool, per_item, seed) for seed in range(seeds)]
            without, with_content, with_noise = (
                np.array(
                    [accuracy_on_answered(pool, a, features, s) for s, a in enumerate(samples)]
                )
                for features in (None, pool.features, useless)
            )
            columns = without, with_content, with_content - without, with_noise - without
            yield name, "all" if per_item == np.inf else per_item, *map(common.percent, columns)


def replay_rows(data, seeds):
    study = common.replay(data, "sentiment_polarity", content=True)
    blind = common.replay(data, "sentiment_polarity")

    def row(title, per_item, run):
        runs = [run(common.answers(per_item * len(study.pool.ids)), seed) for seed in range(seeds)]
        return title, per_item, common.percent([study.pool.score(r.fit.labels) for r in runs])

    yield row("crowdal with the text", 2, study.run)
    yield row("crowdal without the text", 2, blind.run)
    yield row("overlap, same model", 2, lambda *run: study.run_baseline("random", *run))
    yield row("overlap, majority vote", 3, lambda *run: study.run_baseline("majority", *run))


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"replay, or any of {', '.join(SETS)}")
    arguments = parser.parse_args()
    parts = arguments.parts or (*SETS, "replay")
    common.print_table(
        ("log", "answers per item", "without content", "with", "gain", "gain from noise columns"),
        aggregation_rows(arguments.data, [p for p in parts if p != "replay"], arguments.seeds),
    )
    if "replay" in parts:
        common.print_table(
            ("method", "answers per item", "accuracy"), replay_rows(arguments.data, arguments.seeds)
        )
