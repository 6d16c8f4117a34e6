/** The unary and binary operators that always evaluate their operands. */
import type * as ES from 'estree';
import { constantOf, type Op, type Value } from '../ir/ir';
import { SELF_NAME } from '../world';
import { known, placeOf, throwAt, unsupported, type Context } from './context';
import { toBigInt, toBoolean, toNumber, toNumeric, withNumeric } from './conversions';
import { callLibrary } from './library';
import { prototypeOfLiteral } from './locals';
import { power } from './maths';
import { hasMember, lookUp, prototypeOf, prototypesOf, readProperty } from './members';
import { intrinsic } from './shapes';
import { concatenate } from './strings';
import { readColumn } from './tables';
import {
  ABSENT,
  choose,
  isCallable,
  isNullish,
  isPrimitive,
  isScalar,
  isString,
  kindOf,
  literal,
  MISSING_THIS,
  narrowed,
  NEVER,
  numberIn,
  only,
  scalar,
  where,
  type JsValue,
  type Scalar,
  type Simple,
} from './values';

const ARITHMETIC: Partial<Record<string, Op>> = { '+': 'add', '-': 'sub', '*': 'mul', '/': 'div', '%': 'rem' };
const BITWISE: Partial<Record<string, Op>> = {
  '&': 'and',
  '|': 'or',
  '^': 'xor',
  '<<': 'shl',
  '>>': 'shr',
  '>>>': 'ushr',
};

type Comparison = 'lt' | 'le' | 'eq';

function onNumbers(cx: Context, node: ES.Node, operator: string, a: Value, b: Value): JsValue {
  const { builder } = cx;
  const bitwise = BITWISE[operator];
  if (bitwise)
    return scalar(builder, builder.binary(bitwise, builder.unary('toInt32', a), builder.unary('toInt32', b)));
  const arithmetic = ARITHMETIC[operator];
  if (arithmetic) return scalar(builder, builder.binary(arithmetic, a, b));
  return scalar(builder, power(cx, node, a, b));
}

function onBigInts(cx: Context, node: ES.Node, operator: string, a: Value, b: Value): JsValue {
  const { builder } = cx;
  if (operator === '>>>') return throwAt(cx, node);
  if (operator === '**') return scalar(builder, bigPower(cx, node, a, b));
  if (operator === '/' || operator === '%') {
    cx.flow.throw(placeOf(cx, node), builder.compare('eq', b, builder.constant(0n)));
  }
  return scalar(
    builder,
    builder.binary(operator === '/' ? 'quot' : (ARITHMETIC[operator] ?? BITWISE[operator])!, a, b),
  );
}

const HIGHEST_UNROLLED_POWER = 256n;

function bigPower(cx: Context, node: ES.Node, base: Value, exponent: Value): Value {
  const { builder } = cx;
  const count = constantOf(exponent) as bigint | undefined;
  if (count === undefined || count < 0n || count > HIGHEST_UNROLLED_POWER) {
    const operands = [base, exponent].map((operand) => scalar(builder, operand));
    return toBigInt(cx, node, callLibrary(cx, node, 'bigIntPower', operands));
  }
  let product = builder.constant(1n);
  for (const digit of count.toString(2)) {
    product = builder.binary('mul', product, product);
    if (digit === '1') product = builder.binary('mul', product, base);
  }
  return product;
}

/** Compares two numeric values by their mathematical values. */
function compareNumeric(cx: Context, op: Comparison, a: Value, b: Value): Value {
  const { builder } = cx;
  if (a.type === b.type) return builder.compare(op, a, b);
  const exactly = (): Value => {
    const [x, y] = [a, b].map((v) => (v.type === 'bigint' ? v : builder.value('toBigInt', 'bigint', [v])));
    return builder.compare(op, x, y);
  };
  if (Number.isInteger(constantOf(a.type === 'number' ? a : b))) return exactly();

  // Rounding keeps order, so only a tie needs the exact comparison, and then the number is an integer.
  const [x, y] = [a, b].map((v) => (v.type === 'number' ? v : builder.value('toNumber', 'number', [v])));
  const rounded = builder.compare(op, x, y);
  const result = builder.block((end) => {
    builder.break(end, builder.not(builder.compare('eq', x, y)), [rounded]);
    return [exactly()];
  });
  return result?.[0] ?? rounded;
}

