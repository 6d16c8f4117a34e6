/** The left-hand sides of declarations, parameters and assignments. */
import type * as ES from 'estree';
import { known, placeOf, unsupported, type Context } from './context';
import { whereNullish } from './conversions';
import { elementsOfSequence, iterate } from './iteration';
import { copyProperties, fixedKey, keyOf } from './literals';
import { makeArray, makeObject, prototypeOfLiteral } from './locals';
import { readMember, writeMember } from './members';
import { narrowed, only, UNDEFINED, where, type JsValue } from './values';
import { assignVariable, initialiseVariable, readVariable } from './variables';

/** A variable or member whose own parts have been evaluated. */
export interface Assignable {
  read(): JsValue;
  write(value: JsValue): void;
}

export function assignable(cx: Context, node: ES.Node): Assignable {
  if (node.type === 'Identifier') {
    return { read: () => readVariable(cx, node), write: (value) => assignVariable(cx, node, value) };
  }
  if (node.type !== 'MemberExpression' || node.object.type === 'Super') {
    throw unsupported(cx, node, 'cannot be assigned to in a compiled loop');
  }
  const owners = known(cx, node, cx.evaluate(cx, node.object));
  const key = keyOf(cx, node.property, node.computed);
  return {
    read: () => cx.flow.split(owners, (owner) => readMember(cx, node, owner, key)),
    write: (value) => void cx.flow.split(owners, (owner) => writeMember(cx, node, owner, key, value)),
  };
}

function withDefault(cx: Context, node: ES.AssignmentPattern, given: JsValue): JsValue {
  const value = known(cx, node, given);
  if (value.length === 0) return value;
  const isMissing = where(cx.builder, value, (is) => is === UNDEFINED);
  const present = (): JsValue => narrowed(cx.builder, value, (is) => is !== UNDEFINED);
  return cx.flow.when(isMissing, () => cx.evaluate(cx, node.right), present);
}

function bindElements(cx: Context, pattern: ES.ArrayPattern, declares: boolean, value: JsValue): void {
  iterate(cx, pattern, value, (sequence, list) =>
    pattern.elements.forEach((element, k) => {
      if (element?.type === 'RestElement') {
        const rest = (): JsValue[] => elementsOfSequence(cx, element, sequence, list).slice(k);
        bindPattern(cx, element.argument, declares, () => only(cx.builder, makeArray(cx, element, rest())));
      } else if (element && cx.builder.reachable) {
        bindPattern(cx, element, declares, () => sequence.at(cx.builder.constant(k)));
      }
    }),
  );
}

/** `declares` ends the variables' dead zones, where an assignment would check them. */
export function bindPattern(cx: Context, pattern: ES.Pattern, declares: boolean, getValue: () => JsValue): void {
  switch (pattern.type) {
    case 'AssignmentPattern':
      return bindPattern(cx, pattern.left, declares, () => withDefault(cx, pattern, getValue()));
    case 'ObjectPattern': {
      const owners = known(cx, pattern, getValue());
      cx.flow.throw(placeOf(cx, pattern), whereNullish(cx, pattern, owners));
      for (const property of pattern.properties) {
        if (property.type === 'RestElement') {
          const taken = pattern.properties.filter((other) => other.type === 'Property');
          if (taken.some(({ computed }) => computed)) throw unsupported(cx, property, 'follows a computed key');
          const rest = makeObject(cx, property, prototypeOfLiteral(cx, property, 'Object'));
          copyProperties(
            cx,
            property,
            owners,
            rest,
            taken.map((other) => fixedKey(cx, other)),
          );
          return bindPattern(cx, property.argument, declares, () => only(cx.builder, rest));
        }
        const key = keyOf(cx, property.key, property.computed);
        const read = (): JsValue => cx.flow.split(owners, (owner) => readMember(cx, property, owner, key));
        bindPattern(cx, property.value, declares, read);
      }
      return;
    }
    case 'ArrayPattern':
      return bindElements(cx, pattern, declares, getValue());
    default:
      if (declares && pattern.type === 'Identifier') initialiseVariable(cx, pattern, getValue());
      else assignable(cx, pattern).write(getValue());
  }
}
