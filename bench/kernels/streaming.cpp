#include <cstdint>

#include "../runners/openmp.h"

void saxpy(int n, double a, const float* __restrict x, const float* __restrict y, float* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) out[i] = static_cast<float>(a * x[i] + y[i]);
}
KERNEL(saxpy);

void stencil(int width, int height, double rate, const double* __restrict heat, double* __restrict next) {
#pragma omp parallel for schedule(static)
  for (int y = 1; y < height - 1; y++) {
    for (int x = 1; x < width - 1; x++) {
      const int i = y * width + x;
      next[i] = heat[i] + rate * (heat[i - 1] + heat[i + 1] + heat[i - width] + heat[i + width] - 4 * heat[i]);
    }
  }
}
KERNEL(stencil);

static uint32_t scramble(uint32_t h) {
  h = (h ^ (h >> 16)) * 0x85ebca6b;
  h = (h ^ (h >> 13)) * 0xc2b2ae35;
  return h ^ (h >> 16);
}

void hash(int n, const uint32_t* __restrict keys, uint32_t* __restrict hashes) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    uint32_t h = keys[i];
    for (int round = 0; round < 4; round++) h = scramble(h + round);
    hashes[i] = h;
  }
}
KERNEL(hash);

void remainder64(int n, const int64_t* __restrict a, const int64_t* __restrict b, int64_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) out[i] = a[i] % b[i];
}
KERNEL(remainder64);
