import type { Compilation } from '../compiler';
import type { Obstacle } from '../compiler/obstacle';
import type { Loop } from './loop';
import type { Site } from './site';

/** A loop over a function, and the site that holds that function's kernels. */
export interface Pass {
  readonly loop: Loop;
  readonly site: Site;
  /** For a wrapper that carries a value from item to item: why it runs in order, if it does, in the user's terms. */
  readonly carrying?: Obstacle;
}

/** Runs a pass's items from `from` on, compiled where it can. `onV8` is told of each place where V8 takes over. */
export type Runner = (pass: Pass, from: number, onV8?: (item: number) => void) => void;

/** One way to do the rest of a job in compiled code. */
export interface Strategy extends Pass {
  readonly objection?: (compilation: Compilation) => Obstacle | undefined;
  /** Its first use of the runner must be on its own pass, with nothing of the user's run before. */
  run(runner: Runner): void;
}

/** One call of one of the five loops. It can start in V8, and move to compiled code at any item. */
export interface Job extends Pass {
  inV8(from: number, to: number): void;
  /** Best first. */
  strategies(from: number): Strategy[];
}

/** The job of calling a pass's function for each of its items. `owner` is the user's own loop, if that is another. */
export function plainJob(pass: Pass, owner = pass): Job {
  const { loop, site } = pass;
  return {
    loop: owner.loop,
    site: owner.site,
    inV8: (from, to) => site.plainLoop(loop, owner.site)(loop, from, to),
    strategies: (from) => [{ ...pass, run: (runner) => runner(pass, from) }],
  };
}
