/** Object, array and template literals. */
import type * as ES from 'estree';
import { constantOf } from '../ir/ir';
import { known, unsupported, type Context } from './context';
import { evaluateList } from './iteration';
import { makeArray, makeObject, prototypeOfLiteral, readCell, writeCell } from './locals';
import { keyOf } from './patterns';
import { concatenate } from './strings';
import { ABSENT, isNullish, isScalar, literal, narrowed, only, where, type JsValue, type Local } from './values';

/** A key that is known now. A leading # would be taken for a private name. */
export function fixedKey(cx: Context, node: ES.Property | ES.PropertyDefinition | ES.MethodDefinition): string {
  const key = keyOf(cx, node.key, node.computed);
  if ('name' in key) return key.name;
  const is = key.length === 1 ? key[0].is : ABSENT;
  const name =
    is.kind === 'string' ? is.text : isScalar(is) && is.value.op === 'constant' ? String(constantOf(is.value)) : '#';
  if (name.startsWith('#') || name === '__proto__' || name === 'callee')
    throw unsupported(cx, node.key, 'cannot be compiled as a key');
  return name;
}

function spreadInto(cx: Context, node: ES.SpreadElement, object: Local): void {
  const { builder, flow } = cx;
  flow.split(known(cx, node, cx.evaluate(cx, node.argument)), (source) => {
    if (isNullish(source) || isScalar(source)) return;
    if (source.kind !== 'local' || source.form !== 'Object' || source.isVague) {
      throw unsupported(cx, node, 'spreads an object from outside the loop', 'name the properties to copy');
    }
    for (const key of source.cells.keys()) {
      if (typeof key !== 'string') continue;
      const value = readCell(cx, source, key);
      const copy = (): void =>
        writeCell(
          cx,
          node,
          object,
          key,
          narrowed(builder, value, (is) => is !== ABSENT),
        );
      flow.when(
        where(builder, value, (is) => is !== ABSENT),
        copy,
      );
    }
  });
}

export function objectLiteral(cx: Context, node: ES.ObjectExpression): JsValue {
  const object = makeObject(cx, node, prototypeOfLiteral(cx, node, 'Object'));
  for (const property of node.properties) {
    if (property.type === 'SpreadElement') spreadInto(cx, property, object);
    else if (property.kind !== 'init') throw unsupported(cx, property, 'defines an accessor', 'use a class');
    else writeCell(cx, property, object, fixedKey(cx, property), cx.evaluate(cx, property.value as ES.Expression));
  }
  return only(cx.builder, object);
}

export function arrayLiteral(cx: Context, node: ES.ArrayExpression): JsValue {
  return only(cx.builder, makeArray(cx, node, evaluateList(cx, node.elements, only(cx.builder, ABSENT))));
}

export function templateLiteral(cx: Context, node: ES.TemplateLiteral): JsValue {
  const piece = (k: number): JsValue => literal(cx.builder, node.quasis[k].value.cooked!);
  return node.expressions.reduce((text, expression, k) => {
    const joined = concatenate(cx, node, text, cx.evaluate(cx, expression));
    return node.quasis[k + 1].value.cooked ? concatenate(cx, node, joined, piece(k + 1)) : joined;
  }, piece(0));
}
