"""Pictures of predicted distributions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._chart import PALETTE, Axis, Chart, Layer
from ..data import Lattice, Response
from ._distribution import Distribution
from ._joint import JointDistribution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_STEMS = 80  # more would run together, so masses are then joined by a line


def plot_laws(law: Distribution, ax: "Axes | None" = None) -> "Axes":
    """Draw the density, or the masses, of the first few rows."""
    law = law[: len(PALETTE)]
    return laws_chart(law, [f"row {row}" for row in range(len(law))]).draw(ax)


def plot_contours(joint: JointDistribution, ax: "Axes | None" = None) -> "Axes":
    """Draw contours of the first row's joint density of two responses."""
    return contour_chart(joint).draw(ax)


def response_axis(response: Response, *values: np.ndarray) -> Axis:
    """An axis for a response, which shows its levels or else all of `values`."""
    column = response.column
    levels = column.levels or ([False, True] if column.kind == "logical" else [])
    return Axis.of_levels(column.name, levels) if levels else Axis.around(column.name, *values)


def laws_chart(law: Distribution, labels: Sequence[str]) -> Chart:
    """A curve for each row, or stems if the response is discrete."""
    if not 0 < len(law) <= len(PALETTE):
        raise ValueError(f"A plot of densities takes 1 to {len(PALETTE)} rows, not {len(law)}.")
    response, x = law.response, _grid(law, 400, 0.004)
    if isinstance(response.support, Lattice):
        heights = law.pmf(response.label(x)[None])
        step, crowded = np.diff(x).min(), heights.size > _MAX_STEMS
        shifts = (np.arange(len(law)) - (len(law) - 1) / 2) * 0.6 * step / len(law)
        layers = [
            Layer("line", x, height, colour, label)
            if crowded
            else Layer("stems", x + shift, height, colour, label)
            for shift, height, colour, label in zip(shifts, heights, PALETTE, labels, strict=False)
        ]
        y_axis = Axis.around("probability", 0, heights)
        return Chart("", response_axis(response, x - step / 2, x + step / 2), y_axis, layers)
    heights, atoms = law.pdf(x[None]), response.support.atoms
    layers = []
    for height, masses, colour, label in zip(
        heights, law.pmf(atoms[None]), PALETTE, labels, strict=False
    ):
        # A mass and a density share no scale, so the legend gives the masses.
        notes = [f"{mass:.0%} at {atom:g}" for atom, mass in zip(atoms[:3], masses, strict=False)]
        layers.append(Layer("line", x, height, colour, ", ".join([label, *notes])))
    layers.append(Layer("dots", atoms, np.zeros(len(atoms)), "#000000"))
    return Chart("", response_axis(response, x, atoms), Axis.around("density", 0, heights), layers)


def contour_chart(joint: JointDistribution) -> Chart:
    """The outlines of the first row's highest-density regions for its first two responses."""
    if not len(joint):
        raise ValueError("A plot of contours needs a row.")
    joint = JointDistribution(joint._links[:2], joint._z[:1])
    x, y = grids = [_grid(joint.marginal(j), 70, 0.001) for j in range(2)]
    points = zip(joint.names, joint.responses, np.meshgrid(x, y, indexing="ij"), strict=True)
    table = pd.DataFrame({name: response.label(v.ravel()) for name, response, v in points})
    density = joint[np.zeros(len(table), dtype=int)].pdf(table).reshape(len(x), len(y))
    order = np.argsort(-density, axis=None)
    masses = np.cumsum((density * np.outer(np.gradient(x), np.gradient(y))).ravel()[order])
    layers = []
    for level, colour in zip((0.5, 0.8, 0.95), PALETTE, strict=False):
        height = density.ravel()[order[np.searchsorted(masses, level * masses[-1])]]
        layers.append(Layer("contour", x, y, colour, f"{level:.0%}", surface=density / height - 1))
    x_axis, y_axis = map(response_axis, joint.responses, grids)
    return Chart("Highest-density regions", x_axis, y_axis, layers)


def _grid(law: Distribution, size: int, tail: float) -> np.ndarray:
    """Evenly spaced possible values that span the rows' laws, but for a `tail` at each end."""
    support = law.response.support
    if isinstance(support, Lattice) and len(support.values):
        return support.values
    ends = law.invert(np.array([[tail, 1 - tail]]))
    low, high = ends.min(), ends.max()
    if low == high:  # one value holds nearly all the mass
        low, high = (
            max(low - support.scale, support.lower),
            min(high + support.scale, support.upper),
        )
    if isinstance(support, Lattice):
        return np.arange(np.ceil(low), np.floor(high) + 1, np.ceil((high - low) / size))
    return low + (high - low) * (np.arange(size) + 0.5) / size
