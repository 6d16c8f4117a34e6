/** The built-in functions that compile, by the names that the world knows them by. */
import { RECIPES } from '../../maths/library';
import { constantOf, type Op, type Value } from '../ir/ir';
import { placeOf, throwAt, unsupported, type Call, type Context } from './context';
import { toBigInt, toBoolean, toNumber, withNumeric } from './conversions';
import { mathFunction, power } from './maths';
import { choose, literal, only, scalar, type JsValue } from './values';

type Builtin = (cx: Context, call: Call) => JsValue;

const argument = (cx: Context, { args }: Call, k: number): JsValue => args[k] ?? literal(cx.builder, undefined);
const numberArgument = (cx: Context, call: Call, k: number): Value => toNumber(cx, call.node, argument(cx, call, k));
const int32Argument = (cx: Context, call: Call, k: number): Value =>
  cx.builder.unary('toInt32', numberArgument(cx, call, k));

function returning(lower: (cx: Context, call: Call) => Value): Builtin {
  return (cx, call) => scalar(cx.builder, lower(cx, call));
}

function unaryMath(op: Op): Builtin {
  return returning((cx, call) => cx.builder.unary(op, numberArgument(cx, call, 0)));
}

/** All of them take one operand, save `atan2`, and `hypot`, which takes any number. */
function fromLibrary(name: string): Builtin {
  return returning((cx, call) => {
    const length = name === 'hypot' ? call.args.length : name === 'atan2' ? 2 : 1;
    return mathFunction(
      cx,
      call.node,
      name,
      Array.from({ length }, (_, k) => numberArgument(cx, call, k)),
    );
  });
}

function callRoutine(cx: Context, call: Call): Value {
  const [[{ is: name }], ...rest] = call.args;
  const routine = name.kind === 'string' ? cx.world.recipe(name.text)?.routine : undefined;
  return cx.builder.value(
    'call',
    'number',
    rest.map((operand) => toNumber(cx, call.node, operand)),
    { routine },
  );
}

function extreme(op: 'min' | 'max', ofNone: number): Builtin {
  return returning((cx, call) => {
    const [first = cx.builder.constant(ofNone), ...rest] = call.args.map((_, k) => numberArgument(cx, call, k));
    return rest.reduce((best, next) => cx.builder.binary(op, best, next), first);
  });
}

type NumberTest = (cx: Context, x: Value) => Value;
const isNaN: NumberTest = ({ builder }, x) => builder.not(builder.compare('eq', x, x));
const isFinite: NumberTest = ({ builder }, x) =>
  builder.compare('lt', builder.unary('abs', x), builder.constant(Infinity));
const isInteger: NumberTest = (cx, x) =>
  cx.builder.and(isFinite(cx, x), cx.builder.compare('eq', cx.builder.unary('trunc', x), x));

/** The `Number.isX` form, which converts nothing. */
function onlyNumbers(test: NumberTest): Builtin {
  return returning((cx, call) =>
    choose(cx.builder, argument(cx, call, 0), 'bool', (simple) =>
      simple.kind === 'number' ? test(cx, simple.value) : cx.builder.constant(false),
    ),
  );
}

const WIDEST_TRUNCATION = 1024;

function truncation(op: 'asIntN' | 'asUintN'): Builtin {
  return returning((cx, call) => {
    const bits = constantOf(numberArgument(cx, call, 0)) as number;
    if (!Number.isInteger(bits) || bits < 1 || bits > WIDEST_TRUNCATION) {
      throw unsupported(cx, call.node, 'does not give its width as a small literal', 'write the width as a number');
    }
    return cx.builder.value(op, 'bigint', [toBigInt(cx, call.node, argument(cx, call, 1))], { bits });
  });
}

const makeBigInt: Builtin = (cx, call) =>
  cx.flow.split(argument(cx, call, 0), (simple) => {
    const { builder } = cx;
    if (simple.kind !== 'number') return scalar(builder, toBigInt(cx, call.node, only(builder, simple)));
    cx.flow.throw(placeOf(cx, call.node), builder.not(isInteger(cx, simple.value)));
    return scalar(builder, builder.value('toBigInt', 'bigint', [simple.value]));
  });

const makeNumber: Builtin = (cx, { node, args: [value = literal(cx.builder, 0)] }) =>
  withNumeric(cx, node, value, (x) =>
    scalar(cx.builder, x.type === 'number' ? x : cx.builder.value('toNumber', 'number', [x])),
  );

const lengthOfArray: Builtin = (cx, { node, receiver }) =>
  receiver?.kind === 'array' ? scalar(cx.builder, cx.builder.input(receiver.lengthSlot)) : throwAt(cx, node);

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map([
  ...(['abs', 'sqrt', 'floor', 'ceil', 'round', 'trunc', 'sign', 'fround'] as const).map((op): [string, Builtin] => [
    `Math.${op}`,
    unaryMath(op),
  ]),
  ...Object.keys(RECIPES).map((name): [string, Builtin] => [`Math.${name}`, fromLibrary(name)]),
  ['Math.min', extreme('min', Infinity)],
  ['Math.max', extreme('max', -Infinity)],
  ['Math.pow', returning((cx, call) => power(cx, call.node, numberArgument(cx, call, 0), numberArgument(cx, call, 1)))],
  [
    'Math.imul',
    returning((cx, call) => cx.builder.binary('imul', int32Argument(cx, call, 0), int32Argument(cx, call, 1))),
  ],
  ['Math.clz32', returning((cx, call) => cx.builder.unary('clz32', int32Argument(cx, call, 0)))],
  ['isNaN', returning((cx, call) => isNaN(cx, numberArgument(cx, call, 0)))],
  ['isFinite', returning((cx, call) => isFinite(cx, numberArgument(cx, call, 0)))],
  ['Number.isNaN', onlyNumbers(isNaN)],
  ['Number.isFinite', onlyNumbers(isFinite)],
  ['Number.isInteger', onlyNumbers(isInteger)],
  ['Number', makeNumber],
  ['Boolean', returning((cx, call) => toBoolean(cx, argument(cx, call, 0)))],
  ['BigInt', makeBigInt],
  ['BigInt.asIntN', truncation('asIntN')],
  ['BigInt.asUintN', truncation('asUintN')],
  ['TypedArray.length', lengthOfArray],
  ['this.highWord', unaryMath('highWord')],
  ['this.lowWord', unaryMath('lowWord')],
  [
    'this.fromWords',
    returning((cx, call) => cx.builder.binary('fromWords', int32Argument(cx, call, 0), int32Argument(cx, call, 1))),
  ],
  ['this.inV8', returning(callRoutine)],
]);
