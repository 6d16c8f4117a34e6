import { runOpenMP } from './openmp';

const WORDS = 50_000_000;

/** In GB/s. A copy counts both what it reads and what it writes. */
export interface Bandwidth {
  read: number;
  copy: number;
}

export const gigabytesPerSecond = (bytes: number, ms: number) => bytes / ms / 1e6;

export function measureBandwidth(threads: number): Bandwidth {
  const words = new BigUint64Array(WORDS);
  // A hypervisor may back pages that are alike with one page, which would then stay in the cache.
  for (let k = 0; k < WORDS; k += 8) words[k] = BigInt(k);
  const read = runOpenMP('readMemory', { inputs: [WORDS, words], outputs: [] }, threads);
  const copy = runOpenMP('copyMemory', { inputs: [WORDS, words], outputs: [words] }, threads);
  return {
    read: gigabytesPerSecond(words.byteLength, read.ms),
    copy: gigabytesPerSecond(2 * words.byteLength, copy.ms),
  };
}
