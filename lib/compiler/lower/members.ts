/** Reads and writes of properties and elements, on every kind of object. */
import type * as ES from 'estree';
import { constantOf, type Value } from '../ir/ir';
import { upTo } from '../up-to';
import type { Captured, Key, ObjectShape, PrivateKey, Property } from '../world';
import { known, obstacleAt, placeOf, throwAt, unsupported, type Context } from './context';
import { FIXED_LENGTHS } from './findings';
import { callLibrary } from './library';
import {
  lengthOfLocal,
  pick,
  readCell,
  readLocalElement,
  resize,
  setCell,
  writeCell,
  writeLocalElement,
} from './locals';
import { inBounds } from './memory';
import { fromShape, intrinsic, objectFrom } from './shapes';
import { fieldName, nameOfKey, numberWasRead, writeField } from './states';
import { lengthOfText } from './strings';
import { lengthOfRow, readColumn, readRowElement, rowOfCaptured, writeColumn, writeRowElement } from './tables';
import { isTypedArray, readTyped, writeTyped } from './typed-arrays';
import { toNumber } from './conversions';
import {
  ABSENT,
  absentAsUndefined,
  formOf,
  isNullish,
  isScalar,
  isString,
  literal,
  narrowed,
  NEVER,
  only,
  scalar,
  UNDEFINED,
  where,
  type JsValue,
  type Simple,
} from './values';

const LONGEST_CHAIN = 64;
const MADE_WITH_FUNCTIONS = ['name', 'length', 'prototype', 'caller', 'arguments'];
const WRAPPERS: Partial<Record<Simple['kind'], string>> = {
  number: 'Number',
  boolean: 'Boolean',
  bigint: 'BigInt',
  string: 'String',
  text: 'String',
  closure: 'Function',
};

export function prototypeOf(cx: Context, node: ES.Node, object: Simple): Captured | null {
  if ('reference' in object) return objectFrom(cx, node, cx.world.prototypeOf(object.reference));
  if (object.kind === 'row') return objectFrom(cx, node, object.table.prototype);
  if (object.kind === 'closure' && (object.node.async || object.node.generator))
    throw unsupported(cx, node, 'looks at an async or generator function');
  return 'prototype' in object ? object.prototype : intrinsic(cx, node, `${WRAPPERS[object.kind]}.prototype`);
}

export function prototypesOf(cx: Context, node: ES.Node, object: Simple): Captured[] {
  const chain = [];
  for (let next = prototypeOf(cx, node, object); next; next = prototypeOf(cx, node, next)) {
    if (chain.push(next) > LONGEST_CHAIN) throw unsupported(cx, node, 'has a very long chain of prototypes');
  }
  return chain;
}

/** The nearest of an object and its prototypes to have the property. */
export function lookUp(
  cx: Context,
  node: ES.Node,
  from: Captured | null,
  key: Key,
): { home: Captured; property: Property } | undefined {
  for (let home = from; home; home = prototypeOf(cx, node, home)) {
    const property = cx.world.own(home.reference, key);
    if (property.kind !== 'absent') return { home, property };
  }
  return undefined;
}

/** Lowers `use` for the property's value, and the object that it was found on. */
type Use = (value: JsValue, home?: Captured) => JsValue;

export function readInherited(
  cx: Context,
  node: ES.Node,
  from: Captured | null,
  key: Key,
  receiver: Simple,
  use: Use,
): JsValue {
  const found = lookUp(cx, node, from, key);
  if (!found) return use(literal(cx.builder, undefined));
  const { home, property } = found;
  const name = fieldName(home.reference, key);
  const state = cx.findings.states.get(name);
  if (state && (cx.item.held.has(name) || !state.isRead)) return use(cx.item.read(name), home);
  if (property.kind === 'number') cx.findings.note(numberWasRead(name));
  if (property.kind !== 'accessor')
    return use(fromShape(cx, node, property as Exclude<Property, { kind: 'absent' | 'accessor' }>), home);
  const [{ is: callee }] = fromShape(cx, node, property.getter);
  return use(
    callee === UNDEFINED ? only(cx.builder, callee) : cx.invoke(cx, { node, callee, receiver, args: [], home }),
  );
}

