"""Tiny real packages, so that tests can install without a network."""

import os
import zipfile
from pathlib import Path

_BACKEND = """\
import os, tomllib, wheels

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None, editable=False):
    with open("pyproject.toml", "rb") as file:
        project = tomllib.load(file)["project"]
    name = project["name"]
    with open(f"src/{name}.py") as file:
        files = {f"{name}.pth": os.path.abspath("src")} if editable else {f"{name}.py": file.read()}
    return wheels.make_wheel(
        wheel_directory, name, project["version"], project["dependencies"], files=files
    ).name

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    return build_wheel(wheel_directory, editable=True)
"""


def make_wheel(folder, name, version="1.0", requires=(), *, source="", files=None):
    """Writes a wheel whose one module has `__version__`, followed by `source`."""
    module = name.replace("-", "_")
    info = f"{module}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    content = {
        **(files or {f"{module}.py": f"__version__ = {version!r}\n{source}"}),
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    content[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*content, f"{info}/RECORD"])
    wheel = Path(folder, f"{module}-{version}-py3-none-any.whl")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in content.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if "/scripts/" in path else 0o100644) << 16
            archive.writestr(entry, text)
    return wheel


def make_project(folder, name, version="1.0", requires=(), *, source=""):
    """Writes a source folder that builds itself. Its module is `src/NAME.py`."""
    folder = Path(folder)
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "src" / f"{name}.py").write_text(f"__version__ = {version!r}\n{source}")
    (folder / "backend.py").write_text(_BACKEND)
    (folder / "wheels.py").write_text(Path(__file__).read_text())
    (folder / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        f'[project]\nname = "{name}"\nversion = "{version}"\ndependencies = {list(requires)}\n'
    )
    return folder


def only_wheels_in(folder, installer="uv"):
    """Variables under which `installer = auto` picks `installer`, and sees only `folder`.

    Lay them over `without_installer_settings()`.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if installer == "pip":
        return {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": folder.as_uri(),
        }
    (folder / "uv.toml").write_text(f'no-index = true\nfind-links = ["{folder.as_uri()}"]\n')
    return {
        "PIP_CONFIG_FILE": os.devnull,
        "UV_CONFIG_FILE": str(folder / "uv.toml"),
        "UV_CACHE_DIR": str(folder / ".cache"),
    }


def without_installer_settings():
    """This process's variables, less those that steer pip, uv or Python."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PIP_", "UV_", "PYTHON"))
    }
