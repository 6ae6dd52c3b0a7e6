"""The Celery app, set up so that a stopped or frozen Redis holds nobody up."""

import re
from contextlib import closing

import redis
from celery import Celery
from kombu.exceptions import KombuError

from crowdal.campaigns.jobs import Job
from crowdal.errors import CrowdalError, InputError

RUN_JOB = "crowdal.run_job"
SOCKET_SECONDS = 1
# A job that is still due is sent again, so an old message is worth nothing.
MESSAGE_SECONDS = 30


def make_app(broker_url: str, *, consumer: bool = False) -> Celery:
    _check(broker_url)
    # A consumer's socket is silent for a second at a time by design.
    timeout = 5 * SOCKET_SECONDS if consumer else SOCKET_SECONDS
    app = Celery("crowdal", broker=broker_url, set_as_current=False)
    app.conf.update(
        broker_transport_options={
            "max_retries": 0,
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "global_keyprefix": "crowdal:",
        },
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # SQL knows what is pending and how it ended, so the broker need not retry or remember.
        task_publish_retry=False,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=2,
    )
    return app


def publish(app: Celery, job: Job) -> None:
    try:
        app.send_task(RUN_JOB, list(job), queue=job.queue, expires=MESSAGE_SECONDS)
    except (KombuError, redis.RedisError, OSError) as error:
        raise _unusable(error) from None


def ping(broker_url: str) -> None:
    _check(broker_url)
    timeouts = {"socket_timeout": SOCKET_SECONDS, "socket_connect_timeout": SOCKET_SECONDS}
    try:
        with closing(redis.Redis.from_url(broker_url, retry=None, **timeouts)) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise _unusable(error) from None


def _check(broker_url: str) -> None:
    # Strict, since a parser's complaint about a misplaced character would quote the password.
    if not re.fullmatch(r"rediss?://([^/?#\[\]]*@)?[^/?#@]+(/\d*)?(\?[^@]*)?", broker_url):
        raise InputError(
            "CROWDAL_BROKER_URL must be a Redis URL, such as redis://host:6379/0, "
            "with any punctuation in its password percent-encoded."
        )


def _unusable(error: Exception) -> CrowdalError:
    return CrowdalError(f"Cannot use the broker: {error}")
