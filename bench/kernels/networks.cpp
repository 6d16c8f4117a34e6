#include <algorithm>
#include <cmath>
#include <cstdint>

#include "../runners/openmp.h"

void breadthFirstStep(int n, int depth, const int32_t* __restrict starts, const int32_t* __restrict neighbours,
                      const int32_t* __restrict levels, int32_t* __restrict next) {
#pragma omp parallel for schedule(dynamic, 4096) firstprivate(depth)
  for (int node = 0; node < n; node++) {
    int level = levels[node];
    for (int edge = starts[node]; level == -1 && edge < starts[node + 1]; edge++) {
      if (levels[neighbours[edge]] == depth) {
        level = depth + 1;
        break;
      }
    }
    next[node] = level;
  }
}
KERNEL(breadthFirstStep);

// A block of walks steps together, so that one's loads need not wait for another's.
void randomWalks(int n, int length, const int32_t* __restrict starts, const int32_t* __restrict neighbours,
                 const uint32_t* __restrict seeds, int32_t* __restrict walks) {
  constexpr int BLOCK = 32;
#pragma omp parallel for schedule(static) firstprivate(length)
  for (int first = 0; first < n; first += BLOCK) {
    const int count = std::min(BLOCK, n - first);
    uint32_t states[BLOCK];
    int32_t nodes[BLOCK];
    for (int i = 0; i < count; i++) {
      states[i] = seeds[first + i];
      nodes[i] = first + i;
    }
    for (int step = 0; step < length; step++) {
      for (int i = 0; i < count; i++) {
        states[i] = states[i] * 1664525 + 1013904223;
        const uint64_t start = starts[nodes[i]], degree = starts[nodes[i] + 1] - start;
        walks[(first + i) * length + step] = nodes[i] = neighbours[start + (states[i] * degree >> 32)];
      }
    }
  }
}
KERNEL(randomWalks);

void sparseTimesDense(int rows, int width, const int32_t* __restrict starts, const int32_t* __restrict columns,
                      const double* __restrict entries, const double* __restrict dense, double* __restrict product) {
#pragma omp parallel for schedule(dynamic, 256)
  for (int row = 0; row < rows; row++) {
    double* const out = product + row * width;
    std::fill_n(out, width, 0.0);
    for (int at = starts[row]; at < starts[row + 1]; at++) {
      const double entry = entries[at], *from = dense + columns[at] * width;
#pragma omp simd
      for (int k = 0; k < width; k++) out[k] += entry * from[k];
    }
  }
}
KERNEL(sparseTimesDense);

void tfIdf(int documents, const int32_t* __restrict starts, const int32_t* __restrict terms,
           const int32_t* __restrict counts, const double* __restrict rarities, double* __restrict weights) {
#pragma omp parallel for schedule(dynamic, 128)
  for (int row = 0; row < documents; row++) {
    double squares = 0;
    for (int at = starts[row]; at < starts[row + 1]; at++) {
      const double weight = (1 + std::log(counts[at])) * rarities[terms[at]];
      weights[at] = weight;
      squares += weight * weight;
    }
    const double norm = std::sqrt(squares);
    for (int at = starts[row]; at < starts[row + 1]; at++) weights[at] /= norm;
  }
}
KERNEL(tfIdf);
