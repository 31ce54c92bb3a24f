"""The options that every kind of chord takes, and how their values are read."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ocarina.model import values
from ocarina.model.errors import did_you_mean
from ocarina.runtime.core._wording import show
from ocarina.timing.schedule import Schedule


class Parent(NamedTuple):
    name: str
    on: str = "success"


class FromVariable(NamedTuple):
    """An option written as `{"env": NAME}`, which is looked up at each tick."""

    key: str
    variable: str


class Events(NamedTuple):
    """How `job_failed` and `job_succeeded` are posted to `events_url`."""

    on_success: bool = False
    token_variable: str | None = None
    timeout: float = 10
    silence: float = 0
    """Seconds after a failure's event in which no other is sent, unless a success comes between."""


class Options(NamedTuple):
    schedule: Schedule | None = None
    timezone: str | None = None
    calendar: str | None = None
    once_per: str | None = None
    catch_up: str | None = None
    after: tuple[Parent, ...] = ()
    timeout: float | None = None
    retries: int = 0
    retry_delay: float = 10
    postpone_after: int | None = None
    postpone_above: float | None = None
    python: str | None = None
    input: Any = None
    expose_env: tuple[str, ...] | None = None
    worker: str | None = None
    alert_after: int = 1
    webhook: str | None = None
    heartbeat: str | None = None
    # No option sets the rest; a kind does, where its format asks for it.
    retry_delay_limits: tuple[float, float] = (0, 3600)
    stores_details: bool = True
    fails_if_refused: bool = False
    """Whether the run lasts until its messages have been tried, and fails if one is refused."""
    events_url: str | None = None
    events: Events = Events()


class OptionError(ValueError):
    def __init__(self, key: object, message: str) -> None:
        super().__init__(message)
        self.key = key


def _schedule(value: Any) -> Schedule:
    from ocarina.timing.parse import parse_schedule

    return parse_schedule(value)


def _parent(value: Any) -> Parent:
    if isinstance(value, str):
        return Parent(values.text(value))
    if not isinstance(value, dict) or not {"name"} <= value.keys() <= {"name", "on"}:
        raise ValueError(
            f'{show(value)} names no chord. Write "extract" or {{"name": "extract", "on": "done"}}.'
        )
    on = values.one_of("success", "done", "failure")(value.get("on", "success"))
    return Parent(values.text(value["name"]), on)


def _parents(value: Any) -> tuple[Parent, ...]:
    listed = value if isinstance(value, list | tuple) else [value]
    parents = tuple(dict.fromkeys(map(_parent, listed)))
    if len({parent.name for parent in parents}) < len(parents):
        raise ValueError('one chord is named with two outcomes. For either, use "on": "done".')
    return parents


def _python(value: Any) -> str:
    if isinstance(value, float):
        raise ValueError('put the version in quotes, as in "3.10", which as a number is 3.1.')
    return values.text(value)


READERS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "schedule": ("schedule", _schedule),
    "timezone": ("timezone", values.zone_name),
    "calendar": ("calendar", values.calendar_code),
    "oncePer": ("once_per", values.one_of("day", "week", "month")),
    "catchUp": ("catch_up", values.one_of("latest", "all")),
    "after": ("after", _parents),
    "timeout": ("timeout", values.positive_duration),
    "retries": ("retries", values.whole_number(0, 1000)),
    "retryDelay": ("retry_delay", values.duration),
    "postponeAfter": ("postpone_after", values.whole_number(1)),
    "postponeAbove": ("postpone_above", values.percentage),
    "python": ("python", _python),
    "input": ("input", values.json_value),
    "exposeEnv": ("expose_env", values.names),
    "worker": ("worker", values.text),
    "alertAfter": ("alert_after", values.whole_number(1)),
    "webhook": ("webhook", values.http_url),
    "heartbeat": ("heartbeat", values.http_url),
}


def parse_options(written: Mapping[Any, Any]) -> dict[str, Any]:
    """Options as a user wrote them, as fields of `Options`. None takes a default back."""
    parsed = {}
    for key, value in written.items():
        if key not in READERS:
            raise OptionError(key, f"unknown option {key!r}.{did_you_mean(str(key), READERS)}")
        field, read = READERS[key]
        if value is None:
            parsed[field] = Options._field_defaults[field]
        elif isinstance(value, dict) and list(value) == ["env"] and isinstance(value["env"], str):
            parsed[field] = FromVariable(key, value["env"])
        else:
            try:
                parsed[field] = read(value)
            except ValueError as error:
                raise OptionError(key, f"option {key!r}: {error}") from None
    return parsed


def resolve_options(
    declared: Mapping[str, Any], variables: Callable[[], Mapping[str, str]]
) -> Options:
    fields = dict(declared)
    for field, value in declared.items():
        if isinstance(value, FromVariable):
            if value.variable not in variables():
                raise OptionError(
                    value.key,
                    f"option {value.key!r} needs the variable {value.variable}, which is not set. "
                    "Set it in chords/.env, or under [environment] in config/main.ini.",
                )
            try:
                (fields[field],) = parse_options({value.key: variables()[value.variable]}).values()
            except OptionError:
                # The reader's message shows the value, which may be a secret.
                raise OptionError(
                    value.key,
                    f"the variable {value.variable} holds no valid value for the option "
                    f"{value.key!r}. To see why, write the value in the option itself.",
                ) from None
    return Options(**fields)
