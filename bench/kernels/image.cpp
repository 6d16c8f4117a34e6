#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "../runners/openmp.h"

void blur(int width, int height, const uint8_t* __restrict source, uint8_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int y = 0; y < height; y++) {
#pragma omp simd  // Halves the time with g++ 12. It gained nothing on any other kernel.
    for (int x = 0; x < width; x++) {
      int sum = 0;
      for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
          sum += source[std::clamp(y + dy, 0, height - 1) * width + std::clamp(x + dx, 0, width - 1)];
        }
      }
      out[y * width + x] = static_cast<uint8_t>(sum / 9);
    }
  }
}
KERNEL(blur);

// A store to a Uint8ClampedArray, for a value that is not negative.
static uint8_t saturate(double value) {
  return static_cast<uint8_t>(std::min(static_cast<int>(std::nearbyint(value)), 255));
}

void sepia(int pixels, const uint8_t* __restrict source, uint8_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < pixels; i++) {
    const int p = i * 4;
    const double r = source[p], g = source[p + 1], b = source[p + 2];
    out[p] = saturate(0.393 * r + 0.769 * g + 0.189 * b);
    out[p + 1] = saturate(0.349 * r + 0.686 * g + 0.168 * b);
    out[p + 2] = saturate(0.272 * r + 0.534 * g + 0.131 * b);
    out[p + 3] = source[p + 3];
  }
}
KERNEL(sepia);

void vignette(int width, int height, double radius, const uint8_t* __restrict source, uint8_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      const int i = y * width + x;
      const double dx = x - width / 2.0, dy = y - height / 2.0;
      out[i] = static_cast<uint8_t>(source[i] * std::max(0.0, 1 - std::sqrt(dx * dx + dy * dy) / radius));
    }
  }
}
KERNEL(vignette);

void gradientRows(int width, int height, const uint8_t* __restrict source, uint8_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int y = 0; y < height - 1; y++) {
    for (int x = 0; x < width - 1; x++) {
      const int i = y * width + x;
      const int gradient = std::abs(source[i + 1] - source[i]) + std::abs(source[i + width] - source[i]);
      out[i] = static_cast<uint8_t>(std::min(255, gradient));
    }
  }
}
KERNEL(gradientRows);
