/** Counts how kernels ran. A fuzzer whose kernels stay in V8 would pass and prove nothing. */
import type { Summary, Verdict } from './harness';

const TRAITS: Record<string, (plan: Summary) => boolean> = {
  compiled: ({ engine }) => engine !== 'js',
  'on the GPU': ({ engine }) => engine === 'gpu',
  'in parallel': ({ parallel }) => parallel,
  'on lanes': ({ lanes }) => lanes > 1,
  'on 64 lanes': ({ lanes }) => lanes === 64,
  'on several threads': ({ threads }) => threads > 1,
  'handed items to V8': ({ bailed }) => bailed > 0,
};

const LEAST_SHOWN = 0.001;

/** Leaves out the quoted code and the remedy, so that like notes count together. */
const gist = (note: string): string => note.replace(/`[^`]*`/g, '…').split(/\. |\n/)[0];

export class Tally {
  kernels = 0;
  failures = 0;
  private readonly counts = new Map(Object.keys(TRAITS).map((trait) => [trait, 0]));

  /** A kernel has a trait if any of its calls has. */
  add({ failure, loops, plans, threw }: Verdict): void {
    this.kernels++;
    if (failure) this.failures++;
    const traits = Object.keys(TRAITS).filter((trait) => plans.some(TRAITS[trait]));
    const notes = plans.flatMap((plan) => plan.notes.map(gist));
    for (const trait of new Set([...loops, ...traits, ...(threw ? ['threw'] : []), ...notes])) {
      this.counts.set(trait, (this.counts.get(trait) ?? 0) + 1);
    }
  }

  share(trait: string): number {
    return (this.counts.get(trait) ?? 0) / this.kernels;
  }

  toString(): string {
    const traits = [...this.counts.keys()]
      .filter((trait) => trait in TRAITS || this.share(trait) >= LEAST_SHOWN)
      .sort((a, b) => this.share(b) - this.share(a));
    const lines = traits.map((trait) => `${(100 * this.share(trait)).toFixed(1).padStart(6)}%  ${trait}`);
    return [`${this.kernels} kernels`, ...lines].join('\n');
  }
}
