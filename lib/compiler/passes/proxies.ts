/**
 * Indices that are read from arrays, and are still another for each item if those arrays pass a check at launch: a
 * scatter's indices repeat no value, the starts of rows never fall, and positions in a row stay within it.
 */
import { arrayOf, guardOf, indexOf, isTrue, numberOf, type Op, type Value } from '../ir/ir';
import type { Facts } from '../ranges';
import { dimensionOf, without, type Affine, type Atom } from '../ranges/affine';
import { valueOf, type Bound } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import { excludesZero, INT32_MAX, INT32_MIN, integers, isWithin, type Range } from '../ranges/range';
import type { Memory } from '../world';
import type { Aliases } from './aliases';

/** The elements from `lo` to `hi`, `step` apart, must all differ, or never fall, or fit from 0 to `most`. */
export interface IndexCheck {
  readonly array: Memory;
  readonly lo: Bound;
  readonly hi: Bound;
  readonly step: Bound;
  readonly must: 'differ' | 'rise' | 'fit';
  readonly most?: Bound;
}

/** A value that stands in for one dimension's index. Two with the same `via` are equal only for equal indices. */
export interface Proxy {
  readonly dimension: number;
  readonly via: string;
}

/** An index that is `position * scale + shift`, where the position lies in the item's own row. */
export interface InRow extends Proxy {
  readonly position: Value;
  readonly scale: number;
  readonly shift: number;
}

const RISING: readonly Op[] = ['add', 'min', 'max', 'floor', 'ceil', 'trunc', 'round'];

const nameOf = (bound: Bound): string => (typeof bound === 'number' ? String(bound) : `t${bound.id}`);

export class Proxies {
  /** By `via`. One check spans all its uses, as items in different branches must differ too. */
  private readonly checks = new Map<string, IndexCheck>();

  constructor(
    private readonly facts: Facts,
    private readonly aliases: Aliases,
  ) {}

  get needs(): IndexCheck[] {
    return [...this.checks.values()];
  }

  covers(array: Memory): boolean {
    return this.aliases.isWritten(array);
  }

  /** For an item's index, or an element that is read at a proxy. */
  of(atom: Atom): Proxy | undefined {
    const dimension = dimensionOf(atom);
    if (dimension !== undefined) return { dimension, via: '' };
    const read = this.readingOf(atom);
    if (!read || !excludesZero(this.facts.bounds, integers(read.coefficient, read.coefficient))) return undefined;
    const { array, form, source, coefficient, lo, hi } = read;
    const inner = this.of(source);
    if (!inner) return undefined;
    const via = `${array.addressSlot}(${nameOf(coefficient)} ${nameOf(form.constant)} ${inner.via})`;
    this.need(via, { array, lo, hi, step: inner.via ? 1 : coefficient, must: 'differ' });
    return { dimension: inner.dimension, via };
  }

  /** For an index that is known to lie from `starts[i]` up to `starts[i + 1]`, but for a constant scale and shift. */
  inRow(known: Knowledge, index: Value): InRow | undefined {
    const { bounds } = known;
    const form = known.range(index).affine;
    if (!form) return undefined;
    const at = index.args.findIndex(({ op }) => op === 'constant');
    const inner = at >= 0 && (index.op === 'add' || index.op === 'mul') && this.inRow(known, index.args[1 - at]);
    if (inner) {
      const by = numberOf(index.args[at])!;
      const { scale, shift } = inner;
      return index.op === 'add' ? { ...inner, shift: shift + by } : { ...inner, scale: scale * by, shift: shift * by };
    }

    const limits = known.limitsOf(index).flatMap((limit) => (limit.op === 'min' ? [limit, ...limit.args] : limit));
    for (const [atom, coefficient] of form.terms) {
      const isPast = (): boolean => bounds.prove(0, 'le', known.span(without(form, atom)).lo);
      for (const limit of coefficient === 1 && atom.kind === 'value' ? limits : []) {
        const formula = this.risingFormula(known, atom as Value, limit);
        if (formula && isPast()) return { ...formula, position: index, scale: 1, shift: 0 };
      }
      const start = coefficient === 1 ? this.readingOf(atom) : undefined;
      const dimension = start?.coefficient === 1 ? dimensionOf(start.source) : undefined;
      if (!start || dimension === undefined) continue;
      const endsRow = (limit: Value): boolean => {
        const end = this.readingOf(limit);
        const isAlike = end?.array === start.array && end.source === start.source && end.coefficient === 1;
        return isAlike && bounds.prove(bounds.add(start.form.constant, 1), 'eq', end.form.constant);
      };
      if (!limits.some(endsRow) || !isPast()) continue;
      const via = `rows ${start.array.addressSlot} ${nameOf(start.form.constant)} ${dimension}`;
      this.need(via, { array: start.array, lo: start.lo, hi: bounds.add(start.hi, 1), step: 1, must: 'rise' });
      return { dimension, via, position: index, scale: 1, shift: 0 };
    }
    return undefined;
  }

