#include <algorithm>
#include <cmath>
#include <cstdint>

#include "../runners/openmp.h"

void webMercator(int n, double worldSize, const double* __restrict places, double* __restrict pixels) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const double north = std::log(std::tan(M_PI / 4 + places[2 * i + 1] * M_PI / 360));
    pixels[2 * i] = (places[2 * i] + 180) / 360 * worldSize;
    pixels[2 * i + 1] = (0.5 - north / (2 * M_PI)) * worldSize;
  }
}
KERNEL(webMercator);

// With the levels unrolled, g++ can put a place in each lane.
void geohash(int n, const double* __restrict latitudes, const double* __restrict longitudes,
             int32_t* __restrict cells) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < n; i++) {
    double west = -180, east = 180, south = -90, north = 90;
    int64_t cell = 0;
#pragma GCC unroll 15
    for (int level = 0; level < 15; level++) {
      const double meridian = (west + east) / 2, parallel = (south + north) / 2;
      const bool isEast = longitudes[i] >= meridian, isNorth = latitudes[i] >= parallel;
      cell = cell << 2 | (isEast ? 2 : 0) | (isNorth ? 1 : 0);
      west = isEast ? meridian : west;
      east = isEast ? east : meridian;
      south = isNorth ? parallel : south;
      north = isNorth ? north : parallel;
    }
    cells[i] = cell;
  }
}
KERNEL(geohash);

void viewshed(int size, int mastX, int mastY, double eye, const float* __restrict ground, uint8_t* __restrict visible) {
#pragma omp parallel for schedule(dynamic) firstprivate(size, mastX, mastY, eye)
  for (int y = 0; y < size; y++) {
    for (int x = 0; x < size; x++) {
      const int dx = x - mastX, dy = y - mastY, steps = std::max(std::abs(dx), std::abs(dy));
      const double rise = ground[y * size + x] - eye;
      int step = 1;
      for (; step < steps; step++) {
        const double t = static_cast<double>(step) / steps;
        const int row = mastY + dy * t + 0.5, column = mastX + dx * t + 0.5;
        if (ground[row * size + column] > eye + rise * t) break;
      }
      visible[y * size + x] = step >= steps;
    }
  }
}
KERNEL(viewshed);