/** A captured array that has a table is read only through that. */
function viaTable(cx: Context, owner: Simple): Simple {
  return owner.kind === 'object' && cx.findings.roots.has(owner.reference) ? rowOfCaptured(cx, owner) : owner;
}

export function assertPlainArrays(cx: Context, node: ES.Node, array: Simple): void {
  const chain = prototypesOf(cx, node, array);
  const isOurs = ['Array.prototype', 'main.Array.prototype'].some((name) => chain.includes(intrinsic(cx, node, name)));
  if (!isOurs || !cx.world.arraysArePlain()) {
    throw unsupported(cx, node, 'uses an array from another realm, or whose prototype has been changed');
  }
}

function keyOfClosure(cx: Context, node: ES.Node, key: Key): string {
  if (typeof key === 'string' && !MADE_WITH_FUNCTIONS.includes(key)) return key;
  throw unsupported(cx, node, 'is a built-in property of a local function');
}

/** The value of a property of the object's own, or `absent`. Not for a captured object. */
function readOwn(cx: Context, node: ES.Node, owner: Simple, key: Key): JsValue {
  const { builder } = cx;
  if (key === 'length' && isString(owner)) return scalar(builder, lengthOfText(cx, owner));
  if (owner.kind === 'closure' && typeof key !== 'symbol') return readCell(cx, owner, keyOfClosure(cx, node, key));
  if (owner.kind === 'local' && typeof key !== 'symbol' && !(key === 'length' && isTypedArray(owner))) {
    return readCell(cx, owner, typeof key === 'string' ? key : nameOfKey(key));
  }
  if (owner.kind !== 'row') return only(builder, ABSENT);
  return key === 'length' && owner.table.form === 'Array'
    ? scalar(builder, lengthOfRow(cx, node, owner))
    : readColumn(cx, node, owner, key);
}

/** Lowers `present` or `missing`, as an own property is there or not. */
function ifOwn(cx: Context, own: JsValue, present: (value: JsValue) => JsValue, missing: () => JsValue): JsValue {
  const isAbsent = (is: Simple): boolean => is === ABSENT;
  if (own.length === 0) return NEVER;
  return cx.flow.when(where(cx.builder, own, isAbsent), missing, () =>
    present(narrowed(cx.builder, own, (is) => !isAbsent(is))),
  );
}

/** Settles which class a private name belongs to. */
function declared(cx: Context, node: ES.Node, owner: Simple, key: PrivateKey): PrivateKey {
  if (key.declaration !== undefined) return key;
  const classes = prototypesOf(cx, node, owner)
    .map(({ reference }) => cx.world.own(reference, 'constructor'))
    .flatMap((type) => (type.kind === 'function' && type.source.includes(key.name) ? [type.source] : []));
  if (new Set(classes).size < classes.length)
    throw unsupported(cx, node, 'is private to a mixin that is applied twice');
  if (owner.kind === 'local') {
    // Names are compared as text, so the function has to be part of just one class that gave the object this one.
    const definers = cx.findings.definersOf(key.name, owner.prototype);
    const own = definers.filter((source) => source.includes(cx.parsed.text));
    if (definers.length > 0 && own.length !== 1) throw unsupported(cx, node, 'is a private name that two classes use');
    return { ...key, declaration: String(definers.indexOf(own[0])) };
  }
  const answer = cx.world.privateName(key);
  if ('declaration' in answer) return { ...key, declaration: answer.declaration };
  fromShape(cx, node, answer);
  return key;
}

