"""Fill in a page's template. Each page is one file that needs no network."""

import datetime
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from landslip._version import __version__
from landslip.io.results_folder import Outputs
from landslip.report import glossary, wording
from landslip.report.paper_sections import paper_sections


def _asset(name: str) -> Markup:
    return Markup(resources.files("landslip.report").joinpath("assets", name).read_text(encoding="utf-8"))


def _number(value: Any, form: str = ".3f") -> str:
    if not isinstance(value, int | float):
        return "–"
    return glossary.rounded(value) if form == "rounded" else format(value, form)


@cache
def _templates() -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("landslip.report", "assets"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"number": _number, "meaning": glossary.meaning}
    pages.globals |= {"asset": _asset, "paper_sections": paper_sections, "version": __version__}
    pages.globals["measures"] = glossary.MEASURES
    return pages


def render(outputs: Outputs, template: str, name: str, **content: Any) -> None:
    content |= {"today": datetime.date.today(), "ground": wording.ground(content["metrics"])}
    outputs.claim([name])
    outputs.path(name).write_text(_templates().get_template(template).render(**content), encoding="utf-8")
