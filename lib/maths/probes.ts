/** The operands on which a recipe must give the running V8's bits. They are few, as they run cold, and never vary. */
import { WORDS } from './primitives';

const EXPONENTIAL = [0x3e300000, 0x3fd62e43, 0x3ff0a2b2, 0x40862000, 0x40862e42];
const LOGARITHM = [0x00100000, 0x3fe6a09c, 0x3fe6b852, 0x3feffffe, 0x3ff00001, 0x3ff6147a, 0x3ff6a09c];
const ANGLE = [0x3e300000, 0x3e400000, 0x3fd33333, 0x3fe59428, 0x3fe90001, 0x3fe921fc, 0x4002d97c, 0x413921fc];
const ARCSINE = [0x3c600001, 0x3e400000, 0x3fe00000, 0x3fef3333];
const ARCTANGENT = [0x3e400000, 0x3fdc0000, 0x3fe60000, 0x3ff30000, 0x40038000, 0x43c00000, 0x43d00000, 0x44100000];
const HYPERBOLIC = [...EXPONENTIAL, 0x40360000, 0x408633ce];
const AREA = [0x3e300000, 0x3fe00000, 0x40000001, 0x41b00000, 0x41b00001];

/** The high words at which each function changes its formula. */
export const BOUNDARIES: Readonly<Record<string, readonly number[]>> = {
  exp: [...EXPONENTIAL, 0x40874910],
  expm1: [...EXPONENTIAL, 0x3c900000, 0x402b0861, 0x4043687a, 0x404394d8, 0x40440000],
  log: LOGARITHM,
  log2: LOGARITHM,
  log10: LOGARITHM,
  log1p: [0x3c900000, 0x3e200000, 0x3fd2bec5, 0x3fda827a, 0x3feffffa, 0x3ff00002, 0x43400000],
  sin: ANGLE,
  cos: ANGLE,
  tan: ANGLE,
  asin: ARCSINE,
  acos: ARCSINE,
  atan: ARCTANGENT,
  atan2: ARCTANGENT,
  sinh: HYPERBOLIC,
  cosh: HYPERBOLIC,
  tanh: HYPERBOLIC,
  asinh: AREA,
  acosh: AREA,
  atanh: AREA,
  cbrt: [0x00100000],
  hypot: [0x00100000],
  pow: [0x00100000, 0x3febb67a, 0x3fefffff, 0x3ff00001, 0x3ff3988f],
};

/**
 * A V8 whose C++ compiler fused multiplications into additions, as is usual on arm64, differs on as few as one operand
 * in thousands, which chance would miss. These were found by fusing this library's own. Their results lie so near a
 * rounding boundary that other algorithms tend to show too. A second operand is 1.7.
 */
