/** The constructors of arrays, and the primitives that the library builds their methods from. */
import { ELEMENTS, type ArrayClass } from '../../elements';
import type { Update } from '../../ir/ir';
import type { Form } from '../../transfers';
import type { Captured } from '../../world';
import { placeOf, throwAt, unsupported, type Call, type Context } from '../context';
import { storedForm, toNumber } from '../conversions';
import { callLibrary } from '../library';
import { assertChangeable, makeArray, makeSized, shorten, writeCell } from '../locals';
import { lookUp, prototypeOf, readProperty, writeElement } from '../members';
import { plus } from '../memory';
import { fromShape, intrinsic } from '../shapes';
import { resizeRow, rowOfCaptured } from '../tables';
import { isTypedArray, lengthOfTyped, spanOf } from '../typed-arrays';
import { formOf, isPrimitive, literal, only, scalar, type JsValue, type Simple } from '../values';
import { argument, nameArgument, numberArgument, onFirst, type Builtin, type Builtins } from './builtin';

function prototypeFor(cx: Context, { node, callee, target }: Call, form: Form): Captured {
  if (target && target !== callee) throw unsupported(cx, node, 'makes an array of a subclass');
  return intrinsic(cx, node, `${form}.prototype`);
}

const newArray: Builtin = (cx, call) => {
  const { node, args } = call;
  const prototype = prototypeFor(cx, call, 'Array');
  if (args.length !== 1) return only(cx.builder, makeArray(cx, node, args, prototype));
  return cx.flow.split(args[0], (first) =>
    only(
      cx.builder,
      first.kind === 'number'
        ? makeSized(cx, node, 'Array', prototype, first.value)
        : makeArray(cx, node, [only(cx.builder, first)], prototype),
    ),
  );
};

function newTypedArray(form: ArrayClass): Builtin {
  return onFirst((cx, first, call) => {
    const { builder } = cx;
    const { node } = call;
    if (!call.target) return throwAt(cx, node);
    const sized = (length: JsValue): JsValue => {
      const count = callLibrary(cx, node, 'toInteger', [length]);
      return only(builder, makeSized(cx, node, form, prototypeFor(cx, call, form), toNumber(cx, node, count)));
    };
    if (isPrimitive(first)) return sized(only(builder, first));
    if (!formOf(first)?.endsWith('Array'))
      throw unsupported(cx, node, 'makes a view of a buffer', 'make the view before the loop');
    const elements = only(builder, first);
    return callLibrary(cx, node, 'copyInto', [sized(callLibrary(cx, node, 'iterableLength', [elements])), elements]);
  });
}

/** The prototype of what `map`, `slice` or `subarray` makes, which must be the built-in one. */
function speciesOf(cx: Context, { node }: Call, array: Simple): Captured {
  const form = formOf(array) as Form;
  const prototype = prototypeOf(cx, node, array);
  const usual = [
    intrinsic(cx, node, `${form}.prototype`),
    ...(form === 'Uint8Array' ? [intrinsic(cx, node, 'Buffer.prototype')] : []),
  ];
  const constructors = readProperty(cx, node, array, 'constructor');
  const makesItself = (type: Captured): boolean => {
    const species = lookUp(cx, node, type, Symbol.species)?.property;
    return species?.kind === 'accessor' && species.getter.kind === 'builtin';
  };
  const isUsual = constructors.every(
    ({ is }) => is.kind === 'builtin' && (is.name === 'Buffer' || (is.name === form && makesItself(is))),
  );
  if (!prototype || !usual.includes(prototype) || !isUsual) throw unsupported(cx, node, 'makes an array of a subclass');
  return prototype;
}

/** `this.view(array, offset, length)`. The part must lie within the array. */
const view = onFirst((cx, array, call) => {
  const whole = spanOf(cx, call.node, array, array.kind === 'row');
  const offset = plus(cx, whole.offset, numberArgument(cx, call, 1));
  if (array.kind === 'local') {
    // A write through the view would not reach a copy that has been stored.
    assertChangeable(cx, call.node, array);
    array.isVague = true;
  }
  const isBytes = formOf(array) === 'DataView';
  const prototype = isBytes ? intrinsic(cx, call.node, 'Uint8Array.prototype') : speciesOf(cx, call, array);
  const born = 'born' in array ? array.born : 0;
  const form = isBytes ? 'Uint8Array' : (formOf(array) as Form);
  return only(cx.builder, {
    kind: 'view',
    array: whole.array,
    offset,
    length: numberArgument(cx, call, 2),
    born,
    form,
    prototype,
  });
});

/** `this.addressOf(array)`: of the first element. An array that overlaps no other has a made-up one. */
const addressOf = onFirst((cx, array, { node }) => {
  const { builder } = cx;
  if (array.kind === 'local' && !array.memory) return literal(builder, -array.born * 2 ** 32);
  const { array: memory, offset } = spanOf(cx, node, array, false);
  const base = memory.scope
    ? builder.constant(-(2 ** 52) - memory.addressSlot * 2 ** 32)
    : builder.input(memory.addressSlot);
  return scalar(
    builder,
    builder.binary('add', base, builder.binary('mul', offset, builder.constant(memory.element.bytes))),
  );
});

