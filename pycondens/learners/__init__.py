"""The statistical methods. A `Learner` fits a `Sample` and returns a `Model`.

`vine`, `minimax`, `cells` and `shash` learn whole laws. `process`, `boosting`, `additive`,
`linear`, `splines` and `spreads` solve the `RegressionProblem` of a centre.
"""

from ._learner import ChainLearner, Learner, MarginalLearner, OutOfBagLearner
from ._regression import CrossFit, RegressionFunction, RegressionProblem
from ._sample import Sample

__all__ = [
    "ChainLearner",
    "CrossFit",
    "Learner",
    "MarginalLearner",
    "OutOfBagLearner",
    "RegressionFunction",
    "RegressionProblem",
    "Sample",
]
