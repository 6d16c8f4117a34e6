#include "../runners/twin.isph"

export void matrixProduct(PART, Int n, IN(double) a, IN(double) b, OUT(double) c) {
  FOR_SHARE(i, n) {
    foreach (j = 0 ... n) {
      double sum = 0;
      for (uniform int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}

// Lanes along a row would add in another order.
export void matrixVector(PART, Int rows, Int columns, IN(double) matrix, IN(double) x, OUT(double) y) {
  foreach (i = SHARE(rows)) {
    double sum = 0;
    for (uniform int k = 0; k < columns; k++) sum += matrix[i * columns + k] * x[k];
    y[i] = sum;
  }
}

export void nBody(PART, Int n, Real softening, IN(double) x, IN(double) y, IN(double) z, IN(double) mass,
                  OUT(double) ax, OUT(double) ay, OUT(double) az) {
  foreach (i = SHARE(n)) {
    const double ownX = x[i], ownY = y[i], ownZ = z[i];
    double sumX = 0, sumY = 0, sumZ = 0;
    for (uniform int j = 0; j < n; j++) {
      const double dx = x[j] - ownX, dy = y[j] - ownY, dz = z[j] - ownZ;
      const double squared = dx * dx + dy * dy + dz * dz + softening;
      const double pull = mass[j] / (squared * sqrt(squared));
      sumX += dx * pull;
      sumY += dy * pull;
      sumZ += dz * pull;
    }
    ax[i] = sumX;
    ay[i] = sumY;
    az[i] = sumZ;
  }
}

export void firFilter(PART, Int n, Int tapCount, IN(double) taps, IN(float) signal, OUT(float) out) {
  foreach (i = SHARE(n)) {
    double sum = 0;
    for (uniform int k = 0; k < tapCount; k++) sum += taps[k] * signal[i + k];
    out[i] = (float)sum;
  }
}

export void nearestCentre(PART, Int n, Int k, IN(double) points, IN(double) centres, OUT(int32) labels) {
  foreach (i = SHARE(n)) {
    const double x = points[i * 3], y = points[i * 3 + 1], z = points[i * 3 + 2];
    int nearest = 0;
    double least = UNBOUNDED;
    for (uniform int c = 0; c < k; c++) {
      const double dx = x - centres[c * 3], dy = y - centres[c * 3 + 1], dz = z - centres[c * 3 + 2];
      const double squared = dx * dx + dy * dy + dz * dz;
      nearest = select(squared < least, c, nearest);
      least = min(squared, least);
    }
    labels[i] = nearest;
  }
}

export void rowSums(PART, Int rows, Int base, Int stride, Int limit, IN(uint32) a, IN(uint32) b, OUT(uint32) res) {
  foreach (row = SHARE(rows)) {
    uint32 sum = 0;
    for (uniform int col = base; col < limit; col += stride) sum += a[col] + b[col] + stride;
    res[row] = sum;
  }
}
