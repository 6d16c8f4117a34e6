#include "../runners/twin.isph"

// Without lanes, since three gathers for each edge cost more than they save.
export void pageRank(PART, Int n, Real damping, IN(int32) starts, IN(int32) sources, IN(int32) outDegree,
                     IN(double) rank, OUT(double) next) {
  FOR_SHARE(node, n) {
    uniform double sum = 0;
    for (uniform int edge = starts[node]; edge < starts[node + 1]; edge++)
      sum += rank[sources[edge]] / outDegree[sources[edge]];
    next[node] = (1 - damping) / n + damping * sum;
  }
}

export void triangles(PART, Int n, IN(int32) starts, IN(int32) neighbours, OUT(int32) counts) {
  foreach (node = SHARE(n)) {
    const int start = starts[node], end = starts[node + 1];
    int found = 0;
    for (int edge = start; edge < end; edge++) {
      const int other = neighbours[edge];
      const int otherEnd = starts[other + 1];
      for (int a = start, b = starts[other]; and(a < end, b < otherEnd);) {
        const int first = neighbours[a], second = neighbours[b];
        if (first == second) found++;
        if (first <= second) a++;
        if (first >= second) b++;
      }
    }
    counts[node] = found >> 1;
  }
}
