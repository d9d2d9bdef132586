"""Getting probabilities and decisions from an estimator without doing its work twice."""

from typing import Any

from sklearn.pipeline import Pipeline

from oneout.learners.copies import own_copy

KNOWN = {
    ("lightgbm", "LGBMClassifier"),
    ("sklearn", "DecisionTreeClassifier"),
    ("sklearn", "ExtraTreesClassifier"),
    ("sklearn", "HistGradientBoostingClassifier"),
    ("sklearn", "RandomForestClassifier"),
}


def last_step(estimator: Any, features: Any) -> tuple[Any, Any]:
    """Return a plain pipeline's last step and what that gets. Any other model stays whole."""
    if type(estimator) is not Pipeline or {"predict", "predict_proba"} & set(vars(estimator)):
        return estimator, features
    inputs = own_copy(features)
    for _, step in estimator.steps[:-1]:
        inputs = inputs if step in (None, "passthrough") else step.transform(inputs)
    # What is no table, such as a generator, may not be good for two calls.
    return last_step(estimator[-1], inputs) if hasattr(inputs, "shape") else (estimator, features)


def predicts_top_class(estimator: Any) -> bool:
    """Go by the exact type, as a subclass or a wrapper may have a cut-off of its own."""
    name = type(estimator).__module__.partition(".")[0], type(estimator).__name__
    is_patched = "predict" in vars(estimator) or callable(getattr(estimator, "objective", None))
    return name in KNOWN and not is_patched
