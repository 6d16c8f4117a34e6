/** cbrt, after FreeBSD's s_cbrt.c, and hypot, after V8's builtins/math.tq. */
import type { Library } from './library';

export function cbrt(this: Library, x: number): number {
  const size = Math.abs(x);
  const subnormal = size < 2 ** -1022;
  // A third of the high word is good to 5 bits, a polynomial makes it 23, and a step of Halley's method 53.
  const third = ((this.highWord(size * (subnormal ? 2 ** 54 : 1)) & 0x7fffffff) / 3) | 0;
  const rough = this.fromWords(third + 715094163, 0) * (subnormal ? 2 ** -18 : 1);
  const r = rough * rough * (rough / size);
  const leading = 1.87595182427177 + r * (-1.8849797954337717 + r * 1.6214297201053545);
  const better = rough * (leading + r * r * r * (-0.758397934778766 + r * 0.14599619288661245));
  // Rounded up to 23 bits, so that its square is exact.
  const low = this.lowWord(better);
  const t = this.fromWords(this.highWord(better) + (low >>> 31), (low ^ 0x80000000) & 0xc0000000);
  const quotient = size / (t * t);
  const y = (t + t * ((quotient - t) / (t + t + quotient))) * this.signOf(x);
  return size > 0 && size < Infinity ? y : x;
}

/** Kahan's sum of the squares, scaled by the largest. V8's short cuts for two and three operands give the same bits. */
export function hypot(...values: number[]): number {
  let largest = 0;
  for (const value of values) largest = Math.abs(value) > largest ? Math.abs(value) : largest;
  const scale = largest === 0 ? 1 : largest;
  let sum = 0;
  let excess = 0;
  for (const value of values) {
    const part = value / scale;
    const term = part * part - excess;
    const next = sum + term;
    excess = next - sum - term;
    sum = next;
  }
  const length = Math.sqrt(sum) * scale;
  return largest === Infinity ? Infinity : length;
}
