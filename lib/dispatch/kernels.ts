/** The kernels of one body: one entry for each set of shapes that it has been called with. */
import { lower, type Lowered } from '../compiler/lower';
import { isStackOverflow, tooDeep, Unsupported, type Obstacle } from '../compiler/obstacle';
import type { World } from '../compiler/world';
import { KernelError } from '../errors';
import { answersAgain, recordingWorld, type Question } from './capture';
import type { Wish } from './closure';
import { contentsSuit } from './contents';
import { signatureOf } from './in-v8';
import type { Objection, Pass } from './job';
import { log } from './log';
import { Reading } from './reading';
import { frame } from './shapes';
import type { Steps } from './steps';
import { clockOf } from './supervisor';
import { fillBuffers } from './transfers/buffers';
import { CostlyCopy, Loader } from './transfers/loader';
import { assertBytesApart, assertObjectsApart } from './transfers/overlaps';
import { MOST_SPECIALISED, Variants, type Variant, type Wanted } from './variants';

const MOST_ENTRIES = 16;
/** The compiler recurses, and LLVM and the regular expression engine do not check the stack. In small frames. */
const HEADROOM = 2000;
/** Work that was given up is taken to cost this many times what it was allowed. */
const COSTLY = 4;
/** In milliseconds. The first lowering also warms the compiler up, which says nothing of its kernel. */
let warmUpTime = 200;

/** The frame is filled for it, and stays so until any JavaScript of the user's runs. */
export interface Ready {
  readonly kind: 'ready';
  readonly entry: Entry;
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

export interface Order extends Wanted {
  readonly objection?: Objection;
}

export interface Examined {
  readonly lowered: Lowered | Obstacle;
  readonly reading: Reading;
}

export interface Entry {
  readonly signature: number;
  readonly looseStrings: boolean;
  readonly questions: readonly Question[];
  readonly lowered: Lowered | Obstacle;
  readonly variants: Variants | undefined;
  /** Set once the compiler itself has failed, or has met one of its limits. */
  readonly failures: { cpu?: Obstacle; gpu?: Obstacle };
}

const DEEP_STACK: Obstacle = { cause: 'the stack is nearly full', remedy: 'call the loop from less deep a recursion' };
const NO_MEMORY: Obstacle = {
  cause: 'there is no memory for a copy of its data',
  remedy: 'run a shorter range at a time',
};
const NO_MEMORY_TO_COMPILE: Obstacle = {
  cause: 'there is no memory to compile it',
  remedy: 'raise the limit on memory',
};
const CHANGED_DATA: Obstacle = {
  cause: 'its data changed while it was compiled',
  remedy: 'wait for the loop to end before changing its data',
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
  if (error instanceof CostlyCopy || error instanceof CostlyLowering || error instanceof KernelError) throw error;
  if (error instanceof Unsupported) return error.obstacle;
  if (error instanceof RangeError && error.message.includes('allocation failed')) return NO_MEMORY;
  if (/out of memory|bad_alloc|Allocation failed/.test(String(error))) return NO_MEMORY_TO_COMPILE;
  if (isStackOverflow(error)) return tooDeep().obstacle;
  log('the compiler failed: %O', error);
  const [message] = String(error).split('\n');
  return {
    cause: `abreast failed to compile it (${message})`,
    remedy: 'report this loop to the maintainers of abreast',
  };
}

const refused = (obstacle: Obstacle, reading?: Reading): Prepared => ({ kind: 'refused', obstacle, reading });

export class Kernels {
  private readonly entries: Entry[] = [];

  *prepare(order: Order): Steps<Prepared> {
    const { supervisor } = order.loop;
    if (supervisor) supervisor.frame = frame;
    try {
      return yield* this.find(order);
    } catch (error) {
      if (error instanceof CostlyCopy) order.call.copyTime = COSTLY * order.call.timeInV8;
      else if (error instanceof CostlyLowering) order.call.compileTime = COSTLY * error.spent;
      else throw error;
      log(
        '%s would cost more than compiled code gains',
        error instanceof CostlyCopy ? 'copying its data' : 'compiling',
      );
      return { kind: 'cold' };
    } finally {
      if (supervisor) supervisor.frame = undefined;
    }
  }

  /** Reads the captures, and lowers the body if need be. It takes only a glance at what plain arrays hold. */
  examine(order: Pick<Order, 'loop' | 'call'>): Examined | undefined {
    for (const entry of this.entries.toReversed()) {
      const reading = readingFor(entry, order);
      if (reading) return { lowered: entry.lowered, reading };
    }
    if (!hasHeadroom()) return undefined;
    const [{ lowered }, reading] = this.add(order, false);
    return { lowered, reading };
  }

  release(): void {
    for (const { variants } of this.entries.splice(0)) variants?.release();
  }

