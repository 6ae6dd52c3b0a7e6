"""A cheap machine first, and people where it cannot be trusted, with no rule that says so.

Everyone here is simulated. The machine costs a fiftieth of a person, is right 85% of the time, and
repeats its mistakes on digits that look alike. Run it with `python examples/cheap_machine.py`.
"""

from dataclasses import replace
from statistics import fmean

from sklearn.datasets import load_digits

from crowdal.learning.features import featurize
from crowdal.money import UNIT
from crowdal.questions.kinds import label_type
from crowdal.simulation.pool import Pool
from crowdal.simulation.spec import Group
from crowdal.simulation.spec_file import load_spec
from crowdal.simulation.study import Study

BUDGET, SEEDS = 80, 3
MACHINE = Group(
    "machine", 0.85, mistakes="content", price=UNIT // 50, seconds=0.2, arrivals_per_hour=36_000
)


def digit_pool():
    pixels, truth = (every[::2] for every in load_digits(return_X_y=True))
    columns = {f"p{n}": [str(value) for value in column] for n, column in enumerate(pixels.T)}
    return Pool(
        ids=[str(item) for item in range(len(truth))],
        label_type=label_type("single-choice", [str(digit) for digit in range(10)]),
        truth={item: str(digit) for item, digit in enumerate(truth)},
        features=featurize(columns),
    )


def main():
    pool, people = digit_pool(), load_spec("mixed")
    crowds = {
        "people alone": people,
        "machine alone": replace(people, groups=(MACHINE,)),
        "machine and people": replace(people, groups=(*people.groups, MACHINE)),
    }
    print(f"Means of {SEEDS} simulated runs with a budget of {BUDGET}:")
    for name, crowd in crowds.items():
        runs = [Study(pool, crowd).run(BUDGET * UNIT, seed) for seed in range(SEEDS)]
        spent = fmean(run.books.spent / UNIT for run in runs)
        right = fmean(pool.score(run.fit.labels) for run in runs)
        print(f"  {name:20} spent {spent:.0f}, {right:.1%} of labels right")


if __name__ == "__main__":
    main()
