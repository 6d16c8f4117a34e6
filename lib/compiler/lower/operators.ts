/** The unary and binary operators that always evaluate their operands. */
import type * as ES from 'estree';
import { constantOf, type Op, type Value } from '../ir/ir';
import { placeOf, throwAt, unsupported, type Context } from './context';
import { toBoolean, toNumber, toNumeric, withNumeric } from './conversions';
import { power } from './maths';
import {
  choose,
  isNullish,
  isPrimitive,
  isScalar,
  kindOf,
  literal,
  only,
  scalar,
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

const HIGHEST_BIGINT_POWER = 256n;

function bigPower(cx: Context, node: ES.Node, base: Value, exponent: Value): Value {
  const count = constantOf(exponent) as bigint | undefined;
  if (count === undefined || count < 0n || count > HIGHEST_BIGINT_POWER) {
    throw unsupported(cx, node, 'takes a BigInt power that is not a small constant', 'use a shift or a loop');
  }
  let product = cx.builder.constant(1n);
  for (const digit of count.toString(2)) {
    product = cx.builder.binary('mul', product, product);
    if (digit === '1') product = cx.builder.binary('mul', product, base);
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

function relate(cx: Context, node: ES.Node, op: Comparison, left: JsValue, right: JsValue): Value {
  const [a, b] = [toNumeric(cx, node, left), toNumeric(cx, node, right)];
  const { builder } = cx;
  return choose(builder, a, 'bool', (x) =>
    choose(builder, b, 'bool', (y) => compareNumeric(cx, op, (x as Scalar).value, (y as Scalar).value)),
  );
}

function areSame(cx: Context, a: Simple, b: Simple): Value {
  const { builder } = cx;
  if (a.kind !== b.kind) return builder.constant(false);
  if (isScalar(a) && isScalar(b)) {
    if (a.kind !== 'boolean') return builder.compare('eq', a.value, b.value);
    return builder.select(a.value, b.value, builder.not(b.value));
  }
  return builder.constant(kindOf(a) === kindOf(b));
}

function areLooselyEqual(cx: Context, node: ES.Node, a: Simple, b: Simple): Value {
  if (isNullish(a) || isNullish(b)) return cx.builder.constant(isNullish(a) && isNullish(b));
  if (a.kind === b.kind || (!isPrimitive(a) && !isPrimitive(b))) return areSame(cx, a, b);
  return relate(cx, node, 'eq', only(cx.builder, a), only(cx.builder, b));
}

export function areEqual(cx: Context, node: ES.Node, left: JsValue, right: JsValue, strictly: boolean): Value {
  return choose(cx.builder, left, 'bool', (a) =>
    choose(cx.builder, right, 'bool', (b) => (strictly ? areSame(cx, a, b) : areLooselyEqual(cx, node, a, b))),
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
    case 'instanceof':
      throw unsupported(cx, node, `uses \`${operator}\``);
  }
  return withNumeric(cx, node, left, (a) =>
    withNumeric(cx, node, right, (b) => {
      if (a.type !== b.type) return throwAt(cx, node);
      return (a.type === 'number' ? onNumbers : onBigInts)(cx, node, operator, a, b);
    }),
  );
}

function typeName(simple: Simple): string {
  if (simple.kind === 'null' || simple.kind === 'array' || simple.kind === 'object') return 'object';
  return isPrimitive(simple) ? simple.kind : 'function';
}

export function unaryOperator(cx: Context, node: ES.UnaryExpression, operand: JsValue): JsValue {
  const { builder } = cx;
  switch (node.operator) {
    case '!':
      return scalar(builder, builder.not(toBoolean(cx, operand)));
    case '+':
      return scalar(builder, toNumber(cx, node, operand));
    case '-':
      return withNumeric(cx, node, operand, (x) => scalar(builder, builder.unary('neg', x)));
    case '~':
      return withNumeric(cx, node, operand, (x) =>
        binaryOperator(cx, node, '^', scalar(builder, x), literal(builder, x.type === 'bigint' ? -1n : -1)),
      );
    case 'typeof':
      return cx.flow.split(operand, (simple) => literal(builder, typeName(simple)));
    case 'void':
      return literal(builder, undefined);
    case 'delete':
      throw unsupported(cx, node, 'deletes a property');
  }
}
