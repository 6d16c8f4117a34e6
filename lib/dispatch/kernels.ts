/** The compiled forms of one body: one entry for each set of shapes, and in it one variant for each set of guards. */
import { addon, type Code } from '../addon';
import { compile, lower, type Compilation, type Lowered, type Request } from '../compiler';
import { sizeOf } from '../compiler/ir/ir';
import { Unsupported, type Obstacle } from '../compiler/obstacle';
import type { Target } from '../compiler/target';
import type { World } from '../compiler/world';
import { answersAgain, recordingWorld, type Question } from './capture';
import type { Wish } from './closure';
import { signatureOf } from './in-v8';
import { log, logIr } from './log';
import type { Loop } from './loop';
import { contentsSuit } from './merges';
import { Reading, type Call } from './reading';
import { frame } from './shapes';
import { fillBuffers } from './transfers/buffers';
import { CostlyCopy, Loader } from './transfers/loader';
import { assertBytesApart, assertObjectsApart } from './transfers/overlaps';

export const PASSES = 'default<O2>';

const MOST_ENTRIES = 16;
const MOST_VARIANTS = 16;
/** After this many entries, or variants, the captured values are plainly not steady. */
const MOST_SPECIALISED = 4;
/** The compiler recurses, and LLVM and the regular expression engine do not check the stack. In small frames. */
const HEADROOM = 2000;
/** Work that was given up is taken to cost this many times what it was allowed. */
const COSTLY = 4;
/** In milliseconds, for the passes and LLVM together. */
const TIME_PER_OPERATION = 0.1;

export interface Variant {
  readonly compilation: Compilation;
  readonly lowered: Lowered;
  readonly request: Request;
  /** Made when the variant is first accepted. */
  code: Code | undefined;
  /** In milliseconds of one thread, from the last launch. */
  timePerPosition: number | undefined;
}

/** The frame is filled for it, and stays so until any JavaScript of the user's runs. */
export interface Ready {
  readonly kind: 'ready';
  readonly variant: Variant;
  readonly reading: Reading;
  readonly loader: Loader | undefined;
}

export type Prepared =
  | Ready
  /** The reading knows the function that the obstacle's place is in. */
  | { readonly kind: 'refused'; readonly obstacle: Obstacle; readonly reading?: Reading }
  /** An item must run in V8 first, to make these reachable. */
  | { readonly kind: 'wishes'; readonly wishes: readonly Wish[] }
  /** It would have to be compiled, and that was not allowed; or it would not pay. */
  | { readonly kind: 'cold' };

export interface Order {
  readonly loop: Loop;
  readonly call: Call;
  readonly target: Target;
  readonly mayCompile: boolean;
  /** Gives an obstacle for code that the caller cannot use, before LLVM spends time on it. */
  readonly objection?: (compilation: Compilation) => Obstacle | undefined;
}

interface Entry {
  readonly signature: number;
  readonly looseStrings: boolean;
  readonly questions: readonly Question[];
  readonly variants: Variant[];
  readonly lowered: Lowered | Obstacle;
  /** Lowering depended on the kinds of value in a plain array or a written variable. */
  readonly sawData: boolean;
  /** Set once the compiler itself has failed. */
  failure?: Obstacle;
}

const DEEP_STACK: Obstacle = { cause: 'the stack is nearly full', remedy: 'call the loop from less deep a recursion' };
const NO_MEMORY: Obstacle = {
  cause: 'there is no memory for a copy of its data',
  remedy: 'run a shorter range at a time',
};
const HIDDEN_RANDOM: Obstacle = {
  cause: 'an item that draws from `Math.random` under another name may be handed to V8, which would draw again',
  remedy: 'call it as `Math.random()`',
};

class CostlyLowering extends Error {
  constructor(readonly spent: number) {
    super();
  }
}

function hasHeadroom(): boolean {
  const descend = (depth: number): number => (depth === 0 ? 0 : descend(depth - 1) + 1);
  try {
    return descend(HEADROOM) === HEADROOM;
  } catch {
    return false;
  }
}

