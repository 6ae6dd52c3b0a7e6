"""What every aggregator offers. It follows scikit-learn's conventions without importing it."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, Self

from crowdal.arrays import Bools, Floats, Ints
from crowdal.errors import InputError
from crowdal.inference.answers import Answers
from crowdal.inference.skills import Skills


class Learned:
    # (n_items, K)
    probabilities_: Floats
    # (n_items, K): each class's likelihood from the answers alone. Rows sum to one.
    evidence_: Floats
    class_prior_: Floats
    # (n_items,): asked enough, and still split.
    ambiguous_: Bools
    # (n_items,): P(hard). All zeros where items do not measurably differ in difficulty.
    hardness_: Floats
    skills_: Skills
    n_iter_: int
    converged_: bool


@dataclass(eq=False)
class Aggregator(Learned, ABC):
    """No aggregator here draws random numbers, so `random_state` changes nothing."""

    random_state: int = 0
    warm_start: bool = False

    @abstractmethod
    def fit(
        self,
        answers: Answers,
        prior: Floats | None = None,
        known: Ints | None = None,
        groups: Ints | None = None,
    ) -> Self:
        """Infer every item's class.

        prior   (n_items, K) from the items' content, made without their own answers. It takes
                the place of the class frequencies.
        known   (n_items,) the true class, or -1
        groups  (n_annotators,) those who share a number, other than -1, are not independent
        """

    @property
    def plain_evidence_(self) -> Floats:
        """`evidence_` without the doubt that no further answer could remove."""
        return self.evidence_

    def predict_proba(self) -> Floats:
        return self.probabilities_

    def predict(self) -> Ints:
        labels: Ints = self.probabilities_.argmax(axis=1)
        return labels

    def fit_predict(self, answers: Answers, **anchors: Any) -> Ints:
        return self.fit(answers, **anchors).predict()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self)

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - self.get_params().keys():
            raise InputError(f"No parameter {name!r}; there are {', '.join(self.get_params())}.")
        vars(self).update(params)
        return self
