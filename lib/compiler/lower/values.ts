/** JavaScript values as lowering knows them: what kinds each may be, and the IR that tells which. */
import type * as ES from 'estree';
import type { Builder } from '../ir/builder';
import type { Type, Value } from '../ir/ir';
import type { Obstacle } from '../obstacle';
import type { Form, Storage, Table } from '../transfers';
import type { Captured, Memory, Primitive } from '../world';
import type { Context } from './context';

/** One instance of a variable, or one field of an object that the kernel makes. */
export interface Cell {
  /** When it, or its object, came to be, by the flow's clock. */
  readonly born: number;
  /** The same for all instances of one declaration. */
  readonly declaration: object;
  /** A closure may use it after its scope has ended. */
  readonly outlivesScope?: boolean;
}

export type Scalar = { readonly kind: 'number' | 'boolean' | 'bigint'; readonly value: Value };

/** A function made inside the kernel. */
export interface Closure {
  readonly kind: 'closure';
  readonly born: number;
  readonly node: ES.Function;
  readonly context: Context;
  /** The properties that it has been given. */
  readonly cells: Map<string | symbol, Cell>;
}

/** An object made inside the kernel. Its fields are cells, so it costs nothing unless it escapes. */
export interface Local {
  readonly kind: 'local';
  readonly born: number;
  readonly form: Form;
  readonly prototype: Captured | null;
  /** In the order of first use. A symbol is the compiler's own. */
  readonly cells: Map<string | symbol, Cell>;
  /** The places that may have made it. */
  readonly sites: readonly string[];
  /** Where an array's elements are, if they are too many, or too changeable, for cells. */
  readonly memory?: Storage;
  /** It has the fields of an object that something else may still hold, so it can only be read. */
  readonly isCopy?: boolean;
  /** Its keys are not known, or not in order, so it cannot escape. */
  isVague?: boolean;
  /** It can escape all the same, by a second call of its constructor. */
  replay?: { readonly callee: Captured; readonly count: number };
}

/** Elements from `offset` on. */
export interface Span {
  readonly array: Memory;
  readonly offset: Value;
  readonly length: Value;
}

/** A typed array made by `subarray`. */
export interface View extends Span {
  readonly kind: 'view';
  readonly born: number;
  readonly form: Form;
  readonly prototype: Captured | null;
}

export interface Text extends Span {
  readonly kind: 'text';
}

/** An object of a table. */
export interface Row {
  readonly kind: 'row';
  readonly table: Table;
  readonly value: Value;
}

/** A value of one kind. `absent` is a missing field, or what a `let` holds in its dead zone. */
export type Simple =
  | Scalar
  | { readonly kind: 'undefined' | 'null' | 'absent' }
  | { readonly kind: 'string'; readonly text: string }
  /** It can be passed around, but not looked at. */
  | { readonly kind: 'unknown'; readonly obstacle: Obstacle }
  | Text
  | Closure
  | Local
  | View
  | Row
  | Captured;

export interface Case {
  readonly when: Value;
  readonly is: Simple;
}

/** Exactly one case holds at run time, and no two are of the same kind. Unreachable code gives no cases. */
export type JsValue = readonly Case[];

export const NEVER: JsValue = [];
export const UNDEFINED: Simple = { kind: 'undefined' };
export const NULL: Simple = { kind: 'null' };
export const ABSENT: Simple = { kind: 'absent' };

export const SLOPPY_THIS: Simple = {
  kind: 'unknown',
  obstacle: { cause: 'is not an object here, so it depends on strict mode', remedy: 'call the function as a method' },
};
/** The `this` of a plain call: nothing in strict mode, and else the global object. */
export const MISSING_THIS: Simple = { ...SLOPPY_THIS };

export function isScalar(simple: Simple): simple is Scalar {
  return simple.kind === 'number' || simple.kind === 'boolean' || simple.kind === 'bigint';
}

export function isNullish({ kind }: Simple): boolean {
  return kind === 'undefined' || kind === 'null';
}

export function isString({ kind }: Simple): boolean {
  return kind === 'string' || kind === 'text';
}

export function isPrimitive(simple: Simple): boolean {
  return isScalar(simple) || isNullish(simple) || isString(simple);
}

