"""How soon a cluster under load is fully at work again after each fault that the tests inject."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path

import common

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.cluster import FAULTS, Cluster
from tests.support.postgres import find_programs, running_postgres
from tests.support.redis import Redis


def recovery(cluster, name):
    FAULTS[name](cluster)
    start = time.monotonic()
    cluster.everything_works()
    return name, f"{time.monotonic() - start:.1f} s"


def main():
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres(find_programs()))
        cluster = Cluster(stack, postgres, stack.enter_context(Redis()))
        cluster.everything_works()
        header = ["fault", "until people, machine and refresh have all worked again"]
        common.print_table(header, (recovery(cluster, name) for name in FAULTS))
        cluster.finish()


if __name__ == "__main__":
    main()