function relateNumeric(cx: Context, node: ES.Node, op: Comparison, left: JsValue, right: JsValue): Value {
  const [a, b] = [toNumeric(cx, node, left), toNumeric(cx, node, right)];
  const { builder } = cx;
  return choose(builder, a, 'bool', (x) =>
    choose(builder, b, 'bool', (y) => compareNumeric(cx, op, (x as Scalar).value, (y as Scalar).value)),
  );
}

/** Lowers a test for each pair of kinds, each under its own branch. */
function testPairs(cx: Context, left: JsValue, right: JsValue, test: (a: Simple, b: Simple) => Value): Value {
  const { builder, flow } = cx;
  const [result] = flow.split(left, (a) => flow.split(right, (b) => scalar(builder, test(a, b))));
  return result ? (result.is as Scalar).value : builder.constant(false);
}

function compareStrings(cx: Context, node: ES.Node, op: Comparison, a: Simple, b: Simple): Value {
  const { builder } = cx;
  if (a.kind === 'string' && b.kind === 'string') {
    return builder.constant(op === 'eq' ? a.text === b.text : op === 'lt' ? a.text < b.text : a.text <= b.text);
  }
  const order = callLibrary(cx, node, op === 'eq' ? 'textsDiffer' : 'compareTexts', [
    only(builder, a),
    only(builder, b),
  ]);
  return builder.compare(op, numberIn(order, builder), builder.constant(0));
}

function relate(cx: Context, node: ES.Node, op: Comparison, left: JsValue, right: JsValue): Value {
  const mayBeString = (value: JsValue): boolean => value.some(({ is }) => isString(is));
  if (!mayBeString(left) && !mayBeString(right)) return relateNumeric(cx, node, op, left, right);
  return testPairs(cx, left, right, (a, b) => {
    if (isString(a) && isString(b)) return compareStrings(cx, node, op, a, b);
    if (a.kind === 'bigint' || b.kind === 'bigint') throw unsupported(cx, node, 'compares a BigInt with a string');
    return relateNumeric(cx, node, op, only(cx.builder, a), only(cx.builder, b));
  });
}

/** Two names for what may be one object, with no way to tell here. */
function mayBeTwins(a: Simple, b: Simple): boolean {
  if (a.kind === 'local' && b.kind === 'local') return a !== b && (!!a.isCopy || !!b.isCopy);
  if (a.kind === 'view' && b.kind === 'view') return true;
  const isOutside = (simple: Simple): boolean =>
    simple.kind === 'row' || simple.kind === 'object' || simple.kind === 'array';
  return isOutside(a) && isOutside(b) && kindOf(a) !== kindOf(b) && (a.kind === 'row' || b.kind === 'row');
}

function areTwins(cx: Context, node: ES.Node, a: Simple, b: Simple): Value {
  if (a.kind === 'row' && 'reference' in b) {
    const key = { name: SELF_NAME, owner: b.reference, declaration: String(b.reference) };
    return where(cx.builder, readColumn(cx, node, a, key), (is) => is !== ABSENT);
  }
  if (a.kind === 'row' && b.kind === 'row' && prototypeOf(cx, node, a) !== prototypeOf(cx, node, b))
    return cx.builder.constant(false);
  throw unsupported(cx, node, 'compares objects that are reached in different ways', 'compare their indices');
}

