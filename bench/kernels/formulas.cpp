#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "../runners/openmp.h"

static double normalDistribution(double x) {
  const double t = 1 / (1 + 0.2316419 * std::abs(x));
  const double series =
      t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
  const double tail = 0.3989422804014327 * std::exp(-0.5 * x * x) * series;
  return x < 0 ? tail : 1 - tail;
}

void blackScholes(int n, double rate, double volatility, const double* __restrict spot, const double* __restrict strike,
                  const double* __restrict years, double* __restrict call, double* __restrict put) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const double spread = volatility * std::sqrt(years[i]);
    const double d1 = (std::log(spot[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
    const double discounted = strike[i] * std::exp(-rate * years[i]);
    const double price = spot[i] * normalDistribution(d1) - discounted * normalDistribution(d1 - spread);
    call[i] = price;
    put[i] = price - spot[i] + discounted;
  }
}
KERNEL(blackScholes);

void haversine(int n, double fromLatitude, double fromLongitude, const double* __restrict latitude,
               const double* __restrict longitude, double* __restrict distance) {
  const double radians = M_PI / 180;
  const double fromCosine = std::cos(fromLatitude * radians);
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const double north = std::sin((latitude[i] - fromLatitude) * radians / 2);
    const double east = std::sin((longitude[i] - fromLongitude) * radians / 2);
    const double h = north * north + fromCosine * std::cos(latitude[i] * radians) * east * east;
    distance[i] = 2 * 6371 * std::asin(std::sqrt(h));
  }
}
KERNEL(haversine);

void softmax(int rows, int columns, const double* __restrict scores, double* __restrict shares) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < rows; row++) {
    const int start = row * columns;
    double highest = -std::numeric_limits<double>::infinity();
    for (int k = 0; k < columns; k++) highest = std::max(highest, scores[start + k]);
    double total = 0;
    for (int k = 0; k < columns; k++) total += shares[start + k] = std::exp(scores[start + k] - highest);
    for (int k = 0; k < columns; k++) shares[start + k] /= total;
  }
}
KERNEL(softmax);

// abreast's `random`, for counters below 2^32: Threefry-2x32 with 20 rounds, keyed by the bits of the seed.
static inline double uniform(uint64_t seed, uint32_t x, uint32_t y) {
  constexpr int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const uint32_t low = seed, high = seed >> 32;
  const uint32_t keys[] = {low, high, low ^ high ^ 0x1bd11bda};
  x += keys[0];
  y += keys[1];
#pragma GCC unroll 20
  for (int round = 0; round < 20; round++) {
    const int bits = rotations[round % 8];
    x += y;
    y = (y << bits | y >> (32 - bits)) ^ x;
    if (round % 4 == 3) {
      const int count = round / 4 + 1;
      x += keys[count % 3];
      y += keys[(count + 1) % 3] + count;
    }
  }
  return (static_cast<int32_t>(x >> 6) * 0x1p27 + static_cast<int32_t>(y >> 5)) * 0x1p-53;
}

double monteCarlo(int n, double seed) {
  uint64_t key;
  std::memcpy(&key, &seed, sizeof key);
  int hits = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : hits)
  for (int i = 0; i < n; i++) {
    const double x = uniform(key, i, 0), y = uniform(key, i, 1);
    hits += x * x + y * y < 1;
  }
  return 4.0 * hits / n;
}
KERNEL(monteCarlo);
