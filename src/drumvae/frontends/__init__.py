"""Frontends turn audio into features."""

from drumvae.frontends.base import Frontend, View
from drumvae.registry import Registry

__all__ = ["Frontend", "View", "create", "get", "name_of", "names", "register"]

_registry = Registry("frontend", Frontend)
create, get, name_of = _registry.create, _registry.get, _registry.name_of
names, register = _registry.names, _registry.register
