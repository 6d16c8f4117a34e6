// The data decide which addresses are read.
import type { Kernel } from '../kernel';

export const gather: Kernel = (random) => {
  const n = 4_000_000;
  const table = random.fill(new Float32Array(1_000_000), 0, 1);
  const indices = random.fill(new Int32Array(n), 0, table.length);
  const out = new Float32Array(n);
  return {
    inputs: [n, table, indices],
    outputs: [out],
    needs: () => ({ scatteredLoads: n, tableBytes: table.byteLength, bytes: 8 * n }),
    range: n,
    body: (i) => {
      out[i] = table[indices[i]];
    },
  };
};

/** Where each key would go in a sorted array. */
export const binarySearch: Kernel = (random) => {
  const n = 300_000;
  const sorted = random.fill(new Int32Array(100_000), 0, 1e9).sort();
  const keys = random.fill(new Int32Array(n), 0, 1e9);
  const positions = new Int32Array(n);
  return {
    inputs: [n, sorted.length, sorted, keys],
    outputs: [positions],
    // Most of the probes fall on a few elements, which stay in the nearest cache.
    needs: () => ({ scatteredLoads: n * Math.log2(sorted.length) }),
    range: n,
    body: (i) => {
      const key = keys[i];
      let low = 0;
      let high = sorted.length;
      while (low < high) {
        const middle = (low + high) >>> 1;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
      }
      positions[i] = low;
    },
  };
};

/** A matrix in compressed sparse rows times a vector. As in a graph, most rows are short and a few are very long. */
export const sparseProduct: Kernel = (random) => {
  const n = 200_000;
  const rowStart = new Int32Array(n + 1);
  for (let row = 0; row < n; row++) rowStart[row + 1] = rowStart[row] + Math.floor(2 / random.between(0.001, 1));
  const columns = random.fill(new Int32Array(rowStart[n]), 0, n);
  const values = random.fill(new Float64Array(rowStart[n]), -1, 1);
  const x = random.fill(new Float64Array(n), -1, 1);
  const y = new Float64Array(n);
  return {
    inputs: [n, rowStart, columns, values, x],
    outputs: [y],
    needs: () => ({ scatteredLoads: columns.length, tableBytes: x.byteLength, bytes: 12 * columns.length }),
    range: n,
    body: (row) => {
      let sum = 0;
      for (let k = rowStart[row]; k < rowStart[row + 1]; k++) sum += values[k] * x[columns[k]];
      y[row] = sum;
    },
  };
};
