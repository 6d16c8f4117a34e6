/**
 * Objects and arrays that the kernel makes. An array starts as a cell for each element. If that turns out not to do,
 * lowering starts again with the array in a lane's own memory.
 */
import type * as ES from 'estree';
import { ELEMENTS, type ArrayClass } from '../elements';
import { numberOf, type Value } from '../ir/ir';
import type { Form } from '../transfers';
import { upTo } from '../up-to';
import type { Captured } from '../world';
import { obstacleAt, placeOf, unsupported, type Context } from './context';
import { elementForm } from './conversions';
import { LOCAL_CAPACITY } from './findings';
import { inBounds, store } from './memory';
import { CHANGED } from './replays';
import { intrinsic } from './shapes';
import { elementsOf, ESCAPED, IDENTITY, loadValue, storeValue } from './storage';
import { ABSENT, literal, numberIn, only, scalar, type Closure, type JsValue, type Local } from './values';

/** A 4 by 4 matrix. A computed index costs a select for each cell. */
export const MOST_CELLS = 16;
/** Identities are `position × this + count`, which is exact for any array that can hold the objects. */
const OBJECTS_PER_ITEM = 2 ** 20;

export function readCell(cx: Context, object: Local | Closure, key: string | symbol): JsValue {
  const cell = object.cells.get(key);
  return cell ? cx.flow.read(cell) : only(cx.builder, ABSENT);
}

export function setCell({ flow }: Context, object: Local | Closure, key: string | symbol, value: JsValue): void {
  if (!object.cells.has(key))
    object.cells.set(key, { born: object.born, declaration: {}, outlivesScope: object.kind === 'closure' });
  flow.write(object.cells.get(key)!, value);
}

export function assertChangeable(cx: Context, node: ES.Node, object: Local): void {
  const remedy = 'finish the object first, or make a new one';
  if (object.isCopy) throw unsupported(cx, node, 'changes an object that is held in several places', remedy);
  cx.flow.leave(
    numberIn(readCell(cx, object, ESCAPED), cx.builder),
    obstacleAt(cx, node, 'changes an object after storing it', remedy),
  );
  if (object.replay) setCell(cx, object, CHANGED, literal(cx.builder, true));
}

export function writeCell(cx: Context, node: ES.Node, object: Local, key: string, value: JsValue): void {
  assertChangeable(cx, node, object);
  const keys = [...object.cells.keys()];
  const mayBeThere = (other: string | symbol): boolean => readCell(cx, object, other).some(({ is }) => is !== ABSENT);
  const mayBeNew = object.cells.has(key) && readCell(cx, object, key).some(({ is }) => is === ABSENT);
  if (object.form === 'Object' && mayBeNew && keys.slice(keys.indexOf(key) + 1).some(mayBeThere)) {
    // In a loop, code that has been lowered already may list the keys after this write.
    for (const site of object.sites) cx.findings.mark(`vague ${site}`);
    object.isVague = true;
  }
  setCell(cx, object, key, value);
}

const siteOf = (cx: Context, node: ES.Node): string => cx.findings.siteOf([...cx.calls.map((call) => call.node), node]);

export function makeObject(cx: Context, node: ES.Node, prototype: Captured | null, form: Form = 'Object'): Local {
  const { builder, findings, item } = cx;
  const site = siteOf(cx, node);
  const memory =
    form !== 'Object' && findings.has(`memory ${site}`) ? findings.storage(`local ${site} ${form}`, 'lane') : undefined;
  const object: Local = {
    kind: 'local',
    born: cx.flow.now(),
    form,
    prototype,
    cells: new Map(),
    sites: [site],
    isVague: findings.has(`vague ${site}`),
    memory,
  };
  const count = item.take('objects', builder.constant(1));
  if (findings.has('shared identities'))
    cx.flow.guess(builder.compare('le', builder.constant(OBJECTS_PER_ITEM), count));
  const identity = builder.binary(
    'add',
    builder.binary('mul', item.position(), builder.constant(OBJECTS_PER_ITEM)),
    count,
  );
  setCell(cx, object, IDENTITY, scalar(builder, identity));
  setCell(cx, object, ESCAPED, literal(builder, false));
  return object;
}

