// Items that share a result, over far more data than any cache holds.
import { parallelFilter, parallelFor, parallelReduce, parallelScan } from 'abreast';
import { pooledSum, total, type Kernel, type Pooled } from '../kernel';
import type { Random } from '../random';

const LENGTH = 50_000_000;

/** Multiples of 1/1024 in (-1, 1). Their sums never round, so all sides agree however each groups them. */
function exactValues(random: Random): Float64Array {
  const values = random.fill(new Float64Array(LENGTH), -1024, 1024);
  for (let i = 0; i < LENGTH; i++) values[i] = (values[i] | 0) / 1024;
  return values;
}

const add = (a: number, b: number) => a + b;

const sumOf = (x: Float64Array) => (begin: number, end: number) => {
  let sum = 0;
  for (let i = begin; i < end; i++) sum += x[i];
  return sum;
};

function pooledScan(x: Float64Array, prefixes: Float64Array): Pooled {
  const sum = sumOf(x);
  const write = (begin: number, end: number, prefix: number) => {
    for (let i = begin; i < end; i++) prefixes[i] = prefix += x[i];
  };
  return {
    length: x.length,
    steps: [sum, write],
    async run(share) {
      const sums = await share(sum);
      await share(write, (part) => total(sums.slice(0, part)));
    },
  };
}

function pooledFilter(x: Float64Array, threshold: number): Pooled {
  const count = (begin: number, end: number) => {
    let found = 0;
    for (let i = begin; i < end; i++) found += Number(x[i] > threshold);
    return found;
  };
  // Without a branch on the test, which would be mispredicted half of the time.
  const write = (begin: number, _end: number, own: Float64Array) => {
    for (let i = begin, at = 0; at < own.length; i++) {
      own[at] = x[i];
      at += Number(x[i] > threshold);
    }
  };
  return {
    length: x.length,
    steps: [count, write],
    async run(share) {
      const counts = await share(count);
      const kept = new Float64Array(new SharedArrayBuffer(8 * total(counts)));
      await share(write, (part) => kept.subarray(total(counts.slice(0, part)), total(counts.slice(0, part + 1))));
      return kept;
    },
  };
}

function pooledHistogram(bytes: Uint8Array, counts: Uint32Array): Pooled {
  const count = (begin: number, end: number) => {
    const own = new Uint32Array(counts.length);
    for (let i = begin; i < end; i++) own[bytes[i]]++;
    own.forEach((found, value) => Atomics.add(counts, value, found));
  };
  return {
    length: bytes.length,
    steps: [count],
    async run(share) {
      counts.fill(0);
      await share(count);
    },
  };
}

export const sum: Kernel = (random) => {
  const x = exactValues(random);
  return {
    inputs: [x.length, x],
    outputs: [],
    needs: () => ({ bytes: x.byteLength }),
    plain() {
      let total = 0;
      for (let i = 0; i < x.length; i++) total += x[i];
      return total;
    },
    parallel: () => parallelReduce(x.length, (i) => x[i], add, 0),
    pooled: pooledSum(x.length, sumOf(x)),
  };
};

export const dotProduct: Kernel = (random) => {
  const x = exactValues(random);
  const y = exactValues(random);
  return {
    inputs: [x.length, x, y],
    outputs: [],
    needs: () => ({ bytes: x.byteLength + y.byteLength }),
    plain() {
      let total = 0;
      for (let i = 0; i < x.length; i++) total += x[i] * y[i];
      return total;
    },
    parallel: () => parallelReduce(x.length, (i) => x[i] * y[i], add, 0),
    pooled: pooledSum(x.length, (begin, end) => {
      let total = 0;
      for (let i = begin; i < end; i++) total += x[i] * y[i];
      return total;
    }),
  };
};

export const scan: Kernel = (random) => {
  const x = exactValues(random);
  const prefixes = new Float64Array(x.length);
  return {
    inputs: [x.length, x],
    outputs: [prefixes],
    needs: () => ({ bytes: x.byteLength + prefixes.byteLength }),
    plain() {
      let total = 0;
      for (let i = 0; i < x.length; i++) prefixes[i] = total += x[i];
    },
    parallel() {
      parallelScan(x.length, (i) => x[i], add, 0, prefixes);
    },
    pooled: pooledScan(x, prefixes),
  };
};

/** Keeps half, in no pattern. Every side pays for a new array on each run. */
export const filter: Kernel = (random) => {
  const threshold = 0.5;
  const x = random.fill(new Float64Array(LENGTH), 0, 1);
  return {
    inputs: [x.length, threshold, x],
    outputs: [],
    needs: () => ({ bytes: 1.5 * x.byteLength }),
    // This is several times faster than `x.filter`.
    plain() {
      const kept = new Float64Array(x.length);
      let count = 0;
      for (let i = 0; i < x.length; i++) if (x[i] > threshold) kept[count++] = x[i];
      return kept.subarray(0, count);
    },
    parallel: () => parallelFilter(x, (value) => value > threshold),
    pooled: pooledFilter(x, threshold),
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
    needs: () => ({ scatteredLoads: bytes.length, bytes: bytes.length }),
    plain() {
      counts.fill(0);
      for (let i = 0; i < bytes.length; i++) count(i);
    },
    parallel() {
      counts.fill(0);
      parallelFor(bytes.length, count);
    },
    pooled: pooledHistogram(bytes, counts),
  };
};
