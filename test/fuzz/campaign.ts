/** One seeded run of the fuzzer, which ends at the first failure. */
import fc from 'fast-check';
import { info } from '../../dist';
import { ChosenText } from './choices';
import { anyScenario } from './generator';
import { Runner, standalone } from './runner';
import { Tally } from './tally';

export interface Campaign {
  readonly seed: number;
  readonly count: number;
  /** How long a failure may be shrunk for. */
  readonly shrinkSeconds: number;
  readonly onKernel?: (tally: Tally) => void;
}

export interface Findings {
  readonly tally: Tally;
  /** The smallest failing program that was found, if any failed. */
  readonly program: string | undefined;
}

export async function fuzz({ seed, count, shrinkSeconds, onKernel }: Campaign): Promise<Findings> {
  const { simdLevels } = info();
  const runner = new Runner();
  const tally = new Tally();
  let program: string | undefined;
  let deadline = Infinity;

  const agrees = async (scenario: string): Promise<boolean> => {
    if (Date.now() > deadline) return true;
    const verdict = await runner.run(scenario);
    if (!program) {
      tally.add(verdict);
      onKernel?.(tally);
    }
    if (!verdict.failure) return true;
    deadline = Math.min(deadline, Date.now() + 1000 * shrinkSeconds);
    program = standalone(scenario, verdict.failure);
    return false;
  };

  try {
    const scenarios = new ChosenText((draw) => anyScenario(draw, simdLevels));
    const { failed, errorInstance } = await fc.check(fc.asyncProperty(scenarios, agrees), { seed, numRuns: count });
    if (failed && !program) throw errorInstance;
    return { tally, program };
  } finally {
    runner.stop();
  }
}
