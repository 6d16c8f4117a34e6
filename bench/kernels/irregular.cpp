#include <cstdint>

#include "../runners/openmp.h"

void gather(int n, const float* __restrict table, const int32_t* __restrict indices, float* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) out[i] = table[indices[i]];
}
KERNEL(gather);

void binarySearch(int n, int length, const int32_t* __restrict sorted, const int32_t* __restrict keys,
                  int32_t* __restrict positions) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const int32_t key = keys[i];
    int low = 0, high = length;
    while (low < high) {
      const int middle = (low + high) >> 1;
      if (sorted[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    positions[i] = low;
  }
}
KERNEL(binarySearch);

void sparseProduct(int n, const int32_t* __restrict rowStart, const int32_t* __restrict columns,
                   const double* __restrict values, const double* __restrict x, double* __restrict y) {
#pragma omp parallel for schedule(dynamic, 1024)
  for (int row = 0; row < n; row++) {
    double sum = 0;
    for (int k = rowStart[row]; k < rowStart[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}
KERNEL(sparseProduct);
