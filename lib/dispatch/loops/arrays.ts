/** `parallelMap` and `parallelFilter`. */
import { addon } from '../../addon';
import { hostSideOf, Resident, residentOf } from '../gpu/residents';
import { arrayClassOf, byteLengthOf, newTypedArray, type TypedArray } from '../intrinsics';
import { plainJob, type Pass, type Strategy, type Work } from '../job';
import { inBatches, type Steps } from '../steps';
import { runStep, wrap, type Vocabulary } from './wrappers';

export type AnyArray = TypedArray | unknown[];

const BLOCK = 4096;
/** Above this many bytes, the page faults of a new array cost more than filling it. */
const LARGE_OUTPUT = 8 << 20;
const HAS_EFFECTS = { cause: 'the test has effects', remedy: 'keep it to reading' };

/** What `array.map` and `array.filter` make their results from. */
function newOfSpecies(array: AnyArray, length: number): AnyArray {
  const arrayClass = arrayClassOf(hostSideOf(array));
  if (arrayClass && residentOf(array)) return new Resident(arrayClass, length).proxy as unknown as TypedArray;
  if (!arrayClass) return Object.assign(Array.prototype.slice.call(array, 0, 0), { length }) as unknown[];
  const Species = (array.constructor as { [Symbol.species]?: new (length: number) => TypedArray } | undefined)?.[
    Symbol.species
  ];
  const made = Species ? new Species(length) : newTypedArray(arrayClass, length);
  if (byteLengthOf(made) >= LARGE_OUTPUT) askForHugePages(made);
  return made;
}

function askForHugePages(array: TypedArray): void {
  try {
    addon().adviseHugePages(array);
  } catch {
    // Without the addon the loop runs in V8, which says so.
  }
}

/** The built-in methods skip the holes of a plain array. */
function visiting(array: AnyArray, statement: (vocabulary: Vocabulary, verdict: string) => string) {
  const skipsHoles = Array.isArray(array) ? 'if (!(i0 in array)) return;' : '';
  return (vocabulary: Vocabulary): string =>
    `${skipsHoles} const value = array[i0]; ${statement(vocabulary, vocabulary.call('value', 'i0', 'array'))}`;
}

const nameFor = (name: string, array: AnyArray): string => (Array.isArray(array) ? `${name} with holes` : name);

export function map(user: Pass, array: AnyArray, into: AnyArray | undefined): Work {
  const out = into ?? newOfSpecies(array, user.loop.total);
  const write = visiting(array, (_, result) => `out[i0] = ${result};`);
  const pass = wrap(user, { name: nameFor('map', array), values: { array, out }, write });
  const job = plainJob(pass, user, pass);
  return { job: { ...job, data: into ? [array, into] : [array] }, result: () => out };
}

function countBlock(block: number, ends: Float64Array, flags: Uint8Array): void {
  let count = 0;
  for (let k = 0; k < 4096; k++) count += flags[block * 4096 + k];
  ends[block + 1] = count;
}

/** It has no branch to mispredict: each value is written, and only a kept one is stepped over. */
function copyBlock(block: number, ends: Float64Array, flags: Uint8Array, array: TypedArray, out: TypedArray): void {
  const end = ends[block + 1] >>> 0;
  let at = ends[block] >>> 0;
  for (let k = block * 4096; k < block * 4096 + 4096 && at < end; k++) {
    out[at] = array[k];
    at = (at + flags[k]) >>> 0;
  }
}

function* compact(user: Pass, array: AnyArray, kept: AnyArray, count: number, flags: Uint8Array): Steps<AnyArray> {
  if (Array.isArray(array)) {
    yield* inBatches(flags.length, (from, to) => {
      for (let k = from; k < to; k++) if (flags[k]) (kept as unknown[]).push(array[k]);
    });
    return kept;
  }
  const blocks = flags.length / BLOCK;
  const ends = new Float64Array(blocks + 1);
  ends[0] = count;
  yield* runStep(user, [blocks], countBlock, [ends, flags]);
  for (let block = 0; block < blocks; block++) ends[block + 1] += ends[block];
  const out = withPrefix(array, kept, count, ends[blocks]);
  yield* runStep(user, [blocks], copyBlock, [ends, flags, array, out], true);
  return out;
}

function withPrefix(array: AnyArray, kept: AnyArray, count: number, length: number): TypedArray {
  const out = newOfSpecies(array, length) as Float64Array;
  const prefix = (kept as Float64Array).subarray(0, count);
  if (residentOf(out)) residentOf(out)!.write(prefix);
  else if (count > 0) out.set(prefix);
  return out;
}

export function filter(user: Pass, array: AnyArray): Work {
  const { total } = user.loop;
  const arrayClass = arrayClassOf(hostSideOf(array));
  // Only the pages that are written are ever mapped.
  const kept = arrayClass ? newTypedArray(arrayClass, total) : newOfSpecies(array, 0);
  const state = { count: 0 };
  const keep = visiting(
    array,
    (_, verdict) => `if (${verdict}) ${arrayClass ? 'kept[state.count++] = value' : 'kept.push(value)'};`,
  );
  const inOrder = plainJob(
    wrap(user, { name: nameFor('filter', array), values: { array, kept, state }, write: keep, carrying: HAS_EFFECTS }),
    user,
  );
  let result: AnyArray | undefined;

  /** The kept values are copied afterwards, so the test must leave the array as it is. */
  const byFlags = (from: number): Strategy => {
    const flags = new Uint8Array(Math.ceil(total / BLOCK) * BLOCK);
    const write = visiting(array, (_, verdict) => `flags[i0] = ${verdict} ? 1 : 0;`);
    const pass = wrap(user, { name: nameFor('flags', array), values: { array, flags }, write });
    return {
      ...pass,
      objection: ({ written, hasOpaqueBails }) => (written.length > 1 || hasOpaqueBails ? HAS_EFFECTS : undefined),
      *run(runner) {
        if (flags.length >= LARGE_OUTPUT) askForHugePages(flags);
        yield* runner(pass, from);
        result = yield* compact(user, array, kept, state.count, flags);
      },
    };
  };
  const strategies = (from: number): Strategy[] => [
    ...(total < 2 ** 32 ? [byFlags(from)] : []),
    ...inOrder.strategies(from),
  ];
  return {
    job: { ...inOrder, data: [array], strategies },
    result: () => result ?? (arrayClass ? withPrefix(array, kept, state.count, state.count) : kept),
  };
}
