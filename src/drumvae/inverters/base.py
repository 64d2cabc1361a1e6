"""The interface of an inverter."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from drumvae.errors import PartError
from drumvae.frontends import Frontend
from drumvae.parts import Part


class Inverter(Part):
    """Turns a frontend's features back into audio. A subclass defines `invert`.

    ``inverts`` is the class of frontend that it understands.
    """

    inverts: ClassVar[type[Frontend]] = Frontend
    frontend: Any

    def bind(self, frontend: Frontend) -> None:
        """Attach to ``frontend``, or refuse it. Extend this to precompute what depends on it."""
        if not isinstance(frontend, self.inverts):
            raise PartError(
                f"The inverter {type(self).__name__} inverts {self.inverts.__name__} features, "
                f"but the frontend is {type(frontend).__name__}. Change one of them."
            )
        self.__dict__["frontend"] = frontend  # not a submodule: the frontend is saved once

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        """Features [batch, rows, cells] to audio [batch, samples], each from its own seed."""
        raise NotImplementedError
