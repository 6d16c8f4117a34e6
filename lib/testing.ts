import { checkLoop, type Options } from './dispatch/loop';
import { makePlainLoop } from './dispatch/in-v8';
import { collectPlans } from './dispatch/run';
import { firstDifference } from './difference';
import { invalidType, KernelError } from './errors';
import * as abreast from './index';

/** The loops, as a scenario is given them. */
export type Api = Pick<typeof abreast, 'parallelFor'>;

/** These go to every loop of the compiled run, under the loop's own options. */
export type CrossCheckOptions = Omit<Options, 'args'>;

type Outcome<T> = { readonly returned: T } | { readonly threw: unknown };

function outcomeOf<T>(run: () => T): Outcome<T> {
  try {
    return { returned: run() };
  } catch (threw) {
    return { threw };
  }
}

const plainApi: Api = {
  parallelFor(range, body, options) {
    const loop = checkLoop(plainApi.parallelFor, range, body, options);
    makePlainLoop(loop)(loop, 0, loop.total);
  },
};

/**
 * Calls `scenario` once with plain V8 loops and once with compiled ones, and throws a `KernelError` that names the first
 * difference between the two results. Returns the result, or throws what both runs threw.
 */
export function crossCheck<T>(scenario: (api: Api) => T, options: CrossCheckOptions = {}): T {
  if (typeof scenario !== 'function') throw invalidType('scenario', 'a function that takes the loops', scenario);
  checkLoop(crossCheck, 0, scenario, options);
  const compiledApi: Api = {
    parallelFor: (range, body, own) => abreast.parallelFor(range, body, { ...options, ...own }),
  };
  const expected = outcomeOf(() => scenario(plainApi));
  let actual!: Outcome<T>;
  collectPlans(() => (actual = outcomeOf(() => scenario(compiledApi))));

  if ('threw' in actual && actual.threw instanceof KernelError) throw actual.threw;
  if ('returned' in expected && expected.returned instanceof Promise) {
    throw invalidType('scenario', 'a function that returns its results, not a promise', scenario);
  }
  const endOf = (outcome: Outcome<T>): unknown => ('threw' in outcome ? outcome.threw : outcome.returned);
  const [threw, sameWay] = ['threw' in actual, 'threw' in actual === 'threw' in expected];
  const difference = sameWay
    ? firstDifference(endOf(expected), endOf(actual), threw ? 'error' : 'result')
    : `only ${threw ? 'it' : 'V8'} threw ${String(endOf(threw ? actual : expected))}`;
  if (difference) throw new KernelError('ERR_KERNEL_MISMATCH', `The compiled run differs from V8's: ${difference}`);
  if ('threw' in actual) throw actual.threw;
  return actual.returned;
}
