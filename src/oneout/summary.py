"""The type of an audit's summary."""

from collections.abc import Mapping
from typing import Any

Summary = Mapping[str, Any]
Settings = dict[str, Any]
"""The keys that can change a result, with their values, as on the command line."""
About = dict[str, Any]
Selection = dict[str, Any]
