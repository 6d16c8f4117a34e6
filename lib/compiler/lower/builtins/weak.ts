/**
 * A captured WeakMap or WeakSet, as a private name on its keys. That is what tsc, esbuild and Babel make of `#x` for
 * older targets. An object that the kernel gives an entry cannot escape, so nothing has to enter the real collection.
 */
import { WEAK_NAME, type PrivateKey } from '../../world';
import { throwAt, unsupported, type Call, type Context } from '../context';
import { writeCell } from '../locals';
import { readPrivate, writeMember } from '../members';
import { nameOfKey } from '../states';
import {
  ABSENT,
  absentAsUndefined,
  isPrimitive,
  literal,
  only,
  scalar,
  where,
  type JsValue,
  type Simple,
} from '../values';
import { argument, onFirst, type Builtin, type Builtins } from './builtin';

/** The entries of a set cannot be written, like methods. */
type Kind = 'field' | 'method';

function keyFor(cx: Context, { node, receiver }: Call, object: Simple, kind: Kind): PrivateKey {
  const key = receiver?.kind === 'object' && {
    name: WEAK_NAME,
    owner: receiver.reference,
    declaration: String(receiver.reference),
  };
  if (!key || cx.world.privateName(key).kind !== kind)
    throw unsupported(cx, node, 'uses a weak collection that is inside an array', 'keep it in a variable');
  if (object.kind === 'closure' || object.kind === 'view')
    throw unsupported(cx, node, 'has a key that is a local function or view');
  return key;
}

function looking(kind: Kind, answer: (cx: Context, entry: JsValue) => JsValue): Builtin {
  return onFirst((cx, object, call) => answer(cx, readPrivate(cx, call.node, object, keyFor(cx, call, object, kind))));
}

function entering(kind: Kind): Builtin {
  return onFirst((cx, object, call) => {
    const { node } = call;
    const key = keyFor(cx, call, object, kind);
    if (isPrimitive(object)) return throwAt(cx, node, only(cx.builder, object));
    const value = kind === 'field' ? argument(cx, call, 1) : literal(cx.builder, true);
    if (object.kind === 'local') {
      writeCell(cx, node, object, nameOfKey(key), value);
      object.isVague = true;
    } else if (kind === 'field') writeMember(cx, node, object, key, value);
    else throw unsupported(cx, node, 'adds an object from outside the loop to a WeakSet');
    return only(cx.builder, call.receiver!);
  });
}

const isThere = ({ builder }: Context, entry: JsValue): JsValue =>
  scalar(
    builder,
    where(builder, entry, (is) => is !== ABSENT),
  );

export const WEAK_BUILTINS: Builtins = {
  'WeakMap.prototype.has': looking('field', isThere),
  'WeakMap.prototype.get': looking('field', (cx, entry) => absentAsUndefined(cx.builder, entry)),
  'WeakMap.prototype.set': entering('field'),
  'WeakSet.prototype.has': looking('method', isThere),
  'WeakSet.prototype.add': entering('method'),
};