function areSame(cx: Context, node: ES.Node, a: Simple, b: Simple): Value {
  const { builder } = cx;
  if (isString(a) && isString(b)) return compareStrings(cx, node, 'eq', a, b);
  if (mayBeTwins(a, b)) return a.kind === 'row' ? areTwins(cx, node, a, b) : areTwins(cx, node, b, a);
  if (kindOf(a) !== kindOf(b) || !('value' in a && 'value' in b)) return builder.constant(kindOf(a) === kindOf(b));
  if (a.kind === 'row') a.table.needsIdentity = true;
  return a.kind === 'boolean'
    ? builder.select(a.value, b.value, builder.not(b.value))
    : builder.compare('eq', a.value, b.value);
}

function areLooselyEqual(cx: Context, node: ES.Node, a: Simple, b: Simple): Value {
  if (isNullish(a) || isNullish(b)) return cx.builder.constant(isNullish(a) && isNullish(b));
  if (a.kind === b.kind || (!isPrimitive(a) && !isPrimitive(b))) return areSame(cx, node, a, b);
  return relate(cx, node, 'eq', only(cx.builder, a), only(cx.builder, b));
}

export function areEqual(cx: Context, node: ES.Node, first: JsValue, second: JsValue, strictly: boolean): Value {
  const { builder } = cx;
  const [left, right] = [known(cx, node, first), known(cx, node, second)];
  const test = (a: Simple, b: Simple): Value => (strictly ? areSame : areLooselyEqual)(cx, node, a, b);
  const isSimple = (a: Simple, b: Simple): boolean =>
    isNullish(a) ||
    isNullish(b) ||
    (isScalar(a) && isScalar(b)) ||
    (strictly && a.kind !== 'text' && b.kind !== 'text' && !mayBeTwins(a, b));
  if (!left.every((a) => right.every((b) => isSimple(a.is, b.is)))) return testPairs(cx, left, right, test);
  return choose(builder, left, 'bool', (a) => choose(builder, right, 'bool', (b) => test(a, b)));
}

function isInstance(cx: Context, node: ES.Node, value: Simple, type: Simple): boolean {
  const test =
    'reference' in type && isCallable(type) ? lookUp(cx, node, type, Symbol.hasInstance)?.property : undefined;
  const [prototype, ...others] = test ? readProperty(cx, node, type, 'prototype') : [];
  if (
    test?.kind !== 'builtin' ||
    test.name !== 'Function.prototype.hasInstance' ||
    others.length > 0 ||
    prototype?.is.kind !== 'object'
  ) {
    throw unsupported(cx, node, 'does not test for an ordinary class');
  }
  return !isPrimitive(value) && prototypesOf(cx, node, value).includes(prototype.is);
}

/** `this instanceof F` is how a constructor finds that it was called without `new`, in either mode. */
function isPlainCall(cx: Context, node: ES.Node, self: JsValue, type: Simple): boolean {
  if (node.type !== 'BinaryExpression' || node.left.type !== 'ThisExpression') return false;
  const { world } = cx;
  const isOurs = (): boolean => prototypeOfLiteral(cx, node, 'Object') === world.intrinsic('Object.prototype');
  return (
    self.every(({ is }) => is === MISSING_THIS) &&
    isOurs() &&
    !isInstance(cx, node, intrinsic(cx, node, 'globalThis'), type)
  );
}

function arithmetic(cx: Context, node: ES.Node, operator: string, left: JsValue, right: JsValue): JsValue {
  return withNumeric(cx, node, left, (a) =>
    withNumeric(cx, node, right, (b) => {
      if (a.type !== b.type) return throwAt(cx, node);
      return (a.type === 'number' ? onNumbers : onBigInts)(cx, node, operator, a, b);
    }),
  );
}

