/**
 * Which pairs a sort compares shows in its result, if the comparator is inconsistent or has effects, and V8's choice
 * varies with its version. So the library's sorts are compared with the running V8's on first use.
 */
import type { Sort } from '../compiler/world';
import { HELPERS } from '../hosted/collections';
import type { Library } from '../hosted/collections/library';
import { builtinName, intrinsicNamed } from './builtins';
import { log } from './log';

type Comparator = (a: unknown, b: unknown) => number;
type Sorter = (values: number[], compare: Comparator) => void;

/** Node 20 to 24 look for runs in every plain array, and Node 26 only from 8 elements on. */
const FEWEST_FOR_RUNS = [0, 8];
const PROBED_LENGTHS = [...Array(18).keys(), 33, 63, 64, 1000];

/** As much of the library as the sorts use. */
const LIBRARY = {
  ...HELPERS,
  list: () => [],
  mayHaveHoles: () => false,
  element: (array: unknown[], k: number) => array[k],
  setElement: (array: unknown[], k: number, value: unknown) => (array[k] = value),
  append: (array: unknown[], value: unknown) => (array[array.length] = value),
  shorten: (array: unknown[], length: number) => (array.length = length),
  times(count: number, round: (k: number) => void) {
    for (let k = 0; k < count; k++) round(k);
  },
} as unknown as Library;

/** A hash of the comparisons. The short probes start with a falling run, and the long one has runs of many lengths. */
function traceOf(sort: Sorter): number {
  let trace = 0;
  const compare = (a: number, b: number): number => {
    trace = (Math.imul(trace, 31) + 3 * a + b) | 0;
    return a - b;
  };
  for (const length of PROBED_LENGTHS) {
    const values = Array.from({ length }, (_, k) => (k < 3 ? 9 - k : k < 64 ? (k * k) % 23 : ((k * k) >> 7) % 700));
    sort(values, compare as Comparator);
  }
  return trace;
}

function check(sort: Sort): number | undefined {
  const name = `${sort}.prototype.sort`;
  const original = intrinsicNamed(name) as (compare: Comparator) => unknown;
  if (builtinName(original) !== name) return undefined;
  const isPlain = sort === 'Array';
  const expected = traceOf((values, compare) =>
    Reflect.apply(original, isPlain ? values : Int32Array.from(values), [compare]),
  );
  const ours =
    (fewest: number): Sorter =>
    (values, compare) =>
      isPlain
        ? LIBRARY.timSort(values, Infinity, fewest, (a, b) => compare(a, b) < 0)
        : LIBRARY.sortByHalving(values, [], (a, b) => compare(a, b) > 0);
  const found = FEWEST_FOR_RUNS.find((fewest) => traceOf(ours(fewest)) === expected);
  log('%s %s', name, found === undefined ? 'compares in an unknown order' : 'compares in a known order');
  return found;
}

const checked = new Map<Sort, number | undefined>();

export function sortVariant(sort: Sort): number | undefined {
  if (!checked.has(sort)) checked.set(sort, check(sort));
  return checked.get(sort);
}
