"""The fixtures of the file format, and the answers that they must keep giving."""

import numpy as np
import pandas as pd

import pycondens as pc
from pycondens import storage


def simulated(n, seed):
    r = np.random.default_rng(seed)
    z = r.normal(size=n)
    table = {
        "x": r.choice([-2.5, 2.5], n) + np.exp(z / 2) * r.normal(size=n),
        "z": z,
        "w": r.uniform(1, 3, n),
        "g": r.choice(["a", "b", "c"], n),
        "k": r.poisson(np.exp(1 + z / 3)),
        "c": (r.random(n) < 0.7) * r.lognormal(z / 2),
        "p": r.lognormal(1 + z, 0.4),
    }
    return pd.DataFrame(table)


def answers(path, rows, held_out):
    """What a saved model says about `rows`; `held_out` rows calibrate its intervals."""
    if path.stem.startswith("joint"):  # the bytes that an RDS file of a joint density carries
        density = storage.from_bytes(path.read_bytes())
        return {"log likelihoods": density.score_samples(rows), "cdf": density.cdf(rows)}
    fit = pc.load(path)
    law = fit.predict_distribution(rows)
    found = {
        "log likelihoods": law.log_likelihood(fit.outcomes(rows)),
        "means": fit.predict(rows),
        "quantiles": fit.predict(rows, [1e-11, 0.01, 0.25, 0.5, 0.9, 0.999]),
        "means without z": fit.predict({**rows, "z": np.full(len(law), np.nan)}),
    }
    if isinstance(law, pc.Distribution):
        found["intervals"] = law.interval(0.8)
        calibrated = fit.calibrate(held_out).predict_distribution(rows)
        found["calibrated intervals"] = calibrated.interval(0.5)
    return found
