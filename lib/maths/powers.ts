/** pow. Up to Node 22, V8 has a variant of fdlibm's e_pow.c. Later ones call the C library. */
import type { Library } from './library';

/** What every V8 does alike. `ofSize` is asked only about a finite, positive base and an exponent below 2^64. */
export function powerBy(this: Library, x: number, y: number, ofSize: (size: number) => number): number {
  if (y === 2) return x * x;
  if (y === 0.5) return x === -Infinity ? Infinity : Math.abs(Math.sqrt(x));
  const size = Math.abs(x);
  // Only the sign of this matters: it is that of the logarithm of the result.
  const growth = (size - 1) * y;
  const one = y === 0 || growth === 0 ? 1 : NaN;
  let result = growth > 0 ? Infinity : growth < 0 ? 0 : one;
  if (size > 0 && size < Infinity && Math.abs(y) < 2 ** 64) result = ofSize(size);
  const whole = Math.trunc(y) === y;
  const sign = this.isOdd(y) ? this.signOf(x) : 1;
  const real = x < 0 && x > -Infinity ? NaN : 1;
  return result * (whole ? sign : real);
}

/** Passes on `log2(size)` as a head and the rest. */
export function wideLog2(this: Library, size: number, use: (high: number, low: number) => number): number {
  return this.anyInOctave(size, 0x3febb67a, (m, k) => {
    const upper = m >= this.threshold(0x3ff3988f);
    const centre = upper ? 1.5 : 1;
    const difference = m - centre;
    const inverse = 1 / (m + centre);
    const s = difference * inverse;
    const sHigh = this.head(s);
    const sumHigh = this.fromWords(((this.highWord(m) >> 1) | 0x20000000) + (upper ? 0xc0000 : 0x80000), 0);
    const sLow = inverse * (difference - sHigh * sumHigh - sHigh * (m - (sumHigh - centre)));

    // log(m / centre) is 2/3 s (3 + s^2 + rest).
    const z = s * s;
    const inner = 0.272728123808534 + z * (0.23066074577556175 + z * 0.20697501780033842);
    const series = 0.5999999999999946 + z * (0.4285714285785502 + z * (0.33333332981837743 + z * inner));
    const rest = z * z * series + sLow * (sHigh + s);
    const square = sHigh * sHigh;
    const factor = this.head(3 + square + rest);
    const leading = sHigh * factor;
    const trailing = sLow * factor + (rest - (factor - 3 - square)) * s;
    const product = this.head(leading + trailing);

    const high = 0.9617967009544373 * product;
    const low =
      -7.028461650952758e-9 * product +
      (trailing - (product - leading)) * 0.9617966939259756 +
      (upper ? 1.350039202129749e-8 : 0);
    const ofCentre = upper ? 0.5849624872207642 : 0;
    const total = this.head(high + low + ofCentre + k);
    return use(total, low - (total - k - ofCentre - high));
  });
}

export function wideExp2(this: Library, high: number, low: number): number {
  const sum = low + high;
  const n = this.nearestMultiple(sum, 1, 0x3fe00001);
  const fraction = this.head(low + (high - n));
  const leading = fraction * 0.6931471824645996;
  const trailing = (low - (fraction - (high - n))) * Math.LN2 + fraction * -1.904654299957768e-9;
  const r = leading + trailing;
  const lost = trailing - (r - leading);
  const c = this.expSeries(r);
  // fdlibm subtracts the correction from the quotient. V8 subtracts it from the divisor.
  const y = 1 - ((r * c) / (c - 2 - (lost + r * lost)) - r);
  const result = this.scaled(y, n);
  const overflows = sum > 1024 || (sum === 1024 && low + 8.008566259537294e-17 > sum - high);
  const underflows = sum < -1075 || (sum === -1075 && low <= sum - high);
  return overflows ? Infinity : underflows ? 0 : result;
}

export function fdlibmPow(this: Library, x: number, y: number): number {
  return this.powerBy(x, y, (size) => {
    if (Math.abs(y) === 1) return y === 1 ? size : 1 / size;
    return this.wideLog2(size, (high, low) => {
      // Under so large an exponent, a base that is not very near 1 overflows or underflows either way.
      if (Math.abs(y) >= this.threshold(0x41e00001)) {
        const t = size - 1;
        const leading = 1.4426950216293335 * t;
        const trailing = t * 1.9259629911266175e-8 - t * t * (0.5 - t * (1 / 3 - t * 0.25)) * Math.LOG2E;
        if (Math.abs(t) < 2 ** -20) {
          high = this.head(leading + trailing);
          low = trailing - (high - leading);
        }
      }
      const yHigh = this.head(y);
      return this.wideExp2(yHigh * high, (y - yHigh) * high + y * low);
    });
  });
}

export function libcPow(this: Library, x: number, y: number): number {
  return this.powerBy(x, y, (size) => this.inV8('pow', size, y));
}
