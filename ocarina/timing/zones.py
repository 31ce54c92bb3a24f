"""Time zones by name, and the machine's own."""

import os
from zoneinfo import TZPATH, ZoneInfo, available_timezones

from ocarina.runtime.core._wording import did_you_mean, show

# What `zoneinfo` raises for an unknown name, a malformed one and a folder's name.
_NO_ZONE = (KeyError, ValueError, OSError)


def find_zone(name: str) -> ZoneInfo:
    """The zone with that IANA name, in any letter case."""
    try:
        return ZoneInfo(name)
    except _NO_ZONE:
        known = {key.lower(): key for key in sorted(available_timezones())}
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in known:
        return ZoneInfo(known[wanted])
    same_city = [key for lower, key in known.items() if lower.endswith(f"/{wanted}")]
    raise ValueError(
        f"{show(name)} is not a time zone. Use an IANA name, which has the form Area/City."
        + did_you_mean(wanted, same_city or known.values())
    )


def machine_zone() -> ZoneInfo:
    """The zone that TZ names, else the system's, as it is now. `find_zone` accepts its key."""
    import warnings

    import tzlocal

    try:
        # tzlocal warns when the C library still holds the zone that this process started in.
        with warnings.catch_warnings(action="ignore"):
            key = str(tzlocal.reload_localzone())
        # For a file that it cannot name, tzlocal makes up a key such as "local" or "localtime".
        path = os.environ.get("TZ", "").lstrip(":") or "/etc/localtime"
        if os.path.isabs(path) and key in ("local", os.path.basename(path)):
            return _zone_copied_to(path)
        return ZoneInfo(key)
    except _NO_ZONE as error:
        source = f"TZ={show(os.environ['TZ'])}" if os.environ.get("TZ") else "/etc/localtime"
        raise ValueError(
            f"The machine's time zone cannot be told from {source}. Set `timezone` in the "
            "[ocarina] section of config/main.ini to an IANA name, such as Europe/Stockholm."
        ) from error


def _zone_copied_to(path: str) -> ZoneInfo:
    """A copied zone file, unlike a link, has lost its name. Chords need the name."""
    import filecmp

    for key in sorted(available_timezones()):
        for folder in TZPATH:
            original = os.path.join(folder, key)
            if key != "localtime" and os.path.isfile(original) and filecmp.cmp(path, original):
                return ZoneInfo(key)
    raise KeyError(path)
