import { expect } from 'vitest';
import { explain, type Plan } from '../../dist';

/** Awaits the promise calls that `start` makes, and fails unless each was compiled. */
export async function compiledLater<T>(start: () => Promise<T>): Promise<{ result: T; plans: Plan[] }> {
  let promise!: Promise<T>;
  const plans = explain(() => (promise = start()));
  const result = await promise;
  expect(plans).not.toHaveLength(0);
  expect(plans.filter(({ engine }) => engine !== 'cpu').map(String)).toEqual([]);
  return { result, plans };
}

/** How often the event loop turns until the promise settles. */
export async function turnsDuring(promise: Promise<unknown>): Promise<number> {
  let [turns, isSettled] = [0, false];
  const count = (): void => void (isSettled || (turns++, setImmediate(count)));
  setImmediate(count);
  await promise.finally(() => (isSettled = true));
  return turns;
}

/** Never ends while `gate[0]` is zero. */
export const waitsAt = (gate: Int32Array) => (): void => {
  while (Atomics.load(gate, 0) === 0);
};

export const newGate = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));
