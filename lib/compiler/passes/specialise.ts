/** Turns the inputs that set strides, trip counts and divisors into constants, under guards, and unrolls tiny loops and stages. */
import {
  accessesIn,
  collect,
  exitTests,
  incomingValues,
  indexOf,
  numberOf,
  sizeOf,
  walk,
  type Kernel,
  type Loop,
  type Op,
  type Value,
} from '../ir/ir';
import { ON_NUMBERS, type NumberOp } from '../ir/evaluate';
import { Rewriter } from '../ir/rewriter';
import type { Bounds } from '../ranges/bounds';

/** Larger strides and trip counts gain nothing from being constants, and change more often. */
const LARGEST_SMALL = 64;
/** Enough for the channels of a pixel, whose accesses can then be merged. LLVM unrolls longer loops. */
const MOST_UNROLLED_ROUNDS = 4;
const MOST_UNROLLED_STATEMENTS = 400;
/** A short local array is held in values, and indexed by a chain of tests. Unrolling its loop decides them all. */
const MOST_CHAINED_ROUNDS = 17;
const MOST_CHAINED_STATEMENTS = 8000;
const SHORTEST_CHAIN = 4;
/** Ranges cannot follow a length that doubles or halves in each stage of a transform, but they can follow each stage. */
const MOST_STAGES = 17;
const MOST_STAGED_STATEMENTS = 8000;
const SCALINGS: readonly Op[] = ['mul', 'div', 'shl', 'shr', 'ushr'];

/** A loop that starts by comparing a counter with a limit, and then changes the counter by one operation. */
interface Counted {
  readonly test: Value;
  readonly counter: Value;
  readonly first: Value;
  readonly limit: Value;
  readonly next: Value;
}

function countOf(loop: Loop): Counted | undefined {
  const exit = loop.body.find(({ kind }) => kind !== 'value');
  const test = exit?.kind === 'break' && exit.condition.op === 'not' ? exit.condition.args[0] : undefined;
  if (test?.op !== 'lt' && test?.op !== 'le') return undefined;
  const side = test.args.findIndex((arg) => loop.carried.includes(arg));
  if (side < 0) return undefined;
  const [counter, limit] = [test.args[side], test.args[1 - side]];
  const k = loop.carried.indexOf(counter);
  const next = loop.next[k];
  const changed = next.args[0]?.op === 'toInt32' ? next.args[0].args[0] : next.args[0];
  return changed === counter ? { test, counter, first: loop.initial[k], limit, next } : undefined;
}

/** Whether the counter is scaled, and sets the step of an inner loop that stores. */
function isStaged(loop: Loop): boolean {
  const counted = countOf(loop);
  if (!counted) return false;
  const { counter, next } = counted;
  const follows = (value: Value, depth = 4): boolean =>
    value === counter || (depth > 0 && value.args.some((arg) => follows(arg, depth - 1)));
  const isStepped = (inner: Loop): boolean =>
    inner.next.some(({ op, args }) => op === 'add' && follows(args[1])) && collect(inner.body, 'store').length > 0;
  return SCALINGS.includes(next.op) && collect(loop.body, 'loop').some(isStepped);
}

/** For each slot worth a constant, the largest magnitude for which it is. Only a transform is worth one for each length. */
function worthwhileSlots(kernel: Kernel, changing: ReadonlySet<number>): Map<number, number> {
  const slots = new Map<number, number>();
  const incoming = incomingValues(kernel);
  const visitor = (visit: (value: Value) => readonly Value[]) => {
    const seen = new Set<Value>();
    return (root: Value): void => {
      for (const pending = [root]; pending.length > 0;) {
        const value = pending.pop()!;
        if (!seen.has(value)) pending.push(...visit(value));
        seen.add(value);
      }
    };
  };
  const sources = (value: Value): readonly Value[] => (value.detail.array ? [] : (incoming.get(value) ?? value.args));
  const wanting = (limit: number, follow: (value: Value) => readonly Value[], mayChange = false) =>
    visitor((value) => {
      const { slot } = value.detail;
      const suits = slot !== undefined && value.type === 'number' && (mayChange || !changing.has(slot));
      if (suits) slots.set(slot, Math.max(limit, slots.get(slot) ?? 0));
      return value.op === 'inBounds' ? [] : follow(value);
    });
  const ifInvariant = (value: Value): readonly Value[] => (value.invariant ? value.args : []);
  const small = wanting(LARGEST_SMALL, ifInvariant);
  const stageLength = wanting(2 ** (MOST_STAGES - 1), ifInvariant, true);
  const divisor = wanting(Number.MAX_SAFE_INTEGER, ifInvariant);
  const counter = wanting(LARGEST_SMALL, (value) => (value.op === 'mul' || value.op === 'div' ? [] : sources(value)));
  const index = visitor((value) => {
    if (value.op === 'mul' && !value.invariant) value.args.forEach(small);
    return sources(value);
  });

  accessesIn(kernel.root.body).map(indexOf).forEach(index);
  for (const loop of collect(kernel.root.body, 'loop')) {
    exitTests(loop).forEach(counter);
    const counted = countOf(loop);
    if (counted && isStaged(loop)) [counted.first, counted.limit].forEach(stageLength);
  }
  walk(kernel.root.body, (statement) => {
    if (statement.kind !== 'value') return;
    const { op, args } = statement;
    if (op === 'shl' || op === 'shr' || op === 'ushr') small(args[1]);
    else if (op === 'rem') divisor(args[1]);
    else if ((op === 'floor' || op === 'trunc' || op === 'toInt32') && args[0].op === 'div') divisor(args[0].args[1]);
  });
  return slots;
}

