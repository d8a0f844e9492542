"""JAX's compiled programs, kept between runs of the command line."""

import os
from contextlib import suppress

from platformdirs import user_cache_path


def use_private_cache() -> None:
    """Whoever can write to the cache can run code, so it is used only if it is this user's alone.

    JAX reads these variables when it is imported. A user's own values win.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # jax 0.9 logs a warning for each hit
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    folder = user_cache_path("jaxwolf", appauthor=False)
    with suppress(OSError):  # a read-only home only costs time
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return
        folder.chmod(0o700)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
