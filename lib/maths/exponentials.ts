/** exp and expm1, after fdlibm's e_exp.c and s_expm1.c. */
import type { Library } from './library';

/** Passes on the parts of `x = k ln 2 + high - low`. */
export function reduceByLn2(this: Library, x: number, use: (k: number, high: number, low: number) => number): number {
  const k = this.nearestMultiple(x, Math.LOG2E, 0x3fd62e43);
  return use(k, x - k * 0.6931471803691238, k * 1.9082149292705877e-10);
}

/** The `c` for which `exp(r) = 1 + r + r c / (2 - c)`, where `|r| <= ln 2 / 2`. */
export function expSeries(r: number): number {
  const z = r * r;
  const inner = 6.613756321437934e-5 + z * (-1.6533902205465252e-6 + z * 4.1381367970572385e-8);
  return r - z * (0.16666666666666602 + z * (-0.0027777777777015593 + z * inner));
}

export function exp(this: Library, x: number): number {
  return this.reduceByLn2(x, (k, high, low) => {
    const r = high - low;
    const c = this.expSeries(r);
    const y = 1 - (low - (r * c) / (2 - c) - high);
    let result = this.scaled(y, k);
    // The series misses the last bit of e, which V8 mends.
    if (x === 1) result = Math.E;
    if (Math.abs(x) < 2 ** -28) result = 1 + x;
    return x > 709.782712893384 ? Infinity : x < -745.1332191019411 ? 0 : result;
  });
}

/** `r - expm1(r + lost)`, where `|r| <= ln 2 / 2` and `lost` is what rounding took from it. */
export function expm1Shortfall(r: number, lost: number): number {
  const half = 0.5 * r;
  const z = r * half;
  const inner = -7.93650757867488e-5 + z * (4.008217827329362e-6 + z * -2.0109921818362437e-7);
  const series = 1 + z * (-0.03333333333333313 + z * (0.0015873015872548146 + z * inner));
  const t = 3 - series * half;
  return r * (z * ((series - t) / (6 - r * t)) - lost) - lost - z;
}

/** For results that neither overflow nor round to -1. It loses the sign of zero. */
export function plainExpm1(this: Library, x: number): number {
  return this.reduceByLn2(x, (k, high, low) => {
    const r = high - low;
    const shortfall = this.expm1Shortfall(r, high - r - low);
    // The 1 is taken off before scaling, as 2^-k, wherever in the sum it loses least; or else afterwards.
    const afterwards = Math.abs(k - 27.5) > 29;
    const unit = this.twoTo(-k);
    const one = afterwards ? 0 : unit;
    let y = 1 - one + (r - shortfall);
    if (k === 1 && r < -0.25) y = r + 0.5 - shortfall;
    if (k >= 20) y = r - (shortfall + one) + 1;
    return (y + y) * this.twoTo(k - 1) - (afterwards ? 1 : 0);
  });
}

export function expm1(this: Library, x: number): number {
  const y = this.plainExpm1(x);
  return x > 709.782712893384 ? Infinity : x < -40 ? -1 : x === 0 ? x : y;
}
