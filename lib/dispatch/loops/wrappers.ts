/**
 * The four other loops are `parallelFor` over a small generated function that calls the user's. So they run in V8, and
 * compile, by the same means, and each body has a copy of its own for V8 to inline it into.
 */
import { compileFunction } from 'node:vm';
import type { AnyFunction } from '../closure';
import { signatureOf } from '../in-v8';
import { plainJob, type Pass } from '../job';
import type { Loop } from '../loop';
import { runAdaptively } from '../run';
import { Site, siteOf } from '../site';
import type { Steps } from '../steps';

/** The pieces of text that a wrapper is written with. */
export interface Vocabulary {
  /** The wrapper's own indices. */
  readonly indices: readonly string[];
  /** The user's function called with these, and then with `options.args`. */
  call(...operands: string[]): string;
}

export interface Wrapping extends Pick<Pass, 'carrying'> {
  /** Tells the wrappers of one body apart. */
  readonly name: string;
  readonly values: Readonly<Record<string, unknown>>;
  readonly write: (vocabulary: Vocabulary) => string;
  /** The wrapper's range, where that is not the user's. */
  readonly range?: Pick<Loop, 'starts' | 'counts' | 'reach' | 'streamed'>;
}

let made = 0;

export function wrap({ loop, site }: Pass, { name, values, write, range = loop, carrying }: Wrapping): Pass {
  const wrappers = (site.wrappers[signatureOf(loop)] ??= new Map());
  let wrapper = wrappers.get(name);
  if (!wrapper) {
    const indices = range.counts.map((_, k) => `i${k}`);
    const args = loop.args.map((_, k) => `a${k}`);
    const statements = write({ indices, call: (...operands) => `body(${[...operands, ...args].join(', ')})` });
    const parameters = [...indices, 'body', ...Object.keys(values), ...args];
    // The comment keeps V8 from sharing one copy's type feedback with another.
    const source = `return (${parameters.join(', ')}) => { 'use strict'; ${statements} /* ${made++} */ }`;
    const body = compileFunction(source, [], { filename: 'abreast:loop' })() as AnyFunction;
    wrappers.set(name, (wrapper = { body, site: new Site(source) }));
  }
  const { starts, counts, reach, streamed } = range;
  const total = counts.reduce((a, b) => a * b);
  const args: unknown[] = [loop.body];
  for (const key in values) if (Object.hasOwn(values, key)) args.push(values[key]);
  for (const arg of loop.args) args.push(arg);
  // The caller vouches for the body, not for what the wrapper carries.
  const options = carrying && loop.options.independent ? { ...loop.options, independent: false } : loop.options;
  // Spelt out, as V8 takes a microsecond over a spread that adds keys.
  const { entry, supervisor } = loop;
  return {
    loop: { body: wrapper.body, starts, counts, total, args, options, entry, supervisor, reach, streamed },
    site: wrapper.site,
    carrying,
  };
}

/** Runs one of abreast's own steps, such as summing a buffer, on whichever engine suits its size. */
export function runStep<Args extends unknown[]>(
  { loop: { options, entry, supervisor } }: Pass,
  counts: number[],
  body: (...operands: Args) => void,
  args: unknown[],
  independent = false,
): Steps {
  const { threads, executor } = options;
  const total = counts.reduce((a, b) => a * b);
  const loop = {
    body: body as AnyFunction,
    starts: counts.map(() => 0),
    counts,
    total,
    args,
    options: { threads, executor, independent },
    entry,
    supervisor,
    reach: () => 0,
  };
  const site = siteOf(loop);
  site.hasWarned = true;
  return runAdaptively({ ...plainJob({ loop, site }), isStep: true });
}
