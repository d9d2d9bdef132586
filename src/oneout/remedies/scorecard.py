"""A scorecard in the place of the user's model. It is convex, so every removal can be proved."""

from oneout.data.dataset import Dataset
from oneout.methods.estimator import scorecard_model
from oneout.methods.model import Model
from oneout.options import Positive
from oneout.remedies.base import Remedy
from oneout.summary import Summary


class Scorecard(Remedy):
    penalty: Positive

    replaces_model = True
    if_constant = "a lower remedy.penalty, or a --threshold that suits a rare outcome"

    def applied(self, model: Model, data: Dataset) -> Model:
        return scorecard_model(data, penalty=self.penalty)

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        return [
            "The model is a scorecard, which adds up points for each column, in the place of the "
            "one given. Its edges and points are learned anew in each retraining."
        ]
