"""What wraps any learner: the chain of responses, the centre and the stack."""

from ._center import CenterLearner
from ._chain import chain_samples, fit_chain
from ._defaults import cell_members, default_members, members_around, process_members
from ._member import Member
from ._stack import StackLearner

__all__ = [
    "CenterLearner",
    "Member",
    "StackLearner",
    "cell_members",
    "chain_samples",
    "default_members",
    "fit_chain",
    "members_around",
    "process_members",
]
