"""Does the model learn one annotator's mistakes and then confirm them?

A simulated machine labels every item and gets 15% wrong: either at random, or always on the same
kind of content. Simulated people, right 90% of the time, also answer a random share of the items.
"""

import common
import numpy as np

from crowdal.inference.answers import Answers

MACHINE_ERROR, PERSON_ERROR, PEOPLE = 0.15, 0.1, 6


def answers_to(digits, by_content, checked, seed):
    rng = np.random.default_rng([seed, 1])
    truth, pixels = digits.study.pool.truth_codes, digits.pool_pixels
    n_items = len(truth)
    blindness = pixels @ rng.normal(size=pixels.shape[1]) if by_content else rng.random(n_items)
    fails = blindness > np.quantile(blindness, 1 - MACHINE_ERROR)
    shift = 1 if by_content else rng.integers(1, 10, n_items)
    asked = rng.permutation(n_items)[: round(checked * n_items)]
    slips = (rng.random(len(asked)) < PERSON_ERROR) * rng.integers(1, 10, len(asked))
    order = rng.permutation(n_items + len(asked))
    item = np.r_[np.arange(n_items), asked]
    annotator = np.r_[np.zeros(n_items, int), 1 + rng.integers(PEOPLE, size=len(asked))]
    label = (truth[item] + np.r_[fails * shift, slips]) % 10
    return Answers(item[order], annotator[order], label[order], n_items, 1 + PEOPLE, 10)


def judge(digits, by_content, checked, seed):
    pool, answers = digits.study.pool, answers_to(digits, by_content, checked, seed)
    fit = pool.label_type.fitter(seed=seed).fit(answers, pool.features)
    right = fit.labels == pool.truth_codes
    confirmed = ~right & (fit.confidence > 0.99)
    return right.mean(), fit.confidence.mean(), confirmed.mean(), fit.skills.accuracy[0]


def rows(seeds):
    pools = [common.digits(seed) for seed in range(seeds)]
    for by_content in (True, False):
        for checked in (0, 0.05, 0.3):
            results = [judge(pool, by_content, checked, seed) for seed, pool in enumerate(pools)]
            mistakes = "go with content" if by_content else "random"
            yield mistakes, f"{checked:.0%}", *map(common.percent, np.transpose(results))


if __name__ == "__main__":
    header = "machine's mistakes", "checked by people", "labels right", "mean confidence"
    common.print_table(
        (*header, "wrong, yet 99% sure", "machine's estimated accuracy"),
        rows(common.parser(__doc__).parse_args().seeds),
    )
