/**
 * The four other loops are `parallelFor` over a small generated function that calls the user's. So they run in V8, and
 * compile, by the same means, and each body has a copy of its own for V8 to inline it into.
 */
import { compileFunction } from 'node:vm';
import type { AnyFunction } from '../closure';
import { signatureOf } from '../in-v8';
import { plainJob, type Pass } from '../job';
import type { Loop } from '../loop';
import { machine } from '../machine';
import { runAdaptively } from '../run';
import { settings } from '../settings';
import { Site, siteOf } from '../site';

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
  readonly range?: Pick<Loop, 'starts' | 'counts'>;
}

let made = 0;

export function wrap({ loop, site }: Pass, { name, values, write, range = loop, carrying }: Wrapping): Pass {
  const key = `${name} ${signatureOf(loop)}`;
  let wrapper = site.wrappers.get(key);
  if (!wrapper) {
    const indices = range.counts.map((_, k) => `i${k}`);
    const args = loop.args.map((_, k) => `a${k}`);
    const statements = write({ indices, call: (...operands) => `body(${[...operands, ...args].join(', ')})` });
    const parameters = [...indices, 'body', ...Object.keys(values), ...args];
    // The comment keeps V8 from sharing one copy's type feedback with another.
    const source = `return (${parameters.join(', ')}) => { 'use strict'; ${statements} /* ${made++} */ }`;
    const body = compileFunction(source, [], { filename: 'abreast:loop' })() as AnyFunction;
    site.wrappers.set(key, (wrapper = { body, site: new Site(source) }));
  }
  const { starts, counts } = range;
  const total = counts.reduce((a, b) => a * b);
  const args = [loop.body, ...Object.values(values), ...loop.args];
  // The caller vouches for the body, not for what the wrapper carries.
  const options = carrying ? { ...loop.options, independent: false } : loop.options;
  return { loop: { ...loop, body: wrapper.body, starts, counts, total, args, options }, site: wrapper.site, carrying };
}

/** Runs one of abreast's own steps, such as summing a buffer, on whichever engine suits its size. */
export function runStep<Args extends unknown[]>(
  { loop: { options, entry } }: Pass,
  counts: number[],
  body: (...operands: Args) => void,
  args: unknown[],
  independent = false,
): void {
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
  };
  const site = siteOf(loop);
  site.hasWarned = true;
  runAdaptively(plainJob({ loop, site }));
}

/** A body's values go through a buffer of about this many doubles for each thread, which stays in the cache. */
const WINDOW = 1 << 16;
const LONGEST_ROW = 1 << 24;
const MOST_SPARE_BUFFERS = 3;

/** Whole rows of the outermost dimension, as a range that starts at zero there. */
export interface Window {
  readonly range: Pick<Loop, 'starts' | 'counts'>;
  /** What to add to the outermost index. */
  readonly base: number;
  /** The position of its first item in the whole range, the first item that is left to do, and its length. */
  readonly position: number;
  readonly from: number;
  readonly length: number;
}

export function fitsWindows({ counts }: Loop): boolean {
  return counts.slice(1).reduce((a, b) => a * b, 1) <= LONGEST_ROW;
}

/** The window that holds an item, which may be the one past the end. */
export function windowAt({ starts, counts, options }: Loop, item: number): Window {
  const threads = options.threads ?? settings().threads ?? machine().cores;
  const row = counts.slice(1).reduce((a, b) => a * b, 1) || 1;
  const rows = Math.ceil((WINDOW * threads) / row);
  const first = Math.floor(item / row / rows) * rows;
  const count = Math.min(rows, counts[0] - first);
  const range = { starts: [0, ...starts.slice(1)], counts: [count, ...counts.slice(1)] };
  return {
    range,
    base: starts[0] + first,
    position: first * row,
    from: item - first * row,
    length: range.counts.reduce((a, b) => a * b),
  };
}

const spareBuffers: Float64Array[] = [];

/** Its contents are left over from other loops. */
export function takeBuffer(length: number): Float64Array {
  const at = spareBuffers.findIndex((buffer) => buffer.length >= length && buffer.length <= 4 * length);
  return at < 0 ? new Float64Array(Math.ceil(length)) : spareBuffers.splice(at, 1)[0];
}

export function returnBuffer(buffer: Float64Array): void {
  if (buffer.length <= 16 * WINDOW && spareBuffers.unshift(buffer) > MOST_SPARE_BUFFERS) spareBuffers.pop();
}
