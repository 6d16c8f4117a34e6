/** Object, array and template literals. */
import type * as ES from 'estree';
import { constantOf } from '../ir/ir';
import { RESERVED_KEY, type PrivateKey } from '../world';
import { unsupported, type Context } from './context';
import { evaluateList, forEachElement } from './iteration';
import { forEachProperty } from './keys';
import { lengthOfLocal, writeLocalElement, makeArray, makeObject, prototypeOfLiteral, writeCell } from './locals';
import { concatenate } from './strings';
import { ABSENT, isScalar, literal, only, type JsValue, type Local } from './values';

export function keyOf(cx: Context, key: ES.Expression | ES.PrivateIdentifier, computed: boolean): JsValue | PrivateKey {
  if (key.type === 'PrivateIdentifier') return { name: `#${key.name}`, owner: cx.owner };
  return key.type === 'Identifier' && !computed ? literal(cx.builder, key.name) : cx.evaluate(cx, key);
}

/** A key that is known now. A leading # would be taken for a private name. */
export function fixedKey(cx: Context, node: ES.Property | ES.PropertyDefinition | ES.MethodDefinition): string {
  const key = keyOf(cx, node.key, node.computed);
  if ('name' in key) return key.name;
  const is = key.length === 1 ? key[0].is : ABSENT;
  const name =
    is.kind === 'string' ? is.text : isScalar(is) && is.value.op === 'constant' ? String(constantOf(is.value)) : '#';
  if (RESERVED_KEY.test(name)) throw unsupported(cx, node.key, 'cannot be compiled as a key');
  return name;
}

/** What `...` does in an object literal, or in a pattern. */
export function copyProperties(
  cx: Context,
  node: ES.Node,
  from: JsValue,
  to: Local,
  except: readonly string[] = [],
): void {
  forEachProperty(cx, node, from, (key, read) => except.includes(key) || writeCell(cx, node, to, key, read()));
}

export function objectLiteral(cx: Context, node: ES.ObjectExpression): JsValue {
  const object = makeObject(cx, node, prototypeOfLiteral(cx, node, 'Object'));
  for (const property of node.properties) {
    if (property.type === 'SpreadElement') copyProperties(cx, property, cx.evaluate(cx, property.argument), object);
    else if (property.kind !== 'init') throw unsupported(cx, property, 'defines an accessor', 'use a class');
    else writeCell(cx, property, object, fixedKey(cx, property), cx.evaluate(cx, property.value as ES.Expression));
  }
  return only(cx.builder, object);
}

export function arrayLiteral(cx: Context, node: ES.ArrayExpression): JsValue {
  const { elements } = node;
  const hole = only(cx.builder, ABSENT);
  const firstSpread = elements.findIndex((element) => element?.type === 'SpreadElement');
  const leading = firstSpread < 0 ? elements : elements.slice(0, firstSpread);
  const array = makeArray(cx, node, evaluateList(cx, leading, hole));
  const append = (value: JsValue): void =>
    void (cx.builder.reachable && writeLocalElement(cx, node, array, lengthOfLocal(cx, array), value));
  for (const element of elements.slice(leading.length)) {
    if (element?.type === 'SpreadElement') forEachElement(cx, element, append);
    else append(element ? cx.evaluate(cx, element) : hole);
  }
  return only(cx.builder, array);
}

export function templateLiteral(cx: Context, node: ES.TemplateLiteral): JsValue {
  const piece = (k: number): JsValue => literal(cx.builder, node.quasis[k].value.cooked!);
  return node.expressions.reduce((text, expression, k) => {
    const joined = concatenate(cx, node, text, cx.evaluate(cx, expression));
    return node.quasis[k + 1].value.cooked ? concatenate(cx, node, joined, piece(k + 1)) : joined;
  }, piece(0));
}