  private *find(order: Order): Steps<Prepared> {
    for (const entry of this.entries.toReversed()) {
      const reading = readingFor(entry, order);
      const prepared = reading && (yield* use(entry, reading, order));
      if (prepared) return prepared;
    }
    if (!order.mayCompile) return { kind: 'cold' };
    if (!hasHeadroom()) return refused(DEEP_STACK);
    // Looking at all the data costs as much as copying it, and takes no breaks. A glance is mostly enough.
    for (const thorough of [false, true]) {
      const prepared = yield* use(...this.add(order, thorough), order);
      if (prepared) return prepared;
    }
    return refused(CHANGED_DATA);
  }

  private add(order: Pick<Order, 'loop' | 'call'>, thorough: boolean): [Entry, Reading] {
    const isUnsteady = this.entries.filter(({ variants }) => variants?.isEmpty === false).length >= MOST_SPECIALISED;
    let [entry, reading, sawData] = lowerFor(order, isUnsteady, thorough);
    if (isUnsteady && ('cause' in entry.lowered || entry.lowered.leavesToV8))
      [entry, reading, sawData] = lowerFor(order, false, thorough);
    // The questions do not cover what arrays hold, so other data may not be refused.
    if (!('cause' in entry.lowered && sawData) && this.entries.push(entry) > MOST_ENTRIES)
      this.entries.shift()!.variants?.release();
    return [entry, reading];
  }
}

export const kernelsOf = ({ site }: Pass): Kernels => (site.kernels ??= new Kernels());

export function readingFor(entry: Entry, { loop, call }: Pick<Order, 'loop' | 'call'>): Reading | undefined {
  const reading = entry.signature === signatureOf(loop) ? new Reading(loop, call, entry.looseStrings) : undefined;
  return reading && answersAgain(entry.questions, reading) ? reading : undefined;
}

/** Also says whether lowering depended on the kinds of value in a plain array or a written variable. */
function lowerFor(
  { loop, call }: Pick<Order, 'loop' | 'call'>,
  looseStrings: boolean,
  mayBeThorough: boolean,
): [Entry, Reading, sawData: boolean] {
  const reading = new Reading(loop, call, looseStrings);
  const questions: Question[] = [];
  let lowered: Entry['lowered'];
  let sawData = false;
  const started = performance.now() + warmUpTime;
  warmUpTime = 0;
  try {
    const world = recordingWorld(reading, questions);
    const onCall = (): void => {
      const spent = performance.now() - started;
      if (spent > 2 * call.allowance) throw new CostlyLowering(spent);
    };
    const survey: World['survey'] = (transfers, thorough) => {
      const sightings = world.survey(transfers, thorough && mayBeThorough);
      sawData ||= sightings.length > 0;
      return sightings;
    };
    lowered = lower({ ...world, survey, onCall });
  } catch (error) {
    lowered = obstacleFrom(error);
  }
  const variants = 'cause' in lowered ? undefined : new Variants(lowered);
  return [{ signature: signatureOf(loop), looseStrings, questions, lowered, variants, failures: {} }, reading, sawData];
}

/** Gives nothing if the call's data holds kinds of value that the entry was not lowered for. */
function* use(entry: Entry, reading: Reading, order: Order): Steps<Prepared | undefined> {
  const { lowered } = entry;
  if (reading.wishes.length > 0) return { kind: 'wishes', wishes: reading.wishes };
  if ('cause' in lowered) return refused(lowered, reading);
  const { loop, call } = order;
  const device = order.target.isGpu ? 'gpu' : 'cpu';
  const failure = entry.failures[device];
  const { shapes } = reading;
  const { states, tables } = lowered.transfers;
  loop.supervisor?.watch(shapes.objects);
  try {
    const loader = states.length + tables.length > 0 ? new Loader(lowered.transfers, reading) : undefined;
    if (loader) {
      const started = clockOf(loop);
      if ((yield* loader.gather()).length > 0) return undefined;
      yield* assertObjectsApart(loader);
      yield* fillBuffers(loader);
      call.copyTime = clockOf(loop) - started;
    }
    const wanted = failure ? { ...order, mayCompile: false } : order;
    let variant = yield* entry.variants!.find(wanted, shapes, true);
    if (variant && !(yield* contentsSuit(variant, shapes)))
      variant = yield* entry.variants!.find(wanted, shapes, false);
    if (!variant) return failure ? refused(failure) : { kind: 'cold' };

    const { compilation } = variant;
    if (loader) yield* assertBytesApart(loader, compilation.written);
    const mayRedraw =
      lowered.drawsRandom &&
      compilation.canBail &&
      (reading.hidesRandom || !Object.getOwnPropertyDescriptor(Math, 'random')?.writable);
    const objection = mayRedraw
      ? HIDDEN_RANDOM
      : (order.objection?.(compilation, lowered) ?? compilation.gpu?.needOfCpu);
    if (objection) return refused(objection, reading);
    if (!variant.code) yield* entry.variants!.build(variant, loop);
    // During a break, the variant may have admitted another call.
    if (loop.supervisor) variant.preconditions.admit(frame);
    return { kind: 'ready', entry, variant, reading, loader };
  } catch (error) {
    const obstacle = obstacleFrom(error);
    if (error instanceof Unsupported ? error.isLimit : !(error instanceof RangeError))
      entry.failures[device] = obstacle;
    return refused(obstacle, reading);
  }
}
