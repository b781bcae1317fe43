"""The default `semantify` on this machine's threads, and on Dask workers of one thread each."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from dask.distributed import Client, LocalCluster
from processes import SPARQLMINE, once


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph", type=Path, help="a folder that growing.py wrote")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    command = [*SPARQLMINE, "semantify", *sorted(arguments.graph.glob("*.nt.gz")), "-o"]
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    with tempfile.TemporaryDirectory() as work:
        on_threads = once([*command, Path(work, "threads.csv")])
        with (
            LocalCluster(n_workers=arguments.workers, threads_per_worker=1, **options) as cluster,
            Client(cluster) as client,
        ):

            def processor_seconds() -> tuple[float, float]:
                """Those of the commands that have ended, and those of the workers."""
                usage = resource.getrusage(resource.RUSAGE_CHILDREN)
                return usage.ru_utime + usage.ru_stime, sum(client.run(time.process_time).values())

            before = processor_seconds()
            scheduler = ["--scheduler", cluster.scheduler_address]
            on_cluster = once([*command, Path(work, "cluster.csv"), *scheduler])
            here, there = (b - a for a, b in zip(before, processor_seconds(), strict=True))
        same = Path(work, "threads.csv").read_bytes() == Path(work, "cluster.csv").read_bytes()
    print("| Threads | Cluster | Ratio | Processor time on the workers | Same file |")
    print("|---" * 5 + "|")
    ratio = on_cluster.seconds / on_threads.seconds
    share = there / (here + there)
    print(
        f"| {on_threads} | {on_cluster} | {ratio:.2f} | {share:.0%} | {'yes' if same else 'NO'} |"
    )


if __name__ == "__main__":
    main()