/** Gives `absent` where the value has no such member. */
export function readPrivate(cx: Context, node: ES.Node, owner: Simple, given: PrivateKey): JsValue {
  if (owner.kind !== 'local' && owner.kind !== 'row' && !('reference' in owner)) return only(cx.builder, ABSENT);
  const key = declared(cx, node, owner, given);
  if (!('reference' in owner)) return readOwn(cx, node, owner, key);
  if (cx.world.own(owner.reference, key).kind === 'absent') return only(cx.builder, ABSENT);
  return readInherited(cx, node, owner, key, owner, (value) => value);
}

export function readProperty(
  cx: Context,
  node: ES.Node,
  receiver: Simple,
  key: Key,
  use: Use = (value) => value,
): JsValue {
  const owner = key === 'length' ? viaTable(cx, receiver) : receiver;
  if (typeof key === 'object') return ifOwn(cx, readPrivate(cx, node, owner, key), use, () => throwAt(cx, node));
  const isFixed = key === 'length' && owner.kind === 'object' && cx.findings.has(FIXED_LENGTHS);
  const length = isFixed ? cx.world.shortLength(owner.reference) : undefined;
  if (length !== undefined) return use(literal(cx.builder, length));
  if ('reference' in owner) return readInherited(cx, node, owner, key, owner, use);
  const inherited = (): JsValue => readInherited(cx, node, prototypeOf(cx, node, owner), key, receiver, use);
  return ifOwn(cx, readOwn(cx, node, owner, key), use, inherited);
}

/** Gives `absent` for a hole or an index out of range. */
export function readElement(cx: Context, node: ES.Node, given: Simple, index: Value): JsValue {
  const { builder, world } = cx;
  const owner = viaTable(cx, given);
  if (formOf(owner) === 'Array') assertPlainArrays(cx, node, owner);
  if (owner.kind === 'local') return readLocalElement(cx, node, owner, index);
  if (owner.kind === 'row') return readRowElement(cx, node, owner, index);
  const array = owner as ObjectShape;
  const at = (k: number): JsValue =>
    world.own(array.reference, String(k)).kind === 'absent'
      ? only(builder, ABSENT)
      : readProperty(cx, node, array, String(k));
  if (index.op === 'constant') return at(constantOf(index) as number);
  const length = world.shortLength(array.reference);
  if (length === undefined) return readRowElement(cx, node, rowOfCaptured(cx, array), index);
  return pick(cx, index, upTo(length), at, () => only(builder, ABSENT));
}

const isIndex = (name: string): boolean => String(Number(name)) === name;

/** A key as an index into an array, or else as a name. */
function resolveKey(cx: Context, node: ES.Node, owner: Simple, key: Simple): Value | string {
  const { builder } = cx;
  const isList = isString(owner) || formOf(owner)?.endsWith('Array');
  if (isList && key.kind === 'number') return key.value;
  // A BigInt names the same element as the number that it rounds to, if it names any.
  if (isList && key.kind === 'bigint') return builder.value('toNumber', 'number', [key.value]);
  if (key.kind === 'string') return isList && isIndex(key.text) ? builder.constant(Number(key.text)) : key.text;
  if (isNullish(key)) return key.kind;
  if (isScalar(key) && key.value.op === 'constant') return String(constantOf(key.value));
  throw unsupported(cx, node, 'computes the name of a property', 'use an array, or a switch');
}

/**
 * Any other number names a property, which an array from outside may have. Listing an array's properties costs more
 * than copying it, so only the usual miss, -1, is looked for before a launch.
 */
function guessIsElement(cx: Context, array: Simple, index: Value): void {
  const { builder, flow } = cx;
  if (array.kind === 'local' || formOf(array) !== 'Array') return;
  const isElement = inBounds(cx, index, builder.constant(2 ** 32 - 1));
  flow.guess(builder.not(builder.or(isElement, builder.compare('eq', index, builder.constant(-1)))));
}

