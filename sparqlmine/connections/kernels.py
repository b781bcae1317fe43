"""The Numba kernels for triads and for the centrality of their ends."""

import math

from sparqlmine.arrays import Floats, Ints
from sparqlmine.compiling import kernel
from sparqlmine.counting.kernels import lower_bound
from sparqlmine.graph.index import Neighbours


@kernel
def describe_pairs(
    graph: Neighbours, degree: Ints, arrows: int, xs: Ints, ys: Ints, sums: Floats, patterns: Ints
) -> int:
    """Walk the common neighbours of each pair, and return how many patterns there are.

    `sums` gets their number, the number that lie on a path from x to y, Σ 1/degree and
    Σ 1/log degree. `patterns` gets the pair's place and both arrows, as far as there is room.
    """
    first, neighbour, arrow = graph
    found = 0
    for pair in range(len(xs)):
        few, many = xs[pair], ys[pair]
        turned = first[few + 1] - first[few] > first[many + 1] - first[many]
        if turned:
            few, many = many, few
        low, high, last, on_path = first[many], first[many + 1], -1, -1
        for edge in range(first[few], first[few + 1]):
            middle = neighbour[edge]
            low = place = lower_bound(neighbour, low, high, middle)
            while place < high and neighbour[place] == middle:
                a, b = (arrow[place], arrow[edge]) if turned else (arrow[edge], arrow[place])
                b ^= 1  # from the middle to y
                if middle != last:
                    last = middle
                    sums[0, pair] += 1
                    sums[2, pair] += 1 / degree[middle]
                    sums[3, pair] += 1 / math.log(degree[middle])
                if middle != on_path and (a | b) & 1 == 0:
                    on_path = middle
                    sums[1, pair] += 1
                if found < len(patterns):
                    patterns[found] = (pair << 32) | (a * arrows + b)
                found += 1
                place += 1
    return found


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
