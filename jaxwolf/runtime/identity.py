"""Names a compiled program by everything that could change it, alike in every process."""

import hashlib
import io
import os
import pickle
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType

import jax
from jax.tree_util import PyTreeDef

from jaxwolf.runtime.devices import Device

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("jax", "jaxlib", "numpy", "optax")
KNOWN_CODE = ("jaxwolf", "jax", "jaxlib", "numpy", "optax", "builtins")


def program_name(description: object, device: Device) -> str | None:
    """None if the program holds a user's code, which may be different the next time."""
    buffer = io.BytesIO()
    try:
        _Describer(buffer).dump((description, _software(), _hardware(device)))
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    return hashlib.sha256(buffer.getvalue()).hexdigest()


@cache
def cpu_features() -> str:
    """The maker and the instruction sets, where the system tells them."""
    with suppress(OSError):
        lines = re.findall(
            r"(?m)^(?:vendor_id|model name|flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text()
        )
        return "\n".join(dict.fromkeys(lines))
    return platform.platform() + platform.processor() + platform.node()


class _Describer(pickle.Pickler):
    """Pickle writes a function as its name, and refuses one that has none."""

    def __init__(self, buffer: io.BytesIO) -> None:
        super().__init__(buffer)
        self.fast = True  # equal values give equal bytes, whether or not they are one object

    def reducer_override(self, value: object) -> tuple[type, tuple[object]]:
        if isinstance(value, PyTreeDef):
            return tuple, ([value.node_data(), *value.children()],)
        owner = value if isinstance(value, type | FunctionType) else type(value)
        if str(owner.__module__).partition(".")[0] not in KNOWN_CODE:
            raise pickle.PicklingError
        return NotImplemented


@cache
def _software() -> tuple[str, ...]:
    source = hashlib.sha256()
    for path in sorted(PACKAGE.rglob("*.py")):
        source.update(path.read_bytes())
    versions = map(version, LIBRARIES)
    return source.hexdigest(), sys.version, os.environ.get("XLA_FLAGS", ""), *versions


@cache
def _hardware(device: Device) -> tuple[object, ...]:
    driver = device.client.platform_version
    return device.device_kind, device.id, driver, jax.device_count(), cpu_features()