export function isCallable({ kind }: Simple): boolean {
  return kind === 'function' || kind === 'builtin' || kind === 'closure';
}

export function formOf(simple: Simple): Form | 'DataView' | 'Map' | 'Set' | undefined {
  return simple.kind === 'row' ? simple.table.form : 'form' in simple ? simple.form : undefined;
}

/** Equal for two values just when they may share a case. */
export function kindOf(simple: Simple): unknown {
  switch (simple.kind) {
    case 'string':
      return `"${simple.text}`;
    case 'text':
      return `text ${simple.array.addressSlot}`;
    case 'view':
      return `view ${simple.array.addressSlot} ${simple.prototype?.reference}`;
    case 'row':
      return simple.table;
    case 'closure':
    case 'local':
      return simple;
    default:
      return 'reference' in simple ? simple.reference : simple.kind;
  }
}

/** The IR values that tell apart the values of one kind. */
export function partsOfSimple(simple: Simple): Value[] {
  return 'value' in simple ? [simple.value] : 'offset' in simple ? [simple.offset, simple.length] : [];
}

export function withParts(simple: Simple, [first, second]: readonly Value[]): Simple {
  return 'value' in simple
    ? { ...simple, value: first }
    : 'offset' in simple
      ? { ...simple, offset: first, length: second }
      : simple;
}

export function partsOf(value: JsValue): Value[] {
  return value.flatMap(({ when, is }) => [when, ...partsOfSimple(is)]);
}

export function only(builder: Builder, is: Simple): JsValue {
  return [{ when: builder.constant(true), is }];
}

export function scalar(builder: Builder, value: Value): JsValue {
  return only(builder, { kind: value.type === 'bool' ? 'boolean' : (value.type as 'number' | 'bigint'), value });
}

export function literal(builder: Builder, value: Primitive): JsValue {
  if (value === undefined || value === null) return only(builder, value === null ? NULL : UNDEFINED);
  return typeof value === 'string'
    ? only(builder, { kind: 'string', text: value })
    : scalar(builder, builder.constant(value));
}

/** The number that a value is known to be. */
export function numberIn([first]: JsValue, builder: Builder): Value {
  return first ? (first.is as Scalar).value : builder.unset('number');
}

/** Drops the cases that cannot hold. */
export function union(builder: Builder, cases: readonly Case[]): JsValue {
  const possible = cases.filter(({ when }) => when.detail.constant !== false);
  const certain = possible.length === 1 ? possible[0] : possible.find(({ when }) => when.detail.constant === true);
  return certain ? only(builder, certain.is) : possible;
}

/** The value, given that its kind passes a test. */
export function narrowed(builder: Builder, value: JsValue, keeps: (simple: Simple) => boolean): JsValue {
  const kept = value.filter(({ is }) => keeps(is));
  return kept.length === value.length ? value : union(builder, kept);
}

/** One IR value from a pure function of each case. */
export function choose(builder: Builder, value: JsValue, type: Type, of: (simple: Simple) => Value): Value {
  if (value.length === 0) return builder.unset(type);
  // Scalars go first, so that the result reads "the element, if it is there, else a constant".
  const cases = [...value].sort((a, b) => Number(isScalar(b.is)) - Number(isScalar(a.is)));
  const last = of(cases.pop()!.is);
  return cases.reduceRight((rest, { when, is }) => builder.select(when, of(is), rest), last);
}

export function where(builder: Builder, value: JsValue, test: (simple: Simple) => boolean): Value {
  const passing = value.filter(({ is }) => test(is));
  if (passing.length === 1 && value.length > 2) return passing[0].when;
  return choose(builder, value, 'bool', (simple) => builder.constant(passing.some(({ is }) => is === simple)));
}

/** A missing element or field reads as `undefined`. */
export function absentAsUndefined(builder: Builder, value: JsValue): JsValue {
  const isMissing = ({ kind }: Simple): boolean => kind === 'absent' || kind === 'undefined';
  if (!value.some(({ is }) => is.kind === 'absent')) return value;
  const present = value.filter(({ is }) => !isMissing(is));
  const missing = value.filter(({ is }) => isMissing(is)).map(({ when }) => when);
  return union(builder, [...present, { when: missing.reduce((a, b) => builder.or(a, b)), is: UNDEFINED }]);
}
