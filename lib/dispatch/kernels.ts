/** The compiled forms of one body: one entry for each set of shapes, and in it one variant for each set of guards. */
import { addon, type Code } from '../addon';
import { compile, lower, type Compilation, type Request } from '../compiler';
import type { Kernel } from '../compiler/ir/ir';
import { Unsupported, type Obstacle } from '../compiler/obstacle';
import type { Target } from '../compiler/target';
import { answersAgain, recordingWorld, type Question } from './capture';
import { signatureOf } from './in-v8';
import { log, logIr } from './log';
import type { Loop } from './loop';
import { frame, Reading } from './shapes';

export const PASSES = 'default<O2>';

const MOST_ENTRIES = 16;
const MOST_VARIANTS = 16;
/** After this many variants, the captured values are plainly not steady. */
const MOST_SPECIALISED = 4;

export interface Variant {
  readonly compilation: Compilation;
  readonly code: Code;
  readonly lowered: Kernel;
  readonly request: Request;
  /** In milliseconds of one thread, from the last launch. */
  timePerPosition: number | undefined;
}

interface Entry {
  readonly signature: number;
  readonly questions: readonly Question[];
  readonly variants: Variant[];
  readonly lowered: Kernel | Obstacle;
  /** Set once compiling has failed. */
  failure?: Obstacle;
}

function obstacleFrom(error: unknown): Obstacle {
  if (error instanceof Unsupported) return error.obstacle;
  log('the compiler failed: %O', error);
  const [message] = String(error).split('\n');
  return {
    cause: `abreast failed to compile it (${message})`,
    remedy: 'report this loop to the maintainers of abreast',
  };
}

function keep<T>(list: T[], item: T, most: number): T {
  if (list.push(item) > most) list.shift();
  return item;
}

export class Kernels {
  private readonly entries: Entry[] = [];

  /**
   * Code that suits this call, with the frame filled for it; or why there can be none; or nothing, if it would have to
   * be compiled and that is not allowed.
   */
  prepare(loop: Loop, target: Target, mayCompile: boolean): Variant | Obstacle | undefined {
    const reading = new Reading(loop);
    const signature = signatureOf(loop);
    const independent = loop.options.independent ?? false;
    const entry =
      this.entries.findLast((known) => known.signature === signature && answersAgain(known.questions, reading)) ??
      (mayCompile ? this.addEntry(reading, signature) : undefined);
    if (!entry) return undefined;
    if ('cause' in entry.lowered) return entry.lowered;
    const suits = ({ request, compilation }: Variant): boolean =>
      request.target === target && request.independent === independent && compilation.preconditions.admit(frame);
    const found = entry.variants.find(suits) ?? entry.failure;
    if (found || !mayCompile) return found;
    try {
      const variant = this.addVariant(entry, entry.lowered, {
        frame: frame.slice(0, reading.slots),
        target,
        independent,
      });
      if (!suits(variant)) throw new Error('A kernel turned down the call that it was compiled for');
      return variant;
    } catch (error) {
      return (entry.failure = obstacleFrom(error));
    }
  }

  private addEntry(reading: Reading, signature: number): Entry {
    const questions: Question[] = [];
    let lowered: Entry['lowered'];
    try {
      lowered = lower(recordingWorld(reading, questions));
    } catch (error) {
      lowered = obstacleFrom(error);
    }
    return keep(this.entries, { signature, questions, lowered, variants: [] }, MOST_ENTRIES);
  }

  private addVariant(entry: Entry, lowered: Kernel, call: Pick<Request, 'frame' | 'target' | 'independent'>): Variant {
    const started = performance.now();
    const earlier = entry.variants.filter(({ request }) => request.target === call.target);
    const constants = earlier.flatMap(({ compilation }) => [...compilation.constants]);
    const changed = constants.filter(([slot, value]) => !Object.is(call.frame[slot], value)).map(([slot]) => slot);
    const request: Request = {
      ...call,
      specialises: earlier.length < MOST_SPECIALISED,
      changing: new Set([...changed, ...(earlier.at(-1)?.request.changing ?? [])]),
      trace: logIr.enabled ? (step, print) => logIr('after %s:\n%s', step, print()) : undefined,
    };
    const compilation = compile(lowered, request);
    const written = performance.now();
    const twin = earlier.find((variant) => variant.compilation.llvm === compilation.llvm);
    const code = twin?.code ?? addon().compile(compilation.llvm, call.target, PASSES);
    log(
      'compiled in %s ms, and %s ms more in LLVM',
      (written - started).toFixed(1),
      (performance.now() - written).toFixed(1),
    );
    return keep(entry.variants, { compilation, code, lowered, request, timePerPosition: undefined }, MOST_VARIANTS);
  }
}

/** The IR that a variant's call would have had on another target. */
export function llvmFor({ compilation, lowered, request }: Variant, target: Target): string {
  return (target === request.target ? compilation : compile(lowered, { ...request, target })).llvm;
}
