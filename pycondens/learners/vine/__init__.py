"""Vine copulas and forests of them, for conditional and joint laws."""

from ._conditional import VineLearner, VineModel
from ._controls import VineControls
from ._forest import ForestControls, ForestSelection
from ._joint import JointMargins, JointModel, JointSample, JointVineLearner
from ._library_vine import LibraryVine

__all__ = [
    "ForestControls",
    "ForestSelection",
    "JointMargins",
    "JointModel",
    "JointSample",
    "JointVineLearner",
    "LibraryVine",
    "VineControls",
    "VineLearner",
    "VineModel",
]
