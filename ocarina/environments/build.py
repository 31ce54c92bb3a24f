"""The program that builds one environment. `lookup.build_command` starts it."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from ocarina.environments import records, versions
from ocarina.environments.in_use import hold_while_used, new_held_folder
from ocarina.environments.installers import Installer, choose_installer
from ocarina.environments.lookup import REQUEST_VARIABLE, is_ready, own_interpreter, python_path
from ocarina.environments.programs import InstallerError
from ocarina.environments.pythons import find_python
from ocarina.environments.records import Needs, Record
from ocarina.environments.requirements import Requirements, parse
from ocarina.model.errors import ChordError
from ocarina.model.files import UNFINISHED, locked

_BUILDS_WHILE_FILES_CHANGE = 3
_SUSPECTS_TRIED_SINGLY = 5


def main() -> int:
    request = json.loads(os.environ.pop(REQUEST_VARIABLE))
    installer = choose_installer(request["installer"])
    try:
        prepare(Needs(*request["needs"]), request["root"], installer, upgrade=request["upgrade"])
    except InstallerError as error:
        print(f"{installer.name} could not install the requirements:\n{error}", file=sys.stderr)
        return 1
    except (ChordError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def prepare(needs: Needs, root: str, installer: Installer, *, upgrade: bool) -> None:
    with locked(os.path.join(root, f".{records.file_stem(needs.owner)}.lock")):
        record = records.read_record(root, needs.owner)
        if record and not upgrade and is_ready(record, needs, root):
            return  # Another build did it while this one waited.
        for _ in range(_BUILDS_WHILE_FILES_CHANGE):
            record = _build(needs, root, installer, None if upgrade else record, upgrade)
            if is_ready(record, needs, root):
                with records.changing_records(root):
                    records.write_record(root, record)
                    if record.virtualenv:
                        Path(root, record.virtualenv + UNFINISHED).unlink()
                return
        raise ChordError("A file that the requirements name changed during each install.")


def _build(
    needs: Needs, root: str, installer: Installer, before: Record | None, afresh: bool
) -> Record:
    python = find_python(needs)
    wanted = Requirements(needs.requirements, needs.folder)
    binaries = filter(None, (python.base, python_path(needs)))
    record = Record(
        needs=needs,
        root=root,
        virtualenv=None,
        executable=python.executable,
        base=python.base,
        python_version=python.version,
        follows_own_python=not needs.python and python.base == own_interpreter().base,
        watched={**wanted.watched, **{path: records.signature(path) for path in binaries}},
        uses_folder=wanted.uses_folder or python_path(needs) not in (None, needs.python),
        lines=wanted.lines,
        versions={},
        commits={},
    )
    if not needs.requirements:
        return record

    with records.changing_records(root):
        folder = new_held_folder(root, records.file_stem(needs.owner), UNFINISHED)
    try:
        installer.create(python.base, folder)
        install = partial(installer.install, folder, cwd=needs.folder, afresh=afresh)
        _install(install, folder, wanted.lines, before)
    except InstallerError:
        # A chord that fails every minute must not fill the disk before the daily sweep.
        shutil.rmtree(folder, ignore_errors=True)
        raise
    own_files = (hold_while_used(folder), os.path.join(folder, "pyvenv.cfg"))
    found, commits = versions.installed(folder)
    return record._replace(
        virtualenv=os.path.basename(folder),
        executable=os.path.join(folder, "bin", "python"),
        watched={**record.watched, **{path: records.signature(path) for path in own_files}},
        versions={name: version for name, version in found.items() if name != "pip"},
        commits=commits,
    )


def _install(
    install: Callable[[list[str]], None], folder: str, written: list[str], before: Record | None
) -> None:
    """Installs with the versions of `before`, giving up only those that stand in the way."""
    lines = versions.at_recorded_commits(written, before) if before else written
    kept = versions.versions_to_keep(written, before) if before else {}
    if any("--hash" in line for line in lines):
        kept = {}  # The file fixes every version, and pip would want a hash for each of ours.
    wanted, constraints = Path(folder, "requirements.txt"), Path(folder, "kept-versions.txt")
    wanted.write_text("\n".join(lines) + "\n", "utf-8")

    def attempt(giving_up: Collection[str]) -> InstallerError | None:
        pins = [f"{name}=={version}\n" for name, version in kept.items() if name not in giving_up]
        constraints.write_text("".join(pins))
        try:
            install(["-r", wanted.as_uri(), *(["-c", constraints.as_uri()] if pins else [])])
        except InstallerError as failure:
            return failure
        return None

    while failure := attempt(()):
        suspects = versions.blamed(kept, failure)
        if not suspects:
            raise failure
        # A report of a conflict also quotes bystanders, so see whether one suspect is enough.
        if 1 < len(suspects) <= _SUSPECTS_TRIED_SINGLY:
            named = {requirement.name for requirement in filter(None, map(parse, lines))}
            indirect_first = sorted(suspects, key=lambda name: (name in named, name))
            if any(attempt([name]) is None for name in indirect_first):
                return
        for name in suspects:
            del kept[name]


if __name__ == "__main__":
    sys.exit(main())