  /** For one formula of `i` and of `i + 1` that never falls, such as `Math.floor(i * n / parts)`. It needs no check. */
  private risingFormula(known: Knowledge, start: Value, end: Value): Proxy | undefined {
    const dimension = dimensionOf(start);
    if (dimension !== undefined) {
      const step = known.difference(end, start);
      return step?.terms.size === 0 && known.bounds.prove(step.constant, 'eq', 1)
        ? { dimension, via: 'formula' }
        : undefined;
    }
    const at = start.args.findIndex(({ invariant }) => !invariant);
    const fixed = start.args[1 - at];
    if (start.op !== end.op || at < 0 || fixed !== end.args[1 - at] || fixed?.invariant === false) return undefined;
    const isPositive = (): boolean => known.bounds.prove(0, 'lt', known.range(fixed).lo);
    const fits = (value: Value): boolean => isWithin(known.bounds, known.range(value.args[0]), INT32_MIN, INT32_MAX);
    const rises =
      RISING.includes(start.op) ||
      ((start.op === 'mul' || (start.op === 'div' && at === 0)) && isPositive()) ||
      (start.op === 'toInt32' && [start, end].every(fits));
    // NaN is in no order, and a later step could turn it into a number.
    if (!rises || [start, end].some((value) => known.range(value).nan)) return undefined;
    const inner = this.risingFormula(known, start.args[at], end.args[at]);
    return inner && { ...inner, via: `${start.op}(${inner.via} ${fixed?.id})` };
  }

  /** For an element that picks a position in a row, if all that is known lets it go past `most`. */
  fitted(known: Knowledge, atom: Atom, most: Bound): Range | undefined {
    if (!this.isSureLoad(atom)) return undefined;
    const { bounds } = this.facts;
    const [array, own] = [arrayOf(atom), known.range(atom)];
    if (valueOf(own.lo) >= 0 && valueOf(own.hi) <= valueOf(most)) return undefined;
    const { lo, hi } = this.facts.at(atom)!.tight(indexOf(atom));
    const check = { array, lo: bounds.apply('ceil', bounds.max(lo, 0)), hi, step: 1, must: 'fit', most } as const;
    this.need(`fit ${array.addressSlot} ${nameOf(most)}`, check);
    return integers(0, most);
  }

  /** It cannot miss, and nothing writes its array. */
  private isSureLoad(atom: Atom): atom is Value {
    return (
      atom.kind === 'value' && atom.op === 'load' && isTrue(guardOf(atom)) && !this.aliases.isWritten(arrayOf(atom))
    );
  }

  /** For a sure load at a multiple of one atom plus a constant. */
  private readingOf(atom: Atom) {
    if (!this.isSureLoad(atom)) return undefined;
    const [array, known] = [arrayOf(atom), this.facts.at(atom)!];
    const form: Affine | undefined = known.withForm(indexOf(atom)).affine;
    if (form?.terms.size !== 1) return undefined;
    const [[source, coefficient]] = form.terms;
    const { lo, hi } = known.span(form);
    return { array, form, source, coefficient, lo, hi };
  }

  private need(via: string, check: IndexCheck): void {
    const { bounds } = this.facts;
    const { lo, hi } = this.checks.get(via) ?? check;
    this.checks.set(via, { ...check, lo: bounds.min(lo, check.lo), hi: bounds.max(hi, check.hi) });
  }
}
