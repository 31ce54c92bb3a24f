"""Keeps a virtualenv from being removed while a process uses it.

Every Python started in one holds a shared lock on its folder. The lock blocks nothing but
removal, and the kernel drops it with the process, however that ends.
"""

import fcntl
import os

_HOLD = "import fcntl, os, sys; fcntl.flock(os.open(sys.prefix, os.O_RDONLY), fcntl.LOCK_SH)\n"


def new_held_folder(parent: str, stem: str, flag: str = "") -> str:
    """Makes a folder that is in use until this process ends; first, a file with suffix `flag`."""
    folder = os.path.join(parent, f"{stem}.{os.urandom(4).hex()}")
    if flag:
        os.close(os.open(folder + flag, os.O_CREAT, 0o600))
    os.mkdir(folder)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    return folder


def site_packages(virtualenv: str) -> str:
    library = os.path.join(virtualenv, "lib")
    name = next(name for name in os.listdir(library) if name.startswith(("python", "pypy")))
    return os.path.join(library, name, "site-packages")


def hold_while_used(virtualenv: str) -> str:
    """Returns the file that sees to it, which lies among the packages."""
    with open(os.path.join(site_packages(virtualenv), "_in_use.pth"), "w") as file:
        file.write(_HOLD)
    return file.name


def remove_unless_used(folder: str) -> bool:
    import shutil

    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder)
    except OSError:
        return False  # The next sweep tries again.
    finally:
        os.close(descriptor)
    return True
