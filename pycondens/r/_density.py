"""A joint density whose copula is selected by R's VineCopula."""

from typing import Any

import numpy as np
from pyvinecopulib import Vinecop

from ..data import Response, Rows
from ..learners.vine._densities import JointEstimator
from ..learners.vine._joint import JointModel, Margins
from ..learners.vine._library_vine import LibraryVine
from ._session import vinecopula
from ._vinecopula import from_rvinematrix


class VineCopulaDensity(JointEstimator):
    """`VineDensity`, with the copula fitted by VineCopula's ``RVineStructureSelect``.

    The margins and all methods are those of `VineDensity`, so the two compare like for like. R
    is needed only to fit, and rpy2 calls it from the main thread only.

    Parameters
    ----------
    controls : dict, optional
        Arguments of ``RVineStructureSelect``, such as ``{"familyset": [1, 3], "trunclevel": 2}``.
    discrete, bounds, atoms, n_jobs, random_state
        As for `VineDensity`.
    """

    def __init__(
        self,
        controls: dict[str, Any] | None = None,
        *,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _fit_model(
        self, columns: list[Response], t: np.ndarray, rows: Rows, rng: np.random.Generator
    ) -> JointModel:
        if len(columns) < 2:
            raise ValueError("VineCopula needs `X` to have at least two columns.")
        margins, u = Margins.fit(columns, t, rows.weights, rng)
        controls = {
            name: np.asarray(value, dtype=float) if isinstance(value, list | tuple) else value
            for name, value in (self.controls or {}).items()
        }
        if np.ptp(rows.weights):
            controls["weights"] = rows.weights
        selected = vinecopula("RVineStructureSelect", u.T.copy(), **controls)
        return JointModel(margins, [LibraryVine.from_vinecop(from_rvinematrix(selected))])

    def to_vinecop(self) -> Vinecop:
        """Export the copula."""
        return self._model.vines[0].to_vinecop(self.order_.tolist())
