import { differenceOfOutcomes, outcomeOf, unwrap, type Outcome } from './difference';
import { checkLoop, type Options } from './dispatch/loop';
import { collectPlans, withoutCompiling } from './dispatch/run';
import { invalidType, KernelError } from './errors';
import * as abreast from './index';

/** Where each loop takes its options. */
const OPTIONS_AT = { parallelFor: 2, parallelReduce: 4, parallelScan: 5, parallelMap: 2, parallelFilter: 2 };

/** The loops, as a scenario is given them. */
export type Api = Pick<typeof abreast, keyof typeof OPTIONS_AT | 'random' | 'toDevice'>;

/** These go to every loop, under the loop's own options. */
export type CrossCheckOptions = Omit<Options, 'args'>;

function apiWith(options: CrossCheckOptions): Api {
  const loops = Object.entries(OPTIONS_AT).map(([name, at]) => {
    const loop = (...args: unknown[]): unknown => {
      const own = args[at];
      args[at] =
        own === undefined || (typeof own === 'object' && own !== null && !Array.isArray(own))
          ? { ...options, ...own }
          : own;
      return Reflect.apply(abreast[name as keyof typeof OPTIONS_AT], undefined, args);
    };
    return [name, loop];
  });
  return { ...Object.fromEntries(loops), random: abreast.random, toDevice: abreast.toDevice } as Api;
}

/**
 * Calls `scenario` once with plain V8 loops and once with compiled ones, and throws a `KernelError` that names the first
 * difference between the two results. Returns the result, or throws what both runs threw.
 */
export function crossCheck<T>(scenario: (api: Api) => T, options: CrossCheckOptions = {}): T {
  if (typeof scenario !== 'function') throw invalidType('scenario', 'a function that takes the loops', scenario);
  checkLoop(crossCheck, 0, scenario, options);
  const api = apiWith(options);
  const expected = withoutCompiling(() => outcomeOf(() => scenario(api)));
  let actual!: Outcome<T>;
  collectPlans(() => (actual = outcomeOf(() => scenario(api))));

  if ('threw' in actual && actual.threw instanceof KernelError) throw actual.threw;
  if ('returned' in expected && expected.returned instanceof Promise) {
    throw invalidType('scenario', 'a function that returns its results, not a promise', scenario);
  }
  const difference = differenceOfOutcomes(expected, actual);
  if (difference) throw new KernelError('ERR_KERNEL_MISMATCH', `The compiled run differs from V8's: ${difference}`);
  return unwrap(actual);
}
