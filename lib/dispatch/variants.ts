/** The compiled forms of one lowered kernel: one variant for each set of guards. */
import { addon, type Code } from '../addon';
import { compile, type Compilation, type Request } from '../compiler';
import { sizeOf } from '../compiler/ir/ir';
import type { Lowered } from '../compiler/lower';
import { Unsupported } from '../compiler/obstacle';
import { Preconditions } from '../compiler/preconditions';
import type { Target } from '../compiler/target';
import { Build, passesFor } from './build';
import type * as CompilerThread from './compiler-thread';
import { log, logIr } from './log';
import { threadsFor, type Loop } from './loop';
import type { Call } from './reading';
import { frame, type Shapes } from './shapes';
import type { Steps } from './steps';

const MOST_VARIANTS = 16;
/** After this many entries, or variants, the captured values are plainly not steady. */
export const MOST_SPECIALISED = 4;
/** In milliseconds, for the passes and LLVM together. */
const TIME_PER_OPERATION = 0.1;
/** Parts of LLVM are quadratic, so each operation of a kernel this large takes twice as long. */
const LARGE_KERNEL = 2000;

export interface Variant {
  readonly compilation: Compilation;
  readonly preconditions: Preconditions;
  readonly lowered: Lowered;
  readonly request: Request;
  /** Made when the variant is first accepted. */
  code?: Code;
  build?: Build;
  /** In milliseconds of one thread, from the last launch. */
  timePerPosition?: number;
}

export interface Wanted {
  readonly loop: Loop;
  readonly call: Call;
  readonly target: Target;
  readonly mayCompile: boolean;
}

export class Variants {
  private readonly all: Variant[] = [];
  /** Calls that come meanwhile most likely want the same variant. */
  private compiling: Promise<unknown> | undefined;

  constructor(private readonly lowered: Lowered) {}

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  /** One that admits the frame. Nothing, if compiling is not allowed or would not pay. */
  *find(
    { loop, call, target, mayCompile }: Wanted,
    { slots, memories }: Shapes,
    trusting: boolean,
  ): Steps<Variant | undefined> {
    const independent = loop.options.independent ?? false;
    const streamedSlot = loop.streamed && [...memories].find(([, array]) => array === loop.streamed)?.[0];
    const isAsync = loop.supervisor?.isAsync === true;
    const suits = ({ request, preconditions }: Variant): boolean =>
      request.target === target &&
      request.independent === independent &&
      request.trusting === trusting &&
      request.streamedSlot === streamedSlot &&
      preconditions.admit(frame);
    let found;
    while (!(found = this.all.find(suits)) && mayCompile && isAsync && this.compiling) yield this.compiling;
    if (found || !mayCompile) return found;
    const size = sizeOf(this.lowered.kernel.root.body);
    call.compileTime = TIME_PER_OPERATION * size * (1 + size / LARGE_KERNEL);
    if (call.compileTime > call.allowance) return undefined;

    const started = performance.now();
    const earlier = this.all.filter(({ request }) => request.target === target);
    const constants = earlier.flatMap(({ compilation }) => [...compilation.constants]);
    const changed = constants.filter(([slot, value]) => !Object.is(frame[slot], value)).map(([slot]) => slot);
    const request: Request = {
      ...{ frame: frame.slice(0, slots), target, independent, trusting, streamedSlot },
      threads: threadsFor(loop),
      specialises: earlier.length < MOST_SPECIALISED,
      changing: new Set([...changed, ...(earlier.at(-1)?.request.changing ?? [])]),
      trace: logIr.enabled ? (step, print) => logIr('after %s:\n%s', step, print()) : undefined,
    };
    const elsewhere = isAsync && !request.trace ? yield* this.compileElsewhere(request) : undefined;
    const variant = elsewhere ?? this.add(compile(this.lowered, request), request);
    log('compiled in %s ms%s', (performance.now() - started).toFixed(1), elsewhere ? ', on another thread' : '');
    if (!suits(variant)) throw new Error('A kernel turned down the call that it was compiled for');
    return variant;
  }

  /** Gives a variant its machine code, which lasts until other JavaScript runs. */
  *build(variant: Variant, { supervisor }: Loop): Steps {
    const { compilation, request } = variant;
    const isTwin = (other: Variant): boolean =>
      other.code !== undefined &&
      other.request.target === request.target &&
      other.compilation.llvm === compilation.llvm;
    while (!(variant.code ??= this.all.find(isTwin)?.code)) {
      const started = performance.now();
      if (!variant.build && !supervisor) {
        variant.code = addon().compile(compilation.llvm, request.target, passesFor(request.target));
      } else {
        const build = (variant.build ??= new Build(compilation.llvm, request.target));
        const code = yield* build.code(supervisor);
        // Another caller may have taken the code first, and it may even have been released since.
        if (variant.build === build) [variant.code, variant.build] = [code, undefined];
      }
      log('LLVM took %s ms', (performance.now() - started).toFixed(1));
    }
  }

  /** Frees the machine code now. A collection would not, until the event loop turns. */
  release(): void {
    while (this.all.length > 0) this.dropOldest();
  }

  private *compileElsewhere(request: Request): Steps<Variant | undefined> {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- only promise calls need it
    const { compileElsewhere } = require('./compiler-thread') as typeof CompilerThread;
    let outcome: Variant | CompilerThread.Answer;
    // The variant is kept even if this call is given up.
    const compiling = (this.compiling = compileElsewhere(this.lowered, request).then((answer) => {
      this.compiling = undefined;
      outcome = answer && 'llvm' in answer ? this.add(answer, request) : answer;
    }));
    while (this.compiling === compiling) yield compiling;
    if (outcome && 'cause' in outcome) throw Unsupported.from(outcome);
    return outcome as Variant | undefined;
  }

  private add(compilation: Compilation, request: Request): Variant {
    const { lowered } = this;
    const variant = { compilation, preconditions: new Preconditions(compilation.assumptions), lowered, request };
    if (this.all.push(variant) > MOST_VARIANTS) this.dropOldest();
    return variant;
  }

  private dropOldest(): void {
    const variant = this.all.shift()!;
    if (variant.code && !this.all.some(({ code }) => code === variant.code)) addon().release(variant.code);
    variant.code = undefined;
  }
}

/** The IR that a variant's call would have had on another target. */
export function llvmFor({ compilation, lowered, request }: Variant, target: Target): string {
  return (target === request.target ? compilation : compile(lowered, { ...request, target })).llvm;
}
