/** Captured state other than the guarded arrays. Each is made anew for every call, and compared deeply after it. */
import type { Choices } from '../choices';
import { contents, FLOATS, INTEGERS } from './data';
import { anyBigInt, anyNumber, smallInteger } from './values';

/** `steady` gives choices that are the same in each call of a kernel, so that its code is reused. */
type Fixture = (draw: Choices, steady: number) => string;

const TYPED = [...INTEGERS.filter((type) => type !== 'Buffer'), ...FLOATS, 'Float64Array'];
const ATOMIC = TYPED.filter((type) => /nt\d+Array/.test(type));

const nth = (values: readonly string[], steady: number): string => values[steady % values.length];
const from = (type: string, length: string, value: string): string =>
  `${type}.from({ length: ${length} }, (_, k) => ${value})`;
const values = (draw: Choices): string => contents(draw, 'a', 'Float64Array');
const start = (draw: Choices): string =>
  draw.oneOf(
    [3, () => '0'],
    [1, () => draw.pick(['-Infinity', 'Infinity'])],
    [1.5, () => draw.pick(['0.1', '-0', '9007199254740991', 'NaN'])],
    [2, () => anyNumber(draw)],
  );
const binCount = (draw: Choices): string => draw.pick(['16', '256', 'n', '7', '300', '5000']);
const binStart = (draw: Choices): string => draw.oneOf([3, () => '0'], [1, () => values(draw)], [1, () => start(draw)]);
const bytes = (draw: Choices): string => from('Uint8Array', 'n * 8 + 16', contents(draw, 'a', 'Uint8Array'));
const near = (draw: Choices): string => draw.pick(['n + 1', 'n', 'n + 1', 'n + w + 4']);

/** Leaves holes in some arrays. */
function numbers(draw: Choices, length: string): string {
  const made = from('Array', length, values(draw));
  return draw.chance(0.3)
    ? `${made}.reduce((all, value, k) => (k % 5 === 3 || (all[k] = value), all), Array(${length}))`
    : made;
}

function records(draw: Choices, steady: number): string {
  const fields = `${values(draw)}, k / 2`;
  const literal = `({ x: ${values(draw)}, y: ${smallInteger(draw)} - k })`;
  const element = nth(
    [
      literal,
      `new Vec(${fields})`,
      literal,
      `new (k % 3 ? Vec : Heavy)(${fields})`,
      `(k & 1 ? ${literal} : { y: k, x: 2, next: k & 2 ? null : { x: k, y: 0 } })`,
    ],
    steady,
  );
  const made = from('Array', near(draw), element);
  return draw.oneOf(
    [12, () => made],
    [1, () => `${made}.map((_, k, all) => all[${draw.pick(['k >> 1', 'k % 9', 'k === 7 ? 2 : k'])}])`],
    [0.3, () => `${made}.map((each, k) => (k === 6 ? Object.freeze(each) : each))`],
  );
}

/** What later items may have changed too, if an item throws. */
export const SHARED: Readonly<Record<string, Fixture>> = {
  count: start,
  best: start,
  temp: (draw) => draw.pick(['0', 'undefined', '1.5']),
  found: (draw) => draw.pick(['false', 'true']),
  bigTotal: anyBigInt,
  stats: (draw) => `{ total: ${start(draw)}, peak: ${start(draw)}, temp: 0, ok: ${draw.pick(['true', 'false'])} }`,
  cell: (draw, steady) => `${nth([...TYPED, 'Array'], steady)}.of(${start(draw)}, ${start(draw)})`,
  bigCell: (draw, steady) => `${nth(['BigInt64Array', 'BigUint64Array'], steady)}.of(${anyBigInt(draw)})`,
  hist: (draw, steady) => from(nth(TYPED, steady), binCount(draw), binStart(draw)),
  targets: (_, steady) => from(nth(TYPED, steady), 'n', 'k + 2'),
  bins: (draw) => from('Array', binCount(draw), binStart(draw)),
  scratch: (draw, steady) =>
    from(nth(['Float64Array', 'Array', 'Float32Array', 'Int32Array'], steady), draw.pick(['4', '4', '12']), 'k'),
  atoms: (draw, steady) => from(nth(ATOMIC, steady), 'n + 16', binStart(draw)),
  origin: (draw) => `{ x: ${anyNumber(draw)}, y: 3 }`,
  weights: (draw) => from('Array', draw.pick(['3', '4', '0', '7']), values(draw)),
};

/** What each item has its own part of, or only reads. Points come first, as bodies may be the same objects. */
export const OWNED: Readonly<Record<string, Fixture>> = {
  points: records,
  bodies: (draw, steady) => (draw.chance(0.1) ? `points?.slice(${draw.below(2)}) ?? []` : records(draw, steady >> 1)),
  plain: (draw) => numbers(draw, near(draw)),
  written: (draw) => draw.oneOf([3, () => numbers(draw, near(draw))], [1, () => draw.pick(['Array(n)', '[]'])]),
  made: (draw) => draw.pick(['Array(n).fill(null)', 'Array(n)', '[]']),
  rows(draw, steady) {
    const row = `${nth(['Array', 'Array', 'Float32Array'], steady)}.of(${values(draw)}, k, 0.5, -k)`;
    return from('Array', near(draw), `${row}.slice(0, ${draw.pick(['3', '4', '1 + (k & 3)'])})`);
  },
  lookup: (draw) => `new Map([[1, ${anyNumber(draw)}], [2, 5], [6, -1.5]])`,
  text: (draw) => draw.pick(["'abracadabra'", "'a\\u20acb'", "''"]),
  labels: () => "['one', '', 'three']",
  source: (draw) => `new DataView(${bytes(draw)}.buffer, ${draw.below(3)})`,
  sink: (draw) => `new DataView(${bytes(draw)}.buffer, ${draw.below(3)})`,
  buffer: (draw) => `Buffer.from(${bytes(draw)}.buffer, ${draw.below(3)})`,
  chunks: (draw, steady) => from(nth(TYPED, steady), 'n * 4 + 8', values(draw)),
};

/** The array that `parallelMap` or `parallelFilter` visits. */
export const visited: Fixture = (draw, steady) =>
  steady % 3 === 2 ? numbers(draw, 'n') : from(nth(TYPED, steady), 'n', values(draw));

/** An array for the results of `parallelScan` or `parallelMap`. */
export const receiver = (steady: number): string => `new ${nth(['Float64Array', 'Array', ...TYPED], steady)}(n)`;
