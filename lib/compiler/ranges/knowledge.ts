/** What is known at one point of a kernel: each value's own range, tightened by the conditions on the way there. */
import type { Value } from '../ir/ir';
import { addScaled, atomForm, constantForm, without, type Affine, type Atom } from './affine';
import { clipBig, joinBig, orderBig, type BigRange } from './bigints';
import { valueOf, type Bound, type Bounds } from './bounds';
import {
  clipRange,
  excludesZero,
  integers,
  isPoint,
  isSafeInteger,
  joinRanges,
  truthOf,
  truthRange,
  type Range,
} from './range';

export type Fact = Range | BigRange;

export function joinFacts(bounds: Bounds, a: Fact, b: Fact): Fact {
  return a.kind === 'bigint' ? joinBig(a, b as BigRange) : joinRanges(bounds, a, b as Range);
}

/** What holds everywhere. */
export interface Definitions {
  readonly bounds: Bounds;
  factOf(atom: Atom): Fact;
  /** The earlier value that this one always equals, or itself. */
  originalOf(value: Value): Value;
}

/** Immutable, so that each statement can keep the one that holds at it. */
export class Knowledge {
  readonly bounds: Bounds;

  constructor(
    private readonly definitions: Definitions,
    private readonly learnt: ReadonlyMap<Atom, Fact> = new Map(),
  ) {
    this.bounds = definitions.bounds;
  }

  fact(atom: Atom): Fact {
    const original = atom.kind === 'value' ? this.definitions.originalOf(atom) : atom;
    return this.learnt.get(original) ?? this.definitions.factOf(original);
  }

  range(atom: Atom): Range {
    return this.fact(atom) as Range;
  }

  big(value: Value): BigRange {
    return this.fact(value) as BigRange;
  }

  truth(value: Value): boolean | undefined {
    return truthOf(this.range(value));
  }

  /** Each `b` for which `a < b` itself was tested on the way here, which ranges cannot show if both vary. */
  limitsOf(a: Value): Value[] {
    const originalOf = (value: Value): Value => this.definitions.originalOf(value);
    return [...this.learnt.keys()].flatMap((atom) =>
      atom.kind === 'value' && atom.op === 'lt' && originalOf(atom.args[0]) === originalOf(a) && this.truth(atom)
        ? originalOf(atom.args[1])
        : [],
    );
  }

  wasBelow(a: Value, b: Value): boolean {
    return this.limitsOf(a).includes(this.definitions.originalOf(b));
  }

  /** The value's range, with an affine form if it is an exact integer. */
  withForm(value: Value): Range {
    const of = this.range(value);
    if (of.affine || !isSafeInteger(this.bounds, of)) return of;
    return { ...of, affine: isPoint(of) ? constantForm(of.lo) : atomForm(this.definitions.originalOf(value)) };
  }

  /** The range of a form, from what is known of its atoms here. */
  span({ constant, terms }: Affine): Range {
    const { bounds } = this;
    let [lo, hi, size] = [constant, constant, bounds.apply('abs', constant)];
    for (const [atom, coefficient] of terms) {
      const of = this.range(atom);
      const [x, y] = [bounds.mul(coefficient, of.lo), bounds.mul(coefficient, of.hi)];
      const [least, most] = [bounds.min(x, y), bounds.max(x, y)];
      [lo, hi] = [bounds.add(lo, least), bounds.add(hi, most)];
      size = bounds.add(size, bounds.max(most, bounds.sub(0, least)));
    }
    // Terms that cancel could otherwise hide a rounding.
    return bounds.prove(size, 'le', Number.MAX_SAFE_INTEGER) ? integers(lo, hi) : integers(-Infinity, Infinity);
  }

  /** As tight a range as can be had. It sees what was learnt of the value's parts after the value was made. */
  tight(value: Value): Range {
    const of = this.range(value);
    if (!of.affine) return of;
    const { lo, hi } = this.span(of.affine);
    return clipRange(this.bounds, of, lo, hi);
  }

  /** The form of a - b. */
  difference(a: Value, b: Value): Affine | undefined {
    const [x, y] = [this.withForm(a).affine, this.withForm(b).affine];
    return x && y && addScaled(this.bounds, x, y, -1);
  }

  /** The most that a - b can be, by their forms. The lesser of two values has none, but each of them may. */
  mostExcess(a: Value, b: Value): Bound {
    const { op, args } = this.definitions.originalOf(a);
    if (op === 'min') return this.bounds.min(this.mostExcess(args[0], b), this.mostExcess(args[1], b));
    const form = this.difference(a, b);
    return form ? this.span(form).hi : Infinity;
  }

  /** What holds where this point and another meet. */
  meet(other: Knowledge): Knowledge {
    if (other === this) return this;
    const learnt = new Map<Atom, Fact>();
    for (const [atom, fact] of this.learnt) {
      const theirs = other.learnt.get(atom);
      if (theirs) learnt.set(atom, joinFacts(this.bounds, fact, theirs));
    }
    return new Knowledge(this.definitions, learnt);
  }

