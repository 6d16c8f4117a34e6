// Runs a scenario in V8 and compiled, and makes sure that the second run really was compiled.
import { expect } from 'vitest';
import { explain, KernelError, type Plan } from '../../dist';
import { crossCheck, type Api, type CrossCheckOptions } from '../../dist/testing';
import { makeData, type Data } from './data';

export interface Checked<T> {
  result: T;
  /** One for each loop of the scenario. */
  plans: Plan[];
  plan: Plan;
}

/** Fails unless both runs agree, whichever engine ran the loops. */
export function agree<T>(scenario: (api: Api) => T, options?: CrossCheckOptions): Checked<T> {
  let result!: T;
  const plans = explain(() => (result = crossCheck(scenario, options)));
  expect(plans).not.toHaveLength(0);
  return { result, plans, plan: plans[0] };
}

/** Fails unless both runs agree and every loop was compiled. */
export function compiled<T>(scenario: (api: Api) => T, options?: CrossCheckOptions): Checked<T> {
  return agree(scenario, { ensure: 'native', ...options });
}

/** Fails unless both runs agree and every loop ran in parallel, with no item left to V8. */
export function parallel<T>(scenario: (api: Api) => T, options?: CrossCheckOptions): Checked<T> {
  const checked = agree(scenario, { ensure: 'parallel', ...options });
  expect(checked.plans.filter((plan) => plan.bailed > 0).map(String)).toEqual([]);
  return checked;
}

/** Makes a loop's body from fresh data. */
export type Kernel = (data: Data) => (i: number) => unknown;

/** No multiple of any gang's width. */
export const ITEMS = 1003;

/** The scenario that runs a kernel over `n` items and returns all of its arrays. */
export function over(kernel: Kernel, n = ITEMS): (api: Api) => Data {
  return ({ parallelFor }) => {
    const data = makeData(n);
    parallelFor(n, kernel(data));
    return data;
  };
}

/** What `run` throws, if anything. */
export function thrownBy(run: () => unknown): unknown {
  try {
    run();
  } catch (error) {
    return error;
  }
  return undefined;
}

/** For scenarios: the error of a loop, as a result to compare. A refusal to compile still fails the test. */
export function errorOfLoop(run: () => unknown): unknown {
  const error = thrownBy(run);
  if (error instanceof KernelError) throw error;
  return error;
}
