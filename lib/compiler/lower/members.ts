/** Reads and writes of properties and elements. */
import type * as ES from 'estree';
import { constantOf, type Value } from '../ir/ir';
import type { ArrayShape, Reference } from '../world';
import { placeOf, throwAt, unsupported, type Context } from './context';
import { toBigInt, toNumber } from './conversions';
import { isNullish, isScalar, NEVER, UNDEFINED, union, type JsValue, type Simple } from './values';
import { fromShape } from './variables';

function nameOf(cx: Context, node: ES.Node, key: Simple): string {
  if (key.kind === 'string') return key.text;
  if (isNullish(key)) return key.kind;
  if (isScalar(key) && key.value.op === 'constant') return String(constantOf(key.value));
  throw unsupported(cx, node, 'indexes something other than a typed array', 'keep the data in a typed array');
}

function readProperty(cx: Context, node: ES.Node, owner: Simple & { reference: Reference }, name: string): JsValue {
  const property = cx.world.property(owner.reference, name);
  if (property.kind !== 'accessor') return fromShape(cx, node, property);
  const getter = fromShape(cx, node, property.getter);
  return cx.flow.split(getter, (callee) => cx.invoke(cx, { node, callee, receiver: owner, args: [] }));
}

function inBounds({ builder }: Context, array: ArrayShape, index: Value): Value {
  return builder.value('inBounds', 'bool', [index, builder.input(array.lengthSlot)]);
}

function readElement(cx: Context, array: ArrayShape, index: Value, wanted: Value, node: ES.Node): JsValue {
  const { builder } = cx;
  const present = builder.and(wanted, inBounds(cx, array, index));
  const kind = array.element.kind === 'bigint' ? 'bigint' : 'number';
  const value = builder.value('load', kind, [index, present], { array, place: placeOf(cx, node) });
  return union(builder, [
    { when: present, is: { kind, value } },
    { when: builder.not(present), is: UNDEFINED },
  ]);
}

/** A BigInt key names the same element as the number that it rounds to, if it names any. */
function indexFrom({ builder }: Context, key: Simple): Value | undefined {
  if (key.kind === 'bigint') return builder.value('toNumber', 'number', [key.value]);
  return key.kind === 'number' ? key.value : undefined;
}

function readFromArray(cx: Context, node: ES.Node, array: ArrayShape, key: JsValue): JsValue {
  // `a[b[i]]` may read the property "undefined". If there is none, that is one more way to miss.
  const numeric = key.find(({ is }) => is.kind === 'number');
  const misses = ({ is }: JsValue[number]): boolean =>
    is === numeric?.is || (isNullish(is) && readProperty(cx, node, array, is.kind).every((v) => v.is === UNDEFINED));
  if (numeric && key.every(misses)) return readElement(cx, array, indexFrom(cx, numeric.is)!, numeric.when, node);

  return cx.flow.split(key, (simple) => {
    const index = indexFrom(cx, simple);
    if (index) return readElement(cx, array, index, cx.builder.constant(true), node);
    const name = nameOf(cx, node, simple);
    if (String(Number(name)) === name) throw unsupported(cx, node, 'has a string for an index', 'use a number');
    return readProperty(cx, node, array, name);
  });
}

export function readMember(cx: Context, node: ES.Node, owner: Simple, key: JsValue): JsValue {
  if (isNullish(owner)) return throwAt(cx, node, key);
  if (owner.kind === 'array') return readFromArray(cx, node, owner, key);
  if (!('reference' in owner)) throw unsupported(cx, node, `reads a property of a ${owner.kind}`);
  return cx.flow.split(key, (simple) => readProperty(cx, node, owner, nameOf(cx, node, simple)));
}

function storedForm(cx: Context, node: ES.Node, { element }: ArrayShape, value: JsValue): Value {
  if (element.kind === 'bigint') return toBigInt(cx, node, value);
  const number = toNumber(cx, node, value);
  if (element.kind === 'float') return element.bytes === 4 ? cx.builder.unary('fround', number) : number;
  return cx.builder.unary(element.kind === 'clamped' ? 'toClampedByte' : 'toInt32', number);
}

export function writeMember(cx: Context, node: ES.Node, owner: Simple, key: JsValue, value: JsValue): JsValue {
  const { builder } = cx;
  if (isNullish(owner)) return throwAt(cx, node, key);
  if (owner.kind !== 'array' || !key.some(({ is }) => is.kind === 'number' || is.kind === 'bigint')) {
    throw unsupported(cx, node, 'is not an element of a typed array', 'keep the results in a typed array');
  }
  const place = placeOf(cx, node);
  const stored = (): Value => storedForm(cx, node, owner, value);
  return cx.flow.split(key, (simple) => {
    const index = indexFrom(cx, simple);
    // Any other key makes a property of the array, which later items could read.
    if (!index) builder.bail('opaque', undefined, [], place);
    else builder.store({ array: owner, index, values: [stored()], guard: inBounds(cx, owner, index), place });
    return NEVER;
  });
}
