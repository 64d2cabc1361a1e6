"""Samplers draw new latents."""

from drumvae.registry import Registry
from drumvae.samplers.base import Condition, Sampler

__all__ = ["Condition", "Sampler", "create", "get", "name_of", "names", "register"]

_registry = Registry("sampler", Sampler)
create, get, name_of = _registry.create, _registry.get, _registry.name_of
names, register = _registry.names, _registry.register
