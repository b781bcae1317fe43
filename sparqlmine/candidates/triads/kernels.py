"""The Numba kernel for centralities."""

from sparqlmine.runtime.arrays import Floats, Ints
from sparqlmine.runtime.compiling import kernel


@kernel
def spread_from(
    first: Ints, neighbour: Ints, pivots: Ints, work: Ints, flow: Floats, sums: Floats
) -> None:
    """Run Brandes's search from each pivot, and add each node's distance and dependency to `sums`.

    The two rows of `work` hold the queue and the distances, which are -1 before and after. Those
    of `flow` hold each node's number of shortest paths and its dependency. Only the nodes that a
    search reached are reset, so a small component costs little.
    """
    queue = work[0]
    distance = work[1]
    paths = flow[0]
    dependency = flow[1]
    for pivot in pivots:
        queue[0] = pivot
        distance[pivot] = 0
        paths[pivot] = 1
        done = 0
        reached = 1
        while done < reached:
            node = queue[done]
            done += 1
            for edge in range(first[node], first[node + 1]):
                other = neighbour[edge]
                if distance[other] < 0:
                    queue[reached] = other
                    distance[other] = distance[node] + 1
                    paths[other] = 0
                    reached += 1
                if distance[other] == distance[node] + 1:
                    paths[other] += paths[node]
        for place in range(reached - 1, 0, -1):
            node = queue[place]
            share = 0.0
            for edge in range(first[node], first[node + 1]):
                other = neighbour[edge]
                if distance[other] == distance[node] + 1:
                    share += (1 + dependency[other]) / paths[other]
            dependency[node] = share * paths[node]
            sums[0, node] += distance[node]
            sums[1, node] += dependency[node]
        for place in range(reached):
            distance[queue[place]] = -1
