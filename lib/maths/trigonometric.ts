/** sin, cos and tan, after fdlibm's e_rem_pio2.c, k_sin.c, k_cos.c and k_tan.c. */
import type { Library } from './library';

/** Beyond 2^19 pi, reduction needs a long table of the bits of 2 / pi, and is left to V8. */
export function isHugeAngle(this: Library, x: number): boolean {
  return Math.abs(x) >= this.threshold(0x413921fc);
}

/** Passes on the parts of `x = n pi / 2 + r + tail`. */
export function reduceAngle(this: Library, x: number, use: (n: number, r: number, tail: number) => number): number {
  const size = Math.abs(x);
  const n = this.nearestMultiple(x, 2 / Math.PI, 0x3fe921fc);
  let high = x - n * 1.5707963267341256;
  let low = n * 6.077100506506192e-11;
  // Near a multiple of pi / 2 most bits cancel, and more bits of pi are needed.
  if (Math.abs(high - low) < size * 2 ** -16) {
    const exponentOf = (value: number): number => (this.highWord(value) >> 20) & 0x7ff;
    const cancelled = (): number => exponentOf(x) - exponentOf(high - low);
    const refine = (piece: number, rest: number): void => {
      const before = high;
      high = before - n * piece;
      low = n * rest - (before - high - n * piece);
    };
    const closeEnough = Math.abs(n) >= 32 || this.head(x) === this.head(n * (Math.PI / 2));
    if (closeEnough && cancelled() > 16) {
      refine(6.077100506303966e-11, 2.0222662487959506e-21);
      if (Math.abs(n) > 1 && cancelled() > 49) refine(2.0222662487111665e-21, 8.4784276603689e-32);
    }
  }
  const r = high - low;
  return use(n, r, high - r - low);
}

/** The sine of `n pi / 2 + r + tail`. */
export function sineOfParts(this: Library, n: number, r: number, tail: number, unreduced: boolean): number {
  const size = Math.abs(r);
  const z = r * r;
  const cube = z * r;

  const first = -0.16666666666666632;
  const sineInner = 2.7557313707070068e-6 + z * (-2.5050760253406863e-8 + z * 1.58969099521155e-10);
  const sineSeries = 0.00833333333332249 + z * (-0.0001984126982985795 + z * sineInner);
  const withTail = r - (z * (0.5 * tail - cube * sineSeries) - tail - cube * first);
  const withoutTail = r + cube * (first + z * sineSeries);
  const sine = size < 2 ** -27 ? r : unreduced ? withoutTail : withTail;

  const cosineInner = -2.7557314351390663e-7 + z * (2.087572321298175e-9 + z * -1.1359647557788195e-11);
  const cosineSeries =
    z * (0.0416666666666666 + z * (-0.001388888888887411 + z * (2.480158728947673e-5 + z * cosineInner)));
  // Taken exactly from both 1 and z / 2, so that their difference rounds less.
  const quarter = size >= this.threshold(0x3fe90001) ? 0.28125 : 0.25 * this.head(size);
  const shift = size < this.threshold(0x3fd33333) ? 0 : quarter;
  const cosine = 1 - shift - (0.5 * z - shift - (z * cosineSeries - r * tail));

  // Bit 1 of n is the sign.
  const quadrant = this.lowWord(n + 1.5 * 2 ** 52);
  return (this.isOdd(n) ? cosine : sine) * this.fromWords(((quadrant << 30) & 0x80000000) | 0x3ff00000, 0);
}

export function sin(this: Library, x: number): number {
  const y = this.reduceAngle(x, (n, r, tail) => this.sineOfParts(n, r, tail, n === 0));
  return this.isHugeAngle(x) ? this.inV8('sin', x) : y;
}

export function cos(this: Library, x: number): number {
  const y = this.reduceAngle(x, (n, r, tail) => this.sineOfParts(n + 1, r, tail, false));
  return this.isHugeAngle(x) ? this.inV8('cos', x) : y;
}

/** `tan(r + tail) - r`, for `|r|` up to 0.6744. */
export function tangentExcess(r: number, tail: number): number {
  const z = r * r;
  const w = z * z;
  const cube = z * r;
  const oddInner = 0.0005880412408202641 + w * (7.817944429395571e-5 + w * -1.8558637485527546e-5);
  const odd = 0.13333333333320124 + w * (0.021869488294859542 + w * (0.0035920791075913124 + w * oddInner));
  const evenInner = 0.0002464631348184699 + w * (7.140724913826082e-5 + w * 2.590730518636337e-5);
  const even = 0.05396825397622605 + w * (0.0088632398235993 + w * (0.0014562094543252903 + w * evenInner));
  return tail + z * (cube * (odd + z * even) + tail) + 0.3333333333333341 * cube;
}

export function tan(this: Library, x: number): number {
  const y = this.reduceAngle(x, (n, r, tail) => {
    const odd = this.isOdd(n);
    const sign = this.signOf(r);
    const size = Math.abs(r);
    const tiny = size < 2 ** -28;
    // The series converges too slowly near pi / 4, so the angle is measured from there.
    const mirrored = size >= this.threshold(0x3fe59428);
    const angle = mirrored ? Math.PI / 4 - size + (3.061616997868383e-17 - sign * tail) : r;
    const series = this.tangentExcess(angle, mirrored ? 0 : tail);
    const excess = tiny ? tail : series;
    const t = angle + excess;
    const unit = odd ? -1 : 1;
    const ratio = (mirrored ? t * t : -1) / (mirrored ? t + unit : t);
    const fromMirror = sign * (unit - 2 * (angle - (ratio - excess)));
    // -1 / t, with one step of refinement.
    const high = this.head(t);
    const guess = this.head(ratio);
    const inverse = guess + ratio * (1 + guess * high + guess * (excess - (high - angle)));
    return mirrored ? fromMirror : odd ? inverse : tiny ? r : t;
  });
  return this.isHugeAngle(x) ? this.inV8('tan', x) : y;
}
