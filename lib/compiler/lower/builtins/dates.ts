/** Dates, as far as their time values. */
import type { Value } from '../../ir/ir';
import { unsupported, type Call, type Context } from '../context';
import { makeObject, readCell, setCell } from '../locals';
import { fromShape, intrinsic } from '../shapes';
import { only, scalar, UNDEFINED, type JsValue, type Simple } from '../values';
import { onFirst, type Builtin, type Builtins } from './builtin';

const TIME = Symbol('time');
const LATEST_TIME = 8.64e15;

function timeOf(cx: Context, { node }: Call, date: Simple): JsValue {
  if (date.kind === 'local' && date.cells.has(TIME)) return readCell(cx, date, TIME);
  const time = date.kind === 'object' && cx.world.timeOf(date.reference);
  if (time) return fromShape(cx, node, time);
  throw unsupported(cx, node, 'needs a time value, or a date that is not in an array', 'use numbers of milliseconds');
}

/** ECMA-262's TimeClip. */
function clipped({ builder }: Context, time: Value): JsValue {
  const isValid = builder.compare('le', builder.unary('abs', time), builder.constant(LATEST_TIME));
  const whole = builder.binary('add', builder.unary('trunc', time), builder.constant(0));
  return scalar(builder, builder.select(isValid, whole, builder.constant(NaN)));
}

const makeDate = onFirst((cx, given, call) => {
  const { builder } = cx;
  const { node, target, callee, args } = call;
  if (target !== callee || args.length !== 1)
    throw unsupported(cx, node, 'makes a date from something other than a time value');
  const time = given.kind === 'number' ? clipped(cx, given.value) : timeOf(cx, call, given);
  const date = makeObject(cx, node, intrinsic(cx, node, 'Date.prototype'));
  date.isVague = true;
  setCell(cx, date, TIME, time);
  return only(builder, date);
});

const getTime: Builtin = (cx, call) => timeOf(cx, call, call.receiver ?? UNDEFINED);

export const DATE_CONSTRUCTORS: Builtins = { Date: makeDate };
export const DATE_BUILTINS: Builtins = { 'Date.prototype.getTime': getTime, 'Date.prototype.valueOf': getTime };
