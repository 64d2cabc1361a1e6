"""What frontends, models, inverters and samplers have in common."""

import inspect
from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn


class Part(nn.Module):
    """A module that remembers its constructor's arguments, so that it can be built again.

    A saved part is its registered name, these ``arguments`` (defaults included; they must be
    JSON values) and its ``state_dict``.
    """

    arguments: dict[str, Any]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        part = super().__new__(cls)
        bound = inspect.signature(cls.__init__).bind_partial(part, *args, **kwargs)
        bound.apply_defaults()
        arguments = {}
        for name, value in list(bound.arguments.items())[1:]:
            kind = bound.signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_KEYWORD:
                arguments.update(value)
            elif kind is not inspect.Parameter.VAR_POSITIONAL:
                arguments[name] = value
        part.__dict__["arguments"] = arguments
        return part

    def __init__(self) -> None:  # narrows nn.Module's, so that stray arguments are refused
        super().__init__()

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Take back what ``state_dict`` gave, all of it."""
        self.load_state_dict(state)


def constants(module: nn.Module, **tensors: Tensor) -> None:
    """Give a module tensors that move with it between devices but are not saved."""
    for name, tensor in tensors.items():
        module.register_buffer(name, tensor, persistent=False)
