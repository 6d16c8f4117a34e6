/**
 * Only a constructor can give an object its private fields. So such an object escapes as the arguments that it was made
 * from, and V8 runs the constructor again. That gives the same object if the constructor saw nothing else that can
 * change, did nothing else, and the object is still as it left it.
 */
import { accessesIn } from '../ir/ir';
import type { Call, Context } from './context';
import { isPrimitive, literal, type Closure, type JsValue, type Simple } from './values';

/** Hidden fields. */
export const CHANGED = Symbol('changed');
export const ARGUMENTS = Array.from({ length: 16 }, (_, k) => Symbol(`argument ${k}`));

/** These close over nothing that a constructor declares. */
export const privateMethods = new WeakSet<Closure>();

const isFixed = (is: Simple): boolean =>
  isPrimitive(is) || 'reference' in is || is.kind === 'absent' || (is.kind === 'closure' && privateMethods.has(is));

/** Lowers a `new` of a class. */
export function constructReplayably(cx: Context, { callee, target, args }: Call, construct: () => JsValue): JsValue {
  const { builder, flow, item } = cx;
  const before = item.contacts;
  let touchesMemory = false;
  const made = flow.block(({ body }) => {
    const value = construct();
    touchesMemory = accessesIn(body).length > 0;
    return value;
  });
  const object = made.length === 1 && made[0].is.kind === 'local' ? made[0].is : undefined;
  if (!object?.isVague || object.form !== 'Object' || callee.kind !== 'function' || callee !== target) return made;
  const isClosed =
    item.contacts === before &&
    !touchesMemory &&
    args.length <= ARGUMENTS.length &&
    args.flat().every(({ is }) => isPrimitive(is)) &&
    [...object.cells.values()].every((cell) => flow.read(cell).every(({ is }) => isFixed(is)));
  if (!isClosed) return made;
  object.replay = { callee, count: args.length };
  [literal(builder, false), ...args].forEach((value, k) => {
    const cell = { born: object.born, declaration: {} };
    object.cells.set(k === 0 ? CHANGED : ARGUMENTS[k - 1], cell);
    flow.write(cell, value);
  });
  return made;
}
