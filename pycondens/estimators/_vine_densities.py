"""The joint estimators: one vine, or a forest."""

from typing import Any

from ..learners.vine import JointModel, JointVineLearner, VineControls
from ..storage import stored
from ._forest import VineForest
from ._joint import JointEstimator, SingleVine


@stored("VineDensity")
class VineDensity(SingleVine):
    """A joint density from kernel margins and one vine copula.

    Parameters
    ----------
    family_set, trunc_lvl, structure
        As for `VineRegressor`; a structure's variables are the columns of `X`.
    discrete, bounds, atoms, n_jobs, random_state
        See `JointEstimator`.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    >>> density = VineDensity().fit(X)
    >>> density.cdf([[0.0, 0.0]]).round(1)
    array([0.4])
    >>> density.to_vinecop().dim
    2
    """

    def __init__(
        self,
        *,
        family_set: Any = None,
        trunc_lvl: int | None = None,
        structure: Any = None,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _learner(self) -> JointVineLearner:
        controls = VineControls.checked(self.family_set, self.trunc_lvl, self.structure)
        return JointVineLearner(controls)


@stored("VineForestDensity")
class VineForestDensity(VineForest, JointEstimator):
    """A joint density that averages many vines with random structures.

    Parameters
    ----------
    base_params : dict, optional
        ``family_set`` and ``trunc_lvl`` for each vine.
    n_vines, vines_sampling, bootstrap, val_fraction, best_only, method, alpha, add_dissmann, cv
        As for `VineForestRegressor`, whose fitted attributes it shares.
    discrete, bounds, atoms, n_jobs, random_state
        See `JointEstimator`.

    Examples
    --------
    >>> from pycondens.datasets import load_concrete
    >>> forest = VineForestDensity(n_vines=5, random_state=0).fit(load_concrete())
    >>> forest.sample(100, random_state=0).shape
    (100, 9)
    """

    _vine_class = VineDensity

    def __init__(
        self,
        base_params: dict[str, Any] | None = None,
        *,
        n_vines: int = 50,
        vines_sampling: str = "uniform",
        bootstrap: bool = True,
        val_fraction: float = 0.25,
        best_only: bool = False,
        method: str = "da_mcs_marg",
        alpha: float = 0.05,
        add_dissmann: bool = True,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _learner(self) -> JointVineLearner:
        return JointVineLearner(*self._controls())

    def _holding(self, model: JointModel) -> dict[str, Any]:
        return {"model_": model}
