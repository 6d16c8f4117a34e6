#include <algorithm>
#include <cmath>
#include <cstdint>

#include "../runners/openmp.h"

static inline uint8_t lower(uint8_t a, uint8_t b) { return a < b ? a : b; }
static inline uint8_t higher(uint8_t a, uint8_t b) { return a > b ? a : b; }
static inline uint8_t lowest(uint8_t a, uint8_t b, uint8_t c) { return lower(lower(a, b), c); }
static inline uint8_t highest(uint8_t a, uint8_t b, uint8_t c) { return higher(higher(a, b), c); }
static inline uint8_t median(uint8_t a, uint8_t b, uint8_t c) { return higher(lower(a, b), lower(higher(a, b), c)); }

void medianFilter(int width, int height, const uint8_t* __restrict source, uint8_t* __restrict out) {
#pragma omp parallel for schedule(static) firstprivate(width)
  for (int y = 0; y < height; y++) {
    const uint8_t* const row = source + y * width;
    uint8_t* const line = out + y * width;
    if (y == 0 || y == height - 1) {
      std::copy_n(row, width, line);
      continue;
    }
    const uint8_t *up = row - width, *down = row + width;
    line[0] = row[0];
    line[width - 1] = row[width - 1];
#pragma omp simd
    for (int x = 1; x < width - 1; x++) {
      const uint8_t a = up[x - 1], b = up[x], c = up[x + 1], d = row[x - 1], e = row[x], f = row[x + 1];
      const uint8_t g = down[x - 1], h = down[x], i = down[x + 1];
      const uint8_t low = highest(lowest(a, b, c), lowest(d, e, f), lowest(g, h, i));
      const uint8_t high = lowest(highest(a, b, c), highest(d, e, f), highest(g, h, i));
      line[x] = median(low, median(median(a, b, c), median(d, e, f), median(g, h, i)), high);
    }
  }
}
KERNEL(medianFilter);

static inline uint32_t channelOf(int scaled) { return std::min(std::max(scaled >> 8, 0), 255); }

static inline uint32_t pixelOf(int luma, int u, int v) {
  const int light = 298 * (luma - 16) + 128;
  return channelOf(light + 409 * v) | channelOf(light - 100 * u - 208 * v) << 8 | channelOf(light + 516 * u) << 16 |
         0xff000000;
}

void yuvToRgba(int width, int height, const uint8_t* __restrict luma, const uint8_t* __restrict blue,
               const uint8_t* __restrict red, uint32_t* __restrict rgba) {
#pragma omp parallel for schedule(static) firstprivate(width)
  for (int y = 0; y < height; y++) {
    const uint8_t *row = luma + y * width, *us = blue + y / 2 * (width / 2), *vs = red + y / 2 * (width / 2);
    uint32_t* const line = rgba + y * width;
#pragma omp simd
    for (int pair = 0; pair < width / 2; pair++) {
      const int u = us[pair] - 128, v = vs[pair] - 128;
      line[2 * pair] = pixelOf(row[2 * pair], u, v);
      line[2 * pair + 1] = pixelOf(row[2 * pair + 1], u, v);
    }
  }
}
KERNEL(yuvToRgba);

void bilateralFilter(int width, int height, int radius, double spaceFalloff, double toneFalloff,
                     const double* __restrict source, double* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      const double centre = source[y * width + x];
      double sum = 0, weights = 0;
      for (int dy = std::max(-radius, -y); dy <= std::min(radius, height - 1 - y); dy++) {
        for (int dx = std::max(-radius, -x); dx <= std::min(radius, width - 1 - x); dx++) {
          const double value = source[(y + dy) * width + x + dx], change = value - centre;
          const double weight = std::exp(-(dx * dx + dy * dy) * spaceFalloff - change * change * toneFalloff);
          sum += weight * value;
          weights += weight;
        }
      }
      out[y * width + x] = sum / weights;
    }
  }
}
KERNEL(bilateralFilter);

static inline void joinRuns(int size, int half, const double* __restrict cosines, const double* __restrict sines,
                            double* __restrict real, double* __restrict imaginary) {
  for (int run = 0; run < size; run += 2 * half) {
#pragma GCC ivdep
    for (int k = 0; k < half; k++) {
      const int a = run + k, b = a + half;
      const double re = real[b] * cosines[half + k] - imaginary[b] * sines[half + k];
      const double im = real[b] * sines[half + k] + imaginary[b] * cosines[half + k];
      real[b] = real[a] - re;
      imaginary[b] = imaginary[a] - im;
      real[a] += re;
      imaginary[a] += im;
    }
  }
}

void shortTimeFourier(int frames, int size, int hop, const float* __restrict samples, const double* __restrict taper,
                      const int32_t* __restrict reversed, const double* __restrict cosines,
                      const double* __restrict sines, double* __restrict real, double* __restrict imaginary) {
#pragma omp parallel for schedule(static)
  for (int frame = 0; frame < frames; frame++) {
    double *re = real + frame * size, *im = imaginary + frame * size;
    for (int k = 0; k < size; k++) re[k] = samples[frame * hop + reversed[k]] * taper[reversed[k]];
    std::fill_n(im, size, 0.0);
    for (int half = 1; half < size; half *= 2) joinRuns(size, half, cosines, sines, re, im);
  }
}
KERNEL(shortTimeFourier);

void muLaw(int n, const float* __restrict samples, uint8_t* __restrict codes) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < n; i++) {
    const int level = std::floor(samples[i] * 32767.0 + 0.5);
    const int size = std::abs(level), magnitude = (size < 32635 ? size : 32635) + 132;
    const int exponent = 24 - __builtin_clz(magnitude);
    codes[i] = ~((level < 0 ? 0x80 : 0) | exponent << 4 | (magnitude >> (exponent + 3) & 0x0f));
  }
}
KERNEL(muLaw);
