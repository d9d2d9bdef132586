"""The templates, with the filters that every report uses."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from oneout.formatting import amount, percent
from oneout.reports import fairness_wording, gate, reading, remedies, stability_wording, wording


def render(template: str, **values: Any) -> bytes:
    """Return a page as UTF-8, with every value escaped."""
    templates = Environment(
        loader=PackageLoader("oneout.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "amount": amount,
        "percent": percent,
        "number": "{:,}".format,
        "attack": wording.attack,
    }
    templates.filters |= {"measure": wording.measure, "measure_name": wording.measure_name}
    templates.globals |= {"fairness": fairness_wording, "reading": reading, "wording": wording}
    templates.globals |= {"remedies": remedies, "stability": stability_wording, "gate": gate}
    return templates.get_template(template).render(**values).encode()


def framed(page: bytes, title: str) -> str:
    """Return a page as an element that a notebook can show."""
    frame = 'sandbox="allow-scripts" width="100%" height="700" frameborder="0"'
    return f'<iframe title="{title}" {frame} srcdoc="{escape(page.decode())}"></iframe>'
