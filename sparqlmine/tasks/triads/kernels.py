"""The Numba kernel for centralities."""

from sparqlmine.arrays import Floats, Ints
from sparqlmine.compiling import kernel


@kernel
def spread_from(
    first: Ints, neighbour: Ints, pivots: Ints, work: Ints, flow: Floats, sums: Floats
) -> None:
    """Brandes's search from each pivot. `sums` gets every node's distance and dependency.

    `work` holds the queue and the distances, which are -1 before and after.
    """
    queue, distance, paths, dependency = work[0], work[1], flow[0], flow[1]
    for pivot in pivots:
        queue[0], distance[pivot], paths[pivot], done, reached = pivot, 0, 1, 0, 1
        while done < reached:
            node = queue[done]
            done += 1
            for edge in range(first[node], first[node + 1]):
                other = neighbour[edge]
                if distance[other] < 0:
                    queue[reached], distance[other], paths[other] = other, distance[node] + 1, 0
                    reached += 1
                if distance[other] == distance[node] + 1:
                    paths[other] += paths[node]
        for place in range(reached - 1, 0, -1):
            node, share = queue[place], 0.0
            for edge in range(first[node], first[node + 1]):
                if distance[neighbour[edge]] == distance[node] + 1:
                    share += (1 + dependency[neighbour[edge]]) / paths[neighbour[edge]]
            dependency[node] = share * paths[node]
            sums[0, node] += distance[node]
            sums[1, node] += dependency[node]
        for place in range(reached):
            distance[queue[place]] = -1
