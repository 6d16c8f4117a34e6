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

/** The frame that called `callee`, as V8 has it before any hook applies a source map. Undefined if `Error` is frozen. */
export function callerOf(callee: AnyFunction): NodeJS.CallSite | undefined {
  const firstFrame = (_: unknown, frames: readonly NodeJS.CallSite[]) => frames[0];
  try {
    const frame = withProperty(Error, 'stackTraceLimit', 1, () =>
      withProperty(Error, 'prepareStackTrace', firstFrame, () => stackBelow(callee)),
    );
    return typeof frame === 'object' ? (frame as NodeJS.CallSite) : undefined;
  } catch {
    return undefined;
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
