"""Estimators that only partly keep to scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
import torch
from catboost import CatBoostClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from skorch import NeuralNetClassifier
from xgboost import XGBClassifier

import oneout
from oneout.members import as_on_a_worker

from refit_loop import TRAIN, assert_flips_of_a_refit_loop, audited

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(60, 3)).astype(np.float32), RANDOM.integers(2, size=60)
WORDS = np.array(["no", "yes"])
FRAME = pd.DataFrame({"income": X[:, 0], "job": RANDOM.choice(["cook", "nurse", "pilot"], 60)})


@pytest.mark.parametrize("steps", [[], [FunctionTransformer()]], ids=["bare", "in a pipeline"])
def test_catboost_with_categories(steps):
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = CatBoostClassifier(5, depth=3, cat_features=["job"], random_seed=1, **quiet)
    model = make_pipeline(*steps, model) if steps else model
    result = audited(model, FRAME, WORDS[Y])
    assert_flips_of_a_refit_loop(result, model, FRAME, WORDS[Y])
    fitted = audited(model.fit(FRAME[:TRAIN], WORDS[Y][:TRAIN]), FRAME, WORDS[Y], 1)
    assert fitted.summary["fitted"]["differ"] == 0
    oneout.PartitionedClassifier(model, 2).fit(FRAME, Y).predict(FRAME)


@pytest.mark.parametrize("labels", [WORDS, np.array([1, 2])], ids=str)
def test_xgboost_with_any_labels(labels):
    model = make_pipeline(StandardScaler(), XGBClassifier(n_estimators=4, n_jobs=1))
    result = audited(model, X, labels[Y])
    assert_flips_of_a_refit_loop(result, model, X, Y)
    decisions = labels[model.fit(X[:TRAIN], Y[:TRAIN]).predict(X)]
    assert list(result.score(X)["decision"]) == list(map(str, decisions))


def notebook_module():
    """As in a notebook, no other process can import the class."""

    class Layers(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(3, 2)

        def forward(self, rows):
            return self.layer(rows).softmax(-1)

    return Layers


def test_skorch_with_a_class_from_a_notebook(tmp_path):
    model = NeuralNetClassifier(notebook_module(), max_epochs=4, lr=1, verbose=0)
    result = audited(model, X, WORDS[Y])
    with as_on_a_worker():
        flips = assert_flips_of_a_refit_loop(result, model, X, Y, lambda: torch.manual_seed(0))
    stored = oneout.load(result.save(tmp_path / "audit"), trust_model=True)
    assert list(stored.score(X[TRAIN:])["flips"]) == list(flips[TRAIN:])


def test_a_fitted_skorch_network_is_audited_unless_its_module_holds_the_weights(monkeypatch):
    def fitted(module):
        torch.manual_seed(0)
        return NeuralNetClassifier(module, max_epochs=2, verbose=0).fit(X[:TRAIN], Y[:TRAIN])

    layers = notebook_module()
    layers.__module__, layers.__qualname__ = "__main__", "Layers"
    monkeypatch.setattr("__main__.Layers", layers, raising=False)
    model = fitted(layers)
    assert audited(model, X, Y, 1).summary["fitted"]["differ"] == 0
    assert model.cuda_dependent_attributes_
    with pytest.raises(oneout.InputError, match="weights that have seen everyone"):
        audited(fitted(notebook_module()()), X, Y, 1)
