// 64-bit arithmetic as JavaScript has to write it, with BigInts that have no width.
import type { Kernel } from '../kernel';
import type { Random } from '../random';

const MASK = 0xffffffffffffffffn;

function randomWords(random: Random, n: number): BigUint64Array {
  return new BigUint64Array(random.fill(new Uint32Array(2 * n), 0, 2 ** 32).buffer);
}

/** Steele, Lea and Flood's generator, with Vigna's constants. */
export const splitmix64: Kernel = (random) => {
  const n = 4_000_000;
  const states = randomWords(random, n);
  const out = new BigUint64Array(n);
  return {
    inputs: [n, states],
    outputs: [out],
    needs: () => ({ bytes: 16 * n }),
    alsoOnOneThread: true,
    range: n,
    body: (i) => {
      let z = (states[i] + 0x9e3779b97f4a7c15n) & MASK;
      z = ((z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n) & MASK;
      z = ((z ^ (z >> 27n)) * 0x94d049bb133111ebn) & MASK;
      out[i] = z ^ (z >> 31n);
    },
  };
};

/** The 64-bit FNV-1a hash of each of many keys. */
export const fnv1a64: Kernel = (random) => {
  const n = 200_000;
  const keyLength = 32;
  const bytes = random.fill(new Uint8Array(n * keyLength), 0, 256);
  const hashes = new BigUint64Array(n);
  return {
    inputs: [n, keyLength, bytes],
    outputs: [hashes],
    // A byte takes three operations on 64-bit lanes.
    needs: () => ({ doubleOperations: 3 * bytes.length, bytes: bytes.length }),
    alsoOnOneThread: true,
    range: n,
    body: (i) => {
      let hash = 0xcbf29ce484222325n;
      for (let k = 0; k < keyLength; k++) hash = ((hash ^ BigInt(bytes[i * keyLength + k])) * 0x100000001b3n) & MASK;
      hashes[i] = hash;
    },
  };
};

/** Bases, exponents and moduli all take 64 bits, so each product takes 128. */
export const modularPower: Kernel = (random) => {
  const n = 20_000;
  const bases = randomWords(random, n);
  const exponents = randomWords(random, n);
  const moduli = randomWords(random, n);
  const powers = new BigUint64Array(n);
  return {
    inputs: [n, bases, exponents, moduli],
    outputs: [powers],
    // 64 squares and about 32 products. Montgomery's method takes about 30 operations for each, and no division.
    needs: () => ({ doubleOperations: 96 * 30 * n }),
    alsoOnOneThread: true,
    range: n,
    body: (i) => {
      const modulus = moduli[i];
      let base = bases[i] % modulus;
      let power = 1n;
      for (let exponent = exponents[i]; exponent > 0n; exponent >>= 1n) {
        if (exponent & 1n) power = (power * base) % modulus;
        base = (base * base) % modulus;
      }
      powers[i] = power;
    },
  };
};
