/** The inverse trigonometric functions, after fdlibm's e_asin.c, e_acos.c, s_atan.c and e_atan2.c. */
import type { Library } from './library';

/**
 * Passes on `asin(s) / s - 1`, where `s` is `x` below a half, and otherwise the `root` of `(1 - |x|) / 2`. That root is
 * `head(root) + rest` to extra precision.
 */
export function arcsineParts(
  this: Library,
  x: number,
  use: (excess: number, root: number, rest: number) => number,
): number {
  const size = Math.abs(x);
  const z = size < 0.5 ? x * x : (1 - size) * 0.5;
  const inner = -0.04005553450067941 + z * (0.0007915349942898145 + z * 3.479331075960212e-5);
  const above = z * (0.16666666666666666 + z * (-0.3255658186224009 + z * (0.20121253213486293 + z * inner)));
  const below =
    1 + z * (-2.403394911734414 + z * (2.0209457602335057 + z * (-0.6882839716054533 + z * 0.07703815055590194)));
  const root = Math.sqrt(z);
  const high = this.head(root);
  return use(above / below, root, (z - high * high) / (root + high));
}

export function asin(this: Library, x: number): number {
  return this.arcsineParts(x, (excess, root, rest) => {
    const halfPiLow = 6.123233995736766e-17;
    const size = Math.abs(x);
    const small = size + size * excess;
    const middle = Math.PI / 4 - (2 * root * excess - (halfPiLow - 2 * rest) - (Math.PI / 4 - 2 * this.head(root)));
    const nearOne = Math.PI / 2 - (2 * (root + root * excess) - halfPiLow);
    return (size < 0.5 ? small : size < this.threshold(0x3fef3333) ? middle : nearOne) * this.signOf(x);
  });
}

export function acos(this: Library, x: number): number {
  return this.arcsineParts(x, (excess, root, rest) => {
    const halfPiLow = 6.123233995736766e-17;
    const small = Math.PI / 2 - (x - (halfPiLow - x * excess));
    const negative = Math.PI - 2 * (root + (excess * root - halfPiLow));
    const positive = 2 * (this.head(root) + (excess * root + rest));
    return Math.abs(x) < 0.5 ? small : x < 0 ? negative : x === 1 ? 0 : positive;
  });
}

/** The angle is measured from the nearest of five, whose tangents are 0, 1/2, 1, 3/2 and infinity. */
export function atanOfSize(size: number): number {
  let tangent = 0;
  let high = 0;
  let low = 0;
  const from = (least: number, itsTangent: number, itsHigh: number, itsLow: number): void => {
    tangent = size >= least ? itsTangent : tangent;
    high = size >= least ? itsHigh : high;
    low = size >= least ? itsLow : low;
  };
  from(7 / 16, 0.5, 0.4636476090008061, 2.2698777452961687e-17);
  from(11 / 16, 1, Math.PI / 4, 3.061616997868383e-17);
  from(19 / 16, 1.5, 0.982793723247329, 1.3903311031230998e-17);
  from(39 / 16, tangent, Math.PI / 2, 6.123233995736766e-17);
  const steep = size >= 39 / 16;
  const t = (steep ? -1 : size - tangent) / (steep ? size : 1 + tangent * size);
  const z = t * t;
  const w = z * z;
  const evenInner = 0.06661073137387531 + w * (0.049768779946159324 + w * 0.016285820115365782);
  const even = 0.3333333333333293 + w * (0.14285714272503466 + w * (0.09090887133436507 + w * evenInner));
  const oddInner = -0.0769187620504483 + w * (-0.058335701337905735 + w * -0.036531572744216916);
  const odd = -0.19999999999876483 + w * (-0.11111110405462356 + w * oddInner);
  return high - (t * (z * even + w * odd) - low - t);
}

export function atan(this: Library, x: number): number {
  return this.atanOfSize(Math.abs(x)) * this.signOf(x);
}

export function atan2(this: Library, y: number, x: number): number {
  const rise = Math.abs(y);
  const run = Math.abs(x);
  const ratio = rise / run;
  // Two zeros, or two infinities, have no ratio.
  const slope = rise === run ? (rise === 0 ? 0 : 1) : ratio;
  const angle = this.atanOfSize(slope);
  const upright = slope === Infinity || (this.highWord(rise) - this.highWord(run)) >> 20 > 60;
  const reflected = Math.PI - (angle - 1.2246467991473532e-16);
  return (this.signOf(x) < 0 && !upright ? reflected : angle) * this.signOf(y);
}
