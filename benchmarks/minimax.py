"""The minimax estimator: its rate, its selection, and its loss and speed beside statsmodels.

python benchmarks/minimax.py [rates] [selection] [accuracy] [others] [cv_ml] [million]
"""

import itertools
import warnings
from collections.abc import Callable

import numpy as np
from common import clock, main
from scipy import stats
from sklearn.model_selection import PredefinedSplit
from statsmodels.nonparametric.kernel_density import KDEMultivariateConditional

from pycondens import MinimaxRegressor
from pycondens.assess import l1_loss
from pycondens.datasets import KNOWN_DENSITIES, KnownDensity, interior_density, known_density

SIX = [known_density(name) for name in KNOWN_DENSITIES]
CUBE = {"bounds": (0, 1), "covariate_bounds": (0, 1)}


def normal_covariates(name: str, d: int, law: Callable) -> KnownDensity:
    def draw(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        z = rng.normal(size=(n, d))
        return z, law(*z.T).rvs(n, random_state=rng)[:, None]

    return KnownDensity(name, 1, d, draw, lambda z, x: law(*z.T).pdf(x[:, 0]))


OTHERS = [
    normal_covariates("cusp", 1, lambda z: stats.laplace(np.abs(z), 0.4)),
    normal_covariates("fan", 1, lambda z: stats.uniform(0, np.exp(z / 2))),
    normal_covariates("skew", 1, lambda z: stats.skewnorm(4 * z)),
    normal_covariates("fork", 1, lambda z: stats.dgamma(1 + 6 * stats.norm.cdf(z))),
    normal_covariates("ridge", 2, lambda a, b: stats.logistic(np.sin(a + b), 0.25)),
    normal_covariates("life", 4, lambda a, b, *_: stats.weibull_min(1.5, 0, np.exp(a - b / 2))),
]


def scorer(truth: KnownDensity, n_draws: int = 20_000) -> Callable:
    """The L1 loss of a fit, ours or statsmodels', on one fixed set of fresh draws."""
    X, y = truth.sample(n_draws, random_state=2**20)
    p = truth.pdf(X, y)

    def loss(fit: object) -> float:
        if isinstance(fit, MinimaxRegressor):
            return l1_loss(fit.predict_distribution(X), y, p)
        with np.errstate(all="ignore"):  # far from all rows, statsmodels gives 0 / 0
            return 2 * np.maximum(1 - np.nan_to_num(fit.pdf(y, X)) / p, 0).mean()

    return loss


def peer(X: np.ndarray, y: np.ndarray, bw: str) -> KDEMultivariateConditional:
    with warnings.catch_warnings(action="ignore"):
        return KDEMultivariateConditional(y, X, "c" * (y.size // len(y)), "c" * X.shape[1], bw)


def rates() -> None:
    """Slopes of log loss on log n, with β = 2, γ = 1 and constants tuned once at n = 10,000."""
    sizes = np.logspace(3, 6, 7).round().astype(int)
    interior = [interior_density(d_x, d_z) for d_x, d_z in ((1, 1), (1, 2), (2, 1))]
    for truth in (*interior, known_density("wave")):
        d_x, d_z = truth.n_responses, truth.n_covariates
        power = -1 / (d_x / 2 + d_z + 2)

        def risk(n: int, m: float, h: float, seeds: range, truth=truth, power=power) -> float:
            rate, loss = (n / 10_000) ** power, scorer(truth, 5000)
            estimator = MinimaxRegressor(m=round(m / rate), h=h * rate**0.5, **CUBE)
            return np.mean([loss(estimator.fit(*truth.sample(n, seed))) for seed in seeds])

        grid = itertools.product((4, 6, 8, 11, 16, 22), (0.05, 0.07, 0.1, 0.14))
        m, h = min(grid, key=lambda pair: risk(10_000, *pair, range(100, 102)))
        risks = [risk(n, m, h, range(8 if n < 50_000 else 2)) for n in sizes]
        slope = np.polyfit(np.log(sizes), np.log(risks), 1)[0]
        print(
            f"{truth.name} ({d_x}, {d_z}): slope {slope:.3f}, theory {power:.3f}",
            end="; ",
        )
        print(f"m = {m}, h = {h}; losses", np.round(risks, 3))


def selection() -> None:
    """The adaptive estimator's loss over that of the best candidate in its grid."""
    ratios: dict[str, list[float]] = {"own-pair": [], "yatracos": [], "likelihood": []}
    for truth, n, seed in itertools.product(SIX, (1000, 10_000), range(2)):
        X, y = truth.sample(n, seed)
        loss, cube = scorer(truth, 3000), {} if truth.name == "heavy" else dict(CUBE)
        if not cube:  # the candidates must share the box that the adaptive fit draws
            cube = {"bounds": (y.min(), y.max()), "covariate_bounds": (X.min(), X.max())}
        halves = PredefinedSplit(np.where(np.arange(n) < n // 2, -1, 0))
        fits = [MinimaxRegressor(rule=rule, cv=halves, **cube).fit(X, y) for rule in ratios]
        tried = [fits[0].details()[f"{name} tried"].split(",") for name in "mh"]
        best = min(
            loss(MinimaxRegressor(m=int(m), h=float(h), **cube).fit(X[: n // 2], y[: n // 2]))
            for m, h in itertools.product(*tried)
        )
        for found, fit in zip(ratios.values(), fits, strict=True):
            found.append(loss(fit) / best)
    for rule, found in ratios.items():
        print(f"{rule}: mean {np.mean(found):.3f}, worst {max(found):.3f} of {len(found)}")


def compare(truths: list[KnownDensity], n: int, bw: str, n_samples: int) -> None:
    """Our loss over the peer's, and the peer's time to fit over ours, from the same fits."""
    compile_loops()
    ratios, speedups = [], []
    for truth in truths:
        loss, samples = scorer(truth, 4000), [truth.sample(n, seed) for seed in range(n_samples)]
        with clock() as our_time:
            our_fits = [MinimaxRegressor(random_state=0).fit(*rows) for rows in samples]
        with clock() as their_time:
            their_fits = [peer(*rows, bw) for rows in samples]
        ours, theirs = (np.mean(list(map(loss, fits))) for fits in (our_fits, their_fits))
        ratios.append(ours / theirs)
        speedups.append(their_time.cpu / our_time.cpu)
        print(f"{truth.name:8} ours {ours:.3f}, {bw} {theirs:.3f}, ratio {ratios[-1]:.2f}", end="")
        print(f"; fitted in {our_time.cpu:.2f} s and {their_time.cpu:.2f} s")
    print(f"n = {n:,}: geometric mean of ratios {stats.gmean(ratios):.3f}", end="")
    print(f", and of speed-ups {stats.gmean(speedups):.3g}", flush=True)


def accuracy() -> None:
    compare(SIX, 10_000, "normal_reference", 2)


def others() -> None:
    compare(OTHERS, 10_000, "normal_reference", 2)


def cv_ml() -> None:
    compare(SIX, 1000, "cv_ml", 3)


def compile_loops() -> None:
    X, y = SIX[0].sample(200, 0)
    MinimaxRegressor().fit(X, y).predict_distribution(X).logpdf(y)


def million() -> None:
    compile_loops()
    for truth in SIX:
        (X, y), (X_new, y_new) = truth.sample(10**6, 0), truth.sample(10**6, 1)
        with clock() as fitting:
            fit = MinimaxRegressor(random_state=0).fit(X, y)
        with clock() as predicting:
            fit.predict_distribution(X_new).logpdf(y_new)
        print(
            f"{truth.name:8} fit {fitting.cpu:.2f} s, log densities {predicting.cpu:.2f} s, "
            f"loss {scorer(truth)(fit):.3f}"
        )


if __name__ == "__main__":
    main(rates, selection, accuracy, others, cv_ml, million)
