"""An accelerator for machines that have none. It computes on the CPU, but is as strict as MPS.

It refuses to mix its tensors with the CPU's, to hand them to NumPy, and to hold float64.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

MPS, CPU = torch.device("mps"), torch.device("cpu")
MAY_MIX = {"copy_", "__getitem__", "__setitem__", "__set__", "_has_compatible_shallow_copy_type"}


def moved(tensor):
    return getattr(tensor.untyped_storage(), "moved", False)


def mark(result):
    for tensor in tensors(result):
        if tensor.dtype in (torch.float64, torch.complex128):
            raise TypeError("MPS has no float64.")
        tensor.untyped_storage().moved = True
    return result


def tensors(values):
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def is_mps(value):
    return isinstance(value, torch.device | str) and str(value) == "mps"


class PretendGPU(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        given = tensors((args, kwargs))
        there = [tensor for tensor in given if moved(tensor)]
        if name == "__get__" and there:
            answers = {"device": MPS, "is_mps": True, "is_cpu": False}
            if function.__self__.__name__ in answers:
                return answers[function.__self__.__name__]
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        if name in ("numpy", "__array__") and there and not kwargs.get("force"):
            raise TypeError("A tensor on the GPU cannot be handed to NumPy.")
        if name in ("to", "cpu"):
            return self.move(function, args, kwargs)
        left = [tensor for tensor in given if tensor.ndim and not moved(tensor)]
        if there and left and (name not in MAY_MIX or not self.may_mix(name, args)):
            raise RuntimeError(f"{name} was given tensors on both the GPU and the CPU.")
        if "device" in kwargs and kwargs["device"] is not None:
            there, kwargs = is_mps(kwargs["device"]), kwargs | {"device": CPU}
        elif name == "copy_":
            there = moved(args[0])
        result = function(*args, **kwargs)
        return mark(result) if there else result

    def may_mix(self, name, args):
        """A tensor on the GPU may have indices from the CPU, but not the other way round."""
        return moved(args[0]) or not name.endswith("item__")

    def move(self, function, args, kwargs):
        tensor, *rest = args
        places = [one for one in [*rest, *kwargs.values()] if isinstance(one, torch.device | str)]
        places += [MPS if moved(other) else CPU for other in tensors(rest)]
        there = is_mps(places[0]) if places else moved(tensor) and function.__name__ == "to"
        rest, kwargs = tree_map(lambda value: CPU if is_mps(value) else value, (rest, kwargs))
        result = function(tensor if there == moved(tensor) else tensor.clone(), *rest, **kwargs)
        return mark(result) if there else result
