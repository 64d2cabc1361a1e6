"""Models turn features into latents and back."""

from drumvae.models.base import Model
from drumvae.registry import Registry

__all__ = ["Model", "create", "get", "name_of", "names", "register"]

_registry = Registry("model", Model)
create, get, name_of = _registry.create, _registry.get, _registry.name_of
names, register = _registry.names, _registry.register
