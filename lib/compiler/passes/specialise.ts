/** Turns the inputs that set strides, trip counts and divisors into constants, under guards, and unrolls tiny loops. */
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
  type Value,
} from '../ir/ir';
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

/** For each slot worth a constant, the largest magnitude for which it is. */
function worthwhileSlots(kernel: Kernel): Map<number, number> {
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
  const wanting = (limit: number, follow: (value: Value) => readonly Value[]) =>
    visitor((value) => {
      const { slot } = value.detail;
      if (slot !== undefined && value.type === 'number') slots.set(slot, Math.max(limit, slots.get(slot) ?? 0));
      return value.op === 'inBounds' ? [] : follow(value);
    });
  const ifInvariant = (value: Value): readonly Value[] => (value.invariant ? value.args : []);
  const small = wanting(LARGEST_SMALL, ifInvariant);
  const divisor = wanting(Number.MAX_SAFE_INTEGER, ifInvariant);
  const counter = wanting(LARGEST_SMALL, (value) => (value.op === 'mul' || value.op === 'div' ? [] : sources(value)));
  const index = visitor((value) => {
    if (value.op === 'mul' && !value.invariant) value.args.forEach(small);
    return sources(value);
  });

  accessesIn(kernel.root.body).map(indexOf).forEach(index);
  for (const loop of collect(kernel.root.body, 'loop')) exitTests(loop).forEach(counter);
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
    const exit = loop.body.find(({ kind }) => kind !== 'value');
    if (exit?.kind !== 'break' || exit.condition.op !== 'not' || collect(loop.body, 'loop').length > 1) return false;
    const test = exit.condition.args[0];
    const k = loop.carried.indexOf(test.args[0]);
    if ((test.op !== 'lt' && test.op !== 'le') || k < 0) return false;
    const next = loop.next[k];
    if (next.op !== 'add' || next.args[0] !== loop.carried[k]) return false;

    const known = (value: Value): number | undefined =>
      value.type === 'number' && (value.invariant || value.id < loop.id) ? numberOf(this.copyOf(value)) : undefined;
    const [first, limit, step] = [loop.initial[k], test.args[1], next.args[1]].map(known);
    if (first === undefined || limit === undefined || step === undefined) return false;
    const isChained = indexesByChain(loop, loop.carried[k]);
    let rounds = 0;
    for (let at = first; test.op === 'lt' ? at < limit : at <= limit; at += step) {
      if (++rounds > (isChained ? MOST_CHAINED_ROUNDS : MOST_UNROLLED_ROUNDS)) return false;
    }
    const copies = rounds * (collect(loop.body, 'loop').length > 0 ? MOST_UNROLLED_ROUNDS : 1);
    return copies * sizeOf(loop.body) <= (isChained ? MOST_CHAINED_STATEMENTS : MOST_UNROLLED_STATEMENTS);
  }
}

export interface Specialised {
  readonly kernel: Kernel;
  /** The value that each specialised slot had. */
  readonly constants: ReadonlyMap<number, number>;
}

export function specialise(kernel: Kernel, bounds: Bounds, isSteady: (slot: number) => boolean): Specialised {
  const constants = new Map<number, number>();
  for (const [slot, limit] of worthwhileSlots(kernel)) {
    const input = bounds.input(slot);
    if (!isSteady(slot) || !(Math.abs(input.value) <= limit)) continue;
    if (bounds.prove(bounds.apply('isInteger', input), 'eq', 1)) constants.set(slot, bounds.fix(input));
  }
  return { kernel: new Specialiser(constants).rewrite(kernel), constants };
}
