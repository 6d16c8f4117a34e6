/** ECMAScript's type conversions. */
import type * as ES from 'estree';
import type { Value } from '../ir/ir';
import { placeOf, unsupported, type Context } from './context';
import { choose, isNullish, isScalar, NEVER, partsOf, scalar, union, type JsValue, type Simple } from './values';

export function toBoolean({ builder }: Context, value: JsValue): Value {
  return choose(builder, value, 'bool', (simple) => {
    if (!isScalar(simple)) return builder.constant(simple.kind === 'string' ? simple.text !== '' : !isNullish(simple));
    const x = simple.value;
    if (simple.kind === 'boolean') return x;
    if (simple.kind === 'bigint') return builder.not(builder.compare('eq', x, builder.constant(0n)));
    return builder.and(builder.not(builder.compare('eq', x, builder.constant(0))), builder.compare('eq', x, x));
  });
}

export function whereNullish({ builder }: Context, value: JsValue): Value {
  return choose(builder, value, 'bool', (simple) => builder.constant(isNullish(simple)));
}

/** The value, given that it is neither null nor undefined. */
export function withoutNullish({ builder }: Context, value: JsValue): JsValue {
  return union(
    builder,
    value.filter(({ is }) => !isNullish(is)),
  );
}

function numberFrom(cx: Context, node: ES.Node, simple: Simple): Value {
  const { builder } = cx;
  if (simple.kind === 'number') return simple.value;
  if (simple.kind === 'boolean') return builder.select(simple.value, builder.constant(1), builder.constant(0));
  if (isNullish(simple)) return builder.constant(simple.kind === 'null' ? 0 : NaN);
  throw unsupported(cx, node, `computes with ${simple.kind === 'string' ? 'a string' : 'an object'}`);
}

/** Gives at most two cases: a number and a BigInt. */
export function toNumeric(cx: Context, node: ES.Node, value: JsValue): JsValue {
  const { builder } = cx;
  const big = value.find(({ is }) => is.kind === 'bigint');
  const others = value.filter((held) => held !== big);
  if (others.length === 0) return value;
  const number = choose(builder, others, 'number', (simple) => numberFrom(cx, node, simple));
  return big ? [big, { when: builder.not(big.when), is: { kind: 'number', value: number } }] : scalar(builder, number);
}

/** Throws a TypeError for a BigInt. */
export function toNumber(cx: Context, node: ES.Node, value: JsValue): Value {
  const big = value.find(({ is }) => is.kind === 'bigint');
  if (big) cx.flow.throw(placeOf(cx, node), big.when);
  const others = value.filter((held) => held !== big);
  return choose(cx.builder, others, 'number', (simple) => numberFrom(cx, node, simple));
}

/** Throws a TypeError for a number, null or undefined. */
export function toBigInt(cx: Context, node: ES.Node, value: JsValue): Value {
  const { builder } = cx;
  const converts = ({ kind }: Simple): boolean => kind === 'bigint' || kind === 'boolean';
  for (const { when, is } of value) {
    if (converts(is)) continue;
    // Refuses strings and objects, which might convert.
    numberFrom(cx, node, is);
    cx.flow.throw(placeOf(cx, node), when, partsOf([{ when, is }]));
  }
  const rest = value.filter(({ is }) => converts(is));
  return choose(builder, rest, 'bigint', (simple) => {
    const { value: x } = simple as Extract<Simple, { value: Value }>;
    return x.type === 'bigint' ? x : builder.select(x, builder.constant(1n), builder.constant(0n));
  });
}

/** Lowers `use` for the number and for the BigInt that a value may convert to. */
export function withNumeric(cx: Context, node: ES.Node, value: JsValue, use: (x: Value) => JsValue): JsValue {
  return cx.flow.split(toNumeric(cx, node, value), (simple) => (isScalar(simple) ? use(simple.value) : NEVER));
}
