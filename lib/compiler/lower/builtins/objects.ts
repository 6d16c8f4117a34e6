/** The functions of `Object`. */
import { placeOf, unsupported, type Call, type Context } from '../context';
import { whereNullish } from '../conversions';
import { forEachProperty } from '../keys';
import { lengthOfLocal, makeArray, makeObject, writeLocalElement } from '../locals';
import { writeMember } from '../members';
import { isPrimitive, literal, only, type JsValue } from '../values';
import { argument, onFirst, type Builtin, type Builtins } from './builtin';

/** esbuild names each function this way. A local function's name is never read. */
const defineProperty = onFirst((cx, object, call) => {
  const isName = argument(cx, call, 1).every(({ is }) => is.kind === 'string' && is.text === 'name');
  if (object.kind !== 'closure' || !isName) throw unsupported(cx, call.node, 'defines a property', 'assign to it');
  return only(cx.builder, object);
});

const create = onFirst((cx, prototype, { node, args }) => {
  if (args.length > 1 || (prototype.kind !== 'object' && prototype.kind !== 'null'))
    throw unsupported(cx, node, 'cannot be compiled');
  return only(cx.builder, makeObject(cx, node, prototype.kind === 'object' ? prototype : null));
});

const assign = onFirst((cx, target, { node, args: [, ...sources] }) => {
  if (isPrimitive(target)) throw unsupported(cx, node, 'assigns to a primitive');
  for (const source of sources)
    forEachProperty(cx, node, source, (key, read) => writeMember(cx, node, target, literal(cx.builder, key), read()));
  return only(cx.builder, target);
});

function listing(entry: (key: JsValue, read: () => JsValue, cx: Context, call: Call) => JsValue): Builtin {
  return (cx, call) => {
    const { node } = call;
    const [source, list] = [argument(cx, call, 0), makeArray(cx, node, [])];
    cx.flow.throw(placeOf(cx, node), whereNullish(cx, node, source));
    forEachProperty(cx, node, source, (key, read, inner) =>
      writeLocalElement(cx, node, list, lengthOfLocal(cx, list), entry(literal(cx.builder, key), read, inner, call)),
    );
    return only(cx.builder, list);
  };
}

export const OBJECT_BUILTINS: Builtins = {
  'Object.defineProperty': defineProperty,
  'Object.create': create,
  'Object.assign': assign,
  'Object.keys': listing((key) => key),
  'Object.values': listing((_, read) => read()),

  'Object.entries': listing((key, read, cx, { node }) => only(cx.builder, makeArray(cx, node, [key, read()]))),
};
