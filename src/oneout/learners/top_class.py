"""Estimators whose `predict` is their most probable class, so that one pass gives both."""

from typing import Any

from sklearn.pipeline import Pipeline

KNOWN = {
    ("lightgbm", "LGBMClassifier"),
    ("sklearn", "DecisionTreeClassifier"),
    ("sklearn", "ExtraTreesClassifier"),
    ("sklearn", "HistGradientBoostingClassifier"),
    ("sklearn", "RandomForestClassifier"),
}


def predicts_top_class(estimator: Any) -> bool:
    """Go by the exact type, as a subclass or a wrapper may have a cut-off of its own."""
    while type(estimator) is Pipeline and "predict" not in vars(estimator):
        estimator = estimator[-1]
    name = type(estimator).__module__.partition(".")[0], type(estimator).__name__
    is_patched = "predict" in vars(estimator) or callable(getattr(estimator, "objective", None))
    return name in KNOWN and not is_patched
