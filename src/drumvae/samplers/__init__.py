"""Samplers draw new latents."""

from drumvae.samplers.base import Condition, Sampler
from drumvae.registry import Registry

__all__ = ["Condition", "Sampler", "create", "get", "name_of", "names", "register"]

_registry = Registry("sampler", Sampler)
create, get, name_of = _registry.create, _registry.get, _registry.name_of
names, register = _registry.names, _registry.register
