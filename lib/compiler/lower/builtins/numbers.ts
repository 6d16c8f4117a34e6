/** The built-ins of `Math`, `Number` and `BigInt`. */
import { RECIPES } from '../../../maths/library';
import { constantOf, type Op, type Value } from '../../ir/ir';
import { known, placeOf, type Call, type Context } from '../context';
import { toBigInt, toBoolean, withNumeric } from '../conversions';
import { callLibrary } from '../library';
import { mathFunction, power } from '../maths';
import { fromShape } from '../shapes';
import { choose, literal, only, scalar } from '../values';
import {
  argument,
  int32Argument,
  nameArgument,
  numberArgument,
  onFirst,
  returning,
  type Builtin,
  type Builtins,
} from './builtin';

const WIDEST_TRUNCATION = 1024;

const numbersOf = (cx: Context, call: Call, length = call.args.length): Value[] =>
  Array.from({ length }, (_, k) => numberArgument(cx, call, k));

const unary = (op: Op, operand = numberArgument): Builtin =>
  returning((cx, call) => cx.builder.unary(op, operand(cx, call, 0)));

const onInt32s = (op: Op): Builtin =>
  returning((cx, call) => cx.builder.binary(op, int32Argument(cx, call, 0), int32Argument(cx, call, 1)));

/** All of them take one operand, save `atan2`, and `hypot`, which takes any number. */
function fromLibrary(name: string): Builtin {
  const length = name === 'hypot' ? undefined : name === 'atan2' ? 2 : 1;
  return returning((cx, call) => mathFunction(cx, call.node, name, numbersOf(cx, call, length)));
}

function callRoutine(cx: Context, call: Call): Value {
  const routine = cx.world.recipe(nameArgument(call, 0))?.routine;
  return cx.builder.value('call', 'number', numbersOf(cx, { ...call, args: call.args.slice(1) }), { routine });
}

function extreme(op: 'min' | 'max', ofNone: number): Builtin {
  return returning((cx, call) => {
    const [first = cx.builder.constant(ofNone), ...rest] = numbersOf(cx, call);
    return rest.reduce((best, next) => cx.builder.binary(op, best, next), first);
  });
}

type NumberTest = (cx: Context, x: Value) => Value;
const isNaN: NumberTest = ({ builder }, x) => builder.not(builder.compare('eq', x, x));
const isBelow =
  (limit: number): NumberTest =>
  ({ builder }, x) =>
    builder.compare('lt', builder.unary('abs', x), builder.constant(limit));
const isWholeBelow =
  (limit: number): NumberTest =>
  (cx, x) =>
    cx.builder.and(isBelow(limit)(cx, x), cx.builder.compare('eq', cx.builder.unary('trunc', x), x));

const converting = (test: NumberTest): Builtin => returning((cx, call) => test(cx, numberArgument(cx, call, 0)));

/** The `Number.isX` form, which converts nothing. */
function onlyNumbers(test: NumberTest): Builtin {
  return returning((cx, call) =>
    choose(cx.builder, known(cx, call.node, argument(cx, call, 0)), 'bool', (simple) =>
      simple.kind === 'number' ? test(cx, simple.value) : cx.builder.constant(false),
    ),
  );
}

function truncation(op: 'asIntN' | 'asUintN'): Builtin {
  return (cx, call) => {
    const bits = constantOf(numberArgument(cx, call, 0)) as number;
    const value = toBigInt(cx, call.node, argument(cx, call, 1));
    if (Number.isInteger(bits) && bits >= 1 && bits <= WIDEST_TRUNCATION) {
      return scalar(cx.builder, cx.builder.value(op, 'bigint', [value], { bits }));
    }
    const args = [
      scalar(cx.builder, numberArgument(cx, call, 0)),
      scalar(cx.builder, value),
      literal(cx.builder, op === 'asIntN'),
    ];
    return callLibrary(cx, call.node, 'truncateBigInt', args);
  };
}

const makeBigInt = onFirst((cx, simple, { node }) => {
  const { builder } = cx;
  if (simple.kind !== 'number') return scalar(builder, toBigInt(cx, node, only(builder, simple)));
  cx.flow.throw(placeOf(cx, node), builder.not(isWholeBelow(Infinity)(cx, simple.value)));
  return scalar(builder, builder.value('toBigInt', 'bigint', [simple.value]));
});

const makeNumber: Builtin = (cx, { node, args: [value = literal(cx.builder, 0)] }) =>
  withNumeric(cx, node, value, (x) =>
    scalar(cx.builder, x.type === 'number' ? x : cx.builder.value('toNumber', 'number', [x])),
  );

/** Each draw is a pure function of the call's seed, the item, and how many draws the item has made. */
const drawAnyNumber: Builtin = (cx, { node }) => {
  const { builder, item } = cx;
  cx.findings.note('random');
  const counter = [item.position(), item.take('draws', builder.constant(1))].map((part) => scalar(builder, part));
  return callLibrary(cx, node, 'uniform', [fromShape(cx, node, cx.world.seed()), ...counter]);
};

const EXACT = ['abs', 'sqrt', 'floor', 'ceil', 'round', 'trunc', 'sign', 'fround'] as const;

export const NUMBER_BUILTINS: Builtins = {
  ...Object.fromEntries(EXACT.map((op) => [`Math.${op}`, unary(op)])),
  ...Object.fromEntries(Object.keys(RECIPES).map((name) => [`Math.${name}`, fromLibrary(name)])),
  'Math.min': extreme('min', Infinity),
  'Math.max': extreme('max', -Infinity),
  'Math.pow': returning((cx, call) => power(cx, call.node, numberArgument(cx, call, 0), numberArgument(cx, call, 1))),
  'Math.imul': onInt32s('imul'),
  'Math.clz32': unary('clz32', int32Argument),
  'Math.random': drawAnyNumber,
  'abreast.random': (cx, { node, args }) => callLibrary(cx, node, 'checkedRandom', args),
  isNaN: converting(isNaN),
  isFinite: converting(isBelow(Infinity)),
  'Number.isNaN': onlyNumbers(isNaN),
  'Number.isFinite': onlyNumbers(isBelow(Infinity)),
  'Number.isInteger': onlyNumbers(isWholeBelow(Infinity)),
  'Number.isSafeInteger': onlyNumbers(isWholeBelow(2 ** 53)),
  Number: makeNumber,
  Boolean: returning((cx, call) => toBoolean(cx, call.node, argument(cx, call, 0))),
  BigInt: makeBigInt,
  'BigInt.asIntN': truncation('asIntN'),
  'BigInt.asUintN': truncation('asUintN'),
  'this.highWord': unary('highWord'),
  'this.lowWord': unary('lowWord'),
  'this.fromWords': onInt32s('fromWords'),
  'this.floatBits': returning((cx, call) =>
    cx.builder.unary('floatBits', cx.builder.unary('fround', numberArgument(cx, call, 0))),
  ),
  'this.fromFloatBits': unary('fromFloatBits', int32Argument),
  'this.inV8': returning(callRoutine),
};
