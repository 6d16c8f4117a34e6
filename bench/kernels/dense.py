import numpy as np
from numba import prange

from twin import kernel


@kernel
def matrixProduct(n, a, b, c):
    """With the inner loops exchanged, which keeps the order of each sum and lets the loop use vectors."""
    for i in prange(n):
        out = c[i * n :]
        for j in range(n):
            out[j] = 0
        for k in range(n):
            factor, row = a[i * n + k], b[k * n :]
            for j in range(n):
                out[j] += factor * row[j]


@kernel
def matrixVector(rows, columns, matrix, x, y):
    for i in prange(rows):
        row, total = matrix[i * columns :], 0.0
        for k in range(columns):
            total += row[k] * x[k]
        y[i] = total


@kernel
def nBody(n, softening, x, y, z, mass, ax, ay, az):
    for i in prange(n):
        sum_x = sum_y = sum_z = 0.0
        for j in range(n):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            squared = dx * dx + dy * dy + dz * dz + softening
            pull = mass[j] / (squared * np.sqrt(squared))
            sum_x += dx * pull
            sum_y += dy * pull
            sum_z += dz * pull
        ax[i], ay[i], az[i] = sum_x, sum_y, sum_z


@kernel
def firFilter(n, tap_count, taps, signal, out):
    for i in prange(n):
        total = 0.0
        for k in range(tap_count):
            total += taps[k] * signal[np.uint64(i + k)]
        out[i] = total


@kernel
def nearestCentre(n, k, points, centres, labels):
    for i in prange(n):
        x, y, z = points[i * 3], points[i * 3 + 1], points[i * 3 + 2]
        nearest, least = 0, np.inf
        for c in range(k):
            dx, dy, dz = x - centres[c * 3], y - centres[c * 3 + 1], z - centres[c * 3 + 2]
            squared = dx * dx + dy * dy + dz * dz
            if squared < least:
                nearest, least = c, squared
        labels[i] = nearest


@kernel
def rowSums(rows, base, stride, limit, a, b, res):
    for row in prange(rows):
        total = 0
        for col in range(base, limit, stride):
            total += a[np.uint64(col)] + b[np.uint64(col)] + stride
        res[row] = total