const DELICATE: Readonly<Record<string, readonly number[]>> = {
  exp: [0.3395, 0.34657, 0.34872, 0.3528, 0.98683, 1.05046, 1.77268, 1.81929, 2.43962, 2.46378],
  expm1: [0.4317, 0.9388, 0.95447, 0.96267, 0.97291, 0.99299, 1.64178, 1.67589, 1.70898, 2.46287],
  log: [0.62798, 0.65779, 0.68166, 1.25217, 1.39386, 1.48719, 1.57345, 1.58584, 2.82154, 2.90328],
  log1p: [0.41439, 0.42678, 0.53148, 0.54777, 0.5786, 0.61016, 1.70191, 1.73132, 1.77567, 1.81747],
  log2: [0.68596, 0.69846, 0.71628, 0.73031, 1.25239, 1.37972, 1.383, 1.576, 2.73907, 2.82737],
  log10: [0.65779, 0.68166, 0.68319, 1.25217, 1.39386, 1.50632, 1.58584, 2.43153, 2.51021, 2.94967],
  sin: [0.23972, 0.38345, 0.62809, 0.66333, 0.7501, 0.76096, 0.7626, 2.40336, 2.46083, 2.55467],
  cos: [0.89168, 0.98388, 1.05713, 1.10323, 1.1775, 1.86255, 1.87341, 2.07195, 2.20697, 2.22111],
  tan: [0.23757, 0.40353, 0.61887, 0.96329, 0.98173, 2.02964, 2.06273, 2.23033, 2.23412, 2.49556],
  asin: [0.28005, 0.30392, 0.39793, 0.45885, 0.46247, 0.4735, 0.55433, 0.56174, 0.60241, 0.69444],
  acos: [0.53606, 0.59138, 0.65773, 0.66333, 0.66514, 0.69065, 0.69642, 0.72227, 0.79224, 0.8785],
  atan: [0.15561, 0.23039, 0.27649, 0.33509, 0.42248, 2.45591, 2.54155, 2.58284, 2.58776, 2.66141],
  sinh: [0.34748, 0.4317, 0.53137, 0.95447, 1.64178, 1.67589, 1.70898, 1.7561, 2.46287, 2.46881],
  cosh: [1.05046, 1.06168, 1.10421, 1.77268, 1.78281, 1.81929, 2.3988, 2.43962, 2.46378, 2.466],
  tanh: [0.13881, 0.17547, 0.20291, 0.22434, 0.27208, 0.54445, 0.58399, 0.7626, 1.83835, 2.22661],
  asinh: [0.36173, 0.3692, 0.37802, 0.45761, 0.49183, 1.09452, 1.21806, 1.26591, 1.27994, 1.3373],
  acosh: [1.0926, 2.00775, 2.05057, 2.06777, 2.0771, 2.13067, 2.13497, 2.14554, 2.82064, 2.89389],
  atanh: [0.18112, 0.20154, 0.20352, 0.21936, 0.22479, 0.41575, 0.51123, 0.51553, 0.73285, 0.73613],
  cbrt: [],
  atan2: [0.38611, 0.42842, 0.49562, 0.58731, 0.59766, 0.66056, 0.68494, 0.73319, 0.73381, 0.74354],
  pow: [0.53906, 0.81996, 0.86041, 0.86074, 1.31321, 1.88926, 2.00821, 2.51418, 2.8004, 2.80678],
};

const SPECIAL = [0, -0, 1, -1, 0.5, -3, Infinity, -Infinity, NaN];
const EXTREME = [5e-324, 1e-310, 1e-20, 709.9, -720, -746, 711, 1e9, 1e22, Number.MAX_VALUE];
const NEAR_RIGHT_ANGLES = [1, 2, 3, 29, 1000].flatMap((n) => [(n * Math.PI) / 2, (n * Math.PI) / 2 + 1e-7]);

/** The first two tell a true square and square root from the C library's pow. */
const POWERS = [
  [2.759, 2],
  [2.315, 0.5],
  [1.0000001, 3e9],
  [0.9999999, -3e9],
  [3, 1e30],
  [2, 1024],
  [2, -1075],
  [3, -660],
  [-1.1, 7],
];

/** Two libraries that differ on 1% of operands are told apart by these alone, 49 times in 50. */
const ORDINARY = 384;

/** Evenly spread and with full fractions, from 2^-3 up to 2^(octaves - 3). One in four is negative. */
function ordinary(k: number, octaves: number): number {
  const bits = (k * 0x9e3779b9) >>> 0;
  return WORDS.fromWords(0x3fc00000 + (bits % (octaves << 20)), bits * 69069) * (k % 4 === 0 ? -1 : 1);
}

export function probesFor(name: string): number[][] {
  const edges = BOUNDARIES[name].flatMap((high) => [WORDS.fromWords(high - 1, -1), WORDS.fromWords(high, 0)]);
  const awkward = [...SPECIAL, ...EXTREME, ...NEAR_RIGHT_ANGLES, ...edges, ...edges.map((x) => -x)];
  const octaves = ['asin', 'acos', 'atanh'].includes(name) ? 3 : 7;
  const some = (operands: (k: number) => number): number[][] =>
    Array.from({ length: ORDINARY }, (_, k) =>
      Array.from({ length: operands(k) }, (_, j) => ordinary(k * (1 + 6 * j) + j, octaves)),
    );
  if (!['atan2', 'pow', 'hypot'].includes(name))
    return [...[...DELICATE[name], ...awkward].map((x) => [x]), ...some(() => 1)];

  const pairs = [...SPECIAL.flatMap((x) => SPECIAL.map((y) => [x, y])), ...awkward.map((x) => [x, -1.25])];
  if (name === 'hypot') return [[], ...pairs, ...some((k) => 1 + (k % 5))];
  return [...DELICATE[name].map((x) => [x, 1.7]), ...some(() => 2), ...pairs, ...(name === 'pow' ? POWERS : [])];
}