/** A literal belongs to the realm of its function. */
export function prototypeOfLiteral(cx: Context, node: ES.Node, form: 'Object' | 'Array'): Captured {
  const { world, owner } = cx;
  const functions = intrinsic(cx, node, 'Function.prototype');
  let ancestor = owner < 0 ? functions : world.prototypeOf(owner);
  while (ancestor.kind === 'function') ancestor = world.prototypeOf(ancestor.reference);
  if (ancestor !== functions) throw unsupported(cx, node, 'makes an object in another realm');
  return intrinsic(cx, node, `${form}.prototype`);
}

export function moveToMemory(cx: Context, node: ES.Node, { sites, memory }: Local): never {
  if (memory || sites.length === 0) throw unsupported(cx, node, 'uses an array in a way that cannot be compiled');
  return cx.findings.restartWith(...sites.map((site) => `memory ${site}`));
}

export function lengthOfLocal(cx: Context, array: Local): Value {
  return numberIn(readCell(cx, array, 'length'), cx.builder);
}

/** The length must be a whole number that is not negative. New elements are holes, or zeros in a typed array. */
export function resize(cx: Context, node: ES.Node, array: Local, length: Value): void {
  const { builder, flow, findings } = cx;
  const { form, memory } = array;
  const before = array.cells.has('length') ? lengthOfLocal(cx, array) : builder.constant(0);
  const zero =
    form === 'Array'
      ? only(builder, ABSENT)
      : literal(builder, ELEMENTS[form as ArrayClass].kind === 'bigint' ? 0n : 0);
  if (memory) {
    flow.guess(builder.compare('lt', builder.constant(LOCAL_CAPACITY), length));
    const clear = (k: Value): void => {
      const index = builder.binary('add', before, k);
      if (form === 'Array') storeValue(cx, node, memory, index, zero);
      else store(cx, node, elementsOf(findings, memory, form as ArrayClass), index, numberIn(zero, builder));
    };
    const added = builder.binary('sub', length, before);
    if (!(numberOf(added)! <= 0)) flow.count(() => added, clear);
  } else {
    const [from, to] = [numberOf(before), numberOf(length)];
    if (from === undefined || to === undefined || to > MOST_CELLS) moveToMemory(cx, node, array);
    for (let k = Math.min(from, to); k < Math.max(from, to); k++) setCell(cx, array, String(k), zero);
  }
  setCell(cx, array, 'length', scalar(builder, length));
}

/** Drops the last elements, which needs no loop. */
export function shorten(cx: Context, node: ES.Node, array: Local, length: Value): void {
  if (array.memory) setCell(cx, array, 'length', scalar(cx.builder, length));
  else resize(cx, node, array, length);
}

export function makeArray(cx: Context, node: ES.Node, elements: readonly JsValue[], prototype?: Captured): Local {
  const array = makeObject(cx, node, prototype ?? prototypeOfLiteral(cx, node, 'Array'), 'Array');
  if (array.memory) {
    if (elements.length > LOCAL_CAPACITY) moveToMemory(cx, node, array);
    elements.forEach((element, k) => storeValue(cx, node, array.memory!, cx.builder.constant(k), element));
  } else {
    elements.forEach((element, k) => setCell(cx, array, String(k), element));
  }
  setCell(cx, array, 'length', literal(cx.builder, elements.length));
  return array;
}

export function makeArrayInMemory(cx: Context, node: ES.Node): Local {
  cx.findings.note(`memory ${siteOf(cx, node)}`);
  return makeArray(cx, node, []);
}

function indicesOf({ cells }: Local): number[] {
  return [...cells.keys()].filter((key) => typeof key === 'string' && /^\d+$/.test(key)).map(Number);
}

/** Gives `absent` for a hole or an index out of range. */
export function readLocalElement(cx: Context, node: ES.Node, array: Local, index: Value): JsValue {
  const { builder } = cx;
  if (array.memory)
    return loadValue(cx, node, array.memory, index, inBounds(cx, index, lengthOfLocal(cx, array)), true);
  if (index.op === 'constant') return readCell(cx, array, String(numberOf(index)));
  const indices = indicesOf(array);
  if (indices.length > MOST_CELLS && array.form !== 'Object') moveToMemory(cx, node, array);
  return pick(
    cx,
    index,
    indices,
    (k) => readCell(cx, array, String(k)),
    () => only(builder, ABSENT),
  );
}

