// Items that share a result, over far more data than any cache holds.
import { parallelFilter, parallelFor, parallelReduce, parallelScan } from 'abreast';
import type { Kernel } from '../kernel';
import type { Random } from '../random';

const LENGTH = 50_000_000;

/** Multiples of 1/1024 in (-1, 1). Their sums never round, so the three sides agree however each groups them. */
function exactValues(random: Random): Float64Array {
  const values = random.fill(new Float64Array(LENGTH), -1024, 1024);
  for (let i = 0; i < LENGTH; i++) values[i] = (values[i] | 0) / 1024;
  return values;
}

const add = (a: number, b: number) => a + b;

export const sum: Kernel = (random) => {
  const x = exactValues(random);
  return {
    inputs: [x.length, x],
    outputs: [],
    movedBytes: x.byteLength,
    plain() {
      let total = 0;
      for (let i = 0; i < x.length; i++) total += x[i];
      return total;
    },
    parallel: () => parallelReduce(x.length, (i) => x[i], add, 0),
  };
};

export const dotProduct: Kernel = (random) => {
  const x = exactValues(random);
  const y = exactValues(random);
  return {
    inputs: [x.length, x, y],
    outputs: [],
    movedBytes: x.byteLength + y.byteLength,
    plain() {
      let total = 0;
      for (let i = 0; i < x.length; i++) total += x[i] * y[i];
      return total;
    },
    parallel: () => parallelReduce(x.length, (i) => x[i] * y[i], add, 0),
  };
};

export const scan: Kernel = (random) => {
  const x = exactValues(random);
  const prefixes = new Float64Array(x.length);
  return {
    inputs: [x.length, x],
    outputs: [prefixes],
    movedBytes: x.byteLength + prefixes.byteLength,
    plain() {
      let total = 0;
      for (let i = 0; i < x.length; i++) prefixes[i] = total += x[i];
    },
    parallel() {
      parallelScan(x.length, (i) => x[i], add, 0, prefixes);
    },
  };
};

/** Keeps half, in no pattern. Every side pays for a new array on each run. */
export const filter: Kernel = (random) => {
  const threshold = 0.5;
  const x = random.fill(new Float64Array(LENGTH), 0, 1);
  return {
    inputs: [x.length, threshold, x],
    outputs: [],
    movedBytes: 1.5 * x.byteLength,
    // This is several times faster than `x.filter`.
    plain() {
      const kept = new Float64Array(x.length);
      let count = 0;
      for (let i = 0; i < x.length; i++) if (x[i] > threshold) kept[count++] = x[i];
      return kept.subarray(0, count);
    },
    parallel: () => parallelFilter(x, (value) => value > threshold),
  };
};

export const histogram: Kernel = (random) => {
  const bytes = random.fill(new Uint8Array(LENGTH), 0, 256);
  const counts = new Uint32Array(256);
  const count = (i: number) => {
    counts[bytes[i]]++;
  };
  return {
    inputs: [bytes.length, bytes],
    outputs: [counts],
    plain() {
      counts.fill(0);
      for (let i = 0; i < bytes.length; i++) count(i);
    },
    parallel() {
      counts.fill(0);
      parallelFor(bytes.length, count);
    },
  };
};
