/**
 * After fdlibm's e_log.c, s_log1p.c and e_log10.c, and FreeBSD's e_log2.c. Their separate formulas for an exponent or a
 * fraction of zero give the same bits as the general ones, and are left out.
 */
import type { Library } from './library';

/** `y`, unless `x` is one whose logarithm is not finite. */
export function orLogLimit(y: number, x: number): number {
  const notPositive = x === 0 ? -Infinity : NaN;
  const finite = x < Infinity ? y : x;
  return x > 0 ? finite : notPositive;
}

/** `log((1 + s) / (1 - s)) / s - 2`. */
export function logSeries(s: number): number {
  const z = s * s;
  const w = z * z;
  const even = w * (0.3999999999940942 + w * (0.22222198432149784 + w * 0.15313837699209373));
  const odd = 0.2857142874366239 + w * (0.1818357216161805 + w * 0.14798198605116586);
  return z * (0.6666666666666735 + w * odd) + even;
}

/** `log(m * 2^k)`, for `m` between the square roots of 1/2 and 2. */
export function logOfParts(this: Library, m: number, k: number): number {
  const f = m - 1;
  const s = f / (2 + f);
  const series = this.logSeries(s);
  const low = k * 1.9082149292705877e-10;
  const halfSquare = 0.5 * f * f;
  const atEnds = halfSquare - (s * (halfSquare + series) + low);
  const nearOne = f * f * (0.5 - 0.3333333333333333 * f);
  const between = s * (f - series);
  const inside = (f >= -(2 ** -20) && f < 2 ** -20 ? nearOne : between) - low;
  const excess = m >= this.threshold(0x3ff6147a) || m < this.threshold(0x3fe6b852) ? atEnds : inside;
  return k * 0.6931471803691238 - (excess - f);
}

/** For a positive, normal `x`. */
export function plainLog(this: Library, x: number): number {
  return this.inOctave(x, 0x3fe6a09c, (m, k) => this.logOfParts(m, k));
}

export function log(this: Library, x: number): number {
  return this.orLogLimit(
    this.anyInOctave(x, 0x3fe6a09c, (m, k) => this.logOfParts(m, k)),
    x,
  );
}

export function log2(this: Library, x: number): number {
  const y = this.anyInOctave(x, 0x3fe6a09c, (m, k) => {
    const inverseHigh = 1.4426950407214463;
    const f = m - 1;
    const s = f / (2 + f);
    const halfSquare = 0.5 * f * f;
    const high = this.head(f - halfSquare);
    const low = f - high - halfSquare + s * (halfSquare + this.logSeries(s));
    const leading = high * inverseHigh;
    const sum = k + leading;
    return (low + high) * 1.6751713164886512e-10 + low * inverseHigh + (k - sum + leading) + sum;
  });
  return this.orLogLimit(y, x);
}

export function log10(this: Library, x: number): number {
  const y = this.anyInOctave(x, 0x3ff00000, (m, exponent) => {
    // Both terms get the same sign, so that nothing cancels.
    const below = x < 1;
    const k = exponent + (below ? 1 : 0);
    const upper = m >= this.threshold(0x3ff6a09c);
    const rest = this.logOfParts(m * (upper ? 0.5 : 1), (upper ? 1 : 0) - (below ? 1 : 0));
    return k * 3.694239077158931e-13 + 0.4342944819032518 * rest + k * 0.30102999566361177;
  });
  return this.orLogLimit(y, x);
}

/** For a finite `x` above -1. */
export function plainLog1p(this: Library, x: number): number {
  const exact = x >= 2 ** 53;
  const u = exact ? x : 1 + x;
  const lost = u >= 2 ? 1 - (u - x) : x - (u - 1);
  const correction = lost / u;
  const y = this.inOctave(u, 0x3fe6a09e, (m, exponent) => {
    const reduced = x >= this.threshold(0x3fda827a) || x <= -this.threshold(0x3fd2bec5);
    const f = reduced ? m - 1 : x;
    const k = reduced ? exponent : 0;
    const low = k * 1.9082149292705877e-10 + (reduced && !exact ? correction : 0);
    const s = f / (2 + f);
    const z = s * s;
    const inner = 0.22222198432149784 + z * (0.1818357216161805 + z * (0.15313837699209373 + z * 0.14798198605116586));
    const series = z * (0.6666666666666735 + z * (0.3999999999940942 + z * (0.2857142874366239 + z * inner)));
    const halfSquare = 0.5 * f * f;
    const nearOne = halfSquare * (1 - 0.6666666666666666 * f) - low;
    const elsewhere = halfSquare - (s * (halfSquare + series) + low);
    const excess = reduced && f >= -3 * 2 ** -21 && f < 2 ** -20 ? nearOne : elsewhere;
    return k * 0.6931471803691238 - (excess - f);
  });
  return Math.abs(x) < 2 ** -29 ? x - x * x * 0.5 : y;
}

export function log1p(this: Library, x: number): number {
  return this.orLogLimit(this.plainLog1p(x), 1 + x);
}
