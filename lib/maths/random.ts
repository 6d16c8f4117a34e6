/** Threefry-2x32 with 20 rounds: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). */
import type { Primitives } from './primitives';

/** Enciphers a 64-bit counter under a 64-bit key, and passes the two words to `use`. */
export function threefry<T>(key0: number, key1: number, x: number, y: number, use: (x: number, y: number) => T): T {
  const key2 = key0 ^ key1 ^ 0x1bd11bda;
  const mix = (bits: number): void => {
    x = (x + y) | 0;
    y = ((y << bits) | (y >>> (32 - bits))) ^ x;
  };
  const inject = (first: number, second: number, count: number): void => {
    x = (x + first) | 0;
    y = (y + second + count) | 0;
  };
  const fourRounds = (odd: boolean): void => {
    mix(odd ? 17 : 13);
    mix(odd ? 29 : 15);
    mix(odd ? 16 : 26);
    mix(odd ? 24 : 6);
  };
  inject(key0, key1, 0);
  fourRounds(false);
  inject(key1, key2, 1);
  fourRounds(true);
  inject(key2, key0, 2);
  fourRounds(false);
  inject(key0, key1, 3);
  fourRounds(true);
  inject(key1, key2, 4);
  fourRounds(false);
  inject(key2, key0, 5);
  return use(x, y);
}

/**
 * The key is the seed's 64 bits, and the counter is the low 32 bits of `i` and of `draw`. Their high bits, which are
 * nearly always zero, are spread over the key.
 */
export function uniform(
  this: Omit<Primitives, 'inV8'> & { threefry: typeof threefry },
  seed: number,
  i: number,
  draw: number,
): number {
  const high = (whole: number): number => Math.floor(whole / 2 ** 32);
  const key0 = this.lowWord(seed + 0) ^ Math.imul(high(i), 0x9e3779b9);
  const key1 = this.highWord(seed + 0) ^ Math.imul(high(draw), 0x85ebca6b);
  return this.threefry(key0, key1, i | 0, draw | 0, (x, y) => ((x >>> 6) * 2 ** 27 + (y >>> 5)) / 2 ** 53);
}
