// One pass over large arrays, with a fixed amount of work for each element.
import type { Kernel } from '../kernel';

export const saxpy: Kernel = (random) => {
  const n = 12_000_000;
  const a = 2.5;
  const x = random.fill(new Float32Array(n), -1, 1);
  const y = random.fill(new Float32Array(n), -1, 1);
  const out = new Float32Array(n);
  return {
    inputs: [n, a, x, y],
    outputs: [out],
    needs: () => ({ bytes: 12 * n }),
    range: n,
    body: (i) => {
      out[i] = a * x[i] + y[i];
    },
  };
};

/** One step of the heat equation, on five points. */
export const stencil: Kernel = (random) => {
  const width = 2500;
  const height = 2000;
  const rate = 0.2;
  const heat = random.fill(new Float64Array(width * height), 0, 100);
  const next = new Float64Array(width * height);
  return {
    inputs: [width, height, rate, heat],
    outputs: [next],
    needs: () => ({ bytes: 16 * width * height }),
    range: [height, width],
    body: (y, x) => {
      if (y === 0 || x === 0 || y === height - 1 || x === width - 1) return;
      const i = y * width + x;
      next[i] = heat[i] + rate * (heat[i - 1] + heat[i + 1] + heat[i - width] + heat[i + width] - 4 * heat[i]);
    },
  };
};

function scramble(h: number): number {
  h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
  h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
  return h ^ (h >>> 16);
}

/** Four rounds of MurmurHash3's finaliser on each key. */
export const hash: Kernel = (random) => {
  const n = 12_000_000;
  const keys = random.fill(new Uint32Array(n), 0, 2 ** 32);
  const hashes = new Uint32Array(n);
  return {
    inputs: [n, keys],
    outputs: [hashes],
    // A round takes nine operations.
    needs: () => ({ bytes: 8 * n, integerOperations: 4 * 9 * n }),
    range: n,
    body: (i) => {
      let h = keys[i];
      for (let round = 0; round < 4; round++) h = scramble(h + round);
      hashes[i] = h;
    },
  };
};

/** Dividends take all 64 bits; divisors have either sign and up to 40. */
export const remainder64: Kernel = (random) => {
  const n = 4_000_000;
  const a = new BigInt64Array(random.fill(new Uint32Array(2 * n), 0, 2 ** 32).buffer);
  const b = new BigInt64Array(n);
  for (let i = 0; i < n; i++) b[i] = BigInt(Math.trunc(random.between(-1e12, 1e12)) || 1);
  const out = new BigInt64Array(n);
  return {
    inputs: [n, a, b],
    outputs: [out],
    needs: () => ({ bytes: 24 * n }),
    range: n,
    body: (i) => {
      out[i] = a[i] % b[i];
    },
  };
};
