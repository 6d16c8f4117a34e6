/** Checks the arguments of each of the five loops, and makes its work. Both forms of a loop start here. */
import { types } from 'node:util';
import { invalidType, invalidValue, outOfRange } from '../errors';
import { hostSideOf } from './gpu/residents';
import { arrayClassOf, lengthOf } from './intrinsics';
import { plainJob, type Pass, type Work } from './job';
import { checkArray, checkLoop, type Entry, type Loop } from './loop';
import { filter, map, type AnyArray } from './loops/arrays';
import type { Combine } from './loops/combiners';
import { reduce } from './loops/reduce';
import { scan } from './loops/scan';
import { siteOf } from './site';

const passOf = (loop: Loop): Pass => ({ loop, site: siteOf(loop) });
const nothing = (): void => {};

function lengthOfArray(name: string, value: unknown): number {
  const array = hostSideOf(checkArray(name, value));
  return arrayClassOf(array) ? lengthOf(array) : (array as unknown[]).length;
}

function checkCombine(combine: unknown): Combine {
  if (typeof combine !== 'function' || types.isAsyncFunction(combine))
    throw invalidType('combine', 'a function that is not async', combine);
  return combine as Combine;
}

/** Ignoring it would leave the caller's array unwritten. */
function withoutInto(loop: Loop): Loop {
  if (loop.options.into)
    throw invalidValue('options.into', 'left out, as only parallelMap takes it', loop.options.into);
  return loop;
}

/** A plain array grows as it is written. */
function checkRoom(name: string, out: unknown, length: number): void {
  const room = lengthOfArray(name, out);
  if (room < length && !Array.isArray(out)) throw outOfRange(`${name}.length`, `at least ${length}`, room);
}

export function forWork(entry: Entry, range: unknown, body: unknown, options: unknown): Work<void> {
  const pass = passOf(checkLoop(entry, range, body, options));
  return { job: plainJob(pass, pass, pass), result: nothing };
}

/** Takes the arguments as a list, since `undefined` is a fine `initial` and a missing one is not. */
export function reduceWork(entry: Entry, given: readonly unknown[]): Work {
  const [range, body, combine, initial, options] = given;
  if (given.length < 4) throw invalidType('initial', 'given, as the result of an empty range', initial);
  return reduce(passOf(withoutInto(checkLoop(entry, range, body, options, 'map'))), checkCombine(combine), initial);
}

export function scanWork(entry: Entry, [n, body, combine, initial, out, options]: readonly unknown[]): Work {
  if (typeof n !== 'number') throw invalidType('n', 'a count', n);
  const loop = withoutInto(checkLoop(entry, n, body, options, 'map'));
  checkRoom('out', out, loop.total);
  return { job: scan(passOf(loop), checkCombine(combine), initial, out as AnyArray), result: () => out };
}

export function mapWork(entry: Entry, [array, fn, options]: readonly unknown[]): Work {
  const loop = checkLoop(entry, lengthOfArray('array', array), fn, options, 'fn');
  const { into } = loop.options;
  if (into) checkRoom('options.into', into, loop.total);
  return map(passOf(loop), array as AnyArray, into as AnyArray | undefined);
}

export function filterWork(entry: Entry, [array, fn, options]: readonly unknown[]): Work {
  const loop = withoutInto(checkLoop(entry, lengthOfArray('array', array), fn, options, 'fn'));
  return filter(passOf(loop), array as AnyArray);
}
