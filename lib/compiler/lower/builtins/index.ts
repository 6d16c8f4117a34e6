import { METHODS } from '../../../hosted';
import { ELEMENTS } from '../../elements';
import type { BuiltinShape } from '../../world';
import { throwAt, unsupported, type Call, type Context } from '../context';
import { callLibrary } from '../library';
import { fromShape } from '../shapes';
import { isTypedArray } from '../typed-arrays';
import { formOf, isString, only, UNDEFINED, type JsValue, type Simple } from '../values';
import { ARRAY_BUILTINS, ARRAY_CONSTRUCTORS } from './arrays';
import type { Builtins } from './builtin';
import { COLD_BUILTINS } from './cold';
import { ELEMENT_BUILTINS } from './elements';
import { DATE_BUILTINS, DATE_CONSTRUCTORS } from './dates';
import { ERROR_CONSTRUCTORS, GENERAL_BUILTINS } from './general';
import { foldedCall } from './folding';
import { NUMBER_BUILTINS } from './numbers';
import { OBJECT_BUILTINS } from './objects';
import { WEAK_BUILTINS } from './weak';

const CONSTRUCTORS: Builtins = { ...ARRAY_CONSTRUCTORS, ...DATE_CONSTRUCTORS, ...ERROR_CONSTRUCTORS };
const BUILTINS: Builtins = {
  ...CONSTRUCTORS,
  ...NUMBER_BUILTINS,
  ...ARRAY_BUILTINS,
  ...ELEMENT_BUILTINS,
  ...ELEMENT_BUILTINS,
  ...OBJECT_BUILTINS,
  ...DATE_BUILTINS,
  ...WEAK_BUILTINS,
  ...GENERAL_BUILTINS,
  ...COLD_BUILTINS,
};

/** These are only ever compared, never called. */
const LANDMARKS = ['Array.prototype.values', 'TypedArray.prototype.values', 'Function.prototype.hasInstance', 'Buffer'];

/** Every built-in that the compiler must be told of, by name. */
export const BUILTIN_NAMES = [...Object.keys(BUILTINS), ...Object.keys(METHODS), ...LANDMARKS].filter(
  (name) => !name.startsWith('this.'),
);

/** What the hosted methods of each owner may take for granted about their receiver. */
const RECEIVERS: Readonly<Record<string, ((receiver: Simple) => boolean) | undefined>> = {
  Array: (receiver) => receiver.kind === 'builtin' && receiver.name === 'Array',
  TypedArray: (receiver) => receiver.kind === 'builtin' && Object.hasOwn(ELEMENTS, receiver.name),
  'Array.prototype': (receiver) => formOf(receiver) === 'Array',
  'TypedArray.prototype': isTypedArray,
  'String.prototype': isString,
  'Map.prototype': (receiver) => formOf(receiver) === 'Map',
  'Set.prototype': (receiver) => formOf(receiver) === 'Set',
};

function callBound(cx: Context, callee: BuiltinShape, call: Call): JsValue {
  const [{ is: parts }] = fromShape(cx, call.node, cx.world.boundParts(callee.reference));
  if (parts.kind !== 'object' || call.target) {
    throw unsupported(
      cx,
      call.node,
      'calls a built-in function that cannot be compiled',
      'work out its result before the loop',
    );
  }
  const bound: JsValue[] = [];
  for (let part; (part = cx.world.own(parts.reference, String(bound.length))).kind !== 'absent';) {
    bound.push(fromShape(cx, call.node, part as Parameters<typeof fromShape>[2]));
  }
  const [[target], [receiver], ...args] = bound;
  return cx.invoke(cx, { node: call.node, callee: target.is, receiver: receiver.is, args: [...args, ...call.args] });
}

export function callBuiltin(cx: Context, callee: BuiltinShape, call: Call): JsValue {
  const { name } = callee;
  if (call.target && name && !Object.hasOwn(CONSTRUCTORS, name)) {
    if (name.includes('.')) return throwAt(cx, call.node);
    throw unsupported(cx, call.node, 'makes an object that cannot be compiled');
  }
  const folded = foldedCall(cx, name, call);
  if (folded) return folded;
  if (Object.hasOwn(BUILTINS, name)) return BUILTINS[name](cx, call);
  if (!Object.hasOwn(METHODS, name)) return callBound(cx, callee, call);
  const receiver = call.receiver ?? UNDEFINED;
  if (RECEIVERS[name.slice(0, name.lastIndexOf('.'))]?.(receiver) === false)
    throw unsupported(cx, call.node, 'borrows a built-in method for another kind of value');
  return callLibrary(cx, call.node, name as keyof typeof METHODS, [only(cx.builder, receiver), ...call.args]);
}
