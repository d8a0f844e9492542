"""Which device computes, and in what precision."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import jax
import numpy as np
from numpy.typing import DTypeLike

from jaxwolf.runtime.blas import one_blas_thread

type Device = jax.Device  # type: ignore[valid-type]
type Devices = tuple[Device, ...]
type DeviceOption = str | Device | Sequence[str | Device] | None


def current_device() -> Device:
    chosen = jax.config.jax_default_device
    if chosen is None or isinstance(chosen, str):
        return jax.local_devices(backend=chosen)[0]
    return chosen


def find_devices(device: DeviceOption) -> Devices:
    """The devices that a user's `device` option names."""
    if device is None:
        return (current_device(),)
    if isinstance(device, jax.Device):
        return (device,)
    if isinstance(device, list | tuple) and device:
        return tuple(found for each in device for found in find_devices(each))
    if device == "all":
        return tuple(jax.devices())
    with suppress(RuntimeError, IndexError, ValueError):
        platform, _, index = str(device).partition(":")
        return (jax.local_devices(backend=platform)[int(index or 0)],)
    raise ValueError(
        f"device must be 'cpu', 'gpu', 'gpu:1', 'all', or JAX devices; got {device!r}, and JAX "
        f"has {jax.devices()}. For a GPU, install jaxwolf[cuda12] or jaxwolf[cuda13]."
    )


def device_names(device: DeviceOption) -> str | list[str] | None:
    """The same option in words. A JAX device belongs to its process, and cannot be pickled."""
    if isinstance(device, list | tuple):
        names = [str(device_names(each)) for each in device]
        return "all" if "all" in names else names
    if not isinstance(device, jax.Device):
        return device  # type: ignore[return-value]
    local = jax.local_devices(backend=device.platform)
    return f"{device.platform}:{local.index(device)}" if device in local else "all"


def home_device(devices: Devices) -> Device:
    """This process's first one among them."""
    return next(each for each in devices if each.process_index == jax.process_index())


def sharing(devices: Devices) -> Devices:
    """The devices to share work among. One alone has nothing to share."""
    return devices if len(devices) > 1 else ()


def float_type(dtype: DTypeLike) -> np.dtype:
    with suppress(TypeError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return np.dtype(dtype)
    raise ValueError(f"dtype must be 'float64' or 'float32'; got {dtype!r}.")


@contextmanager
def computing(device: DeviceOption = None) -> Iterator[None]:
    """64-bit mode and full-precision products on `device`, for this thread and block only."""
    with (
        jax.enable_x64(True),
        jax.default_matmul_precision("highest"),
        jax.default_device(home_device(find_devices(device))),
        one_blas_thread,
    ):
        yield
