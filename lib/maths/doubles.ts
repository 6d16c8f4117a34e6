/**
 * Steps that the functions share. fdlibm tests the high word of a double; here the double itself is compared with a
 * `threshold`, which keeps each mask as wide as the values that it selects.
 */
import type { Library } from './library';

/** The least magnitude that has this high word. */
export function threshold(this: Library, high: number): number {
  return this.fromWords(high, 0);
}

/** The leading 21 bits, so that the product of two heads is exact. */
export function head(this: Library, x: number): number {
  return this.fromWords(this.highWord(x), 0);
}

/** 1 or -1 by the sign bit, for zeros too. */
export function signOf(this: Library, x: number): number {
  return this.fromWords((this.highWord(x) & 0x80000000) | 0x3ff00000, 0);
}

/** The whole number nearest to `x * scale`, with halves away from zero. It is 0 while `|x|` is below `threshold(from)`. */
export function nearestMultiple(this: Library, x: number, scale: number, from: number): number {
  const least = this.threshold(from);
  return Math.trunc(x * scale + ((x >= least ? 0.5 : 0) - (x <= -least ? 0.5 : 0)));
}

/** For a whole `k` from -1022 to 1023. Adding 2^52 leaves it in the low word, with no conversion. */
export function twoTo(this: Library, k: number): number {
  return this.fromWords(this.lowWord(k + (2 ** 52 + 1023)) << 20, 0);
}

/** `x * 2^k`, rounded once, for an `x` near 1 and a `k` from -1086 to 1087. */
export function scaled(this: Library, x: number, k: number): number {
  return x * this.twoTo(k + (k < 0 ? 64 : -64)) * (k < 0 ? 2 ** -64 : 2 ** 64);
}

/** Passes on `m` and `k`, where a positive, normal `x` is `m * 2^k`, and `m` is in the octave from `threshold(least)`. */
export function inOctave(this: Library, x: number, least: number, use: (m: number, k: number) => number): number {
  const high = this.highWord(x);
  const m = this.fromWords(high - ((high - least) & ~0xfffff), this.lowWord(x));
  return use(m, (high - least) >> 20);
}

/** The same, for subnormals too. */
export function anyInOctave(this: Library, x: number, least: number, use: (m: number, k: number) => number): number {
  const subnormal = x < 2 ** -1022;
  return this.inOctave(x * (subnormal ? 2 ** 54 : 1), least, (m, k) => use(m, k - (subnormal ? 54 : 0)));
}

/** For a whole `n`. */
export function isOdd(n: number): boolean {
  return Math.trunc(0.5 * n) !== 0.5 * n;
}
