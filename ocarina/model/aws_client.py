"""A boto3 client with the owner's region, endpoint and credentials."""

from typing import Any

from ocarina.model.settings import Settings


def aws_client(service: str, settings: Settings, timeout: float, region: str | None = None) -> Any:
    """It tries each request once: the caller knows when to try again."""
    import boto3
    import botocore.session
    from botocore.config import Config

    # boto3 reads the process's environment by itself, but knows nothing of `[environment]`.
    def variable(*names: str) -> str | None:
        return next(filter(None, map(settings.own_variables.get, names)), None)

    core = botocore.session.Session(profile=variable("AWS_PROFILE"))
    if file := variable("AWS_CREDENTIALS_TARGET", "AWS_SHARED_CREDENTIALS_FILE"):
        core.set_config_variable("credentials_file", settings.path(file))
    return boto3.Session(
        aws_access_key_id=variable("AWS_ACCESS_KEY", "AWS_ACCESS_KEY_ID"),
        aws_secret_access_key=variable("AWS_SECRET_KEY", "AWS_SECRET_ACCESS_KEY"),
        aws_session_token=None if variable("AWS_ACCESS_KEY") else variable("AWS_SESSION_TOKEN"),
        botocore_session=core,
    ).client(
        service,
        region_name=region
        or settings.get("aws", "region")
        or variable("AWS_REGION", "AWS_DEFAULT_REGION"),
        endpoint_url=settings.get("aws", "endpoint") or variable("AWS_ENDPOINT_URL"),
        verify=variable("AWS_CA_BUNDLE", "SSL_CERT_FILE"),
        config=Config(
            connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1}
        ),
    )
