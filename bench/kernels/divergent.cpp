#include <cstdint>

#include "../runners/openmp.h"

void mandelbrot(int width, int height, int maxSteps, int32_t* __restrict steps) {
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      const double cr = 3.0 * x / width - 2, ci = 2.4 * y / height - 1.2;
      double zr = 0, zi = 0;
      int step = 0;
      while (step < maxSteps && zr * zr + zi * zi <= 4) {
        const double real = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = real;
        step++;
      }
      steps[y * width + x] = step;
    }
  }
}
KERNEL(mandelbrot);

void collatz(int n, int32_t* __restrict steps) {
#pragma omp parallel for schedule(dynamic, 1024)
  for (int i = 0; i < n; i++) {
    uint64_t value = i + 1;
    int step = 0;
    while (value != 1) {
      value = value % 2 == 0 ? value / 2 : 3 * value + 1;
      step++;
    }
    steps[i] = step;
  }
}
KERNEL(collatz);
