"""The user's own work. A package here, with its `STUDY`, is a command and a Python call."""

import pkgutil


def command_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
