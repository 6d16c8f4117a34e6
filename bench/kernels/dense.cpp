#include <cmath>
#include <cstdint>
#include <limits>

#include "../runners/openmp.h"

void matrixProduct(int n, const double* __restrict a, const double* __restrict b, double* __restrict c) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}
KERNEL(matrixProduct);

void matrixVector(int rows, int columns, const double* __restrict matrix, const double* __restrict x,
                  double* __restrict y) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < rows; i++) {
    double sum = 0;
    for (int k = 0; k < columns; k++) sum += matrix[i * columns + k] * x[k];
    y[i] = sum;
  }
}
KERNEL(matrixVector);

void nBody(int n, double softening, const double* __restrict x, const double* __restrict y, const double* __restrict z,
           const double* __restrict mass, double* __restrict ax, double* __restrict ay, double* __restrict az) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    double sumX = 0, sumY = 0, sumZ = 0;
    for (int j = 0; j < n; j++) {
      const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const double squared = dx * dx + dy * dy + dz * dz + softening;
      const double pull = mass[j] / (squared * std::sqrt(squared));
      sumX += dx * pull;
      sumY += dy * pull;
      sumZ += dz * pull;
    }
    ax[i] = sumX;
    ay[i] = sumY;
    az[i] = sumZ;
  }
}
KERNEL(nBody);

void firFilter(int n, int tapCount, const double* __restrict taps, const float* __restrict signal,
               float* __restrict out) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = 0; k < tapCount; k++) sum += taps[k] * signal[i + k];
    out[i] = static_cast<float>(sum);
  }
}
KERNEL(firFilter);

void nearestCentre(int n, int k, const double* __restrict points, const double* __restrict centres,
                   int32_t* __restrict labels) {
#pragma omp parallel for schedule(static)
  for (int i = 0; i < n; i++) {
    int nearest = 0;
    double least = std::numeric_limits<double>::infinity();
    for (int c = 0; c < k; c++) {
      const double dx = points[i * 3] - centres[c * 3];
      const double dy = points[i * 3 + 1] - centres[c * 3 + 1];
      const double dz = points[i * 3 + 2] - centres[c * 3 + 2];
      const double squared = dx * dx + dy * dy + dz * dz;
      if (squared < least) {
        least = squared;
        nearest = c;
      }
    }
    labels[i] = nearest;
  }
}
KERNEL(nearestCentre);

// Unsigned, because the sums wrap.
void rowSums(int rows, int base, int stride, int limit, const uint32_t* __restrict a, const uint32_t* __restrict b,
             uint32_t* __restrict res) {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < rows; row++) {
    uint32_t sum = 0;
    if (a != nullptr) {
      for (int col = base; col < limit; col += stride) sum += a[col] + b[col] + stride;
    }
    res[row] = sum;
  }
}
KERNEL(rowSums);
