"""The demo's pool and crowd, and the runs that it compares."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

from crowdal.campaigns.campaign import Campaign
from crowdal.formats.items import read_items
from crowdal.learning.features import featurize
from crowdal.money import UNIT
from crowdal.questions.kinds import label_type
from crowdal.simulation.baselines import BASELINES, run_baseline
from crowdal.simulation.crowds import SimulatedCrowd
from crowdal.simulation.run import Setup
from crowdal.simulation.spec import Change, CrowdSpec, Group

CLASSES = [str(digit) for digit in range(10)]
IMAGES = 1000
BUDGET = 400
OVERLAP = 3
CROWD = CrowdSpec(
    (
        Group("expert", 0.95, count=2),
        Group("average", 0.75, count=3),
        Group("spammer", "random", count=2),
        Group("tiring", 0.95, drift=(Change(0.2, after=40, over=10),), arrivals_per_hour=240),
    )
)


@dataclass(frozen=True)
class Result:
    method: str
    answers: int
    accuracy: float


class Demo:
    """Keeps its images and its database in `folder`."""

    def __init__(self, folder: Path) -> None:
        digits = load_digits()
        self.truth = digits.target[:IMAGES]
        self.database_url = f"sqlite:///{folder / 'demo.db'}"
        self._images = folder / "images"
        self._images.mkdir()
        for number, ink in enumerate(digits.images[:IMAGES]):
            shades = np.round(255 - ink * 255 / 16).astype(np.uint8)
            Image.fromarray(shades).save(self._images / f"{number:04}.png")
        self.crowd = SimulatedCrowd(CROWD, self.truth, CLASSES)
        self.campaign = Campaign.create(
            "digits", self._images, CLASSES, BUDGET, db=self.database_url, question="Which digit?"
        )

    def label(self, on_answer: Callable[[], None]) -> Result:
        """Let the crowd work on the campaign until it is done."""
        campaign, names = self.campaign, self.crowd.names
        for name in names:
            campaign.add_annotator(name)
        answered: Counter[int] = Counter()
        for now, who in self.crowd.arrivals():
            reply = campaign.next_task(names[who])
            if task := reply.get("task"):
                item = int(Path(campaign.item_of(task["id"])).stem)
                said = self.crowd.reply(who, item, answered[who], now)
                assert said is not None, "Nobody in this crowd abandons a task."
                campaign.answer(names[who], task["id"], said.value, next=False)
                answered[who] += 1
                on_answer()
            elif reply["status"] == "done" and campaign.status()["state"] == "done":
                break
        right = campaign.labels()["label"].to_numpy() == self.truth.astype(str)
        return Result("crowdal", answered.total(), float(right.mean()))

    def baselines(self, answers: int) -> list[Result]:
        """The same crowd under fixed overlap, and asked about as many random items."""
        kind = label_type("single-choice", CLASSES)
        features = featurize(read_items(self._images).content(["image"]))
        budgets = {"random": answers, "majority": OVERLAP * len(self.truth)}
        results = []
        for name, budget in budgets.items():
            run = run_baseline(name, self.crowd, Setup(kind, budget * UNIT, features=features))
            accuracy = float(np.mean(run.fit.labels == self.truth))
            results.append(Result(BASELINES[name].title, len(run.books), accuracy))
        return results
