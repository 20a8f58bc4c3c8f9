"""Charts. Lines differ in dash as well as in colour, and the colours are Okabe and Ito's."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from landslip.plotting.curves import COLOURS, DASHES, GREY, draw_rate_curves

STYLE: Any = {
    "text.parse_math": False,  # a user's text stays text
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "landslip",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "figure.constrained_layout.use": True,
}


@contextmanager
def house_style(changes: Any = None) -> Iterator[None]:
    with matplotlib.rc_context(STYLE | (changes or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def data_address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def embedded_picture(picture: Image.Image, kind: str, **options: Any) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return data_address(buffer.getvalue(), kind)


def embedded(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return data_address(buffer.getvalue(), "svg+xml")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _numbers(values: Sequence[float | None]) -> np.ndarray:
    return np.array(values, float)


def rate_curves(curves: Mapping[str, Sequence[float]], ground: str, floor: str = "") -> Figure:
    figure = Figure(figsize=(7, 4.2))
    axes = figure.subplots()
    lines = draw_rate_curves(axes, curves, ground, floor)
    figure.legend(lines, [shortened(name, 50) for name in curves], loc="outside right center", fontsize=8)
    return figure


def _bars(axes: Any, names: Sequence[str], values: Any, label: str, errors: Any = None) -> None:
    axes.barh(range(len(names)), values, xerr=errors, color=COLOURS[0], ecolor=GREY)
    axes.set_yticks(range(len(names)), [shortened(name, 42) for name in names])
    axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))


def importance(rows: Sequence[Mapping[str, Any]]) -> Figure:
    figure = Figure(figsize=(7, 0.8 + 0.24 * len(rows)))
    lost, spread = (_numbers([row[key] for row in rows]) for key in ("auc_lost", "sd"))
    _bars(
        figure.subplots(),
        [row["group"] for row in rows],
        lost,
        "Held-out AUC lost when shuffled (± sd over folds)",
        spread,
    )
    return figure


RESPONSES = {"as_found": "ground that has this value", "alone": "all ground, with only this factor changed"}


def _highest_response(curves: Sequence[Mapping[str, Any]]) -> float:
    return 1.08 * np.nanmax([0.01, *(score for curve in curves for key in RESPONSES for score in _numbers(curve[key]))])


def _draw_response(axes: Any, curve: Mapping[str, Any], top: float) -> list[Any]:
    named = isinstance(curve["values"][0], str)
    places = range(len(curve["values"])) if named else curve["values"]
    lines = [
        axes.plot(
            places, _numbers(curve[key]), color=colour, linestyle="" if named else dash, marker=marker,
            markersize=4 if named or len(places) == 1 else 0,
        )[0]
        for key, colour, dash, marker in zip(RESPONSES, COLOURS, DASHES, "os")
    ]  # fmt: skip
    if named:
        axes.set_xticks(places, [shortened(name, 24) for name in curve["values"]], rotation=45, ha="right", fontsize=7)
    else:
        axes.locator_params(nbins=4)
    axes.set(xlabel=shortened(curve["factor"], 26) + (f" ({curve['unit']})" if curve["unit"] else ""), ylim=(0, top))
    return lines


def responses(curves: Sequence[Mapping[str, Any]]) -> Figure:
    """On one axis of scores, which is tall enough for them all."""
    figure = Figure(figsize=(7.5, 0.5 + 2.2 * -(-len(curves) // 3)))
    panels = figure.subplots(-(-len(curves) // 3), 3, sharey=True, squeeze=False).ravel()
    for axes, curve in zip(panels, curves):
        lines = _draw_response(axes, curve, _highest_response(curves))
    for axes in panels[len(curves) :]:
        axes.remove()
    panels[0].set_ylabel("Mean score")
    figure.legend(lines, RESPONSES.values(), loc="outside upper center", ncols=2)
    return figure


def _small_chart(width: float, height: float) -> Any:
    """Narrow enough to read on a phone. Its margins are fixed, which halves the time to draw it."""
    figure = Figure(figsize=(width, height))
    figure.set_layout_engine("none")
    return figure.add_axes((0.72 / width, 0.48 / height, 1 - 0.95 / width, 1 - 0.6 / height))


def response_panels(curves: Sequence[Mapping[str, Any]]) -> Iterator[tuple[Mapping[str, Any], Figure]]:
    """A chart for each factor that is a number. The report lists a factor's classes in a table.

    One figure is redrawn for them all, since making its axes takes as long as saving it.
    """
    axes = _small_chart(2.9, 2.0)
    axes.set_ylabel("Mean score")
    for curve in curves:
        if not isinstance(curve["values"][0], str):
            lines = _draw_response(axes, curve, _highest_response(curves))
            axes.relim()
            axes.autoscale(axis="x")
            yield curve, axes.figure
            for line in lines:
                line.remove()


def compact_rate_curves(curves: Mapping[str, Sequence[float]], ground: str, floor: str = "") -> Figure:
    axes = _small_chart(4.6, 3.7)
    lines = draw_rate_curves(axes, curves, ground, floor)
    axes.legend(
        lines, [shortened(name, 36) for name in curves], loc="lower right", fontsize=8 if len(curves) < 8 else 7
    )
    return axes.figure


def calibration(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> Figure:
    axes, places = _small_chart(4.6, 2.7), range(len(rows))
    expected, observed, low, high = (
        _numbers([row[key] for row in rows]) for key in ("expected", "observed", "low", "high")
    )
    axes.bar(places, expected, 0.6, color="#c9dcea", label="expected, with the 95% range")
    axes.vlines(places, low, high, color=COLOURS[0])
    axes.plot(places, observed, "D", color=COLOURS[1], markersize=5, label="found", clip_on=False)
    axes.set_xticks(places, [name.removeprefix("class ") for name in names[: len(rows)]])
    axes.set(xlabel="Class", ylabel="Held-out landslides", ylim=(0, 1.3 * np.nanmax([1, *high, *observed])))
    axes.legend(loc="upper left", fontsize=8)
    return axes.figure


def differences(methods: Sequence[Mapping[str, Any]]) -> Figure:
    figure = Figure(figsize=(5.6, 0.9 + 0.26 * len(methods)))
    axes = figure.subplots()
    axes.axvline(0, color="#bbbbbb", linewidth=0.8)
    for place, method in enumerate(methods):
        against = method["against_best"]
        axes.plot(against["interval"], [place] * 2, color=COLOURS[0])
        axes.plot(
            against["difference"],
            place,
            "o",
            color=COLOURS[0],
            markerfacecolor=COLOURS[0] if against["distinct"] else "white",
        )
    axes.set_yticks(range(len(methods)), [shortened(method["method"], 30) for method in methods])
    axes.set(xlabel="AUC minus the best method's", ylim=(len(methods) - 0.4, -0.6))
    return figure


def correlations(names: Sequence[str], matrices: Mapping[str, np.ndarray]) -> Figure:
    side = min(2.5 + 0.25 * len(names), 20)
    figure = Figure(figsize=(2 * side, side))
    for axes, (kind, matrix) in zip(figure.subplots(1, 2, sharey=True), matrices.items()):
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        axes.set_xticks(range(len(names)), [shortened(name, 24) for name in names], rotation=90)
        axes.set_yticks(range(len(names)), [shortened(name, 24) for name in names])
        axes.set_title(kind.capitalize())
    figure.colorbar(image, ax=figure.axes, shrink=0.6)
    return figure


def screening_bars(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, min(0.9 + 0.24 * len(table), 60)))
    gini, gain, inflation = figure.subplots(1, 3, sharey=True)
    names = [f"{name} (drop)" if drop else name for name, drop in zip(table["factor"], table["drop"])]
    _bars(gini, names, table["gini_importance"], "Gini importance", table["gini_sd"])
    _bars(gain, names, table["gain_ratio"], "Information gain ratio")
    _bars(inflation, names, np.minimum(table["vif"], 20), "VIF (cut at 20; lines at 5 and 10)")
    for limit in (5, 10):
        inflation.axvline(limit, color=COLOURS[1], linestyle="--", linewidth=0.8)
    return figure
