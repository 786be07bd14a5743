"""The working scale on which a response is centred."""

from dataclasses import dataclass, replace

import numpy as np

from ..storage import stored

# The candidates' units, in robust standard deviations. Tuned on the benchmark tables.
_SYMMETRIC_UNITS = (30.0, 2.0)  # anchored at the median; the first is nearly straight
_RIGHT_SKEWED_UNITS = (1.0, 0.3, 0.1)  # anchored that far below the data
_LEFT_SKEWED_UNIT = 0.3  # and above them
_EXTREMES = (0.001, 0.999)  # the quantiles at which the data are taken to end


@stored("working-scale")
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

    def _inverse_slope(self, t: np.ndarray) -> np.ndarray:
        """Valid within the limits."""
        return np.sqrt((t - self.anchor) ** 2 + self.unit**2) * self.sd

    def forward(self, t: np.ndarray) -> np.ndarray:
        inside = np.clip(t, *self.limits)
        curve = (np.arcsinh((inside - self.anchor) / self.unit) - self.mean) / self.sd
        return curve + (t - inside) / self._inverse_slope(inside)

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        return -np.log(self._inverse_slope(np.clip(t, *self.limits)))

    def inverse(self, y: np.ndarray) -> np.ndarray:
        inside = np.clip(y, *self.forward(np.array(self.limits)))
        t = self.anchor + self.unit * np.sinh(inside * self.sd + self.mean)
        return t + (y - inside) * self._inverse_slope(t)


def candidate_scales(t: np.ndarray, w: np.ndarray) -> list[WorkingScale]:
    """A nearly straight map; then maps that pull in both tails, the upper one, or the lower."""
    median, low, high = np.quantile(t, [0.5, *_EXTREMES])
    shapes = [
        *((median, unit) for unit in _SYMMETRIC_UNITS),
        *((low - unit, unit) for unit in _RIGHT_SKEWED_UNITS),
        (high + _LEFT_SKEWED_UNIT, _LEFT_SKEWED_UNIT),
    ]
    scales = []
    for anchor, unit in shapes:
        raw = WorkingScale(anchor, unit, (t.min(), t.max()))
        y = raw.forward(t)
        mean = np.average(y, weights=w)
        sd = np.average((y - mean) ** 2, weights=w) ** 0.5
        scales.append(replace(raw, mean=mean, sd=sd or 1.0))
    return scales
