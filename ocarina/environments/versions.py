"""Recording what was installed, and holding a rebuild to it."""

import json
import re
from importlib.metadata import distributions

from packaging.utils import canonicalize_name

from ocarina.environments.in_use import site_packages
from ocarina.environments.lookup import without_credentials
from ocarina.environments.programs import InstallerError
from ocarina.environments.records import Record
from ocarina.environments.requirements import parse

_REPOSITORY = re.compile(r"\b(?:git|hg|svn|bzr)\+(?P<url>\w+://[^/\s]*/[^@#\s]+)(?:@[^#\s]+)?")


def installed(virtualenv: str) -> tuple[dict[str, str], dict[str, str]]:
    """The version of each package, and the commit of each repository."""
    versions: dict[str, str] = {}
    commits = {}
    for package in distributions(path=[site_packages(virtualenv)]):
        versions[canonicalize_name(package.name)] = package.version
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            commits[_repository_key(origin["url"])] = origin["vcs_info"]["commit_id"]
    return dict(sorted(versions.items())), commits


def versions_to_keep(lines: list[str], before: Record) -> dict[str, str]:
    """All recorded versions but those of packages whose own line is new or changed."""
    changed = set(filter(None, map(parse, lines))) - set(map(parse, before.lines))
    freed = {requirement.name for requirement in changed}
    return {name: version for name, version in before.versions.items() if name not in freed}


def at_recorded_commits(lines: list[str], before: Record) -> list[str]:
    def held(repository: re.Match[str]) -> str:
        commit = before.commits.get(_repository_key(repository["url"]))
        if commit is None or repository[0] not in unchanged:
            return repository[0]
        return f"{repository.string[repository.start() : repository.end('url')]}@{commit}"

    unchanged = {found[0] for line in before.lines for found in _REPOSITORY.finditer(line)}
    return [_REPOSITORY.sub(held, line) for line in lines]


def blamed(kept: dict[str, str], failure: InstallerError) -> set[str]:
    """The kept versions that a failed install points at.

    Neither installer can be told to prefer a version, only to require it. Both quote the
    requirement that stands in their way, and name a package that they cannot build.
    """
    pinned = re.findall(r"([\w.-]+)(?:\[[^]]*\])?(?:\{[^}]*\})?==([\w.!+-]*\w)", failure.output)
    quoted = {(canonicalize_name(name), version) for name, version in pinned}
    in_the_way = {name for name, version in kept.items() if (name, version) in quoted}
    errors = re.findall(r"(?im)^\W*(?:error|failed)\b.*", failure.output)
    words = re.findall(r"\w[\w.-]*\w", " ".join(errors))
    return in_the_way or set(kept).intersection(map(canonicalize_name, words))


def _repository_key(url: str) -> str:
    return without_credentials(url).removesuffix("/").removesuffix(".git")
