/** The built-ins of functions, strings and errors, and the library's ways out. */
import { known, throwAt, unsupported, type Call, type Context } from '../context';
import { elementsOfSequence, sequenceOf } from '../iteration';

import { readProperty } from '../members';
import { plus, store } from '../memory';
import { extend, textOf, toText, unitAt, unitOrNaN } from '../strings';
import { ERROR_CLASSES, makeError } from '../throws';
import { formOf, isNullish, isPrimitive, literal, only, scalar, type JsValue, type Simple, type Text } from '../values';
import { argument, nameArgument, numberArgument, onFirst, type Builtin, type Builtins } from './builtin';
import { toBoolean } from '../conversions';

/** The arguments in an array, or in `arguments`. */
export function listOf(cx: Context, { node }: Call, list: Simple): JsValue[] {
  if (isNullish(list)) return [];
  if (isPrimitive(list) || !formOf(list))
    throw unsupported(cx, node, 'takes its arguments from something other than an array');
  return elementsOfSequence(cx, node, sequenceOf(cx, node, list), list);
}

const callWith = onFirst((cx, receiver, { node, receiver: callee, args }) =>
  callee ? cx.invoke(cx, { node, callee, receiver, args: args.slice(1) }) : throwAt(cx, node),
);

const applyTo = onFirst((cx, receiver, call) =>
  cx.flow.split(known(cx, call.node, argument(cx, call, 1)), (list) =>
    call.receiver
      ? cx.invoke(cx, { node: call.node, callee: call.receiver, receiver, args: listOf(cx, call, list) })
      : throwAt(cx, call.node),
  ),
);

const newError: Builtin = (cx, call) => {
  const [prototype] = readProperty(cx, call.node, call.target ?? call.callee, 'prototype');
  if (prototype?.is.kind !== 'object' || call.args.length > 1)
    throw unsupported(cx, call.node, 'gives an error options');
  return makeError(cx, call, prototype.is);
};

export const ERROR_CONSTRUCTORS: Builtins = Object.fromEntries(ERROR_CLASSES.map((name) => [name, newError]));

export const GENERAL_BUILTINS: Builtins = {
  'Function.prototype.call': callWith,
  'Function.prototype.apply': applyTo,

  'Error.captureStackTrace': (cx) => literal(cx.builder, undefined),
  String: (cx, { node, args: [value = literal(cx.builder, '')] }) => toText(cx, node, value),

  'this.fail': (cx, { node, args }) => throwAt(cx, node, args.flat()),
  'this.refuse': (cx, call) => {
    throw unsupported(cx, call.node, nameArgument(call, 0));
  },
  'this.giveUpIf': (cx, call) => {
    cx.flow.guess(toBoolean(cx, call.node, argument(cx, call, 0)));
    return literal(cx.builder, undefined);
  },
  'this.callWith': onFirst((cx, callee, { node, args: [, receivers, ...args] }) =>
    cx.flow.split(receivers, (receiver) => cx.invoke(cx, { node, callee, receiver, args })),
  ),
  'this.unit': onFirst((cx, string, call) =>
    scalar(cx.builder, unitAt(cx, call.node, string, numberArgument(cx, call, 1))),
  ),
  'this.unitOrNaN': onFirst((cx, string, call) =>
    scalar(cx.builder, unitOrNaN(cx, call.node, string, numberArgument(cx, call, 1))),
  ),
  'this.part': onFirst((cx, string, call) => {
    const text = textOf(cx, string);
    return only(cx.builder, {
      ...text,
      offset: plus(cx, text.offset, numberArgument(cx, call, 1)),
      length: numberArgument(cx, call, 2),
    });
  }),
  'this.extend': onFirst((cx, prefix, call) => extend(cx, call.node, prefix, numberArgument(cx, call, 1))),
  'this.setUnit': onFirst((cx, string, call) => {
    const { array, offset } = string as Text;
    const unit = cx.builder.unary('toInt32', numberArgument(cx, call, 2));
    store(cx, call.node, array, plus(cx, offset, numberArgument(cx, call, 1)), unit);
  }),
};
