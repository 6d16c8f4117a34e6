// Tells apart the closures of one source while one of them runs. Strict and arrow functions hide their identity from
// stack traces, but `captureStackTrace` compares it when asked to leave out the frames down to a given function.

import type { AnyFunction } from './lookup.js';

/** The breakpoint's condition, and the function that it is evaluated in. */
const CONDITION_FRAMES = 2;

/** Which of `candidates` hit the breakpoint whose condition called `hook`. Throws if `Error` is frozen. */
export function findRunning(hook: AnyFunction, candidates: Iterable<AnyFunction>): AnyFunction | undefined {
  return withProperty(Error, 'stackTraceLimit', Infinity, () =>
    withProperty(Error, 'prepareStackTrace', countFrames, () => {
      const depth = framesBelow(hook) - CONDITION_FRAMES;
      // A function that is not on the stack has no frames below it.
      for (const fn of candidates) if (depth > 0 && framesBelow(fn) === depth) return fn;
      return undefined;
    }),
  );
}

/** The nearest frames above `callee`, as V8 has them before any hook applies a source map. None if `Error` is frozen. */
export function callersOf(callee: AnyFunction, most: number): readonly NodeJS.CallSite[] {
  const asTheyAre = (_: unknown, frames: unknown): unknown => frames;
  try {
    const frames = withProperty(Error, 'stackTraceLimit', most, () =>
      withProperty(Error, 'prepareStackTrace', asTheyAre, () => stackBelow(callee)),
    );
    return Array.isArray(frames) ? frames : [];
  } catch {
    return [];
  }
}

function countFrames(_: unknown, frames: readonly unknown[]): number {
  return frames.length;
}

function framesBelow(fn: AnyFunction): number {
  const stack = stackBelow(fn);
  return typeof stack === 'number' ? stack : NaN;
}

function stackBelow(fn: AnyFunction): unknown {
  const holder: { stack?: unknown } = {};
  Error.captureStackTrace(holder, fn);
  return holder.stack;
}

/** Defines rather than assigns, since the user may have put a setter there. */
function withProperty<Result>(object: object, key: string, value: unknown, action: () => Result): Result {
  const original = Reflect.getOwnPropertyDescriptor(object, key);
  Object.defineProperty(object, key, { value, configurable: true });
  try {
    return action();
  } finally {
    if (original) Object.defineProperty(object, key, original);
    else Reflect.deleteProperty(object, key);
  }
}