function obstacleFrom(error: unknown): Obstacle {
  if (error instanceof CostlyCopy || error instanceof CostlyLowering) throw error;
  if (error instanceof Unsupported) return error.obstacle;
  if (error instanceof RangeError && error.message.includes('allocation failed')) return NO_MEMORY;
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

const refused = (obstacle: Obstacle, reading?: Reading): Prepared => ({ kind: 'refused', obstacle, reading });

export class Kernels {
  private readonly entries: Entry[] = [];

  prepare(order: Order): Prepared {
    try {
      return this.find(order);
    } catch (error) {
      if (error instanceof CostlyCopy) order.call.copyTime = COSTLY * order.call.timeInV8;
      else if (error instanceof CostlyLowering) order.call.compileTime = COSTLY * error.spent;
      else throw error;
      log(
        '%s would cost more than compiled code gains',
        error instanceof CostlyCopy ? 'copying its data' : 'compiling',
      );
      return { kind: 'cold' };
    }
  }

  private find(order: Order): Prepared {
    const signature = signatureOf(order.loop);
    for (let k = this.entries.length - 1; k >= 0; k--) {
      const entry = this.entries[k];
      const reading = entry.signature === signature && new Reading(order.loop, order.call, entry.looseStrings);
      const prepared = reading && answersAgain(entry.questions, reading) && this.use(entry, reading, order);
      if (prepared) return prepared;
    }
    if (!order.mayCompile) return { kind: 'cold' };
    if (!hasHeadroom()) return refused(DEEP_STACK);
    const isUnsteady = this.entries.filter(({ variants }) => variants.length > 0).length >= MOST_SPECIALISED;
    let [entry, reading] = this.lower(order, signature, isUnsteady);
    if (isUnsteady && ('cause' in entry.lowered || entry.lowered.leavesToV8))
      [entry, reading] = this.lower(order, signature, false);
    // The questions do not cover what arrays hold, so other data may not be refused.
    if (!('cause' in entry.lowered && entry.sawData)) keep(this.entries, entry, MOST_ENTRIES);
    return (
      this.use(entry, reading, order) ?? refused(obstacleFrom(new Error('its data changed while it was compiled')))
    );
  }

  private lower({ loop, call }: Order, signature: number, looseStrings: boolean): [Entry, Reading] {
    const reading = new Reading(loop, call, looseStrings);
    const questions: Question[] = [];
    let lowered: Entry['lowered'];
    let sawData = false;
    const started = performance.now();
    try {
      const world = recordingWorld(reading, questions);
      // Each attempt at lowering starts with a survey, so that is the place to give up.
      const survey: World['survey'] = (transfers, thorough) => {
        const spent = performance.now() - started;
        if (spent > 2 * call.allowance) throw new CostlyLowering(spent);
        const sightings = world.survey(transfers, thorough);
        sawData ||= sightings.length > 0;
        return sightings;
      };
      lowered = lower({ ...world, survey });
    } catch (error) {
      lowered = obstacleFrom(error);
    }
    return [{ signature, looseStrings, questions, lowered, sawData, variants: [] }, reading];
  }

  /** Gives nothing if the call's data holds kinds of value that the entry was not lowered for. */
  private use(entry: Entry, reading: Reading, order: Order): Prepared | undefined {
    const { lowered } = entry;
    if (reading.wishes.length > 0) return { kind: 'wishes', wishes: reading.wishes };
    if ('cause' in lowered) return refused(lowered, reading);
    const { states, tables } = lowered.transfers;
    try {
      const loader = states.length + tables.length > 0 ? new Loader(lowered.transfers, reading) : undefined;
      if (loader) {
        const started = performance.now();
        if (loader.gather().length > 0) return undefined;
        assertObjectsApart(loader);
        fillBuffers(loader);
        order.call.copyTime = performance.now() - started;
      }
      let variant = this.variantFor(entry, lowered, reading, order, true);
      if (variant && !contentsSuit(variant.compilation, reading.shapes))
        variant = this.variantFor(entry, lowered, reading, order, false);
      if (!variant) return entry.failure ? refused(entry.failure) : { kind: 'cold' };

      const { compilation } = variant;
      if (loader) assertBytesApart(loader, compilation.written);
      const mayRedraw =
        lowered.drawsRandom &&
        compilation.canBail &&
        (reading.hidesRandom || !Object.getOwnPropertyDescriptor(Math, 'random')?.writable);
      const objection = mayRedraw ? HIDDEN_RANDOM : order.objection?.(compilation);
      if (objection) return refused(objection, reading);
      variant.code ??= this.codeFor(entry, variant);
      return { kind: 'ready', variant, reading, loader };
    } catch (error) {
      const obstacle = obstacleFrom(error);
      if (!(error instanceof Unsupported || error instanceof RangeError)) entry.failure = obstacle;
      return refused(obstacle, reading);
    }
  }

  private variantFor(
    entry: Entry,
    lowered: Lowered,
    { shapes }: Reading,
    order: Order,
    trusting: boolean,
  ): Variant | undefined {
    const { target, mayCompile } = order;
    const independent = order.loop.options.independent ?? false;
    const suits = ({ request, compilation }: Variant): boolean =>
      request.target === target &&
      request.independent === independent &&
      request.trusting === trusting &&
      compilation.preconditions.admit(frame);
    const found = entry.variants.find(suits);
    if (found || !mayCompile || entry.failure) return found;
    order.call.compileTime = TIME_PER_OPERATION * sizeOf(lowered.kernel.root.body);
    if (order.call.compileTime > order.call.allowance) return undefined;

    const started = performance.now();
    const earlier = entry.variants.filter(({ request }) => request.target === target);
    const constants = earlier.flatMap(({ compilation }) => [...compilation.constants]);
    const changed = constants.filter(([slot, value]) => !Object.is(frame[slot], value)).map(([slot]) => slot);
    const request: Request = {
      ...{ frame: frame.slice(0, shapes.slots), target, independent, trusting },
      specialises: earlier.length < MOST_SPECIALISED,
      changing: new Set([...changed, ...(earlier.at(-1)?.request.changing ?? [])]),
      trace: logIr.enabled ? (step, print) => logIr('after %s:\n%s', step, print()) : undefined,
    };
    const variant = {
      compilation: compile(lowered, request),
      lowered,
      request,
      code: undefined,
      timePerPosition: undefined,
    };
    log('compiled in %s ms', (performance.now() - started).toFixed(1));
    if (!suits(variant)) throw new Error('A kernel turned down the call that it was compiled for');
    return keep(entry.variants, variant, MOST_VARIANTS);
  }

  private codeFor({ variants }: Entry, { compilation: { llvm }, request: { target } }: Variant): Code {
    const twin = variants.find(
      ({ code, compilation, request }) => code && request.target === target && compilation.llvm === llvm,
    );
    if (twin) return twin.code!;
    const started = performance.now();
    const code = addon().compile(llvm, target, PASSES);
    log('LLVM took %s ms', (performance.now() - started).toFixed(1));
    return code;
  }
}

/** The IR that a variant's call would have had on another target. */
export function llvmFor({ compilation, lowered, request }: Variant, target: Target): string {
  return (target === request.target ? compilation : compile(lowered, { ...request, target })).llvm;
}