/** `this.atomically(array, update, index, operand, expected)`. The index must be within the array. */
const atomically = onFirst((cx, array, call) => {
  const { builder } = cx;
  const update = nameArgument(call, 1) as Update;
  const { array: memory, offset } = spanOf(cx, call.node, array, update !== 'load');
  const operands = call.args.slice(3).map((operand) => storedForm(cx, call.node, memory.element, operand));
  const args = [plus(cx, offset, numberArgument(cx, call, 2)), builder.constant(true), ...operands];
  const type = memory.element.kind === 'bigint' ? 'bigint' : 'number';
  return scalar(builder, builder.value('atomic', type, args, { array: memory, update, place: placeOf(cx, call.node) }));
});

function resizable(cx: Context, array: Simple): Simple {
  return array.kind === 'object' && array.form === 'Array' ? rowOfCaptured(cx, array) : array;
}

/** `this.append(array, value)`. */
const append = onFirst((cx, given, call) => {
  const { builder } = cx;
  const array = resizable(cx, given);
  const length = toNumber(cx, call.node, readProperty(cx, call.node, array, 'length'));
  if (array.kind === 'row') resizeRow(cx, call.node, array, builder.binary('add', length, builder.constant(1)));
  writeElement(cx, call.node, array, length, argument(cx, call, 1));
});

/** `this.shorten(array, length)`. The length must be a whole number, from 0 to the present one. */
const shortenTo = onFirst((cx, given, call) => {
  const [array, length] = [resizable(cx, given), numberArgument(cx, call, 1)];
  if (array.kind === 'row') return resizeRow(cx, call.node, array, length);
  if (array.kind !== 'local') throw unsupported(cx, call.node, 'is not called on an array');
  writeCell(cx, call.node, array, 'length', readProperty(cx, call.node, array, 'length'));
  shorten(cx, call.node, array, length);
});

function lengthOf(isRight: (receiver: Simple) => boolean, scale: (receiver: Simple) => number): Builtin {
  return (cx, { node, receiver }) => {
    if (!receiver || !isRight(receiver)) throw unsupported(cx, node, 'is the length of a view that cannot be compiled');
    return scalar(
      cx.builder,
      cx.builder.binary('mul', lengthOfTyped(cx, node, receiver), cx.builder.constant(scale(receiver))),
    );
  };
}

const asking = (answer: (simple: Simple) => boolean | string | undefined): Builtin =>
  onFirst((cx, first) => literal(cx.builder, answer(first)));

export const ARRAY_CONSTRUCTORS: Builtins = {
  Array: newArray,
  ...Object.fromEntries(Object.keys(ELEMENTS).map((form) => [form, newTypedArray(form as ArrayClass)])),
};

export const ARRAY_BUILTINS: Builtins = {
  'Array.isArray': asking((first) => formOf(first) === 'Array'),
  'ArrayBuffer.isView': asking((first) =>
    first.kind === 'array' ? !first.isResident : isTypedArray(first) || formOf(first) === 'DataView',
  ),
  'TypedArray.prototype.length': lengthOf(isTypedArray, () => 1),
  'TypedArray.prototype.byteLength': lengthOf(isTypedArray, (array) => ELEMENTS[formOf(array) as ArrayClass].bytes),
  'DataView.prototype.byteLength': lengthOf(
    (receiver) => formOf(receiver) === 'DataView',
    () => 1,
  ),
  'this.formOf': asking(formOf),
  'this.isShared': onFirst((cx, first, { node }) => {
    if (first.kind === 'row') throw unsupported(cx, node, 'is atomic on an array that is held in another');
    const memory = first.kind === 'view' ? first.array : first;
    return literal(cx.builder, 'isShared' in memory && memory.isShared === true);
  }),
  'this.mayBeDetached': onFirst((cx, array, { node }) =>
    array.kind === 'local' || array.kind === 'view'
      ? literal(cx.builder, false)
      : scalar(cx.builder, cx.builder.compare('eq', lengthOfTyped(cx, node, array), cx.builder.constant(0))),
  ),
  'this.lengthOf': onFirst((cx, array, { node }) => scalar(cx.builder, lengthOfTyped(cx, node, array))),
  'this.sameKind': onFirst((cx, array, call) =>
    only(
      cx.builder,
      makeSized(cx, call.node, formOf(array) as Form, speciesOf(cx, call, array), numberArgument(cx, call, 1)),
    ),
  ),
  'this.entries': onFirst((cx, collection, call) => {
    if (collection.kind !== 'object') throw unsupported(cx, call.node, 'is a Map or Set inside an array');
    return fromShape(cx, call.node, cx.world.entries(collection.reference, nameArgument(call, 1) as 'keys' | 'values'));
  }),
  'this.view': view,
  'this.addressOf': addressOf,
  'this.atomically': atomically,
  'this.append': append,
  'this.shorten': shortenTo,
};
