/**
 * Ranges of the values that a loop carries. It guesses, runs the body until a guess holds for every round, and then
 * tightens that guess once, which keeps it true.
 */
import type { Loop, Value } from '../ir/ir';
import { addScaled, atomForm } from './affine';
import { clipBig, containsBig, widenBig, type BigRange } from './bigints';
import { valueOf, type Bound, type Bounds } from './bounds';
import { joinFacts, type Fact, type Knowledge } from './knowledge';
import { product, sum } from './numbers';
import {
  clipRange,
  containsRange,
  integers,
  isIntegerWithin,
  isNotNegative,
  isPoint,
  isSafeInteger,
  joinRanges,
  range,
  widenRange,
  type Range,
} from './range';

/** Above the count of any loop that runs between two 32-bit values. */
const ROUNDS_GUESS = 2 ** 34;
/** How often a guess is joined with what the body gave before its ends are given up. A binary search takes three. */
const PATIENCE = 3;
/** These leave room for the partial sums of a step. */
const LONGEST_STEP = 2 ** 32;
const FARTHEST_EXACT = 2 ** 52;
const ZERO = integers(0, 0);

export interface LoopHost {
  readonly incoming: ReadonlyMap<Value, readonly Value[]>;
  define(atom: Value | Loop, fact: Fact): void;
  /** Runs the body once, and gives what is known at its end, if that is reached. */
  runBody(loop: Loop, entry: Knowledge): Knowledge | undefined;
}

/** What a carried value gains in every round, if that is one whole number for the launch. */
export function stepOf(known: Knowledge, carried: Value, next: Value): Bound | undefined {
  if (next === carried) return 0;
  if (next.type !== 'number' || (next.op !== 'add' && next.op !== 'sub')) return undefined;
  const [rest, by] = next.op === 'add' && next.args[0].invariant ? next.args.toReversed() : next.args;
  if (!by.invariant || !isPoint(known.range(by))) return undefined;
  if (!isIntegerWithin(known.bounds, known.range(by), -LONGEST_STEP, LONGEST_STEP)) return undefined;
  const before = stepOf(known, carried, rest);
  return before === undefined ? undefined : known.bounds.apply(next.op, before, known.range(by).lo);
}

function contains(bounds: Bounds, outer: Fact, inner: Fact): boolean {
  return outer.kind === 'bigint' ? containsBig(outer, inner as BigRange) : containsRange(bounds, outer, inner as Range);
}

function withoutForm(fact: Fact): Fact {
  return fact.kind === 'number' && fact.affine ? { ...fact, affine: undefined } : fact;
}

export class LoopAnalysis {
  /** How far each carried value can move from its initial value, where that is known. */
  private readonly drifts = new Map<Value, Range>();
  /** Values that turned out to be fractional, which saves a wrong guess when an outer loop comes round again. */
  private readonly fractional = new Map<Value, Range>();

  constructor(private readonly host: LoopHost) {}

  run(loop: Loop, entry: Knowledge): void {
    const { bounds } = entry;
    const initial = loop.initial.map((value) => (value.type === 'number' ? entry.withForm(value) : entry.fact(value)));
    const steps = loop.carried.map((carried, k) => {
      const start = initial[k];
      return start.kind === 'number' && start.affine ? stepOf(entry, carried, loop.next[k]) : undefined;
    });
    for (const carried of loop.carried) this.drifts.delete(carried);
    const longestStep = Math.max(1, ...steps.map((step) => Math.abs(valueOf(step ?? 0))));
    let rounds: Bound = Math.min(ROUNDS_GUESS, 2 ** (51 - Math.ceil(Math.log2(longestStep))));

    const induction = (k: number): Range => {
      const [start, step] = [initial[k] as Range, integers(steps[k]!, steps[k]!)];
      const moved = sum(bounds, start, product(bounds, step, integers(0, rounds)), 1);
      const flags = { integer: true, minusZero: start.minusZero };
      if (isIntegerWithin(bounds, moved, -FARTHEST_EXACT, FARTHEST_EXACT)) {
        return range(moved.lo, moved.hi, {
          ...flags,
          affine: addScaled(bounds, start.affine!, atomForm(loop), step.lo),
        });
      }
      const exactStart = isIntegerWithin(bounds, start, -FARTHEST_EXACT, FARTHEST_EXACT);
      const rises = exactStart && isNotNegative(bounds, step);
      const falls = exactStart && bounds.prove(step.hi, 'le', 0);
      return range(rises ? start.lo : -Infinity, falls ? start.hi : Infinity, flags);
    };
    const guesses = initial.map((fact, k) => {
      const hint = this.fractional.get(loop.carried[k]);
      return withoutForm(hint ? joinFacts(bounds, fact, hint) : fact);
    });
    const runWith = (facts: Fact[]): Knowledge | undefined => {
      this.host.define(loop, integers(0, rounds));
      loop.carried.forEach((carried, k) => this.host.define(carried, facts[k]));
      return this.host.runBody(loop, entry);
    };

    for (let attempt = 0; ; attempt++) {
      const facts = guesses.map((guess, k) => (steps[k] === undefined ? guess : induction(k)));
      const end = runWith(facts);
      if (!end) return;
      const counted: Bound = bounds.max(bounds.add(end.range(loop).hi, 1), 0);
      let holds = rounds === Infinity || bounds.prove(counted, 'le', rounds);
      if (!holds) rounds = Infinity;
      loop.next.forEach((next, k) => {
        if (steps[k] !== undefined || contains(bounds, guesses[k], end.fact(next))) return;
        holds = false;
        guesses[k] = this.loosen(loop, k, guesses[k], end, attempt);
      });
      if (!holds) continue;

      const wasCounted = rounds !== Infinity;
      if (wasCounted) rounds = counted;
      const tighter = facts.map((fact, k) =>
        this.tighten(loop, k, steps[k] === undefined ? fact : induction(k), initial[k], end, rounds),
      );
      const gains = (fact: Fact, k: number): boolean => {
        const before = facts[k];
        if (fact.kind === 'number' && !fact.integer) return false;
        return fact.lo !== before.lo || fact.hi !== before.hi;
      };
      if (wasCounted || tighter.some(gains)) runWith(tighter);
      return;
    }
  }

