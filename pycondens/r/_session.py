"""Calling a function of VineCopula in the R that rpy2 embeds."""

from typing import Any

import numpy as np


def vinecopula(function: str, *args: Any, **kwargs: Any) -> Any:
    """Call a function with NumPy or R arguments, and return the R object as it is."""
    try:
        from rpy2 import robjects
        from rpy2.robjects import numpy2ri, packages
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise ImportError(
            "This needs R, on the PATH or at R_HOME, and then `pip install rpy2` "
            f"(the extra `r` of this package). Starting R failed: {error}"
        ) from error

    def to_r(value: Any) -> Any:
        return numpy2ri.converter.py2rpy(value) if isinstance(value, np.ndarray) else value

    with robjects.default_converter.context():
        if not packages.isinstalled("VineCopula"):
            raise ImportError('This needs an R package: run install.packages("VineCopula") in R.')
        call = robjects.r["getExportedValue"]("VineCopula", function)
        return call(*map(to_r, args), **{name: to_r(value) for name, value in kwargs.items()})
