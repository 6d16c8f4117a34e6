/** Strings that are not known at compile time are runs of UTF-16 units. The library does the rest with these steps. */
import type * as ES from 'estree';
import { ELEMENTS } from '../elements';
import { constantOf, type Value } from '../ir/ir';
import { restrict, type Context } from './context';
import { LOCAL_CAPACITY } from './findings';
import { callLibrary } from './library';
import { inBounds, load, plus, store } from './memory';
import { isPrimitive, isString, literal, only, type JsValue, type Simple, type Text } from './values';

const LONGEST_FOLDED = 16;
/** Code that uses a string is compiled for each of its kinds. With more than this, a copy of one kind serves better. */
const MOST_UNCOPIED_KINDS = 4;

export function lengthOfText({ builder }: Context, string: Simple): Value {
  return string.kind === 'string' ? builder.constant(string.text.length) : (string as Text).length;
}

export function textOf(cx: Context, string: Simple): Text {
  if (string.kind !== 'string') return string as Text;
  return {
    kind: 'text',
    array: cx.world.units(string.text),
    offset: cx.builder.constant(0),
    length: lengthOfText(cx, string),
  };
}

/** The index must be within the string wherever the guard holds. */
export function unitAt(cx: Context, node: ES.Node, string: Simple, index: Value, guard?: Value): Value {
  const at = constantOf(index);
  if (string.kind === 'string' && at !== undefined) return cx.builder.constant(string.text.charCodeAt(at as number));
  const { array, offset } = textOf(cx, string);
  return load(cx, node, array, plus(cx, offset, index), guard);
}

/** With a guard and no branch, as for a typed array, so that the load can be shared, moved and merged. */
export function unitOrNaN(cx: Context, node: ES.Node, string: Simple, index: Value): Value {
  if (string.kind === 'string' && index.op === 'constant') return unitAt(cx, node, string, index);
  const isPresent = inBounds(cx, index, lengthOfText(cx, string));
  return cx.builder.select(isPresent, unitAt(cx, node, string, index, isPresent), cx.builder.constant(NaN));
}

/** A string that starts as `prefix` does, and has room for `extra` more units. The newest string grows in place. */
export function extend(cx: Context, node: ES.Node, prefix: Simple, extra: Value): JsValue {
  const { builder, flow, item } = cx;
  const array = cx.findings.memory('units', ELEMENTS.Uint16Array, { scope: 'lane' });
  const kept = lengthOfText(cx, prefix);
  const length = builder.binary('add', kept, extra);
  const take = (amount: Value): Value => {
    const offset = item.take('units', amount);
    flow.guess(builder.compare('lt', builder.constant(LOCAL_CAPACITY), builder.binary('add', offset, amount)));
    return offset;
  };
  const copy = (): JsValue => {
    const offset = take(length);
    if (constantOf(kept) !== 0)
      flow.count(
        () => kept,
        (k) => store(cx, node, array, plus(cx, offset, k), unitAt(cx, node, prefix, k)),
      );
    return only(builder, { kind: 'text', array, offset, length });
  };
  if (prefix.kind !== 'text' || prefix.array !== array) return copy();
  const isNewest = builder.compare(
    'eq',
    builder.binary('add', prefix.offset, kept),
    item.take('units', builder.constant(0)),
  );
  const grow = (): JsValue => {
    take(extra);
    return only(builder, { ...prefix, length });
  };
  return flow.when(isNewest, grow, copy);
}

export function toText(cx: Context, node: ES.Node, value: JsValue): JsValue {
  const { builder, flow } = cx;
  const primitives = restrict(cx, node, value, (is) => !isPrimitive(is) && 'turns an object into a string');
  return flow.split(primitives, (simple) => {
    if (isString(simple)) return only(builder, simple);
    if (!('value' in simple)) return literal(builder, simple.kind);
    if (simple.value.op === 'constant') return literal(builder, String(constantOf(simple.value)));
    if (simple.kind === 'boolean')
      return flow.when(
        simple.value,
        () => literal(builder, 'true'),
        () => literal(builder, 'false'),
      );
    return callLibrary(cx, node, simple.kind === 'number' ? 'numberToText' : 'bigIntToText', [only(builder, simple)]);
  });
}

/** The text of a value that can be only one string. */
function constantText([first, ...others]: JsValue): string | undefined {
  return others.length === 0 && first?.is.kind === 'string' ? first.is.text : undefined;
}

/** Folds only single constants: the pairs of several would multiply, and a loop that appends would never settle. */
export function concatenate(cx: Context, node: ES.Node, left: JsValue, right: JsValue): JsValue {
  const [first, second] = [toText(cx, node, left), toText(cx, node, right)];
  const [a, b] = [constantText(first), constantText(second)];
  if (a !== undefined && b !== undefined && a.length + b.length <= LONGEST_FOLDED) return literal(cx.builder, a + b);
  if (a === '' && second.length <= MOST_UNCOPIED_KINDS) return second;
  if (b === '' && first.length <= MOST_UNCOPIED_KINDS) return first;
  return callLibrary(cx, node, 'concatenate', [first, second]);
}
