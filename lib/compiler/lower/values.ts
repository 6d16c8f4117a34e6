/** JavaScript values as lowering knows them: what kinds each may be, and the IR that tells which. */
import type * as ES from 'estree';
import type { Builder } from '../ir/builder';
import type { Type, Value } from '../ir/ir';
import type { Shape } from '../world';
import type { Context } from './context';

export type Scalar = { readonly kind: 'number' | 'boolean' | 'bigint'; readonly value: Value };

/** A function made inside the kernel. */
export interface Closure {
  readonly kind: 'closure';
  readonly node: ES.Function;
  readonly context: Context;
}

/** A value of one kind. `uninitialised` is what a `let` holds in its dead zone. */
export type Simple =
  | Scalar
  | { readonly kind: 'undefined' | 'null' | 'uninitialised' }
  | { readonly kind: 'string'; readonly text: string }
  | Closure
  | Extract<Shape, { kind: 'array' | 'function' | 'builtin' | 'object' }>;

export interface Case {
  readonly when: Value;
  readonly is: Simple;
}

/** Exactly one case holds at run time, and no two are of the same kind. Unreachable code gives no cases. */
export type JsValue = readonly Case[];

export const NEVER: JsValue = [];
export const UNDEFINED: Simple = { kind: 'undefined' };

const SCALAR_TYPES = { number: 'number', boolean: 'bool', bigint: 'bigint' } as const satisfies Record<string, Type>;

export function isScalar(simple: Simple): simple is Scalar {
  return simple.kind in SCALAR_TYPES;
}

export function isNullish({ kind }: Simple): boolean {
  return kind === 'undefined' || kind === 'null';
}

export function isPrimitive(simple: Simple): boolean {
  return isScalar(simple) || isNullish(simple) || simple.kind === 'string';
}

/** Equal for two values just when they may share a case. */
export function kindOf(simple: Simple): unknown {
  if ('reference' in simple) return simple.reference;
  if (simple.kind === 'string') return `"${simple.text}`;
  return simple.kind === 'closure' ? simple : simple.kind;
}

export function only(builder: Builder, is: Simple): JsValue {
  return [{ when: builder.constant(true), is }];
}

export function scalar(builder: Builder, value: Value): JsValue {
  return only(builder, { kind: value.type === 'bool' ? 'boolean' : (value.type as 'number' | 'bigint'), value });
}

export function literal(builder: Builder, value: Extract<Shape, { kind: 'constant' }>['value']): JsValue {
  if (value === undefined || value === null) return only(builder, value === null ? { kind: 'null' } : UNDEFINED);
  return typeof value === 'string'
    ? only(builder, { kind: 'string', text: value })
    : scalar(builder, builder.constant(value));
}

export function partsOf(value: JsValue): Value[] {
  return value.flatMap(({ when, is }) => (isScalar(is) ? [when, is.value] : [when]));
}

/** Drops the cases that cannot hold. */
export function union(builder: Builder, cases: readonly Case[]): JsValue {
  const possible = cases.filter(({ when }) => when.detail.constant !== false);
  const certain = possible.length === 1 ? possible[0] : possible.find(({ when }) => when.detail.constant === true);
  return certain ? only(builder, certain.is) : possible;
}

/** One IR value from a pure function of each case. */
export function choose(builder: Builder, value: JsValue, type: Type, of: (simple: Simple) => Value): Value {
  if (value.length === 0) return builder.unset(type);
  // Scalars go first, so that the result reads "the element, if it is there, else a constant".
  const cases = [...value].sort((a, b) => Number(isScalar(b.is)) - Number(isScalar(a.is)));
  const last = of(cases.pop()!.is);
  return cases.reduceRight((rest, { when, is }) => builder.select(when, of(is), rest), last);
}

/** The kinds that a merge point must have room for. Each takes a flag, and a scalar kind takes a payload too. */
export class Layout {
  private readonly kinds = new Map<unknown, Simple>();

  /** Returns whether that took more room. */
  admit(value: JsValue): boolean {
    const before = this.kinds.size;
    for (const { is } of value) this.kinds.set(kindOf(is), is);
    return this.kinds.size > before;
  }

  get size(): number {
    return this.kinds.size;
  }

  flatten(builder: Builder, value: JsValue): Value[] {
    return [...this.kinds].flatMap(([kind, sample]) => {
      const held = value.find(({ is }) => kindOf(is) === kind);
      const flag = this.size > 1 ? [held?.when ?? builder.constant(false)] : [];
      if (!isScalar(sample)) return flag;
      return [...flag, held ? (held.is as Scalar).value : builder.unset(SCALAR_TYPES[sample.kind])];
    });
  }

  /** The inverse of `flatten`. It takes what it needs from the front of `values`. */
  restore(builder: Builder, values: Value[]): JsValue {
    const cases = [...this.kinds.values()].map((sample) => ({
      when: this.size > 1 ? values.shift()! : builder.constant(true),
      is: isScalar(sample) ? { kind: sample.kind, value: values.shift()! } : sample,
    }));
    return union(builder, cases);
  }
}
