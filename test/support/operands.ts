// Operands for the functions of Math: the awkward ones, and then as many random ones as are wanted.
import { WORDS } from '../../dist/maths/primitives';
import { BOUNDARIES, probesFor } from '../../dist/maths/probes';

const { fromWords, highWord, lowWord } = WORDS;

const SPECIAL = [
  0,
  5e-324,
  2 ** -1022,
  1e-300,
  0.5,
  1,
  2,
  3,
  10,
  1e9,
  2 ** 53 - 1,
  2 ** 53,
  2 ** 64,
  Number.MAX_VALUE,
  Infinity,
  NaN,
].flatMap((x) => [x, -x]);
/** Where results overflow or underflow. */
const LIMITS = [709.782712893384, 745.1332191019411, 710.4758600739439];

function neighbour(x: number, steps: number): number {
  const low = (lowWord(x) >>> 0) + steps;
  return fromWords(highWord(x) + Math.floor(low / 2 ** 32), low);
}

export function operandsFor(name: string, count: number, seed = 1): [x: Float64Array, y: Float64Array] {
  let state = Math.imul(seed, 0x9e3779b9) | 1;
  const word = (): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    return (state ^= state << 5) >>> 0;
  };
  const between = (low: number, high: number): number => low + ((high - low) * (word() + word() / 2 ** 32)) / 2 ** 32;
  const pick = <T>(choices: readonly T[]): T => choices[word() % choices.length];
  const near = (x: number): number => neighbour(x, Math.round(between(-1, 1) * (1 << (word() % 31)) * pick([1, 1024])));
  const edges = [...BOUNDARIES[name].map((high) => fromWords(high, 0)), ...LIMITS, 1];
  const kinds = [
    () => fromWords(word(), word()),
    () => fromWords(0x3c000000 + (word() % 0x08000000), word()),
    () => between(0, 1),
    () => between(0, 4),
    () => between(0, 45),
    () => between(0, 760),
    () => near(pick(edges)),
    () => near(((1 + (word() % pick([40, 1 << 20]))) * Math.PI) / 2),
    () => near(fromWords((1015 + (word() % 16)) << 20, 0)) - (word() % 2),
    () => (word() % 200) / 2,
  ];
  const any = (): number => pick(kinds)() * (word() % 3 === 0 ? -1 : 1);
  const partners = [
    any,
    any,
    (x: number) => (name === 'pow' ? between(-1100, 1100) / Math.log2(Math.abs(x)) : x * 2 ** between(-64, 64)),
    (x: number) =>
      name === 'pow' ? near(pick([1024, -1022, -1075, 0.5, 1.5]) / Math.log2(Math.abs(x))) : x / near(pick(edges)),
  ];

  const fixed = [
    ...probesFor(name).filter(({ length }) => length > 0),
    ...SPECIAL.flatMap((x) => SPECIAL.map((y) => [x, y])),
    ...edges.flatMap((x) => [-2, -1, 0, 1, 2].flatMap((steps) => [[neighbour(x, steps)], [-neighbour(x, steps)]])),
  ];
  const [x, y] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 0; i < count; i++) {
    x[i] = i < fixed.length ? fixed[i][0] : any();
    y[i] = i < fixed.length ? (fixed[i][1] ?? 1) : pick(partners)(x[i]);
  }
  return [x, y];
}
