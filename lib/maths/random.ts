/** Threefry-2x32 with 20 rounds: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011). */
import type { Primitives } from './primitives';

/** These run in V8 too, where they must not see a function that replaces one of these later. */
const Math = { imul: globalThis.Math.imul, floor: globalThis.Math.floor };

/** Enciphers a 64-bit counter under a 64-bit key, and passes the two words to `use`. */
export function threefry<T>(key0: number, key1: number, x: number, y: number, use: (x: number, y: number) => T): T {
  // The rounds are written out: a closure that updates x and y is nine times slower in V8, and a loop is not unrolled.
  const rotate = (word: number, bits: number): number => (word << bits) | (word >>> (32 - bits));
  const key2 = key0 ^ key1 ^ 0x1bd11bda;
  x = (x + key0) | 0;
  y = (y + key1) | 0;

  y = rotate(y, 13) ^ (x = (x + y) | 0);
  y = rotate(y, 15) ^ (x = (x + y) | 0);
  y = rotate(y, 26) ^ (x = (x + y) | 0);
  y = rotate(y, 6) ^ (x = (x + y) | 0);
  x = (x + key1) | 0;
  y = (y + key2 + 1) | 0;

  y = rotate(y, 17) ^ (x = (x + y) | 0);
  y = rotate(y, 29) ^ (x = (x + y) | 0);
  y = rotate(y, 16) ^ (x = (x + y) | 0);
  y = rotate(y, 24) ^ (x = (x + y) | 0);
  x = (x + key2) | 0;
  y = (y + key0 + 2) | 0;

  y = rotate(y, 13) ^ (x = (x + y) | 0);
  y = rotate(y, 15) ^ (x = (x + y) | 0);
  y = rotate(y, 26) ^ (x = (x + y) | 0);
  y = rotate(y, 6) ^ (x = (x + y) | 0);
  x = (x + key0) | 0;
  y = (y + key1 + 3) | 0;

  y = rotate(y, 17) ^ (x = (x + y) | 0);
  y = rotate(y, 29) ^ (x = (x + y) | 0);
  y = rotate(y, 16) ^ (x = (x + y) | 0);
  y = rotate(y, 24) ^ (x = (x + y) | 0);
  x = (x + key1) | 0;
  y = (y + key2 + 4) | 0;

  y = rotate(y, 13) ^ (x = (x + y) | 0);
  y = rotate(y, 15) ^ (x = (x + y) | 0);
  y = rotate(y, 26) ^ (x = (x + y) | 0);
  y = rotate(y, 6) ^ (x = (x + y) | 0);
  x = (x + key2) | 0;
  y = (y + key0 + 5) | 0;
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
  // Ranges settle this test, which leaves every lane with the same key.
  const high = (whole: number): number => (whole >= 0 && whole < 2 ** 32 ? 0 : Math.floor(whole / 2 ** 32));
  const key0 = this.lowWord(seed + 0) ^ Math.imul(high(i), 0x9e3779b9);
  const key1 = this.highWord(seed + 0) ^ Math.imul(high(draw), 0x85ebca6b);
  return this.threefry(key0, key1, i | 0, draw | 0, (x, y) => ((x >>> 6) * 2 ** 27 + (y >>> 5)) / 2 ** 53);
}
