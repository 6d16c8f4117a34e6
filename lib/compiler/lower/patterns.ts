/** The left-hand sides of declarations, parameters and assignments. */
import type * as ES from 'estree';
import { placeOf, unsupported, type Context } from './context';
import { whereNullish } from './conversions';
import { readMember, writeMember } from './members';
import { literal, union, type JsValue } from './values';
import { assignVariable, initialiseVariable, readVariable } from './variables';

/** A variable or member whose own parts have been evaluated. */
export interface Assignable {
  read(): JsValue;
  write(value: JsValue): void;
}

export function keyOf(cx: Context, key: ES.Expression | ES.PrivateIdentifier, computed: boolean): JsValue {
  if (key.type === 'PrivateIdentifier') throw unsupported(cx, key, 'is a private name');
  return key.type === 'Identifier' && !computed ? literal(cx.builder, key.name) : cx.evaluate(cx, key);
}

export function assignable(cx: Context, node: ES.Node): Assignable {
  if (node.type === 'Identifier') {
    return { read: () => readVariable(cx, node), write: (value) => assignVariable(cx, node, value) };
  }
  if (node.type !== 'MemberExpression') throw unsupported(cx, node, 'cannot be assigned to in a compiled loop');
  const owners = cx.evaluate(cx, node.object as ES.Expression);
  const key = keyOf(cx, node.property, node.computed);
  return {
    read: () => cx.flow.split(owners, (owner) => readMember(cx, node, owner, key)),
    write: (value) => void cx.flow.split(owners, (owner) => writeMember(cx, node, owner, key, value)),
  };
}

function withDefault(cx: Context, value: JsValue, fallback: ES.Expression): JsValue {
  const missing = value.find(({ is }) => is.kind === 'undefined');
  if (!missing) return value;
  const given = value.filter((held) => held !== missing);
  return cx.flow.when(
    missing.when,
    () => cx.evaluate(cx, fallback),
    () => union(cx.builder, given),
  );
}

/** `declares` ends the variables' dead zones, where an assignment would check them. */
export function bindPattern(cx: Context, pattern: ES.Pattern, declares: boolean, getValue: () => JsValue): void {
  switch (pattern.type) {
    case 'AssignmentPattern':
      return bindPattern(cx, pattern.left, declares, () => withDefault(cx, getValue(), pattern.right));
    case 'ObjectPattern': {
      const owners = getValue();
      cx.flow.throw(placeOf(cx, pattern), whereNullish(cx, owners));
      for (const property of pattern.properties) {
        if (property.type === 'RestElement') throw unsupported(cx, property, 'makes an object');
        const key = keyOf(cx, property.key, property.computed);
        const read = (): JsValue => cx.flow.split(owners, (owner) => readMember(cx, property, owner, key));
        bindPattern(cx, property.value, declares, read);
      }
      return;
    }
    case 'ArrayPattern':
    case 'RestElement':
      throw unsupported(cx, pattern, 'iterates over or makes a plain array', 'use one variable for each value');
    default:
      if (declares && pattern.type === 'Identifier') initialiseVariable(cx, pattern, getValue());
      else assignable(cx, pattern).write(getValue());
  }
}
