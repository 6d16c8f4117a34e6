// Graphs and sparse matrices, both in compressed rows.
import type { Kernel } from '../kernel';
import { LIBM_TOLERANCE } from './tolerance';

/** Where each row starts, and where the last one ends. */
function startsOf(rows: number, drawLength: () => number): Int32Array {
  const starts = new Int32Array(rows + 1);
  for (let row = 0; row < rows; row++) starts[row + 1] = starts[row] + Math.floor(drawLength());
  return starts;
}

/** One level of Beamer's bottom-up search: each node not yet reached looks for a neighbour in the frontier. */
export const breadthFirstStep: Kernel = (random) => {
  const n = 600_000;
  const depth = 3;
  const starts = startsOf(n, () => random.between(1, 20));
  const neighbours = random.fill(new Int32Array(starts[n]), 0, n);
  const levels = new Int32Array(n);
  for (let node = 0; node < n; node++) {
    const draw = random.between(0, 1);
    levels[node] = draw < 0.03 ? depth - 1 : draw < 0.2 ? depth : -1;
  }
  const next = new Int32Array(n);
  return {
    inputs: [n, depth, starts, neighbours, levels],
    outputs: [next],
    // Four nodes in five search, and each tries between four and five neighbours.
    needs: () => ({
      scatteredLoads: 0.8 * 4.5 * n,
      tableBytes: levels.byteLength,
      bytes: neighbours.byteLength + 12 * n,
    }),
    range: n,
    body: (node) => {
      next[node] = levels[node];
      if (levels[node] !== -1) return;
      for (let edge = starts[node]; edge < starts[node + 1]; edge++) {
        if (levels[neighbours[edge]] === depth) {
          next[node] = depth + 1;
          return;
        }
      }
    },
  };
};

/** A random walk from each node, as DeepWalk samples them. The generator's constants are from Numerical Recipes. */
export const randomWalks: Kernel = (random) => {
  const n = 50_000;
  const length = 20;
  const starts = startsOf(n, () => random.between(1, 20));
  const neighbours = random.fill(new Int32Array(starts[n]), 0, n);
  const seeds = random.fill(new Uint32Array(n), 0, 2 ** 32);
  const walks = new Int32Array(n * length);
  return {
    inputs: [n, length, starts, neighbours, seeds],
    outputs: [walks],
    needs: () => ({ scatteredLoads: 2 * walks.length, tableBytes: neighbours.byteLength }),
    range: n,
    body: (origin) => {
      let state = seeds[origin];
      let node = origin;
      for (let step = 0; step < length; step++) {
        state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
        const degree = starts[node + 1] - starts[node];
        node = neighbours[starts[node] + Math.floor((state / 2 ** 32) * degree)];
        walks[origin * length + step] = node;
      }
    },
  };
};

/** A sparse matrix times a narrow dense one, as in a layer of a graph network. Each entry adds in a whole row. */
export const sparseTimesDense: Kernel = (random) => {
  const rows = 20_000;
  const width = 32;
  const starts = startsOf(rows, () => 2 ** random.between(1, 5.5));
  const columns = random.fill(new Int32Array(starts[rows]), 0, rows);
  const entries = random.fill(new Float64Array(starts[rows]), 0, 1);
  const dense = random.fill(new Float64Array(rows * width), -1, 1);
  const product = new Float64Array(rows * width);
  return {
    inputs: [rows, width, starts, columns, entries, dense],
    outputs: [product],
    // A row of the dense matrix takes a load for each line of the cache.
    needs: () => ({
      doubleOperations: 2 * width * entries.length,
      scatteredLoads: (width / 8) * entries.length,
      tableBytes: dense.byteLength,
      bytes: 12 * entries.length + 2 * dense.byteLength,
    }),
    range: rows,
    body: (row) => {
      for (let k = 0; k < width; k++) product[row * width + k] = 0;
      for (let at = starts[row]; at < starts[row + 1]; at++) {
        const entry = entries[at];
        const from = columns[at] * width;
        for (let k = 0; k < width; k++) product[row * width + k] += entry * dense[from + k];
      }
    },
  };
};

/** Weighs the terms of each document by their count and their rarity, and scales the row to length 1. */
export const tfIdf: Kernel = (random) => {
  const documents = 15_000;
  const starts = startsOf(documents, () => 2 ** random.between(3, 8));
  const rarities = random.fill(new Float64Array(30_000), 1, 10);
  const terms = random.fill(new Int32Array(starts[documents]), 0, rarities.length);
  const counts = new Int32Array(terms.length);
  for (let at = 0; at < counts.length; at++) counts[at] = 1 / random.between(0.02, 1);
  const weights = new Float64Array(terms.length);
  return {
    inputs: [documents, starts, terms, counts, rarities],
    outputs: [weights],
    // fdlibm's log takes a division and about 25 other operations.
    needs: () => ({
      divisions: 2 * terms.length,
      doubleOperations: 30 * terms.length,
      scatteredLoads: terms.length,
      tableBytes: rarities.byteLength,
      bytes: 16 * terms.length,
    }),
    tolerance: LIBM_TOLERANCE,
    range: documents,
    body: (row) => {
      let squares = 0;
      for (let at = starts[row]; at < starts[row + 1]; at++) {
        const weight = (1 + Math.log(counts[at])) * rarities[terms[at]];
        weights[at] = weight;
        squares += weight * weight;
      }
      const norm = Math.sqrt(squares);
      for (let at = starts[row]; at < starts[row + 1]; at++) weights[at] /= norm;
    },
  };
};
