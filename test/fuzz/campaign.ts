/** One seeded run of the fuzzer. A kernel depends on the seed and its own number alone, whichever process runs it. */
import fc from 'fast-check';
import { info } from '../../dist';
import { ChosenText } from './choices';
import { anyScenario } from './generator';
import { Runner, standalone } from './runner';
import { Tally } from './tally';

export interface Campaign {
  readonly seed: number;
  /** The number of the first kernel. */
  readonly from?: number;
  readonly count: number;
  /** Kernels whose source does not match are passed over. */
  readonly matching?: RegExp;
  readonly processes?: number;
  /** No kernel is started after this long. */
  readonly seconds?: number;
  /** The run ends once this many kernels have failed. */
  readonly mostFailures?: number;
  /** How long each failure may be shrunk for. */
  readonly shrinkSeconds: number;
  readonly onKernel?: (tally: Tally) => void;
  /** Gets the smallest failing program that was found. */
  readonly onFailure: (program: string) => void;
}

export async function fuzz(campaign: Campaign): Promise<Tally> {
  const { seed, from = 0, count, processes = 1, mostFailures = 1, shrinkSeconds, onKernel, onFailure } = campaign;
  const { simdLevels } = info();
  const scenarios = new ChosenText((draw) => anyScenario(draw, simdLevels));
  const tally = new Tally();

  async function tryKernel(runner: Runner, kernel: number): Promise<void> {
    let program: string | undefined;
    let deadline = Infinity;
    const agrees = async (scenario: string): Promise<boolean> => {
      if (!program && campaign.matching?.test(scenario) === false) return true;
      const verdict = await runner.run(scenario);
      if (!program) {
        tally.add(verdict);
        onKernel?.(tally);
      }
      if (!verdict.failure) return true;
      deadline = Math.min(deadline, Date.now() + 1000 * shrinkSeconds);
      program = standalone(scenario, `--seed ${seed} --from ${kernel} --count 1\n${verdict.failure}`);
      return false;
    };
    const property = fc.asyncProperty(scenarios, async (scenario) => Date.now() >= deadline || agrees(scenario));
    const ownSeed = (Math.imul(seed, 0x9e3779b1) + kernel) | 0;
    const { failed, errorInstance } = await fc.check(property, { seed: ownSeed, numRuns: 1 });
    if (program) onFailure(program);
    else if (failed) throw errorInstance;
  }

  let next = from;
  const end = Date.now() + 1000 * (campaign.seconds || Infinity);
  const goesOn = (): boolean => next < from + count && tally.failures < mostFailures && Date.now() < end;
  async function work(): Promise<void> {
    const runner = new Runner();
    try {
      while (goesOn()) await tryKernel(runner, next++);
    } finally {
      runner.stop();
    }
  }
  await Promise.all(Array.from({ length: processes }, work));
  return tally;
}
