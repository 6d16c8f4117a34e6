/**
 * Indices that are read from arrays, and are still another for each item if those arrays pass a check at launch: a
 * scatter's indices repeat no value, and the starts of rows never fall.
 */
import { arrayOf, guardOf, indexOf, isTrue, numberOf, type Value } from '../ir/ir';
import type { Facts } from '../ranges';
import { dimensionOf, without, type Affine, type Atom } from '../ranges/affine';
import type { Bound } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import { excludesZero, integers } from '../ranges/range';
import type { Memory } from '../world';
import type { Aliases } from './aliases';

/** The elements from `lo` to `hi`, `step` apart, must all differ, or else never fall. */
export interface Distinct {
  readonly array: Memory;
  readonly lo: Bound;
  readonly hi: Bound;
  readonly step: Bound;
  readonly mustRise: boolean;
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

const nameOf = (bound: Bound): string => (typeof bound === 'number' ? String(bound) : `t${bound.id}`);

export class Proxies {
  /** By `via`. One check spans all its uses, as items in different branches must differ too. */
  private readonly checks = new Map<string, Distinct>();

  constructor(
    private readonly facts: Facts,
    private readonly aliases: Aliases,
  ) {}

  get needs(): Distinct[] {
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
    this.need(via, { array, lo, hi, step: inner.via ? 1 : coefficient, mustRise: false });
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

    for (const [atom, coefficient] of form.terms) {
      const start = coefficient === 1 ? this.readingOf(atom) : undefined;
      const dimension = start?.coefficient === 1 ? dimensionOf(start.source) : undefined;
      if (!start || dimension === undefined) continue;
      const endsRow = (limit: Value): boolean => {
        const end = this.readingOf(limit);
        const isAlike = end?.array === start.array && end.source === start.source && end.coefficient === 1;
        return isAlike && bounds.prove(bounds.add(start.form.constant, 1), 'eq', end.form.constant);
      };
      if (!known.limitsOf(index).some(endsRow) || !bounds.prove(0, 'le', known.span(without(form, atom)).lo)) continue;
      const via = `rows ${start.array.addressSlot} ${nameOf(start.form.constant)} ${dimension}`;
      this.need(via, { array: start.array, lo: start.lo, hi: bounds.add(start.hi, 1), step: 1, mustRise: true });
      return { dimension, via, position: index, scale: 1, shift: 0 };
    }
    return undefined;
  }

  /** For a load that cannot miss, from an array that nothing writes, at a multiple of one atom plus a constant. */
  private readingOf(atom: Atom) {
    if (atom.kind !== 'value' || atom.op !== 'load' || !isTrue(guardOf(atom))) return undefined;
    const [array, known] = [arrayOf(atom), this.facts.at(atom)!];
    const form: Affine | undefined = known.withForm(indexOf(atom)).affine;
    if (form?.terms.size !== 1 || this.aliases.isWritten(array)) return undefined;
    const [[source, coefficient]] = form.terms;
    const { lo, hi } = known.span(form);
    return { array, form, source, coefficient, lo, hi };
  }

  private need(via: string, check: Distinct): void {
    const { bounds } = this.facts;
    const { lo, hi } = this.checks.get(via) ?? check;
    this.checks.set(via, { ...check, lo: bounds.min(lo, check.lo), hi: bounds.max(hi, check.hi) });
  }
}
