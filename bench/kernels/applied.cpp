#include <cmath>
#include <cstdint>

#include "../runners/openmp.h"

void pointInPolygon(int n, int corners, const double* __restrict borderX, const double* __restrict borderY,
                    const double* __restrict xs, const double* __restrict ys, uint8_t* __restrict within) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    const double x = xs[i], y = ys[i];
    bool inside = false;
    for (int a = 0, b = corners - 1; a < corners; b = a++) {
      if ((borderY[a] > y) == (borderY[b] > y)) continue;
      inside ^= x < (borderX[b] - borderX[a]) * (y - borderY[a]) / (borderY[b] - borderY[a]) + borderX[a];
    }
    within[i] = inside;
  }
}
KERNEL(pointInPolygon);

void bondYield(int n, const double* __restrict prices, const double* __restrict coupons,
               const int32_t* __restrict periods, double* __restrict yields) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    double rate = coupons[i] / prices[i];
    for (int round = 0; round < 50; round++) {
      const double discount = 1 / (1 + rate);
      double value = 100, slope = 0;
      for (int period = 0; period < periods[i]; period++) {
        const double due = value + coupons[i];
        slope = slope * discount + due;
        value = due * discount;
      }
      const double step = (value - prices[i]) / (slope * discount * discount);
      rate += step;
      if (std::abs(step) < 1e-10) break;
    }
    yields[i] = rate;
  }
}
KERNEL(bondYield);

void life(int width, int height, const uint8_t* __restrict cells, uint8_t* __restrict next) {
#pragma omp parallel for schedule(static) firstprivate(width)
  for (int y = 0; y < height; y++) {
    const uint8_t *up = cells + (y + height - 1) % height * width, *row = cells + y * width,
                  *down = cells + (y + 1) % height * width;
    uint8_t* const out = next + y * width;
    const auto step = [=](int left, int x, int right) {
      const uint8_t around = up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right];
      out[x] = (around == 3) | ((around == 2) & (row[x] == 1));
    };
    step(width - 1, 0, 1);
#pragma omp simd
    for (int x = 1; x < width - 1; x++) step(x - 1, x, x + 1);
    step(width - 2, width - 1, 0);
  }
}
KERNEL(life);

void biquad(int channels, int length, double b0, double b1, double b2, double a1, double a2,
            const float* __restrict samples, float* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int channel = 0; channel < channels; channel++) {
    double z1 = 0, z2 = 0;
    for (int t = channel * length; t < (channel + 1) * length; t++) {
      const double x = samples[t], y = b0 * x + z1;
      z1 = b1 * x - a1 * y + z2;
      z2 = b2 * x - a2 * y;
      out[t] = static_cast<float>(y);
    }
  }
}
KERNEL(biquad);

void rotateImage(int width, int height, double cos, double sin, const uint8_t* __restrict source,
                 uint8_t* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      const double u = cos * (x - width / 2.0) + sin * (y - height / 2.0) + width / 2.0;
      const double v = cos * (y - height / 2.0) - sin * (x - width / 2.0) + height / 2.0;
      if (u < 0 || v < 0 || u >= width - 1 || v >= height - 1) {
        out[y * width + x] = 0;
        continue;
      }
      const int left = u, top = v, p = top * width + left;
      const double upper = source[p] + (u - left) * (source[p + 1] - source[p]);
      const double lower = source[p + width] + (u - left) * (source[p + width + 1] - source[p + width]);
      out[y * width + x] = static_cast<uint8_t>(upper + (v - top) * (lower - upper));
    }
  }
}
KERNEL(rotateImage);
