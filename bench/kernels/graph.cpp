#include <cstdint>

#include "../runners/openmp.h"

void pageRank(int n, double damping, const int32_t* __restrict starts, const int32_t* __restrict sources,
              const int32_t* __restrict outDegree, const double* __restrict rank, double* __restrict next) {
#pragma omp parallel for schedule(static)
  for (int node = 0; node < n; node++) {
    double sum = 0;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++)
      sum += rank[sources[edge]] / outDegree[sources[edge]];
    next[node] = (1 - damping) / n + damping * sum;
  }
}
KERNEL(pageRank);

void triangles(int n, const int32_t* __restrict starts, const int32_t* __restrict neighbours,
               int32_t* __restrict counts) {
#pragma omp parallel for schedule(dynamic, 256)
  for (int node = 0; node < n; node++) {
    int shared = 0;
    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
      const int other = neighbours[edge];
      for (int a = starts[node], b = starts[other]; a < starts[node + 1] && b < starts[other + 1];) {
        const int first = neighbours[a], second = neighbours[b];
        shared += first == second;
        a += first <= second;
        b += first >= second;
      }
    }
    counts[node] = shared / 2;
  }
}
KERNEL(triangles);
