"""Playing chords on other machines: Celery carries tickets, and Redis holds what they stand for."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings

if TYPE_CHECKING:
    from ocarina.engine.link import Link


def connect(settings: Settings) -> "Link":
    """A home's way to its workers."""
    require_set_up(settings)
    from ocarina.workers.home import HomeLink

    return HomeLink(settings)


def require_set_up(settings: Settings) -> None:
    missing = [key for key in ("broker", "secret") if not settings.get("workers", key)]
    if missing:
        raise OcarinaError(
            f"Workers need {' and '.join(missing)} under [workers] in "
            f"{settings.path('config/main.ini')}. The broker is a URL such as "
            "redis://host:6379/0, and the secret is a long random text. "
            "Both are the same on every machine."
        )
    if not all(map(find_spec, ("celery", "cryptography", "redis"))):
        from ocarina.environments.extras import missing_extra

        raise OcarinaError(missing_extra("workers"))
