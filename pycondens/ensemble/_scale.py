"""The working scale on which a response is centred."""

from dataclasses import dataclass

import numpy as np

from .._storage import stored


@stored("warp")
@dataclass(frozen=True)
class Warp:
    """The map asinh((t - anchor) / unit), standardised: straight near the anchor, log far off."""

    anchor: float
    unit: float
    mean: float = 0.0
    sd: float = 1.0

    def forward(self, t: np.ndarray) -> np.ndarray:
        return (np.arcsinh((t - self.anchor) / self.unit) - self.mean) / self.sd

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        return -np.log(np.hypot(t - self.anchor, self.unit) * self.sd)

    def inverse(self, y: np.ndarray) -> np.ndarray:
        return self.anchor + self.unit * np.sinh(np.clip(y * self.sd + self.mean, -300, 300))


def candidate_warps(t: np.ndarray, w: np.ndarray) -> list[Warp]:
    """A nearly straight map; then maps that pull in both tails, the upper one, or the lower."""
    low, middle, high = np.quantile(t, [0.001, 0.5, 0.999])
    shapes = [(middle, 30.0), (middle, 2.0)]
    shapes += [(low - unit, unit) for unit in (1.0, 0.3, 0.1)] + [(high + 0.3, 0.3)]
    warps = []
    for anchor, unit in shapes:
        y = Warp(anchor, unit).forward(t)
        mean = np.average(y, weights=w)
        warps.append(Warp(anchor, unit, mean, np.average((y - mean) ** 2, weights=w) ** 0.5 or 1.0))
    return warps