function isLocalInCells(owner: Simple): boolean {
  return owner.kind === 'local' && !owner.memory;
}

export function readMember(
  cx: Context,
  node: ES.Node,
  owner: Simple,
  key: JsValue | PrivateKey,
  use: Use = (value) => value,
): JsValue {
  const { builder, flow } = cx;
  if ('name' in key) return readProperty(cx, node, owner, key, use);
  if (isNullish(owner)) return throwAt(cx, node, key);
  const inMemory = isTypedArray(owner) && !isLocalInCells(owner);

  // `a[b[i]]` may read the property "undefined". If there is none, that is one more way to miss.
  const numeric = key.find(({ is }) => is.kind === 'number');
  const misses = ({ is }: JsValue[number]): boolean =>
    is === numeric?.is || (isNullish(is) && owner.kind === 'array' && !lookUp(cx, node, owner, is.kind));
  if (inMemory && numeric && key.every(misses)) {
    return use(readTyped(cx, node, owner, resolveKey(cx, node, owner, numeric.is) as Value, numeric.when));
  }
  return flow.split(known(cx, node, key), (simple) => {
    if (owner.kind === 'local' && owner.form === 'Object' && simple.kind === 'number' && owner.cells.has('callee')) {
      return use(absentAsUndefined(builder, readLocalElement(cx, node, owner, simple.value)));
    }
    const index = resolveKey(cx, node, owner, simple);
    if (typeof index === 'string') return readProperty(cx, node, owner, index, use);
    if (isString(owner))
      return use(callLibrary(cx, node, 'characterAt', [only(builder, owner), scalar(builder, index)]));
    if (inMemory) return use(readTyped(cx, node, owner, index, builder.constant(true)));
    guessIsElement(cx, owner, index);
    return use(absentAsUndefined(builder, readElement(cx, node, owner, index)));
  });
}

/** Calls an inherited setter, or else lowers `define`. */
function writeInherited(
  cx: Context,
  node: ES.Node,
  receiver: Simple,
  from: Captured | null,
  key: string,
  value: JsValue,
  define: () => void,
): JsValue {
  const found = lookUp(cx, node, from, key);
  if (found?.property.kind === 'accessor') {
    const [{ is: callee }] = fromShape(cx, node, found.property.setter);
    if (callee === UNDEFINED) throw unsupported(cx, node, 'has a getter but no setter');
    cx.invoke(cx, { node, callee, receiver, args: [value], home: found.home });
  } else if (found && !cx.world.isWritable(found.home.reference, key)) {
    throw unsupported(cx, node, 'is read-only');
  } else {
    define();
  }
  return NEVER;
}

function writeProperty(cx: Context, node: ES.Node, owner: Simple, key: string | PrivateKey, value: JsValue): void {
  const form = formOf(owner);
  if (key === 'length' && owner.kind === 'local' && form === 'Array') {
    const length = toNumber(cx, node, value);
    cx.flow.throw(placeOf(cx, node), cx.builder.not(inBounds(cx, length, cx.builder.constant(2 ** 32))));
    writeCell(cx, node, owner, key, scalar(cx.builder, lengthOfLocal(cx, owner)));
    return resize(cx, node, owner, length);
  }
  // A name that shadows nothing leaves the array's methods as they are.
  if (
    owner.kind === 'local' &&
    form === 'Array' &&
    typeof key === 'string' &&
    !lookUp(cx, node, owner.prototype, key)
  ) {
    owner.isVague = true;
    return writeCell(cx, node, owner, key, value);
  }
  if (owner.kind === 'closure') {
    const name = keyOfClosure(cx, node, key);
    const define = (): void => setCell(cx, owner, name, value);
    return void writeInherited(cx, node, owner, prototypeOf(cx, node, owner), name, value, define);
  }
  if (form?.endsWith('Array') || (owner.kind !== 'local' && owner.kind !== 'row' && !('reference' in owner))) {
    throw unsupported(cx, node, 'sets a property of an array or a primitive');
  }
  const define = (): JsValue => {
    if (owner.kind === 'local') writeCell(cx, node, owner, typeof key === 'string' ? key : nameOfKey(key), value);
    else if (owner.kind === 'row') writeColumn(cx, node, owner, key, value);
    else writeField(cx, node, owner.reference, key, value);
    return NEVER;
  };
  if (typeof key === 'object') {
    if (owner.kind !== 'local') define();
    else
      ifOwn(
        cx,
        readOwn(cx, node, owner, key),
        (old) => (old.some(({ is }) => is.kind === 'closure') ? throwAt(cx, node) : define()),
        () => throwAt(cx, node),
      );
  } else if ('reference' in owner) {
    writeInherited(cx, node, owner, owner, key, value, define);
  } else {
    const from = prototypeOf(cx, node, owner);
    const inherited = (): JsValue => writeInherited(cx, node, owner, from, key, value, define);
    if (lookUp(cx, node, from, key)) ifOwn(cx, readOwn(cx, node, owner, key), define, inherited);
    else define();
  }
}