function indexesByChain(loop: Loop, counter: Value): boolean {
  const follows = (value: Value): boolean =>
    value === counter ||
    ((value.op === 'add' || value.op === 'sub') && follows(value.args[0]) && value.args[1].op === 'constant');
  const tests = collect(loop.body, 'value').filter(
    ({ op, args }) => op === 'eq' && args.some(follows) && args.some((arg) => arg.op === 'constant'),
  );
  return tests.length >= SHORTEST_CHAIN && collect(loop.body, 'loop').length === 0;
}

class Specialiser extends Rewriter {
  hasStages = false;
  private roomForStages = MOST_STAGED_STATEMENTS;

  constructor(private readonly constants: ReadonlyMap<number, number>) {
    super();
  }

  protected override leaf(value: Value): Value {
    const constant = value.op === 'input' ? this.constants.get(value.detail.slot!) : undefined;
    return constant === undefined ? super.leaf(value) : this.builder.constant(constant);
  }

  protected override loop(loop: Loop): void {
    if (!this.isWorthUnrolling(loop)) return super.loop(loop);
    // A constant test ends the last copy.
    for (let values = loop.initial; this.builder.reachable; values = loop.next) {
      this.bind(loop.carried, this.flowing(values, loop));
      this.statements(loop.body);
    }
  }

  private isWorthUnrolling(loop: Loop): boolean {
    const counted = countOf(loop);
    if (!counted) return false;
    const [size, inner] = [sizeOf(loop.body), collect(loop.body, 'loop').length];
    if (isStaged(loop)) {
      const stages = collect(loop.body, 'loop').some(isStaged) ? Infinity : this.roundsUpTo(MOST_STAGES, loop, counted);
      if (stages * size > this.roomForStages) return false;
      this.roomForStages -= stages * size;
      return (this.hasStages = true);
    }
    if (counted.next.op !== 'add' || inner > 1) return false;
    if (indexesByChain(loop, counted.counter))
      return this.roundsUpTo(MOST_CHAINED_ROUNDS, loop, counted) * size <= MOST_CHAINED_STATEMENTS;
    const copies = this.roundsUpTo(MOST_UNROLLED_ROUNDS, loop, counted) * (inner > 0 ? MOST_UNROLLED_ROUNDS : 1);
    return copies * size <= MOST_UNROLLED_STATEMENTS;
  }

  /** Infinity, if there are more or they are not known. */
  private roundsUpTo(most: number, loop: Loop, { test, counter, first, limit, next }: Counted): number {
    const known = (value: Value): number | undefined =>
      value.type === 'number' && (value.invariant || value.id < loop.id) ? numberOf(this.copyOf(value)) : undefined;
    const [start, end, by] = [first, limit, next.args[1]].map(known);
    if (start === undefined || end === undefined || by === undefined) return Infinity;
    const goesOn = (at: number): boolean => {
      const [a, b] = test.args[0] === counter ? [at, end] : [end, at];
      return test.op === 'lt' ? a < b : a <= b;
    };
    let rounds = 0;
    for (let at = start; goesOn(at); at = ON_NUMBERS[next.op as NumberOp](next.args[0] === counter ? at : at | 0, by)) {
      if (++rounds > most) return Infinity;
    }
    return rounds;
  }
}

export interface Specialised {
  readonly kernel: Kernel;
  /** The value that each specialised slot had. */
  readonly constants: ReadonlyMap<number, number>;
  readonly hasStages: boolean;
}

/** With no set of changing slots, nothing becomes a constant. */
export function specialise(kernel: Kernel, bounds: Bounds, changing: ReadonlySet<number> | undefined): Specialised {
  const constants = new Map<number, number>();
  for (const [slot, limit] of changing ? worthwhileSlots(kernel, changing) : []) {
    const input = bounds.input(slot);
    if (!(Math.abs(input.value) <= limit)) continue;
    if (bounds.prove(bounds.apply('isInteger', input), 'eq', 1)) constants.set(slot, bounds.fix(input));
  }
  const specialiser = new Specialiser(constants);
  return { kernel: specialiser.rewrite(kernel), constants, hasStages: specialiser.hasStages };
}
