/**
 * Built-ins that are not compiled, but that touch nothing another item can see when they are given primitives. An item
 * that reaches one goes to V8, and the others still run side by side.
 */
import { ELEMENTS } from '../../elements';
import { numberOf } from '../../ir/ir';
import { unsupported, type Call, type Context } from '../context';
import { LOCAL_CAPACITY } from '../findings';
import { load } from '../memory';
import { isNullish, UNDEFINED, isPrimitive, literal, only, partsOf, scalar, type JsValue } from '../values';
import { argument, onFirst, type Builtin, type Builtins } from './builtin';

/** What follows stands for V8's run of the item, so the result must be one that the analyses cannot bound. */
function anyNumber(cx: Context, { node }: Call): JsValue {
  const { builder, findings } = cx;
  const memory = findings.memory('anything', ELEMENTS.Float64Array, { scope: 'lane' });
  // Two loads of one place would be taken for the same number.
  const index = cx.item.take('unknowns', builder.constant(1));
  return scalar(builder, load(cx, node, memory, builder.binary('rem', index, builder.constant(LOCAL_CAPACITY))));
}

function anyText(cx: Context, call: Call): JsValue {
  const { builder, findings } = cx;
  const array = findings.memory('any units', ELEMENTS.Uint16Array, { scope: 'lane' });
  const length = builder.binary('ushr', builder.unary('toInt32', partsOf(anyNumber(cx, call))[1]), builder.constant(1));
  return only(builder, { kind: 'text', array, offset: builder.constant(0), length });
}

function leftToV8(names: readonly string[], result: Builtin): Builtins {
  const lower =
    (name: string): Builtin =>
    (cx, call) => {
      const { node, receiver } = call;
      const isMethod = name.includes('.prototype.') && receiver;
      const given = [...(isMethod ? [only(cx.builder, receiver)] : []), ...call.args];
      if (cx.flow.doubts === 0 || !given.flat().every(({ is }) => isPrimitive(is)))
        throw unsupported(cx, node, 'can be left to V8 only in a rare branch, and with no object');
      cx.flow.guess(cx.builder.constant(true), given.flatMap(partsOf));
      return result(cx, call);
    };
  return Object.fromEntries(names.map((name) => [name, lower(name)]));
}

const within = (owner: string, ...names: string[]): string[] => names.map((name) => `${owner}.${name}`);

/** Below and beyond these, a number's text has an exponent. */
const [LEAST_PLAIN, MOST_PLAIN] = [1e-6, 1e21];

/** Old code parses what may already be a number. */
function parsing(name: 'parseFloat' | 'parseInt'): Builtin {
  const inV8 = leftToV8([name], anyNumber)[name];
  return onFirst((cx, given, call) => {
    const { builder } = cx;
    const isDecimal = argument(cx, call, 1).every(
      ({ is }) => is === UNDEFINED || (is.kind === 'number' && numberOf(is.value) === 10),
    );
    const parse = (): JsValue => inV8(cx, { ...call, args: [only(builder, given), ...call.args.slice(1)] });
    if (isNullish(given) && isDecimal) return literal(builder, NaN);
    if (given.kind !== 'number' || !isDecimal) return parse();
    // The text of -0 has no sign.
    const number = builder.binary('add', given.value, builder.constant(0));
    if (name === 'parseFloat') return scalar(builder, number);
    const size = builder.unary('abs', number);
    const isTiny = builder.and(
      builder.compare('lt', builder.constant(0), size),
      builder.compare('lt', size, builder.constant(LEAST_PLAIN)),
    );
    const isOdd = builder.or(isTiny, builder.compare('le', builder.constant(MOST_PLAIN), size));
    return cx.flow.when(
      isOdd,
      () => cx.flow.perhaps(parse),
      () => scalar(builder, builder.unary('trunc', number)),
    );
  });
}

export const COLD_BUILTINS: Builtins = {
  ...leftToV8(within('console', 'log', 'info', 'warn', 'error', 'debug'), (cx) => literal(cx.builder, undefined)),
  parseFloat: parsing('parseFloat'),
  parseInt: parsing('parseInt'),
  ...leftToV8(['Date.now'], anyNumber),
  ...leftToV8(within('Number.prototype', 'toFixed', 'toPrecision', 'toExponential', 'toString'), anyText),
  ...leftToV8(['BigInt.prototype.toString'], anyText),
};
