"""Reading `[alerts] to`."""

from typing import NamedTuple

from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.model.values import http_url
from ocarina.notify._channel import find_channel

_SCHEME = r"[a-z][a-z0-9+.-]{0,30}://"
# URLs and lists of addresses hold commas too, so one separates only where an entry follows.
_SEPARATOR = rf"(?i)\n|(?<![,\s])[,\s]+(?=email:|webhook:|pushover(?:[,\s]|$)|{_SCHEME})"
_FORMS = "Write email:ADDRESS, pushover, webhook:URL or an Apprise URL, one to a line."


class Route(NamedTuple):
    channel: str
    destination: str


def alert_routes(settings: Settings) -> list[Route]:
    """Where alerts go: `[alerts] to`, else Pushover, else mail to `[email] from`, else nowhere."""
    import re

    written = re.sub(r"(?i)\b(email:|webhook:)[ \t]+", r"\1", settings.get("alerts", "to", ""))
    entries = [entry for part in re.split(_SEPARATOR, written) if (entry := part.strip(", \t\r"))]
    routes = []
    for number, entry in enumerate(entries, 1):
        # The entry is named by its number, because a mistyped URL still holds its secret.
        where = f"[alerts] to, entry {number}"
        try:
            route = _read(entry)
        except ValueError as error:
            raise OcarinaError(f"{where}: {error}") from None
        if problem := find_channel(route.channel).problem(settings):
            raise OcarinaError(f"{where} needs {route.channel}. {problem}")
        routes.append(route)
    return list(dict.fromkeys(routes)) or _default_routes(settings)


def _default_routes(settings: Settings) -> list[Route]:
    if not find_channel("pushover").problem(settings):
        return [Route("pushover", "")]
    if not find_channel("email").problem(settings):
        from ocarina.notify.email import sender

        return [Route("email", sender(settings))]
    return []


def _read(entry: str) -> Route:
    import re

    kind, _, rest = entry.partition(":")
    kind = kind.lower()
    if kind == "pushover" and not rest:
        return Route("pushover", "")
    if kind == "email":
        from ocarina.runtime.core._mail import address_list

        return Route("email", address_list(rest))
    if kind == "webhook":
        return Route("webhook", http_url(rest))
    if kind in ("http", "https"):
        raise ValueError("put webhook: before the URL, or use Apprise's form, such as slack://.")
    if re.fullmatch(rf"(?i){_SCHEME}\S*", entry):
        return Route("apprise", entry)
    shown = repr(entry) if re.fullmatch(r"[\w@., -]{1,60}", entry) else "it"
    raise ValueError(f"{shown} cannot be understood. {_FORMS}")
