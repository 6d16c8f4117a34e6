import type { Value } from '../../ir/ir';
import { known, type Call, type Context } from '../context';
import { toNumber } from '../conversions';
import { literal, scalar, type JsValue, type Simple } from '../values';

export type Builtin = (cx: Context, call: Call) => JsValue;

/** By the names that the world knows them by. Those that start with `this.` are the library's primitives. */
export type Builtins = Readonly<Record<string, Builtin>>;

export function argument(cx: Context, { args }: Call, k: number): JsValue {
  return args[k] ?? literal(cx.builder, undefined);
}

export function numberArgument(cx: Context, call: Call, k: number): Value {
  return toNumber(cx, call.node, argument(cx, call, k));
}

export function int32Argument(cx: Context, call: Call, k: number): Value {
  return cx.builder.unary('toInt32', numberArgument(cx, call, k));
}

/** A string literal that the library passes to a primitive. */
export function nameArgument({ args }: Call, k: number): string {
  return (args[k][0].is as { text: string }).text;
}

export function returning(lower: (cx: Context, call: Call) => Value): Builtin {
  return (cx, call) => scalar(cx.builder, lower(cx, call));
}

/** Lowers a built-in once for each kind that its first argument may be. */
export function onFirst(lower: (cx: Context, first: Simple, call: Call) => JsValue | void): Builtin {
  return (cx, call) =>
    cx.flow.split(
      known(cx, call.node, argument(cx, call, 0)),
      (first) => lower(cx, first, call) ?? literal(cx.builder, undefined),
    );
}
