// Search, and the reading and writing of text.
import type { Kernel } from '../kernel';

/** Looks up keys in a hash table with linear probing, as a join does. About half are missing, and give -1. */
export const hashLookup: Kernel = (random) => {
  const n = 800_000;
  const bits = 19;
  const mask = 2 ** bits - 1;
  const slotOf = (key: number) => Math.imul(key, 0x9e3779b1) >>> (32 - bits);
  const stored = random.fill(new Int32Array(300_000), 1, 2 ** 30);
  // Zero marks an empty slot.
  const keys = new Int32Array(mask + 1);
  const values = new Int32Array(mask + 1);
  stored.forEach((key, row) => {
    let slot = slotOf(key);
    while (keys[slot] !== 0 && keys[slot] !== key) slot = (slot + 1) & mask;
    keys[slot] = key;
    values[slot] = row;
  });
  const queries = random.fill(new Int32Array(n), 1, 2 ** 30);
  for (let i = 0; i < n; i++) {
    if (random.between(0, 1) < 0.5) queries[i] = stored[Math.floor(random.between(0, stored.length))];
  }
  const found = new Int32Array(n);
  return {
    inputs: [n, bits, keys, values, queries],
    outputs: [found],
    // One load for the first slot, whose neighbours come with it, and one for the value of a hit.
    needs: () => ({ scatteredLoads: 1.5 * n, tableBytes: keys.byteLength + values.byteLength }),
    range: n,
    body: (i) => {
      const key = queries[i];
      let slot = slotOf(key);
      while (keys[slot] !== 0 && keys[slot] !== key) slot = (slot + 1) & mask;
      found[i] = keys[slot] === key ? values[slot] : -1;
    },
  };
};

/** From Warren's Hacker's Delight. */
function bitCount(word: number): number {
  word -= (word >>> 1) & 0x55555555;
  word = (word & 0x33333333) + ((word >>> 2) & 0x33333333);
  return Math.imul((word + (word >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** For each 256-bit fingerprint, the known one that differs from it in the fewest bits. */
export const hammingSearch: Kernel = (random) => {
  const n = 500;
  const candidates = 2000;
  const queries = random.fill(new Uint32Array(8 * n), 0, 2 ** 32);
  const known = random.fill(new Uint32Array(8 * candidates), 0, 2 ** 32);
  const matches = new Int32Array(n);
  const distances = new Int32Array(n);
  return {
    inputs: [n, candidates, queries, known],
    outputs: [matches, distances],
    // Three operations for each word, where the processor counts bits itself, and three to keep the best.
    needs: () => ({ integerOperations: (3 * 8 + 3) * candidates * n }),
    range: n,
    body: (i) => {
      let best = -1;
      let fewest = Infinity;
      for (let c = 0; c < candidates; c++) {
        let distance = 0;
        for (let w = 0; w < 8; w++) distance += bitCount(queries[8 * i + w] ^ known[8 * c + w]);
        if (distance < fewest) {
          fewest = distance;
          best = c;
        }
      }
      matches[i] = best;
      distances[i] = fewest;
    },
  };
};

function asciiOf(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  new TextEncoder().encodeInto(text, bytes);
  return bytes;
}

/** An item turns three bytes into four letters. */
export const base64: Kernel = (random) => {
  const groups = 4_000_000;
  const alphabet = asciiOf('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');
  const bytes = random.fill(new Uint8Array(3 * groups), 0, 256);
  const letters = new Uint8Array(4 * groups);
  return {
    inputs: [groups, alphabet, bytes],
    outputs: [letters],
    // The alphabet is small enough to look up by shuffles.
    needs: () => ({ bytes: 7 * groups, integerOperations: 14 * groups }),
    range: groups,
    body: (i) => {
      const group = (bytes[3 * i] << 16) | (bytes[3 * i + 1] << 8) | bytes[3 * i + 2];
      letters[4 * i] = alphabet[group >> 18];
      letters[4 * i + 1] = alphabet[(group >> 12) & 63];
      letters[4 * i + 2] = alphabet[(group >> 6) & 63];
      letters[4 * i + 3] = alphabet[group & 63];
    },
  };
};

const [MINUS, POINT, ZERO] = asciiOf('-.0');

/** Reads a column of numbers such as -1234.56 from the bytes of a file. A separator follows each. */
export const parseDecimals: Kernel = (random) => {
  const n = 600_000;
  const fields = Array.from({ length: n }, () => {
    const value = random.between(-0.25, 1) * 10 ** Math.floor(random.between(1, 7));
    return `${value.toFixed(Math.floor(random.between(0, 5)))}\n`;
  });
  const starts = new Int32Array(n + 1);
  fields.forEach((field, i) => (starts[i + 1] = starts[i] + field.length));
  const bytes = asciiOf(fields.join(''));
  const numbers = new Float64Array(n);
  return {
    inputs: [n, starts, bytes],
    outputs: [numbers],
    needs: () => ({ bytes: bytes.length + 12 * n, doubleOperations: 6 * (bytes.length - n), divisions: n }),
    range: n,
    body: (i) => {
      const negative = bytes[starts[i]] === MINUS;
      let digits = 0;
      let scale = 1;
      let inFraction = false;
      for (let at = negative ? starts[i] + 1 : starts[i]; at < starts[i + 1] - 1; at++) {
        if (bytes[at] === POINT) {
          inFraction = true;
          continue;
        }
        digits = digits * 10 + (bytes[at] - ZERO);
        if (inFraction) scale *= 10;
      }
      numbers[i] = (negative ? -digits : digits) / scale;
    },
  };
};
