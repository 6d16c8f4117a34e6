/** The functions of `Object`. */
import type * as ES from 'estree';
import { constantOf } from '../../ir/ir';
import { RESERVED_KEY } from '../../world';
import { known, placeOf, throwAt, unsupported, type Call, type Context } from '../context';
import { toBoolean, whereNullish } from '../conversions';
import { forEachProperty } from '../keys';
import { lengthOfLocal, makeArray, makeObject, writeCell, writeLocalElement } from '../locals';
import { hasMember, prototypeOf, readProperty, writeMember } from '../members';
import { intrinsic } from '../shapes';
import {
  formOf,
  isCallable,
  isNullish,
  isPrimitive,
  isString,
  literal,
  NULL,
  only,
  scalar,
  UNDEFINED,
  type JsValue,
  type Simple,
} from '../values';
import { argument, onFirst, type Builtin, type Builtins } from './builtin';

/** What a field or an assignment gives a new property. */
const ATTRIBUTES = ['writable', 'enumerable', 'configurable'];

/** Only as class fields and spread are defined for older targets: on a new object, with the usual attributes. */
function define(cx: Context, node: ES.Node, object: Simple, key: Simple, descriptors: JsValue): void {
  // esbuild names each function this way. A local function's name is never read.
  if (object.kind === 'closure' && key.kind === 'string' && key.text === 'name') return;
  cx.flow.split(known(cx, node, descriptors), (descriptor) => {
    const has = (name: string): unknown => constantOf(hasMember(cx, node, descriptor, { kind: 'string', text: name }));
    const isSet = (name: string): unknown => constantOf(toBoolean(cx, node, readProperty(cx, node, descriptor, name)));
    const isUsual =
      !isPrimitive(descriptor) &&
      ATTRIBUTES.every(isSet) &&
      has('value') &&
      has('get') === false &&
      has('set') === false;
    if (
      !isUsual ||
      object.kind !== 'local' ||
      object.form !== 'Object' ||
      key.kind !== 'string' ||
      RESERVED_KEY.test(key.text)
    )
      throw unsupported(cx, node, 'defines a property', 'assign to it');
    writeCell(cx, node, object, key.text, readProperty(cx, node, descriptor, 'value'));
  });
}

const defineProperty = onFirst((cx, object, call) => {
  const { node } = call;
  cx.flow.split(known(cx, node, argument(cx, call, 1)), (key) => define(cx, node, object, key, argument(cx, call, 2)));
  return only(cx.builder, object);
});

/** An object that the kernel made, all of whose properties have names and the usual attributes. */
function assertPlainLocal(cx: Context, node: ES.Node, object: Simple): void {
  if (object.kind !== 'local' || object.form !== 'Object' || object.isVague)
    throw unsupported(cx, node, 'looks into an object from outside the loop', 'name the properties');
}

const defineProperties = onFirst((cx, object, call) => {
  const { node } = call;
  cx.flow.split(known(cx, node, argument(cx, call, 1)), (all) => {
    for (const each of [object, all]) assertPlainLocal(cx, node, each);
    forEachProperty(cx, node, only(cx.builder, all), (text, read) =>
      define(cx, node, object, { kind: 'string', text }, read()),
    );
  });
  return only(cx.builder, object);
});

const describeAll = onFirst((cx, object, { node }) => {
  assertPlainLocal(cx, node, object);
  const prototype = intrinsic(cx, node, 'Object.prototype');
  const all = makeObject(cx, node, prototype);
  forEachProperty(cx, node, only(cx.builder, object), (key, read, inner) => {
    const descriptor = makeObject(inner, node, prototype);
    writeCell(cx, node, descriptor, 'value', read());
    for (const name of ATTRIBUTES) writeCell(cx, node, descriptor, name, literal(cx.builder, true));
    writeCell(cx, node, all, key, only(cx.builder, descriptor));
  });
  return only(cx.builder, all);
});

const listSymbols = onFirst((cx, object, { node }) => {
  if (object.kind !== 'object' || cx.world.hasSymbols(object.reference)) assertPlainLocal(cx, node, object);
  return only(cx.builder, makeArray(cx, node, []));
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

function hasOwn(cx: Context, node: Call['node'], owner: Simple, keys: JsValue): JsValue {
  if (isNullish(owner)) return throwAt(cx, node);
  if (isString(owner) || (owner.kind === 'local' && owner.isVague))
    throw unsupported(cx, node, 'asks for the properties of a string, an error or `arguments`');
  return cx.flow.split(known(cx, node, keys), (key) => scalar(cx.builder, hasMember(cx, node, owner, key, true)));
}

/** What `Object.prototype.toString` calls a value that has no tag. */
function classOf(cx: Context, node: Call['node'], value: Simple): string {
  if (isPrimitive(value))
    return isString(value)
      ? 'String'
      : value.kind === 'number'
        ? 'Number'
        : value.kind === 'boolean'
          ? 'Boolean'
          : 'Object';
  if (isCallable(value)) return 'Function';
  if (formOf(value) === 'Array') return 'Array';
  // An object from outside may be a date, an error or a boxed value, whatever its prototype.
  if (value.kind === 'local' && !value.isVague) return 'Object';
  throw unsupported(cx, node, 'asks for the class of an object from outside the loop', 'use `typeof` or `instanceof`');
}

const toString: Builtin = (cx, { node, receiver = UNDEFINED }) => {
  const named = (name: string): JsValue => literal(cx.builder, `[object ${name}]`);
  if (isNullish(receiver)) return named(receiver.kind === 'null' ? 'Null' : 'Undefined');
  return cx.flow.split(known(cx, node, readProperty(cx, node, receiver, Symbol.toStringTag)), (tag) => {
    if (tag.kind === 'text') throw unsupported(cx, node, 'has a tag that varies');
    return named(tag.kind === 'string' ? tag.text : classOf(cx, node, receiver));
  });
};

export const OBJECT_BUILTINS: Builtins = {
  'Object.hasOwn': onFirst((cx, owner, call) => hasOwn(cx, call.node, owner, argument(cx, call, 1))),
  'Object.prototype.hasOwnProperty': (cx, call) =>
    hasOwn(cx, call.node, call.receiver ?? UNDEFINED, argument(cx, call, 0)),
  'Object.prototype.toString': toString,
  'Object.getPrototypeOf': onFirst((cx, object, { node }) =>
    isNullish(object) ? throwAt(cx, node) : only(cx.builder, prototypeOf(cx, node, object) ?? NULL),
  ),
  'Object.defineProperty': defineProperty,
  'Object.defineProperties': defineProperties,
  'Object.getOwnPropertyDescriptors': describeAll,
  'Object.getOwnPropertySymbols': listSymbols,
  'Object.create': create,
  'Object.assign': assign,
  'Object.keys': listing((key) => key),
  'Object.values': listing((_, read) => read()),

  'Object.entries': listing((key, read, cx, { node }) => only(cx.builder, makeArray(cx, node, [key, read()]))),
};
