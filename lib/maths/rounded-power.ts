/**
 * The pow of glibc and musl (from Arm's optimised routines) needs tables and fused multiply-adds, so it is not copied.
 * But its source bounds its error before the last rounding: 0.011 ULP, plus a relative 1.5 * 2^-68 |y log x|. So the
 * power is worked out here to about 61 bits, and where everything within both errors rounds to one double, the C library
 * must give that double. The other lanes, about one in thirty, ask it.
 *
 * Both halves work in thirds of an octave. Below, u is 2^-53.
 */
import type { Library } from './library';

/** 2^(j/3) to 24 bits, for `j` from -1 to 1. */
export function centreOfThird(j: number): number {
  return j < 0 ? 0.7937005162239075 : j > 0 ? 1.2599210739135742 : 1;
}

/** For `n = 3k + j`, the leading part of `log(centreOfThird(j) * 2^k)`, an exact multiple of 2^-42. */
export function logOfThirdHigh(n: number): number {
  return n * 0.23104906018647853;
}

export function logOfThirdLow(n: number, j: number): number {
  const offset = j < 0 ? -1.2297071763411112e-8 : j > 0 ? 1.906365547828951e-8 : 0;
  return n * 1.6990886035784928e-13 + offset;
}

/** Passes on `log(size)` as a head and the rest. They are within `16 u |cubic|`, plus a relative 2^-69. */
export function wideLog(
  this: Library,
  size: number,
  use: (high: number, low: number, cubic: number) => number,
): number {
  return this.inOctave(size, 0x3fe6a09e, (m, k) => {
    const j = (m > 1.1225 ? 1 : 0) - (m < 0.8909 ? 1 : 0);
    const centre = this.centreOfThird(j);
    const baseHigh = this.logOfThirdHigh(3 * k + j);
    const baseLow = this.logOfThirdLow(3 * k + j, j);
    // log(m / centre) is 2 atanh(s), and |s| < 0.058.
    const difference = m - centre;
    const inverse = 1 / (m + centre);
    const sHigh = this.head(difference * inverse);
    const sumHigh = this.head(m + centre);
    const sLow = inverse * (difference - sHigh * sumHigh - sHigh * (m - (sumHigh - centre)));
    const s = sHigh + sLow;
    const z = s * s;
    const w = z * z;
    const cubic =
      s * z * (2 / 3 + (z * (2 / 5 + z * (2 / 7)) + z * w * (2 / 9 + z * (2 / 11) + w * (2 / 13 + z * (2 / 15)))));
    const low = 2 * sLow + baseLow + cubic;
    const high = this.head(baseHigh + 2 * sHigh + low);
    return use(high, baseHigh - high + 2 * sHigh + low, cubic);
  });
}

/** Passes on `exp(high + low) / 2^k` as two terms, which are within a relative 0.005 u. `high` has 42 bits. */
export function wideExp(
  this: Library,
  high: number,
  low: number,
  use: (high: number, low: number, k: number) => number,
): number {
  const roundTo = (step: number, value: number): number => value + step * 1.5 * 2 ** 52 - step * 1.5 * 2 ** 52;
  const n = roundTo(1, (high + low) * (3 / Math.LN2));
  const k = roundTo(1, n * (1 / 3));
  const centre = this.centreOfThird(n - 3 * k);
  const baseHigh = this.logOfThirdHigh(n);
  const baseLow = this.logOfThirdLow(n, n - 3 * k);
  // |r| < 0.116. Its coarse part is so short that three terms of its series, times the centre, are exact.
  const r = high - baseHigh + (low - baseLow);
  const coarse = roundTo(2 ** -13, r);
  const fine = high - baseHigh - coarse + (low - baseLow);
  const z = r * r;
  const inner = 1 / 40320 + r * (1 / 362880) + z * (1 / 3628800 + r * (1 / 39916800));
  const series = 1 / 24 + r * (1 / 120) + z * (1 / 720 + r * (1 / 5040)) + z * z * inner;
  const rest = fine + fine * 0.5 * (r + coarse) + r * z * (1 / 6 + r * series);
  return use(centre * (1 + coarse + 0.5 * coarse * coarse), centre * rest, k);
}

export function roundedPow(this: Library, x: number, y: number): number {
  return this.powerBy(x, y, (size) =>
    this.wideLog(size, (logHigh, logLow, cubic) => {
      const yHigh = this.head(y);
      const exponent = yHigh * logHigh;
      return this.wideExp(exponent, (y - yHigh) * logHigh + y * logLow, (high, low, k) => {
        const ofLogs = Math.abs(y * cubic) * 2 ** -49 + Math.abs(exponent) * 2 ** -66;
        // 0.011 ULP is theirs and 0.005 ours.
        const doubt = high * ofLogs + (high > 0.999 ? 0.017 * 2 ** -52 : 0.017 * 2 ** -53);
        const least = high + (low - doubt);
        let result = least * this.twoTo(k);
        const sure = least === high + (low + doubt) && Math.abs(exponent) < 700 && size >= 2 ** -1022;
        if (!sure) result = this.inV8('pow', size, y);
        return result;
      });
    }),
  );
}
