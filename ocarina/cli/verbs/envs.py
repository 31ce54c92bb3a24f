"""List the chords' environments, upgrade them or remove unused ones.

Only --upgrade moves a version or a git branch. If it fails, the old
environment stays in use.

examples:
  ocarina envs
  ocarina envs --upgrade money/payday   without a name, all of them
  ocarina envs --prune                  remove those whose chord is gone
"""

import argparse
from collections.abc import Callable, Collection

from ocarina import environments, kinds
from ocarina.cli import render
from ocarina.cli.common import open_session, print_json
from ocarina.cli.render import Styled
from ocarina.engine.errands import run_errands, setup_errand
from ocarina.engine.session import Session
from ocarina.environments import Listed, Needs
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.player.performance import Performance


def add_arguments(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--prune", action="store_true", help="remove those that no chord uses")
    either.add_argument(
        "--upgrade", nargs="?", const=True, metavar="CHORD", help="move to the newest versions"
    )


def run(args: argparse.Namespace, settings: Settings) -> int:
    with open_session(args, settings) as session:
        if args.upgrade is not None:
            return _upgrade(session, None if args.upgrade is True else args.upgrade, args.json)
        owners = kinds.environment_owners(session.chords.values())
        (_prune if args.prune else _list)(settings, owners, args.json)
    return 0


def _list(settings: Settings, owners: Collection[str], as_json: bool) -> None:
    listed = environments.listing(settings)
    if as_json:
        for_json = ({"chord": env.owner, **env._asdict()} for env in listed)
        print_json({"in_use": env.pop("owner") in owners} | env for env in for_json)
    elif listed:
        rows = [(env.owner, _size(env.size), env.python, _packages(env)) for env in listed]
        gone = "No chord uses it now; --prune removes it."
        notes = ["" if env.owner in owners else gone for env in listed]
        render.table(("chord", "size", "python", "packages"), rows, notes=notes)
    else:
        render.say("There are no environments. `ocarina check` builds those that chords need.")


def _prune(settings: Settings, owners: Collection[str], as_json: bool) -> None:
    names = {env.path: env.owner for env in environments.listing(settings)}
    removed = environments.prune(settings, owners)
    if as_json:
        print_json({"chord": names.get(env.path), **env._asdict()} for env in removed)
        return
    for path, size in removed:
        what = f"the environment of {names[path]}" if path in names else "a replaced environment"
        render.say(f"Removed {what} ({_size(size)}).")
    if not removed:
        render.say("There is nothing to remove.")


def _upgrade(session: Session, name: str | None, as_json: bool) -> int:
    wanted = _needs_to_upgrade(session, name)
    before = _versions(session.settings)
    with render.progress("Upgrading") as on_progress:
        errands = {needs.owner: _errand(session, needs, on_progress) for needs in wanted}
        run_errands(errands.values())
    after, failed, results = _versions(session.settings), False, []
    for owner, errand in errands.items():
        old, new = before.get(owner, {}), after.get(owner, {})
        changes = {
            package: [old.get(package), new.get(package)]
            for package in sorted(old | new)
            if old.get(package) != new.get(package)
        }
        error = errand.ending.error.message if errand.ending and errand.ending.error else None
        failed |= bool(error)
        results.append({"chord": owner, "changes": changes, "error": error})
        if not as_json:
            _tell(owner, changes, error, had_one=owner in before)
    if as_json:
        print_json(results)
    elif not wanted:
        render.say("No chord has requirements, so there is nothing to upgrade.")
    return int(failed)


def _needs_to_upgrade(session: Session, name: str | None) -> list[Needs]:
    if name is None:
        chords = [chord for chord in session.chords.values() if not chord.fault]
    else:
        # A file of jobs has one environment, and is listed under the file's name.
        owned = (c for c in session.chords.values() if name in kinds.environment_owners([c]))
        chords = [next(owned, None) or session.chord(name)]
        if chords[0].fault:
            raise OcarinaError(f"{name} is broken, so mend it first. {chords[0].fault}")
    found = {n.owner: n for n in map(kinds.needs_of, chords) if n and n.requirements}
    if name is not None and not found:
        raise OcarinaError(f"{name} has no requirements, so there is nothing to upgrade.")
    return list(found.values())


def _errand(session: Session, needs: Needs, on_progress: Callable[[str], None]) -> Performance:
    once = iter([environments.upgrade(needs, session.settings)])
    return setup_errand(
        session, lambda _: next(once, None), lambda what: on_progress(f"{needs.owner}: {what}")
    )


def _tell(
    owner: str, changes: dict[str, list[str | None]], error: str | None, had_one: bool
) -> None:
    if error:
        kept = " The old environment stays in use." if had_one else ""
        render.say(Styled(f"{owner} was not upgraded.", "red"), f"{kept}\n{error}", stderr=True)
        return
    render.say(Styled(owner, "bold"), "" if changes else " is up to date.")
    for package, (old, new) in changes.items():
        change = f"{old} -> {new}" if old and new else f"{new} (new)" if new else "(removed)"
        render.say(f"  {package} {change}")


def _versions(settings: Settings) -> dict[str, dict[str, str]]:
    return {env.owner: _pins(env) for env in environments.listing(settings)}


def _pins(env: Listed) -> dict[str, str]:
    return env.versions | {url: commit[:12] for url, commit in env.commits.items()}


def _packages(env: Listed) -> str:
    return ", ".join(f"{package} {version}" for package, version in _pins(env).items())


def _size(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
