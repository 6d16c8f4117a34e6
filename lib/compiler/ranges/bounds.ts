/**
 * Symbolic bounds. Each is a formula over the frame's inputs, and also has the value that it takes in the call being
 * compiled. Questions about bounds are answered from those values, and each answer that the compiler relies on becomes
 * a guard. A later call whose inputs pass the guards would get the same answers, so it can use the same code.
 */
import { ON_NUMBERS } from '../ir/evaluate';

export const TERM_OPS = {
  ...ON_NUMBERS,
  /** Zero times an unbounded end is zero. Whether the product can be NaN is tracked apart. */
  mul: (a: number, b: number) => (a === 0 || b === 0 ? 0 : a * b),
  isInteger: (a: number) => Number(Number.isInteger(a) && !Object.is(a, -0)),
  lt: (a: number, b: number) => Number(a < b),
  le: (a: number, b: number) => Number(a <= b),
  eq: (a: number, b: number) => Number(a === b),
};

export type TermOp = keyof typeof TERM_OPS;
export type Relation = 'lt' | 'le' | 'eq';

export interface Term {
  /** Above the ids of its operands. */
  readonly id: number;
  readonly op: TermOp | 'input';
  /** For an input, its slot. */
  readonly a: Bound;
  readonly b: Bound;
  readonly value: number;
}

export type Bound = number | Term;

export function valueOf(bound: Bound): number {
  return typeof bound === 'number' ? bound : bound.value;
}

function identityOf(op: TermOp, a: Bound, b: Bound): Bound | undefined {
  switch (op) {
    case 'add':
      return a === 0 ? b : b === 0 ? a : undefined;
    case 'sub':
      return b === 0 ? a : a === b && typeof a !== 'number' ? 0 : undefined;
    case 'mul':
      return a === 1 ? b : b === 1 ? a : a === 0 || b === 0 ? 0 : undefined;
    case 'div':
      return b === 1 ? a : undefined;
    case 'min':
      return a === b || b === Infinity || a === -Infinity ? a : a === Infinity || b === -Infinity ? b : undefined;
    case 'max':
      return a === b || b === -Infinity || a === Infinity ? a : a === -Infinity || b === Infinity ? b : undefined;
    default:
      return undefined;
  }
}

export class Bounds {
  /** Comparisons, each with the value that it must have. */
  readonly guards = new Set<Term>();
  private readonly terms = new Map<string, Term>();

  constructor(private readonly inputs: ArrayLike<number>) {}

  input(slot: number): Term {
    return this.term('input', slot, 0, this.inputs[slot]);
  }

  apply(op: TermOp, a: Bound, b: Bound = 0): Bound {
    const value = TERM_OPS[op](valueOf(a), valueOf(b));
    if (typeof a === 'number' && typeof b === 'number') return value;
    return identityOf(op, a, b) ?? this.term(op, a, b, value);
  }

  add(a: Bound, b: Bound): Bound {
    return this.apply('add', a, b);
  }

  sub(a: Bound, b: Bound): Bound {
    return this.apply('sub', a, b);
  }

  mul(a: Bound, b: Bound): Bound {
    return this.apply('mul', a, b);
  }

  min(a: Bound, b: Bound): Bound {
    return this.apply('min', a, b);
  }

  max(a: Bound, b: Bound): Bound {
    return this.apply('max', a, b);
  }

  /** True only if the relation will hold on every call that passes the guards. False promises nothing. */
  prove(a: Bound, relation: Relation, b: Bound): boolean {
    return TERM_OPS[relation](valueOf(a), valueOf(b)) === 1 && this.decide(a, relation, b);
  }

  /** Guards a false answer too, so that a call for which it is true gets better code. */
  decide(a: Bound, relation: Relation, b: Bound): boolean {
    if (a === b) return relation !== 'lt' && !Number.isNaN(valueOf(a));
    const answer = this.apply(relation, a, b);
    if (typeof answer !== 'number') this.guards.add(answer);
    return valueOf(answer) === 1;
  }

  /** Its present value, which is then guarded. */
  fix(bound: Bound): number {
    this.decide(bound, 'eq', valueOf(bound));
    return valueOf(bound);
  }

  private term(op: Term['op'], a: Bound, b: Bound, value: number): Term {
    const key = `${op} ${typeof a === 'number' ? a : `t${a.id}`} ${typeof b === 'number' ? b : `t${b.id}`}`;
    let term = this.terms.get(key);
    if (!term) this.terms.set(key, (term = { id: this.terms.size, op, a, b, value }));
    return term;
  }
}