export function writeElement(cx: Context, node: ES.Node, given: Simple, index: Value, value: JsValue): void {
  const owner = viaTable(cx, given);
  if (formOf(owner) === 'Array') assertPlainArrays(cx, node, owner);
  if (owner.kind === 'local' && (owner.form === 'Array' || !owner.memory))
    return writeLocalElement(cx, node, owner, index, value);
  if (isTypedArray(owner)) return writeTyped(cx, node, owner, index, value);
  if (owner.kind === 'row') return writeRowElement(cx, node, owner, index, value);
  if (owner.kind !== 'object') throw unsupported(cx, node, 'writes to a string');
  const name = String(constantOf(index));
  if (index.op === 'constant' && cx.world.isWritable(owner.reference, name))
    writeField(cx, node, owner.reference, name, value);
  else writeRowElement(cx, node, rowOfCaptured(cx, owner), index, value);
}

export function writeMember(
  cx: Context,
  node: ES.Node,
  owner: Simple,
  key: JsValue | PrivateKey,
  value: JsValue,
): void {
  if ('name' in key) return writeProperty(cx, node, owner, declared(cx, node, owner, key), value);
  if (isNullish(owner)) return void throwAt(cx, node, key);
  cx.flow.split(known(cx, node, key), (simple) => {
    const index = resolveKey(cx, node, owner, simple);
    if (typeof index !== 'string') return writeElement(cx, node, owner, index, value);
    if (!isNullish(simple) || key.length === 1) return writeProperty(cx, node, owner, index, value);
    // An index that was read from beyond an array makes a property, which later items could read.
    const remedy = 'check the index first, or pass `independent: true`';
    cx.builder.bail('opaque', undefined, [], obstacleAt(cx, node, 'has an index that may be undefined', remedy));
  });
}

/** The `in` operator, or `Object.hasOwn`. */
export function hasMember(cx: Context, node: ES.Node, owner: Simple, key: Simple, ownOnly = false): Value {
  const { builder } = cx;
  const index = resolveKey(cx, node, owner, key);
  if (typeof index !== 'string') {
    const element = isTypedArray(owner)
      ? readMember(cx, node, owner, scalar(builder, index))
      : readElement(cx, node, owner, index);
    return where(builder, element, (is) => is !== ABSENT && (is !== UNDEFINED || !isTypedArray(owner)));
  }
  if (ownOnly && 'reference' in owner) return builder.constant(cx.world.own(owner.reference, index).kind !== 'absent');
  if (!ownOnly && lookUp(cx, node, 'reference' in owner ? owner : prototypeOf(cx, node, owner), index))
    return builder.constant(true);
  return 'reference' in owner
    ? builder.constant(false)
    : where(builder, readOwn(cx, node, owner, index), (is) => is !== ABSENT);
}
