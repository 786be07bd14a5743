"""The working scale on which a response is centred."""

from dataclasses import dataclass, replace

import numpy as np

from ..storage import stored


@stored("warp")
@dataclass(frozen=True)
class WorkingScale:
    """The map asinh((t - anchor) / unit), standardised: straight near the anchor, log far off.

    Beyond the `limits` of the data it goes on straight. Otherwise the far tail of a residual
    would be exponentiated, and would swamp the mean.
    """

    anchor: float
    unit: float
    limits: tuple[float, float]
    mean: float = 0.0
    sd: float = 1.0

    def _run(self, t: np.ndarray) -> np.ndarray:
        """The inverse of the slope, within the limits."""
        return np.sqrt((t - self.anchor) ** 2 + self.unit**2) * self.sd

    def forward(self, t: np.ndarray) -> np.ndarray:
        inside = np.clip(t, *self.limits)
        curve = (np.arcsinh((inside - self.anchor) / self.unit) - self.mean) / self.sd
        return curve + (t - inside) / self._run(inside)

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        return -np.log(self._run(np.clip(t, *self.limits)))

    def inverse(self, y: np.ndarray) -> np.ndarray:
        inside = np.clip(y, *self.forward(np.array(self.limits)))
        t = self.anchor + self.unit * np.sinh(inside * self.sd + self.mean)
        return t + (y - inside) * self._run(t)


def candidate_warps(t: np.ndarray, w: np.ndarray) -> list[WorkingScale]:
    """A nearly straight map; then maps that pull in both tails, the upper one, or the lower."""
    low, middle, high = np.quantile(t, [0.001, 0.5, 0.999])
    shapes = [(middle, 30.0), (middle, 2.0)]
    shapes += [(low - unit, unit) for unit in (1.0, 0.3, 0.1)] + [(high + 0.3, 0.3)]
    warps = []
    for anchor, unit in shapes:
        raw = WorkingScale(anchor, unit, (t.min(), t.max()))
        y = raw.forward(t)
        mean = np.average(y, weights=w)
        warps.append(
            replace(raw, mean=mean, sd=np.average((y - mean) ** 2, weights=w) ** 0.5 or 1.0)
        )
    return warps