/** Calls the `valueOf` of objects that have one written in JavaScript. Other objects are left as they are. */
function viaValueOf(cx: Context, node: ES.Node, value: JsValue): JsValue {
  const isObject = ({ kind }: Simple): boolean => kind === 'local' || kind === 'object';
  if (!value.some(({ is }) => isObject(is))) return value;
  return cx.flow.split(value, (receiver) => {
    const isOrdinary =
      isObject(receiver) && readProperty(cx, node, receiver, Symbol.toPrimitive).every(({ is }) => isNullish(is));
    if (!isOrdinary) return only(cx.builder, receiver);
    return readProperty(cx, node, receiver, 'valueOf', (methods, home) =>
      cx.flow.split(methods, (callee) =>
        callee.kind === 'function' || callee.kind === 'closure'
          ? cx.invoke(cx, { node, callee, receiver, args: [], home })
          : only(cx.builder, receiver),
      ),
    );
  });
}

function addition(cx: Context, node: ES.Node, left: JsValue, right: JsValue): JsValue {
  const { builder, flow } = cx;
  if (left.length === 0 || right.length === 0) return NEVER;
  const joins = builder.or(where(builder, left, isString), where(builder, right, isString));
  const others = (value: JsValue): JsValue => narrowed(builder, value, (is) => !isString(is));
  return flow.when(
    joins,
    () => concatenate(cx, node, left, right),
    () => arithmetic(cx, node, '+', others(left), others(right)),
  );
}

export function binaryOperator(cx: Context, node: ES.Node, operator: string, left: JsValue, right: JsValue): JsValue {
  const { builder } = cx;
  switch (operator) {
    case '===':
    case '==':
      return scalar(builder, areEqual(cx, node, left, right, operator === '==='));
    case '!==':
    case '!=':
      return scalar(builder, builder.not(areEqual(cx, node, left, right, operator === '!==')));
    case '<':
    case '<=':
      return scalar(builder, relate(cx, node, operator === '<' ? 'lt' : 'le', left, right));
    case '>':
    case '>=':
      return scalar(builder, relate(cx, node, operator === '>' ? 'lt' : 'le', right, left));
    case 'in':
      return cx.flow.split(known(cx, node, left), (key) =>
        cx.flow.split(known(cx, node, right), (owner) =>
          isPrimitive(owner)
            ? throwAt(cx, node, [...left, ...right])
            : scalar(builder, hasMember(cx, node, owner, key)),
        ),
      );
    case 'instanceof':
      return cx.flow.split(known(cx, node, right), (type) =>
        scalar(
          builder,
          isPlainCall(cx, node, left, type)
            ? builder.constant(false)
            : where(builder, known(cx, node, left), (value) => isInstance(cx, node, value, type)),
        ),
      );
    default:
      return operator === '+'
        ? addition(cx, node, left, right)
        : arithmetic(cx, node, operator, viaValueOf(cx, node, left), viaValueOf(cx, node, right));
  }
}

function typeName(simple: Simple): string {
  if (isCallable(simple)) return 'function';
  return isString(simple) ? 'string' : isScalar(simple) || simple.kind === 'undefined' ? simple.kind : 'object';
}

export function unaryOperator(cx: Context, node: ES.UnaryExpression, operand: JsValue): JsValue {
  const { builder } = cx;
  switch (node.operator) {
    case '!':
      return scalar(builder, builder.not(toBoolean(cx, node, operand)));
    case '+':
      return scalar(builder, toNumber(cx, node, viaValueOf(cx, node, operand)));
    case '-':
      return withNumeric(cx, node, viaValueOf(cx, node, operand), (x) => scalar(builder, builder.unary('neg', x)));
    case '~':
      return withNumeric(cx, node, operand, (x) =>
        binaryOperator(cx, node, '^', scalar(builder, x), literal(builder, x.type === 'bigint' ? -1n : -1)),
      );
    case 'typeof': {
      // The cases keep their conditions, so that a test of the name tells the analyses which one holds.
      const value = known(cx, node, operand);
      return [...new Set(value.map(({ is }) => typeName(is)))].map((text) => ({
        when: where(builder, value, (is) => typeName(is) === text),
        is: { kind: 'string', text },
      }));
    }
    case 'void':
      return literal(builder, undefined);
    case 'delete':
      throw unsupported(cx, node, 'deletes a property');
  }
}
