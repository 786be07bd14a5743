"""The bundled table."""

from importlib.resources import files

import pandas as pd


def load_concrete() -> pd.DataFrame:
    """Load 1,030 concrete mixtures with their compressive strength.

    The columns are seven ingredients (kg/m³), ``age`` (days) and ``strength`` (MPa). The data
    are by I-Cheng Yeh, from the UCI Machine Learning Repository (CC BY 4.0), as distributed in
    the R package modeldata.

    Examples
    --------
    >>> load_concrete().shape
    (1030, 9)
    """
    with (files(__package__) / "concrete.csv").open() as table:
        return pd.read_csv(table)
