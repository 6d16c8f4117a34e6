#include <algorithm>
#include <cmath>
#include <vector>

#include "../runners/openmp.h"

void americanPut(int n, int steps, double rate, const double* __restrict spots, const double* __restrict strikes,
                 const double* __restrict years, const double* __restrict volatilities, double* __restrict puts) {
#pragma omp parallel
  {
    std::vector<double> prices(steps + 1), values(steps + 1);
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++) {
      const double strike = strikes[i], dt = years[i] / steps, move = volatilities[i] * std::sqrt(dt);
      const double up = std::exp(move), growth = std::exp(rate * dt), chance = (growth - 1 / up) / (up - 1 / up);
      const double upWeight = chance / growth, downWeight = (1 - chance) / growth;
      for (int k = 0; k <= steps; k++) {
        prices[k] = spots[i] * std::exp((2 * k - steps) * move);
        values[k] = std::max(strike - prices[k], 0.0);
      }
      for (int step = steps; step > 0; step--) {
        for (int k = 0; k < step; k++) {
          prices[k] *= up;
          values[k] = std::max(downWeight * values[k] + upWeight * values[k + 1], strike - prices[k]);
        }
      }
      puts[i] = values[0];
    }
  }
}
KERNEL(americanPut);

// Each sum must keep its order, so the vectors run across a block of windows.
void bollingerBands(int n, int period, const double* __restrict prices, double* __restrict upper,
                    double* __restrict lower) {
  constexpr int BLOCK = 256;
#pragma omp parallel for schedule(static)
  for (int first = 0; first < n; first += BLOCK) {
    const int count = std::min(BLOCK, n - first);
    double means[BLOCK] = {}, squares[BLOCK] = {};
    for (int k = 0; k < period; k++) {
      for (int i = 0; i < count; i++) means[i] += prices[first + k + i];
    }
    for (int i = 0; i < count; i++) means[i] /= period;
    for (int k = 0; k < period; k++) {
      for (int i = 0; i < count; i++) {
        const double deviation = prices[first + k + i] - means[i];
        squares[i] += deviation * deviation;
      }
    }
    for (int i = 0; i < count; i++) {
      const double band = 2 * std::sqrt(squares[i] / period);
      upper[first + i] = means[i] + band;
      lower[first + i] = means[i] - band;
    }
  }
}
KERNEL(bollingerBands);

void bounceParticles(int n, double dt, double gravity, double bounce, const float* __restrict xs,
                     const float* __restrict ys, const float* __restrict vxs, const float* __restrict vys,
                     float* __restrict nextXs, float* __restrict nextYs, float* __restrict nextVxs,
                     float* __restrict nextVys) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < n; i++) {
    const double vx = vxs[i], vy = vys[i] - gravity * dt, x = xs[i] + vx * dt, y = ys[i] + vy * dt;
    nextXs[i] = x < 0 ? -x : x > 1 ? 2 - x : x;
    nextYs[i] = y < 0 ? -y : y;
    nextVxs[i] = (x < 0) | (x > 1) ? vx * -bounce : vx;
    nextVys[i] = y < 0 ? vy * -bounce : vy;
  }
}
KERNEL(bounceParticles);

// A block of pendulums steps together, so that one's sine need not wait for another's.
void pendulums(int n, int steps, double dt, double damping, const double* __restrict lengths,
               const double* __restrict releases, double* __restrict angles, double* __restrict speeds) {
  constexpr int BLOCK = 8;
#pragma omp parallel for schedule(static)
  for (int first = 0; first < n; first += BLOCK) {
    const int count = std::min(BLOCK, n - first);
    double pull[BLOCK], angle[BLOCK], speed[BLOCK] = {};
    for (int i = 0; i < count; i++) pull[i] = 9.81 / lengths[first + i];
    std::copy_n(releases + first, count, angle);
    for (int step = 0; step < steps; step++) {
      for (int i = 0; i < count; i++) {
        speed[i] -= (pull[i] * std::sin(angle[i]) + damping * speed[i]) * dt;
        angle[i] += speed[i] * dt;
      }
    }
    std::copy_n(angle, count, angles + first);
    std::copy_n(speed, count, speeds + first);
  }
}
KERNEL(pendulums);