  private loosen(loop: Loop, k: number, guess: Fact, end: Knowledge, attempt: number): Fact {
    const { bounds } = end;
    const carried = loop.carried[k];
    const next = withoutForm(end.fact(loop.next[k]));
    const joined = joinFacts(bounds, guess, next);
    if (carried.type === 'bool') return joined;
    if (guess.kind === 'bigint') return attempt < PATIENCE ? joined : widenBig(guess, next as BigRange);

    if (!(joined as Range).integer) {
      const anywhere = range(-Infinity, Infinity, { ...(joined as Range), nan: true, minusZero: true });
      this.fractional.set(carried, anywhere);
      return anywhere;
    }
    if (attempt >= PATIENCE || this.change(end, carried, loop.next[k])) return widenRange(bounds, guess, next as Range);
    // Values that chase each other, as the ends of a search do, tend to stay between the values that they start from.
    const starts = loop.initial.filter((value) => value.type === 'number').map((value) => end.range(value));
    const near = starts.filter((start) => isSafeInteger(bounds, start));
    return withoutForm(near.reduce((all, start) => joinRanges(bounds, all, start), joined as Range));
  }

  private tighten(loop: Loop, k: number, fact: Fact, initial: Fact, end: Knowledge, rounds: Bound): Fact {
    const { bounds } = end;
    const carried = loop.carried[k];
    const reached = joinFacts(bounds, initial, end.fact(loop.next[k]));
    if (fact.kind === 'bigint') return clipBig(fact, (reached as BigRange).lo, (reached as BigRange).hi);
    const { lo, hi } = reached as Range;
    const tight = clipRange(bounds, fact, lo, hi);

    const change = fact.integer && rounds !== Infinity && this.change(end, carried, loop.next[k]);
    if (!change || !isSafeInteger(bounds, change)) return tight;
    const drift = product(bounds, change, integers(0, rounds));
    this.drifts.set(carried, drift);
    const total = sum(bounds, initial as Range, drift, 1);
    return isSafeInteger(bounds, total) ? clipRange(bounds, { ...tight, nan: false }, total.lo, total.hi) : tight;
  }

  /**
   * The range of `value - carried`, if the value is the carried one plus other things. It takes in every partial sum
   * too, so that a bound on the total shows that no step rounded.
   */
  private change(
    known: Knowledge,
    carried: Value,
    value: Value,
    seen = new Map<Value, Range | undefined>(),
  ): Range | undefined {
    if (value === carried) return ZERO;
    if (value.id < carried.id || value.type !== 'number') return undefined;
    if (seen.has(value)) return seen.get(value);
    const { bounds } = known;
    const of = (operand: Value): Range | undefined => this.change(known, carried, operand, seen);
    const plus = (before: Range | undefined, by: Range | undefined, sign: 1 | -1): Range | undefined =>
      before && by && joinRanges(bounds, before, sum(bounds, before, by, sign));
    const anyOf = (choices: readonly Value[]): Range | undefined => {
      const changes = choices.map(of);
      return changes.reduce((a, b) => a && b && joinRanges(bounds, a, b));
    };
    const [a, b, c] = value.args;
    let change: Range | undefined;
    if (value.op === 'add') change = plus(of(a), known.range(b), 1) ?? plus(of(b), known.range(a), 1);
    else if (value.op === 'sub') change = plus(of(a), known.range(b), -1);
    else if (value.op === 'select') change = anyOf([b, c]);
    else if (value.op === 'result') change = anyOf(this.host.incoming.get(value)!);
    else if (value.op === 'carried') change = plus(of(this.host.incoming.get(value)![0]), this.drifts.get(value), 1);
    seen.set(value, change);
    return change;
  }
}
