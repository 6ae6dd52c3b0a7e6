"""How many answers from the simulated `mixed` crowd it takes, when items have content."""

import common
import numpy as np
from sklearn.metrics import f1_score

from crowdal.engine.policy import Policy
from crowdal.simulation.baselines import Baseline, refit
from crowdal.simulation.pickers import Guided

DIGITS_BUDGET = 1500


class Margin(Guided):
    """The item whose two likeliest classes are closest, from whoever arrives."""

    def _rank(self, item):
        if self._fit is None:
            return super()._rank(item)
        second, first = np.sort(self._fit.probabilities[item])[-2:]
        # The fit knows nothing of tasks given out since, so those items go to the back.
        return float(first - second + self._taken[item] - self._fit.answer_counts[item])


PEERS = {
    "margin sampling, same model": Baseline("Margin sampling", Margin, "crowdal"),
    "IEThresh, same model": "iethresh",
    "selective relabeling, same model": "selective",
    "random items, same model": "random",
}


class Goals:
    """Notes the answers bought when the pool's labels, and the model, were first good enough."""

    def __init__(self, digits):
        self._digits = digits
        self._test = digits.study.pool.features.of(digits.test_content)
        self.labels = self.model = np.inf

    def test_accuracy(self, fit):
        predicted = fit.classifier.predict_proba(self._test).argmax(axis=1)
        return np.mean(predicted == self._digits.test_truth)

    def met(self, count, fit):
        if fit.classifier is None:
            return False
        if self._digits.study.pool.score(fit.labels) >= 0.98:
            self.labels = min(self.labels, count)
        if self.test_accuracy(fit) >= 0.95:
            self.model = min(self.model, count)
        return max(self.labels, self.model) < np.inf


def crowdal_needs(digits, seed, **policy):
    goals = Goals(digits)
    budget = common.answers(DIGITS_BUDGET)
    digits.study.run(budget, seed, Policy(**policy), lambda books, fit: goals.met(len(books), fit))
    return goals


def peer_needs(digits, seed, peer):
    """Scored as often as crowdal refreshes: every ten answers, then every twelfth more."""
    goals, budget = Goals(digits), common.answers(DIGITS_BUDGET)
    books = digits.study.run_baseline(peer, budget, seed).books
    setup = digits.study.setup(budget, seed)
    count = 10
    while count <= len(books) and not goals.met(count, refit(books, setup, "crowdal", count)):
        count += max(10, count // 12)
    return goals


def spread(counts):
    if max(counts) == np.inf:
        return f"not within {DIGITS_BUDGET} in {counts.count(np.inf)} of {len(counts)} runs"
    return f"{np.mean(counts):.0f} ({min(counts)} to {max(counts)})"


def on_budget_rows(pools):
    """The scheduler spends a small budget differently, on fewer checks of annotators."""
    labels = [
        digits.study.pool.score(digits.study.run(common.answers(200), seed).fit.labels)
        for seed, digits in pools
    ]
    model = [
        Goals(d).test_accuracy(d.study.run(common.answers(175), seed, Policy(goal="model")).fit)
        for seed, d in pools
    ]
    yield "labels", 200, common.percent(labels), common.percent(min(labels))
    yield "model", 175, common.percent(model), common.percent(min(model))


def digits_rows(pools):
    for title, policy in ("crowdal", {}), ("crowdal, nobody turned away", {"turn_away": False}):
        labels = [crowdal_needs(digits, seed, **policy).labels for seed, digits in pools]
        model = [crowdal_needs(d, seed, goal="model", **policy).model for seed, d in pools]
        yield title, spread(labels), spread(model)
    for title, peer in PEERS.items():
        goals = [peer_needs(digits, seed, peer) for seed, digits in pools]
        yield title, spread([g.labels for g in goals]), spread([g.model for g in goals])


def text_rows(study, score, per_item, seeds):
    """One run per seed buys the most; a smaller budget is its last refresh within that budget."""
    n_items = len(study.pool.ids)

    def row(title, share, labels):
        return title, f"{share:.2f}", common.percent([score(each) for each in labels])

    runs = [study.run(common.answers(max(per_item) * n_items), seed) for seed in range(seeds)]
    for share in per_item:
        within = [[m for m in run.moments if m.answers <= round(share * n_items)] for run in runs]
        yield row("crowdal", share, [moments[-1].labels for moments in within])
    for title, share in ("random items, same model", max(per_item)), ("overlap, same model", 3):
        budget = common.answers(share * n_items)
        runs = [study.run_baseline("random", budget, seed) for seed in range(seeds)]
        yield row(title, share, [run.fit.labels for run in runs])


def digits_table(_, seeds):
    header = "digits: answers needed for", "98% of the pool right", "95% test accuracy"
    pools = [(seed, common.digits(seed)) for seed in range(seeds)]
    common.print_table(header, digits_rows(pools))
    common.print_table(("goal", "budget", "accuracy", "worst seed"), on_budget_rows(pools))


def banking77_table(data, seeds):
    study = common.simulated(data, "banking77")
    rows = text_rows(study, study.pool.score, (0.25, 0.5, 1), seeds)
    common.print_table(("banking77", "answers per item", "accuracy"), rows)


def sms_spam_table(data, seeds):
    study = common.simulated(data, "sms_spam")
    spam = study.pool.label_type.classes.index("spam")

    def spam_f1(labels):
        return f1_score(study.pool.truth_codes == spam, labels == spam)

    rows = text_rows(study, spam_f1, (1 / 12, 1 / 6), seeds)
    common.print_table(("sms_spam", "answers per item", "spam F1"), rows)


TABLES = {"digits": digits_table, "sms_spam": sms_spam_table, "banking77": banking77_table}

if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(TABLES)}")
    arguments = parser.parse_args()
    for name in arguments.sets or TABLES:
        TABLES[name](arguments.data, arguments.seeds)
