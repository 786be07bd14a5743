"""The members of the package's own stacks."""

from ..data import Part
from ..learners import Learner, Sample
from ..learners.cells import CellLearner
from ..learners.minimax import MinimaxLearner
from ..learners.vine import ForestControls, VineControls, VineLearner
from ._member import Member

# Tuned for speed.
_FOREST_VINES, _FOREST_INPUTS = 3, 6
_MINIMAX_INPUTS = 3

_GIVEN: tuple[Part, ...] = ("covariates", "previous")
_CENTER: tuple[Part, ...] = ("location", "scale")


def default_members() -> list[Member]:
    """The members of `AutoRegressor`, as a new list."""
    vine = VineLearner(VineControls.checked())
    forest = VineLearner(VineControls.checked(), ForestControls(_FOREST_VINES, "local"))
    minimax = MinimaxLearner()
    return [
        *cell_members(),
        *members_around("vine", vine, _CENTER),
        Member("vine forest", forest, max_inputs=_FOREST_INPUTS),
        Member("minimax", minimax, when=_has_few_inputs),
        Member("minimax with the centre", minimax, (*_GIVEN, "location"), when=_has_few_inputs),
    ]


def cell_members() -> list[Member]:
    """Cells of z with a kernel in the response; cells of z and m(z) with one in the residual."""
    return [
        Member("cells", CellLearner(), stream=1),
        Member("centred cells", CellLearner(), (*_GIVEN, "location"), "residual", stream=1),
    ]


def members_around(
    name: str, learner: Learner, inputs: tuple[Part, ...] = (*_GIVEN, *_CENTER)
) -> list[Member]:
    """A learner of the residual. A shift blurs masses, so with those it learns the response too."""
    return [
        Member(f"centred {name}", learner, inputs, "residual", stream=2),
        Member(f"{name} on the centre", learner, inputs, when=_has_masses, stream=2),
    ]


def _has_masses(sample: Sample) -> bool:
    return sample.support.has_masses


def _has_few_inputs(sample: Sample) -> bool:
    return sample.inputs.width <= _MINIMAX_INPUTS
