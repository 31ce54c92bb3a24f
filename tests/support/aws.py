"""moto's imitation of AWS on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager

import boto3

from tests.support.http import eventually, free_port, is_listening

REGION = "eu-north-1"
VARIABLES = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "dummy-key",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


class Aws:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.settings = {"region": REGION, "endpoint": self.url}
        """The `[aws]` section that reaches this server."""
        self.variables = {**VARIABLES, "AWS_ENDPOINT_URL": self.url, "AWS_REGION": REGION}
        """An environment that reaches this server and nothing else."""
        self._session = boto3.Session("dummy-key", "dummy-secret", region_name=REGION)

    def client(self, service):
        return self._session.client(service, endpoint_url=self.url)

    def create_queue(self, name):
        fifo = {"FifoQueue": "true", "ContentBasedDeduplication": "true"}
        attributes = fifo if name.endswith(".fifo") else {}
        return self.client("sqs").create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]

    def take_messages(self, name):
        """Empties the queue, and returns what it held."""
        sqs, taken = self.client("sqs"), []
        url = sqs.get_queue_url(QueueName=name)["QueueUrl"]
        while batch := sqs.receive_message(
            QueueUrl=url, MaxNumberOfMessages=10, MessageAttributeNames=["All"]
        ).get("Messages"):
            taken += batch
            for message in batch:
                sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return taken

    def create_stream(self, name):
        self.client("kinesis").create_stream(StreamName=name, ShardCount=1)

    def records(self, name):
        kinesis = self.client("kinesis")
        (shard,) = kinesis.list_shards(StreamName=name)["Shards"]
        start = kinesis.get_shard_iterator(
            StreamName=name, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
        )
        return kinesis.get_records(ShardIterator=start["ShardIterator"])["Records"]


@contextmanager
def aws_server():
    port = free_port()
    with subprocess.Popen(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)],
        env={**os.environ, **VARIABLES},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as server:
        try:
            eventually(lambda: is_listening(port), 90)
            yield Aws(port)
        finally:
            server.kill()
