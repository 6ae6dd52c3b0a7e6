"""What 97% costs with a cheap simulated machine beside simulated people, and with people alone."""

from dataclasses import replace

import common
import numpy as np

from crowdal.money import UNIT
from crowdal.simulation.spec import Group

TARGET = 0.97
MISTAKES = ("class", "content", "random")
MACHINE = Group("machine", 0.85, price=UNIT // 50, seconds=0.2, arrivals_per_hour=36_000)
POOLS = ("digits", "sms_spam")


def with_machine(study, mistakes):
    groups = (*study.crowd.groups, replace(MACHINE, mistakes=mistakes))
    return replace(study, crowd=replace(study.crowd, groups=groups))


def cost_of_target(study, seed, held_until=0):
    """The spend from which the target held, up to twice that and at least to `held_until`.

    A first crossing would flatter the machine: accuracy can pass 97% on a few of its answers and
    fall again as it gives more.
    """
    since = np.inf

    def has_held(books, fit):
        nonlocal since
        spent = books.spent / UNIT
        since = min(since, spent) if study.pool.score(fit.labels) >= TARGET else np.inf
        return spent >= max(2 * since, held_until)

    study.run(common.answers(2 * len(study.pool.ids)), seed, watch=has_held)
    return since


def row(name, studies):
    alone = np.mean([cost_of_target(study, seed) for seed, study in enumerate(studies)])
    cells = [name, f"{alone:,.0f}"]
    for mistakes in MISTAKES:
        helped = [with_machine(study, mistakes) for study in studies]
        cost = np.mean([cost_of_target(study, seed, alone) for seed, study in enumerate(helped)])
        cells.append(f"{cost:,.0f} ({cost / alone:.0%})")
    return cells


def studies_of(name, arguments):
    if name == "digits":
        return [common.digits(seed, arguments.people).study for seed in range(arguments.seeds)]
    return [common.simulated(arguments.data, name, arguments.people)] * arguments.seeds


def main():
    parser = common.parser(__doc__, seeds=6)
    parser.add_argument("--pools", nargs="+", default=POOLS, help="digits, or sets under gold/")
    parser.add_argument("--people", default="mixed", help="a preset or a TOML file")
    arguments = parser.parse_args()
    header = ["pool", "people alone", *(f"machine, mistakes: {kind}" for kind in MISTAKES)]
    common.print_table(header, (row(n, studies_of(n, arguments)) for n in arguments.pools))


if __name__ == "__main__":
    main()
