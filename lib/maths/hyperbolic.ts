/** After fdlibm's hyperbolic functions and their inverses. Cases that each divide once share one division. */
import type { Library } from './library';

/** Passes on `exp(size)`, and half of it, which overflows a little later. */
export function withHalfExp(this: Library, size: number, use: (e: number, half: number) => number): number {
  const overflows = size >= this.threshold(0x40862e42);
  const e = this.exp(overflows ? 0.5 * size : size);
  return use(e, 0.5 * e * (overflows ? e : 1));
}

export function sinh(this: Library, x: number): number {
  const size = Math.abs(x);
  const t = this.plainExpm1(size);
  const ratio = (size < 1 ? t * t : t) / (t + 1);
  let y = 0.5 * (size < 1 ? 2 * t - ratio : t + ratio);
  if (size < 2 ** -28) y = size;
  if (size >= 22) y = this.withHalfExp(size, (_, half) => half);
  return y * this.signOf(x);
}

export function cosh(this: Library, x: number): number {
  const size = Math.abs(x);
  return this.withHalfExp(size, (e, half) => {
    const small = size < this.threshold(0x3fd62e43);
    const t = size - this.expm1Shortfall(size, 0);
    return (small ? 1 : half) + (small ? t * t : 0.5) / (small ? 2 * (1 + t) : e);
  });
}

export function tanh(this: Library, x: number): number {
  const size = Math.abs(x);
  const large = size >= 1;
  const t = this.plainExpm1(size * (large ? 2 : -2));
  const y = (large ? 1 : 0) - (large ? 2 : t) / (t + 2);
  return (size >= 22 ? 1 : size < 2 ** -28 ? size : y) * this.signOf(x);
}

export function asinh(this: Library, x: number): number {
  const size = Math.abs(x);
  const square = x * x;
  const large = size >= this.threshold(0x40000001);
  const huge = size >= this.threshold(0x41b00001);
  const ratio = (large ? 1 : square) / (Math.sqrt(square + 1) + (large ? size : 1));
  const y = large
    ? this.plainLog(huge ? size : 2 * size + ratio) + (huge ? Math.LN2 : 0)
    : this.plainLog1p(size + ratio);
  return (size >= 2 ** -28 && size < Infinity ? y : size) * this.signOf(x);
}

export function acosh(this: Library, x: number): number {
  const t = x - 1;
  const large = x >= this.threshold(0x40000001);
  const huge = x >= 2 ** 28;
  const root = Math.sqrt(large ? x * x - 1 : 2 * t + t * t);
  let y: number;
  if (large) {
    const sum = 2 * x - 1 / (x + root);
    y = this.plainLog(huge ? x : sum) + (huge ? Math.LN2 : 0);
  } else y = this.plainLog1p(t + root);
  return x >= 1 ? (x < Infinity ? y : x) : NaN;
}

export function atanh(this: Library, x: number): number {
  const size = Math.abs(x);
  const twice = size + size;
  const small = size < 0.5;
  const y = 0.5 * this.plainLog1p((small ? twice : 0) + (small ? twice * size : twice) / (1 - size));
  const limit = size === 1 ? Infinity : NaN;
  return (size < 2 ** -28 ? size : size < 1 ? y : limit) * this.signOf(x);
}
