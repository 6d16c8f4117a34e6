/** Barriers, and the checked ones that collectives are made of. */
import { checkInteger, upcError } from './errors';
import { self } from './identity';
import { CALLS, PATTERNS, type Call, type Thread } from './native';
import { heed } from './objects';

/** Whether a `forall` that has an affinity is running. Threads then make different calls, so none can be collective. */
export const scope = { isInForall: false };

/** A rank's main thread stops being a thread of the job at its first `spmd`, where the other ranks stay. */
export const caller = { isAlone: false };

export function checkHasCompany(name: string): void {
  if (!caller.isAlone) return;
  const remedy = "Call it before the first spmd(), or in a job's module";
  throw upcError('ERR_UPC_COLLECTIVE_MISMATCH', `${name}() needs every rank, but the others stay in spmd(). ${remedy}`);
}

/** This thread, for a collective call. */
export function together(name: string): Thread {
  if (scope.isInForall)
    throw upcError('ERR_UPC_IN_FORALL', `${name}() is collective, and cannot be called in a forall`);
  checkHasCompany(name);
  return self();
}

const checkValue = (value: unknown): number => checkInteger('value', value, -(2 ** 31), 2 ** 31 - 1);

/** Waits for all threads. The values of those that give one must be equal. */
export function barrier(value?: number): void {
  const thread = together('barrier');
  heed(value === undefined ? thread.barrier() : thread.barrier(checkValue(value)));
}

/** The first half of a barrier: says that this thread has arrived. */
export function notify(value?: number): void {
  const thread = together('notify');
  if (value === undefined) thread.notify();
  else thread.notify(checkValue(value));
}

/** The second half: waits until all threads have notified. */
export function wait(value?: number): void {
  const thread = together('wait');
  heed(value === undefined ? thread.wait() : thread.wait(checkValue(value)));
}

/** By length. Making one would cost more than the barrier. */
const signatures: Float64Array[] = [];

export function packed(signature: readonly number[]): Float64Array {
  const words = (signatures[signature.length] ??= new Float64Array(signature.length));
  words.set(signature);
  return words;
}

/** A barrier that throws, on every thread, unless all make this call with these numbers. */
export function agree(call: Call, signature: readonly number[] = []): void {
  heed(together(call).agree(CALLS.indexOf(call), packed(signature)));
}

/** The same, and `all` gets what the root gave as `mine`, or what each thread gave, end to end. */
export function share(
  call: Call,
  signature: readonly number[],
  pattern: 'broadcast' | 'gather' | 'gatherAll',
  mine: ArrayBufferView,
  all: ArrayBufferView,
  root = 0,
): void {
  heed(together(call).share(CALLS.indexOf(call), packed(signature), PATTERNS.indexOf(pattern), root, mine, all));
}
