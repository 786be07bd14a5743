"""From users' tables to numbers: column types, factor coding, supports and margins."""

from ._covariates import CodingOptions, Covariates, fit_covariates
from ._margin import Margin
from ._missing import draw_donors, plausible_rows
from ._ranks import Ranks, midranks, normal_scores
from ._response import Response, infer_response, jitter, response_column, robust_scale
from ._sample import Rows, Sample, Split, at_most, middle
from ._screen import content_order
from ._support import Continuous, Lattice, Support
from ._table import Column, as_frame, as_series

__all__ = [
    "CodingOptions",
    "Column",
    "Continuous",
    "Covariates",
    "Lattice",
    "Margin",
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
    "jitter",
    "middle",
    "midranks",
    "normal_scores",
    "plausible_rows",
    "response_column",
    "robust_scale",
]
