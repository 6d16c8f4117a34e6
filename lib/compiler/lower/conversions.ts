/** ECMAScript's type conversions. */
import type * as ES from 'estree';
import type { Element } from '../elements';
import type { Value } from '../ir/ir';
import { known, placeOf, restrict, type Context } from './context';
import {
  choose,
  isNullish,
  isPrimitive,
  isScalar,
  narrowed,
  NEVER,
  partsOf,
  scalar,
  where,
  type JsValue,
  type Scalar,
  type Simple,
} from './values';

export function toBoolean(cx: Context, node: ES.Node, value: JsValue): Value {
  const { builder } = cx;
  const isNot = (x: Value, zero: 0 | 0n): Value => builder.not(builder.compare('eq', x, builder.constant(zero)));
  return choose(builder, known(cx, node, value), 'bool', (simple) => {
    if (simple.kind === 'text') return isNot(simple.length, 0);
    if (!isScalar(simple)) return builder.constant(simple.kind === 'string' ? simple.text !== '' : !isNullish(simple));
    const x = simple.value;
    if (simple.kind === 'boolean') return x;
    return simple.kind === 'bigint' ? isNot(x, 0n) : builder.and(isNot(x, 0), builder.compare('eq', x, x));
  });
}

export function whereNullish(cx: Context, node: ES.Node, value: JsValue): Value {
  return where(cx.builder, known(cx, node, value), isNullish);
}

/** The value, given that it is neither null nor undefined. */
export function withoutNullish({ builder }: Context, value: JsValue): JsValue {
  return narrowed(builder, value, (is) => !isNullish(is));
}

function convertible(cx: Context, node: ES.Node, value: JsValue): JsValue {
  return restrict(cx, node, value, (is) =>
    is.kind === 'text' ? 'parses a string' : !isPrimitive(is) && 'computes with an object',
  );
}

function numberFrom({ builder }: Context, simple: Simple): Value {
  if (simple.kind === 'number') return simple.value;
  if (simple.kind === 'boolean') return builder.select(simple.value, builder.constant(1), builder.constant(0));
  return builder.constant(simple.kind === 'string' ? Number(simple.text) : simple.kind === 'null' ? 0 : NaN);
}

/** Gives at most two cases: a number and a BigInt. */
export function toNumeric(cx: Context, node: ES.Node, given: JsValue): JsValue {
  const { builder } = cx;
  const value = convertible(cx, node, given);
  const big = value.find(({ is }) => is.kind === 'bigint');
  const others = value.filter((held) => held !== big);
  if (others.length === 0) return value;
  const number = choose(builder, others, 'number', (simple) => numberFrom(cx, simple));
  return big ? [big, { when: builder.not(big.when), is: { kind: 'number', value: number } }] : scalar(builder, number);
}

/** Throws a TypeError for a BigInt. */
export function toNumber(cx: Context, node: ES.Node, given: JsValue): Value {
  const value = convertible(cx, node, given);
  const big = value.find(({ is }) => is.kind === 'bigint');
  if (big) cx.flow.throw(placeOf(cx, node), big.when);
  const others = value.filter((held) => held !== big);
  return choose(cx.builder, others, 'number', (simple) => numberFrom(cx, simple));
}

/** Throws a TypeError for a number, null or undefined. */
export function toBigInt(cx: Context, node: ES.Node, given: JsValue): Value {
  const { builder } = cx;
  const value = restrict(cx, node, convertible(cx, node, given), ({ kind }) => kind === 'string' && 'parses a string');
  const converts = ({ kind }: Simple): boolean => kind === 'bigint' || kind === 'boolean';
  for (const held of value) if (!converts(held.is)) cx.flow.throw(placeOf(cx, node), held.when, partsOf([held]));
  const rest = value.filter(({ is }) => converts(is));
  return choose(builder, rest, 'bigint', (simple) => {
    const x = (simple as Scalar).value;
    return x.type === 'bigint' ? x : builder.select(x, builder.constant(1n), builder.constant(0n));
  });
}

/** Lowers `use` for the number and for the BigInt that a value may convert to. */
export function withNumeric(cx: Context, node: ES.Node, value: JsValue, use: (x: Value) => JsValue): JsValue {
  return cx.flow.split(toNumeric(cx, node, value), (simple) => (isScalar(simple) ? use(simple.value) : NEVER));
}

/** What a store to a typed array takes. The store itself drops an integer's high bits. */
export function storedForm(cx: Context, node: ES.Node, element: Element, value: JsValue): Value {
  if (element.kind === 'bigint') return toBigInt(cx, node, value);
  const number = toNumber(cx, node, value);
  if (element.kind === 'float') return element.bytes === 4 ? cx.builder.unary('fround', number) : number;
  return cx.builder.unary(element.kind === 'clamped' ? 'toClampedByte' : 'toInt32', number);
}

/** What a typed array would give back. */
export function elementForm(cx: Context, node: ES.Node, element: Element, value: JsValue): Value {
  const { builder } = cx;
  const { kind, bytes, signed } = element;
  const stored = storedForm(cx, node, element, value);
  if (kind === 'bigint') return builder.value(signed ? 'asIntN' : 'asUintN', kind, [stored], { bits: 64 });
  if (kind !== 'integer') return stored;
  const spare = builder.constant(32 - 8 * bytes);
  return builder.binary(signed ? 'shr' : 'ushr', builder.binary('shl', stored, spare), spare);
}