/** The value for whichever of a few indices is the one, or `otherwise`'s. */
export function pick(
  cx: Context,
  index: Value,
  indices: readonly number[],
  at: (k: number) => JsValue,
  otherwise: () => JsValue,
): JsValue {
  const { builder, flow } = cx;
  const isDense = indices.every((k, position) => k === position);
  return flow.block((found) => {
    // One test for the whole range is one that the range analysis can settle.
    if (isDense)
      flow.when(
        builder.not(inBounds(cx, index, builder.constant(indices.length))),
        () => void flow.jump(found, undefined, otherwise()),
      );
    for (const k of indices) {
      const matches =
        isDense && k === indices.length - 1
          ? builder.constant(true)
          : builder.compare('eq', index, builder.constant(k));
      flow.when(matches, () => void flow.jump(found, undefined, at(k)));
    }
    return builder.reachable ? otherwise() : [];
  });
}

/** For a plain array, or a typed one in cells. */
export function writeLocalElement(cx: Context, node: ES.Node, array: Local, index: Value, given: JsValue): void {
  const { builder, flow } = cx;
  const { form, memory } = array;
  assertChangeable(cx, node, array);
  const value = form === 'Array' ? given : scalar(builder, elementForm(cx, node, ELEMENTS[form as ArrayClass], given));
  const length = lengthOfLocal(cx, array);
  const [at, count] = [numberOf(index), numberOf(length)];
  const notAnIndex = obstacleAt(cx, node, 'has an index that is negative or not whole');
  if (memory) {
    const append = (): void => {
      if (index !== length) {
        flow.leave(builder.compare('lt', index, builder.constant(0)), notAnIndex);
        flow.leave(builder.not(builder.compare('eq', index, builder.unary('trunc', index))), notAnIndex);
        resize(cx, node, array, index);
      }
      flow.guess(builder.compare('le', builder.constant(LOCAL_CAPACITY), index));
      setCell(cx, array, 'length', scalar(builder, builder.binary('add', index, builder.constant(1))));
    };
    if (index === length) append();
    else flow.when(builder.not(inBounds(cx, index, length)), append);
    return storeValue(cx, node, memory, index, value);
  }
  if (count === undefined || count > MOST_CELLS) moveToMemory(cx, node, array);
  if (at !== undefined && form === 'Array' && Number.isInteger(at) && at >= count)
    resize(cx, node, array, builder.constant(at + 1));
  if (at === undefined && count === 0) moveToMemory(cx, node, array);
  const write = (k: number): JsValue => {
    setCell(cx, array, String(k), value);
    return [];
  };
  const miss = (): JsValue => {
    if (form === 'Array')
      builder.bail('opaque', undefined, [], obstacleAt(cx, node, 'may be past the end of a short array', 'use push'));
    return [];
  };
  const indices = upTo(numberOf(lengthOfLocal(cx, array))!);
  if (at === undefined) pick(cx, index, indices, write, miss);
  else if (indices.includes(at + 0)) write(at + 0);
  else miss();
}

/** For a plain array, at an index that must be within it. */
export function replaceLocalElement(cx: Context, node: ES.Node, array: Local, index: Value, value: JsValue): void {
  assertChangeable(cx, node, array);
  if (array.memory) return storeValue(cx, node, array.memory, index, value);
  const write = (k: number): JsValue => {
    setCell(cx, array, String(k), value);
    return [];
  };
  const [at, count] = [numberOf(index), numberOf(lengthOfLocal(cx, array))];
  if (count === undefined || (at === undefined && count > MOST_CELLS)) moveToMemory(cx, node, array);
  if (at === undefined) pick(cx, index, upTo(count), write, () => []);
  else write(at);
}

export function mayHaveHoles(cx: Context, array: Local): boolean {
  if (array.memory) return array.memory.kinds.some(({ is }) => is === 'absent');
  const count = numberOf(lengthOfLocal(cx, array));
  const mayBeHole = (k: number): boolean => readCell(cx, array, String(k)).some(({ is }) => is === ABSENT);
  return count === undefined || upTo(count).some(mayBeHole);
}

/** `new Array(length)`, or a new typed array. */
export function makeSized(cx: Context, node: ES.Node, form: Form, prototype: Captured, length: Value): Local {
  const { builder } = cx;
  cx.flow.throw(placeOf(cx, node), builder.not(inBounds(cx, length, builder.constant(2 ** 32))), [length]);
  const array = makeObject(cx, node, prototype, form);
  resize(cx, node, array, length);
  return array;
}
