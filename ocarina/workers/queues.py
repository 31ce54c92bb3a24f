"""Celery, set up to carry nothing but sealed tickets."""

from typing import Any

from celery import Celery
from kombu.serialization import registry

from ocarina.workers.board import CONNECTS_WITHIN, Board

TASK = "ocarina.play"
_SERIALIZER = "ocarina"


def celery_app(board: Board, visibility_timeout: float) -> Celery:
    def unseal(token: bytes) -> Any:
        if (body := board.seal.open("task", token)) is None:
            raise ValueError("The task was not sealed with this worker's secret.")
        return body

    # The whole body is sealed, since it also names the tasks that Celery would call next.
    registry.register(  # type: ignore[no-untyped-call]
        _SERIALIZER,
        lambda body: board.seal.close("task", body),
        unseal,
        content_type="application/x-ocarina",
        content_encoding="binary",
    )
    app = Celery("ocarina", set_as_current=False, fixups=[])
    app.conf.update(
        # Not broker_url, which a CELERY_BROKER_URL meant for some chord would override.
        broker_read_url=board.url,
        broker_write_url=board.url,
        broker_use_ssl={"ssl_cert_reqs": "required"} if board.url.startswith("rediss") else None,
        task_serializer=_SERIALIZER,
        accept_content=[_SERIALIZER],
        worker_enable_remote_control=False,
        # A worker takes a ticket only for a free slot, and Redis keeps it until the run is over.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_disable_rate_limits=True,
        # Results are kept on the board, where a worker can put them again if Redis loses them.
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_timeout=CONNECTS_WITHIN,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            # Also keeps our timeout from redelivering another Celery application's tasks.
            "global_keyprefix": board.prefix,
            "visibility_timeout": visibility_timeout,
            "unacked_restore_interval": min(visibility_timeout, 10),
            "unacked_restore_throttle": 1,
            "priority_steps": [0],
            "socket_connect_timeout": CONNECTS_WITHIN,
            "socket_timeout": 10,
            "socket_keepalive": True,
        },
    )
    return app
