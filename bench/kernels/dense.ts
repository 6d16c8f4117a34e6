// Every item runs an inner loop of the same length, over data that fits in cache.
import type { Kernel } from '../kernel';

export const matrixProduct: Kernel = (random) => {
  // Not a power of two, at which walking down a column would measure cache conflicts.
  const n = 360;
  const a = random.fill(new Float64Array(n * n), -1, 1);
  const b = random.fill(new Float64Array(n * n), -1, 1);
  const c = new Float64Array(n * n);
  return {
    inputs: [n, a, b],
    outputs: [c],
    needs: () => ({ doubleOperations: 2 * n ** 3 }),
    range: [n, n],
    body: (i, j) => {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    },
  };
};

/** Each item walks along a row of its own, so neighbouring items read far apart. */
export const matrixVector: Kernel = (random) => {
  const rows = 2000;
  const columns = 1000;
  const matrix = random.fill(new Float64Array(rows * columns), -1, 1);
  const x = random.fill(new Float64Array(columns), -1, 1);
  const y = new Float64Array(rows);
  return {
    inputs: [rows, columns, matrix, x],
    outputs: [y],
    needs: () => ({ bytes: matrix.byteLength }),
    range: rows,
    body: (i) => {
      let sum = 0;
      for (let k = 0; k < columns; k++) sum += matrix[i * columns + k] * x[k];
      y[i] = sum;
    },
  };
};

/** The acceleration of each body by the gravity of all the others. */
export const nBody: Kernel = (random) => {
  const n = 3000;
  const softening = 1e-3;
  const x = random.fill(new Float64Array(n), -1, 1);
  const y = random.fill(new Float64Array(n), -1, 1);
  const z = random.fill(new Float64Array(n), -1, 1);
  const mass = random.fill(new Float64Array(n), 0.5, 2);
  const ax = new Float64Array(n);
  const ay = new Float64Array(n);
  const az = new Float64Array(n);
  return {
    inputs: [n, softening, x, y, z, mass],
    outputs: [ax, ay, az],
    needs: () => ({ roots: n * n, divisions: n * n }),
    range: n,
    body: (i) => {
      let sumX = 0;
      let sumY = 0;
      let sumZ = 0;
      for (let j = 0; j < n; j++) {
        const dx = x[j] - x[i];
        const dy = y[j] - y[i];
        const dz = z[j] - z[i];
        const squared = dx * dx + dy * dy + dz * dz + softening;
        const pull = mass[j] / (squared * Math.sqrt(squared));
        sumX += dx * pull;
        sumY += dy * pull;
        sumZ += dz * pull;
      }
      ax[i] = sumX;
      ay[i] = sumY;
      az[i] = sumZ;
    },
  };
};

export const firFilter: Kernel = (random) => {
  const n = 480_000;
  const taps = random.fill(new Float64Array(63), -0.1, 0.1);
  const signal = random.fill(new Float32Array(n + taps.length - 1), -1, 1);
  const out = new Float32Array(n);
  return {
    inputs: [n, taps.length, taps, signal],
    outputs: [out],
    needs: () => ({ doubleOperations: 2 * n * taps.length }),
    range: n,
    body: (i) => {
      let sum = 0;
      for (let k = 0; k < taps.length; k++) sum += taps[k] * signal[i + k];
      out[i] = sum;
    },
  };
};

/** The assignment step of k-means, on interleaved points in three dimensions. */
export const nearestCentre: Kernel = (random) => {
  const n = 300_000;
  const k = 40;
  const points = random.fill(new Float64Array(n * 3), 0, 1);
  const centres = random.fill(new Float64Array(k * 3), 0, 1);
  const labels = new Int32Array(n);
  return {
    inputs: [n, k, points, centres],
    outputs: [labels],
    // Eight for the distance, then a comparison and two blends.
    needs: () => ({ doubleOperations: 11 * n * k }),
    range: n,
    body: (i) => {
      let nearest = 0;
      let least = Infinity;
      for (let c = 0; c < k; c++) {
        const dx = points[i * 3] - centres[c * 3];
        const dy = points[i * 3 + 1] - centres[c * 3 + 1];
        const dz = points[i * 3 + 2] - centres[c * 3 + 2];
        const squared = dx * dx + dy * dy + dz * dz;
        if (squared < least) {
          least = squared;
          nearest = c;
        }
      }
      labels[i] = nearest;
    },
  };
};

/** Many captures, and sums that wrap. Every row has the same sum, which a compiler is free to notice. */
export const rowSums: Kernel = (random) => {
  const rows = 4096;
  const base = 0;
  const stride = 4;
  const limit = 8188;
  const a = random.fill(new Int32Array(limit), -(2 ** 31), 2 ** 31);
  const b = random.fill(new Int32Array(limit), -(2 ** 31), 2 ** 31);
  const res = new Int32Array(rows);
  return {
    inputs: [rows, base, stride, limit, a, b],
    outputs: [res],
    // One addition a step, since the rest is the same for every row.
    needs: () => ({ integerOperations: (rows * limit) / stride }),
    range: rows,
    body: (row) => {
      res[row] = 0;
      if (a !== null) for (let col = base; col < limit; col += stride) res[row] += a[col] + b[col] + stride;
    },
  };
};
