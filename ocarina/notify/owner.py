"""`core.report.send`. The engine turns each such message into one for every alert route."""

from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings
from ocarina.notify._channel import Channel
from ocarina.notify._routes import alert_routes


class Owner(Channel):
    def problem(self, settings: Settings) -> str | None:
        try:
            if alert_routes(settings):
                return None
        except OcarinaError as error:
            return str(error)
        return f"Fill in [pushover], [email] or [alerts] in {settings.path('config/main.ini')}."


CHANNEL = Owner()
