/** What the compiler's own operators and constructors are made from. */
import type { uniform } from '../maths/random';
import type { List, Primitives } from './primitives';

/** ToIntegerOrInfinity. */
export function toInteger(value: unknown): number {
  const whole = Math.trunc(value as number);
  return whole === whole ? whole + 0 : 0;
}

/** The empty pattern makes sure that the list iterates in the built-in way. */
export function iterableLength(list: List & Iterable<unknown>): number {
  const [] = list; // eslint-disable-line no-empty-pattern
  return list.length;
}

export function sameValue(_: unknown, a: unknown, b: unknown): boolean {
  if (typeof a === 'number') {
    if (typeof b === 'number') return a === b ? 1 / a === 1 / b : a !== a && b !== b;
  }
  return a === b;
}

export function copyInto(this: Primitives, target: List, source: List): List {
  for (let k = 0; k < this.lengthOf(target); k++) target[k] = source[k];
  return target;
}

export function checkedRandom(
  this: Primitives & { uniform: OmitThisParameter<typeof uniform> },
  seed: unknown,
  i: unknown,
  draw: unknown = 0,
): number {
  if (typeof seed !== 'number' || seed !== seed || !Number.isSafeInteger(i) || !Number.isSafeInteger(draw))
    this.fail(seed, i, draw);
  return this.uniform(seed, i as number, draw as number);
}

export function bigIntPower(this: Primitives, base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) this.fail();
  let product = 1n;
  for (; exponent > 0n; exponent >>= 1n) {
    if (exponent & 1n) product *= base;
    if (exponent > 1n) base *= base;
  }
  return product;
}

export function truncateBigInt(
  this: Primitives & { toInteger: typeof toInteger },
  width: number,
  value: bigint,
  signed: boolean,
): bigint {
  const bits = this.toInteger(width);
  if (bits < 0 || bits > Number.MAX_SAFE_INTEGER) this.fail();
  const count = 1n << BigInt(bits);
  const low = value & (count - 1n);
  return signed && bits > 0 && low >= count >> 1n ? low - count : low;
}

export function characterAt(this: Primitives, text: string, index: number): string | undefined {
  return index >= 0 && index < text.length && Math.trunc(index) === index ? this.part(text, index | 0, 1) : undefined;
}

export function concatenate(this: Primitives, a: string, b: string): string {
  const joined = this.extend(a, b.length);
  for (let k = 0; k < b.length; k++) this.setUnit(joined, a.length + k, this.unit(b, k));
  return joined;
}

/** Negative, zero or positive. */
export function compareTexts(this: Primitives, a: string, b: string): number {
  for (let k = 0; k < a.length && k < b.length; k++) {
    const difference = this.unit(a, k) - this.unit(b, k);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

/** Zero if they are the same. */
export function textsDiffer(this: Primitives & { compareTexts: typeof compareTexts }, a: string, b: string): number {
  return a.length === b.length ? this.compareTexts(a, b) : 1;
}

/** `drop` takes the last digit off a number. */
export function digitsToText<T>(
  this: Primitives,
  negative: boolean,
  whole: T,
  drop: (rest: T) => T,
  lastDigit: (rest: T) => number,
): string {
  let length = negative ? 2 : 1;
  for (let rest = drop(whole); rest; rest = drop(rest)) length++;
  const text = this.extend('', length);
  for (let k = length - 1, rest = whole; k >= 0; k--, rest = drop(rest)) this.setUnit(text, k, 48 + lastDigit(rest));
  if (negative) this.setUnit(text, 0, 45);
  return text;
}

type WithDigits = Primitives & { digitsToText: typeof digitsToText };

/** A fraction is left to V8. The analyses bound neither the length of the text nor its units, so they cover that too. */
export function numberToText(this: WithDigits, value: number): string {
  this.giveUpIf(!Number.isSafeInteger(value));
  return this.digitsToText(
    value < 0,
    Math.abs(value),
    (rest) => Math.floor(rest / 10),
    (rest) => rest % 10,
  );
}

export function bigIntToText(this: WithDigits, value: bigint): string {
  return this.digitsToText(
    value < 0n,
    value < 0n ? -value : value,
    (rest) => rest / 10n,
    (rest) => Number(rest % 10n),
  );
}
