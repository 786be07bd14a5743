"""From users' tables to numbers: column types, factor coding, supports and margins."""

from ._covariates import Covariates, Policy, fit_covariates
from ._gaps import draw_donors, plausible_rows
from ._margin import Margin
from ._ranks import Ranks, midranks, normal_scores
from ._response import Response, infer_response, response_column, robust_scale, spread_out
from ._sample import Rows, Sample, Split, at_most, middle
from ._screen import content_order
from ._support import Continuous, Lattice, Support
from ._table import Column, as_frame, as_series

__all__ = [
    "Column",
    "Continuous",
    "Covariates",
    "Lattice",
    "Margin",
    "Policy",
    "Ranks",
    "Response",
    "Rows",
    "Sample",
    "Split",
    "Support",
    "as_frame",
    "as_series",
    "at_most",
    "content_order",
    "draw_donors",
    "fit_covariates",
    "infer_response",
    "middle",
    "midranks",
    "normal_scores",
    "plausible_rows",
    "response_column",
    "robust_scale",
    "spread_out",
]
