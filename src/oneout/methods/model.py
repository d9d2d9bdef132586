"""The two kinds of model that can be audited."""

from oneout.methods.estimator import Estimator
from oneout.methods.network import Network

Model = Estimator | Network
