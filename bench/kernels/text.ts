// Strings of uneven lengths. The other languages get the same characters as bytes.
import { total, type Kernel } from '../kernel';
import type { Random } from '../random';

const letters = (random: Random, length: number) => random.fill(new Uint8Array(length), 97, 123);
const decode = (bytes: Uint8Array) => Buffer.from(bytes).toString('latin1');

/** Where each of `n` pieces starts, and then where the last one ends. */
function offsets(random: Random, n: number, shortest: number, longest: number): Int32Array {
  const starts = new Int32Array(n + 1);
  for (let i = 0; i < n; i++) starts[i + 1] = starts[i] + Math.floor(random.between(shortest, longest + 1));
  return starts;
}

/** Levenshtein's distance from one word to each word of a dictionary. */
export const editDistance: Kernel = (random) => {
  const n = 60_000;
  const starts = offsets(random, n, 3, 12);
  const bytes = letters(random, starts[n]);
  const queryBytes = letters(random, 8);
  const query = decode(queryBytes);
  const words = Array.from({ length: n }, (_, i) => decode(bytes.subarray(starts[i], starts[i + 1])));
  const distances = new Int32Array(n);
  return {
    inputs: [n, query.length, queryBytes, starts, bytes],
    outputs: [distances],
    // A cell takes a comparison, two additions and two minima.
    needs: () => ({ integerOperations: 5 * bytes.length * query.length }),
    range: n,
    body: (i) => {
      const word = words[i];
      const row = new Int32Array(query.length + 1);
      for (let q = 0; q <= query.length; q++) row[q] = q;
      for (let w = 0; w < word.length; w++) {
        let diagonal = row[0];
        row[0] = w + 1;
        for (let q = 1; q <= query.length; q++) {
          const cost = word.charCodeAt(w) === query.charCodeAt(q - 1) ? 0 : 1;
          const above = row[q];
          row[q] = Math.min(above + 1, row[q - 1] + 1, diagonal + cost);
          diagonal = above;
        }
      }
      distances[i] = row[query.length];
    },
  };
};

/** The number of words on each line of a text. */
export const wordCount: Kernel = (random) => {
  const lines = 100_000;
  const starts = offsets(random, lines, 20, 100);
  const bytes = letters(random, starts[lines]);
  for (let k = 0; k < bytes.length; k++) if (random.between(0, 6) < 1) bytes[k] = 32;
  for (let line = 1; line <= lines; line++) bytes[starts[line] - 1] = 10;
  const text = decode(bytes);
  const counts = new Int32Array(lines);
  return {
    inputs: [lines, starts, bytes],
    outputs: [counts],
    needs: () => ({ bytes: total([bytes, starts, counts].map((array) => array.byteLength)) }),
    range: lines,
    body: (line) => {
      let count = 0;
      let inWord = false;
      for (let k = starts[line]; k < starts[line + 1]; k++) {
        const isLetter = text.charCodeAt(k) > 32;
        if (isLetter && !inWord) count++;
        inWord = isLetter;
      }
      counts[line] = count;
    },
  };
};