  /** What holds once a condition is known to be true, or false. */
  given(condition: Value, truth: boolean): Knowledge {
    if (this.truth(condition) !== undefined) return this;
    const known = this.learn(condition, truthRange(truth));
    const { op, args } = this.definitions.originalOf(condition);
    const [a, b] = args;
    if (op === 'not') return known.given(a, !truth);
    if (op === 'and' || op === 'or') return truth === (op === 'and') ? known.given(a, truth).given(b, truth) : known;
    if (op === 'eq') return truth ? known.ordered(a, b, false).ordered(b, a, false) : known.unequal(a, b).unequal(b, a);
    if (op === 'inBounds' && truth && !b.invariant) return known.confine(a, 0, Infinity).ordered(a, b, true);
    if (op !== 'lt' && op !== 'le') return known;
    if (truth) return known.ordered(a, b, op === 'lt');
    const mayBeNaN = a.type === 'number' && (this.range(a).nan || this.range(b).nan);
    return mayBeNaN ? known : known.ordered(b, a, op === 'le');
  }

  private learn(atom: Atom, fact: Fact): Knowledge {
    if (fact === this.fact(atom)) return this;
    const original = atom.kind === 'value' ? this.definitions.originalOf(atom) : atom;
    return new Knowledge(this.definitions, new Map(this.learnt).set(original, fact));
  }

  /** Also learns that the value is not NaN. */
  private confine(atom: Atom, lo: Bound, hi: Bound): Knowledge {
    const of = this.range(atom);
    if (isPoint(of)) return this;
    const clipped = clipRange(this.bounds, of, lo, hi);
    return this.learn(atom, of.nan ? { ...clipped, nan: false } : clipped);
  }

  /** Given that a < b, or a <= b. */
  private ordered(a: Value, b: Value, strictly: boolean): Knowledge {
    if (a.type === 'bigint') {
      const [below, above] = orderBig(this.big(a), this.big(b), strictly);
      return this.learn(a, below).learn(b, above);
    }
    const { bounds } = this;
    const [x, y] = [this.range(a), this.range(b)];
    // Past 2^53 the step of one is lost in rounding, or rounds to a neighbour, and either is still a true bound.
    const inwards = (end: Bound, whole: boolean, rounding: 'floor' | 'ceil', step: number): Bound => {
      const opposite = rounding === 'floor' ? 'ceil' : 'floor';
      const rounded = whole ? end : bounds.apply(strictly ? opposite : rounding, end);
      return strictly ? bounds.add(rounded, step) : rounded;
    };
    const most = x.integer ? inwards(y.hi, y.integer, 'floor', -1) : y.hi;
    const least = y.integer ? inwards(x.lo, x.integer, 'ceil', 1) : x.lo;
    let known = this.confine(a, -Infinity, most).confine(b, least, Infinity);
    // Below the lesser of two values is below each, and those may have affine forms where it has none.
    if (b.op === 'min') for (const limit of b.args) known = known.ordered(a, limit, strictly);
    else if (a.op === 'max') for (const limit of a.args) known = known.ordered(limit, b, strictly);
    if (a.op === 'mul' && a.args[0] === a.args[1] && this.range(a.args[0]).integer) {
      // As in `d * d <= n`. One more than the root allows for the rounding of the square.
      const root = bounds.add(bounds.apply('floor', bounds.apply('sqrt', bounds.max(most, 0))), 1);
      const { affine } = this.range(a.args[0]);
      known = known.confine(a.args[0], -Infinity, root);
      if (affine) known = known.atLeast(addScaled(bounds, constantForm(root), affine, -1), 0);
    }

    const difference = known.difference(b, a);
    if (difference) return known.atLeast(difference, strictly ? 1 : 0);
    const [formOfA, formOfB] = [x.affine, y.affine];
    if (formOfA) return known.atLeast(addScaled(bounds, constantForm(most), formOfA, -1), 0);
    return formOfB ? known.atLeast(formOfB, least) : known;
  }

  /** Given that a form is at least `floor`, solves for each item index and loop counter in it. */
  private atLeast(form: Affine, floor: Bound): Knowledge {
    const { bounds } = this;
    return [...form.terms].reduce<Knowledge>((known, [atom, coefficient]) => {
      if (atom.kind === 'value' && atom.op !== 'item') return known;
      const needed = bounds.sub(floor, this.span(without(form, atom)).hi);
      if (!Number.isFinite(valueOf(needed)) || !excludesZero(bounds, integers(coefficient, coefficient))) return known;
      const limit = bounds.apply('div', needed, coefficient);
      return valueOf(coefficient) > 0
        ? known.confine(atom, bounds.apply('ceil', limit), Infinity)
        : known.confine(atom, -Infinity, bounds.apply('floor', limit));
    }, this);
  }

  /** Given that a is not b, which tells something only if b is at an end of a's range. */
  private unequal(a: Value, b: Value): Knowledge {
    if (a.type === 'bigint') {
      const [x, { lo, hi }] = [this.big(a), this.big(b)];
      return lo === hi && x.lo === lo ? this.learn(a, clipBig(x, lo + 1n, x.hi)) : this;
    }
    const [x, y] = [this.range(a), this.range(b)];
    if (x.nan || !x.integer || !isPoint(y)) return this;
    if (this.bounds.prove(y.lo, 'eq', x.lo)) return this.ordered(b, a, true);
    return this.bounds.prove(y.lo, 'eq', x.hi) ? this.ordered(a, b, true) : this;
  }
}
