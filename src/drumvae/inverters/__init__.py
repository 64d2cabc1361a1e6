"""Inverters turn features into audio."""

from drumvae.inverters.base import Inverter
from drumvae.registry import Registry

__all__ = ["Inverter", "create", "get", "name_of", "names", "register"]

_registry = Registry("inverter", Inverter)
create, get, name_of = _registry.create, _registry.get, _registry.name_of
names, register = _registry.names, _registry.register
