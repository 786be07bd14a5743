"""How one member of a stack sees a row: which inputs, and the response or its residual."""

from dataclasses import dataclass, replace

import numpy as np

from ..data import Inputs, Part
from ..distribution import Continuous, Law, LocationScale, Mapped, Model
from ..learners import Sample
from ..storage import stored
from ._working_scale import WorkingScale


@stored("view")
@dataclass(frozen=True)
class View:
    """The way to a member's own inputs and target, and back to a law of the response.

    Attributes
    ----------
    parts : the parts of the inputs that it sees.
    columns : if given, it sees only these columns of their matrix, as its covariates.
    working_scale : if given, its target is the residual (g(t) − m(z)) / s(z) on this scale g.
    """

    parts: tuple[Part, ...]
    columns: list[int] | None = None
    working_scale: WorkingScale | None = None

    def inputs(self, inputs: Inputs) -> Inputs:
        chosen = inputs.only(self.parts)
        return chosen if self.columns is None else Inputs.of(chosen.matrix[:, self.columns])

    def sample(self, sample: Sample) -> Sample:
        seen = sample.only(self.parts)
        if self.columns is not None:
            nominal = seen.nominal_inputs[self.columns]
            seen = replace(seen, inputs=self.inputs(sample.inputs), nominal=nominal)
        if self.working_scale is None:
            return seen
        # A mass moves as a whole, since t is jittered over its latent interval.
        y = self.working_scale.forward(sample.t[:, None])
        residuals = _standardiser(sample.inputs).forward(y)[:, 0]
        return seen.with_response(residuals, Continuous.real_line())

    def response_law(self, law: Law, inputs: Inputs) -> Law:
        """The law of the response, when the member's target has this `law`."""
        if self.working_scale is None:
            return law
        return Mapped(Mapped(law, _standardiser(inputs)), self.working_scale)

    def units(self, inputs: Inputs) -> np.ndarray:
        """How long one unit of the target is on the response's latent scale, near each centre."""
        if self.working_scale is None:
            return np.ones(len(inputs))
        log_slope = self.working_scale.log_slope(self.working_scale.inverse(inputs.location))
        return (inputs.scale * np.exp(-log_slope))[:, 0]


def _standardiser(inputs: Inputs) -> LocationScale:
    return LocationScale(inputs.location, inputs.scale)


@stored("member-model")
@dataclass(frozen=True)
class MemberModel:
    """A member's model, as a model of the response given all the inputs."""

    view: View
    inner: Model

    def law(self, inputs: Inputs) -> Law:
        return self.view.response_law(self.inner.law(self.view.inputs(inputs)), inputs)
