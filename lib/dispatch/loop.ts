/** One call's range, body and options, checked. */
import { invalidType, outOfRange } from '../errors';
import { aBoolean, checkFields, oneOf, type Checks } from './checks';
import type { AnyFunction } from './closure';
import { residentOf } from './gpu/residents';
import { arrayClassOf } from './intrinsics';
import { machine } from './machine';
import { SETTING_CHECKS, settings, type Settings } from './settings';
import { Supervisor } from './supervisor';

export interface Options<Args extends readonly unknown[] = []> extends Pick<
  Settings,
  'threads' | 'executor' | 'device'
> {
  /** Passed to the body after the indices. */
  args?: Args;
  /** Compile now, and throw `KernelError` if the loop would run in V8 or, for `'parallel'`, in order. */
  ensure?: 'native' | 'parallel';
  /** Vouches that no item reads or writes what another writes. */
  independent?: boolean;
  /** Stops the loop, which throws the signal's reason. A blocking call sees only an abort made before it or from within. */
  signal?: AbortSignal;
  /** In milliseconds from the call. The loop is then stopped, and throws an error named `TimeoutError`. */
  timeout?: number;
  /** Is called on this thread about every 10 ms, and at the end. */
  onProgress?: (done: number, total: number) => void;
}

export interface CombiningOptions<Args extends readonly unknown[] = []> extends Options<Args> {
  /** Vouches that `combine` is associative, and has no effects. */
  associative?: boolean;
}

type CheckedOptions = CombiningOptions<readonly unknown[]> & { into?: object };

export interface Loop {
  readonly body: AnyFunction;
  readonly starts: readonly number[];
  readonly counts: readonly number[];
  /** The number of items. */
  readonly total: number;
  readonly args: readonly unknown[];
  readonly options: CheckedOptions;
  /** The public function that was called, above which the stack is the user's. */
  readonly entry: Entry;
  readonly supervisor?: Supervisor;
  /** For a wrapper with a range of its own: how many of the user's items are done when so many of these are. */
  readonly reach?: (items: number) => number;
  /** For a wrapper that fills a part of an output too large for the cache. */
  readonly streamed?: object;
}

export type Entry = AnyFunction;

/** The public functions whose every call is supervised. */
const supervised = new Map<Entry, typeof Supervisor>();

export function superviseWith(type: typeof Supervisor, entries: readonly Entry[]): void {
  for (const entry of entries) supervised.set(entry, type);
}

function supervisorOf(entry: Entry, options: CheckedOptions, total: number): Supervisor | undefined {
  const isWatched = options.signal || options.onProgress || options.timeout !== undefined;
  const Type = supervised.get(entry) ?? (isWatched ? Supervisor : undefined);
  return Type && new Type(options, total);
}

export function threadsFor({ options }: Loop): number {
  return options.threads ?? settings().threads ?? machine().cores;
}

const MOST_ARGS = 256;
const NO_OPTIONS: CheckedOptions = {};
const FROM_ZERO = [0];
const NO_ARGS: readonly unknown[] = [];

export function checkArray(name: string, value: unknown): object {
  residentOf(value)?.assertLive();
  if (Array.isArray(value) || residentOf(value) || (ArrayBuffer.isView(value) && arrayClassOf(value)))
    return value as object;
  throw invalidType(name, 'an array or a typed array', value);
}

const OPTION_CHECKS: Checks<CheckedOptions> = {
  args: (name, value) => {
    if (!Array.isArray(value)) throw invalidType(name, 'an array', value);
    if (value.length > MOST_ARGS) throw outOfRange(`${name}.length`, `at most ${MOST_ARGS}`, value.length);
    return [...value];
  },
  ensure: oneOf(['native', 'parallel']),
  independent: aBoolean,
  associative: aBoolean,
  into: checkArray,
  signal: (name, value) => {
    // A signal from another realm or a polyfill is no instance of this one's class.
    if (
      typeof (value as Partial<AbortSignal> | null)?.addEventListener === 'function' &&
      'aborted' in (value as object)
    )
      return value as AbortSignal;
    throw invalidType(name, 'an AbortSignal', value);
  },
  timeout: (name, value) => {
    if (typeof value !== 'number') throw invalidType(name, 'a number of milliseconds', value);
    if (!(value >= 0)) throw outOfRange(name, 'zero or more milliseconds', value);
    return value;
  },
  onProgress: (name, value) => {
    if (typeof value !== 'function') throw invalidType(name, 'a function', value);
    return value as () => void;
  },
  threads: SETTING_CHECKS.threads,
  executor: SETTING_CHECKS.executor,
  device: SETTING_CHECKS.device,
};

function checkIndex(name: string, value: unknown, expected = 'an integer'): number {
  if (typeof value !== 'number') throw invalidType(name, expected, value);
  if (!Number.isSafeInteger(value)) throw outOfRange(name, 'an integer below 2^53 in size', value);
  return value + 0;
}

export function checkLoop(entry: Entry, range: unknown, body: unknown, given: unknown, bodyName = 'body'): Loop {
  if (Number.isSafeInteger(range) && typeof body === 'function' && given === undefined) {
    const total = Math.max(range as number, 0);
    return {
      body: body as AnyFunction,
      starts: FROM_ZERO,
      counts: [total],
      total,
      args: NO_ARGS,
      options: NO_OPTIONS,
      entry,
      supervisor: supervisorOf(entry, NO_OPTIONS, total),
    };
  }
  const isList = Array.isArray(range);
  if (isList && (range.length < 1 || range.length > 3)) throw outOfRange('range.length', '1, 2 or 3', range.length);
  const starts: number[] = [];
  const counts: number[] = [];
  let total = 1;
  for (let k = 0; k < (isList ? range.length : 1); k++) {
    const extent: unknown = isList ? range[k] : range;
    const name = isList ? `range[${k}]` : 'range';
    const isSpan = typeof extent === 'object' && extent !== null && !(Symbol.iterator in extent);
    const { start, end } = isSpan ? (extent as Record<string, unknown>) : { start: 0, end: extent };
    starts.push(isSpan ? checkIndex(`${name}.start`, start) : 0);
    const last = isSpan ? checkIndex(`${name}.end`, end) : checkIndex(name, end, 'a count or { start, end }');
    counts.push(Math.max(0, last - starts[k]));
    total *= counts[k];
  }
  if (!Number.isSafeInteger(total)) throw outOfRange('The number of items', 'below 2^53', total);
  if (typeof body !== 'function') throw invalidType(bodyName, 'a function', body);
  const options = given === undefined ? NO_OPTIONS : checkFields('options', given, OPTION_CHECKS);
  const [args, supervisor] = [options.args ?? NO_ARGS, supervisorOf(entry, options, total)];
  return { body: body as AnyFunction, starts, counts, total, args, options, entry, supervisor };
}
