/** Elements of typed arrays: captured ones, subarrays, rows of a table and local ones in memory. */
import type * as ES from 'estree';
import type { ArrayClass } from '../elements';
import { numberOf, type Value } from '../ir/ir';
import type { ArrayShape } from '../world';
import { placeOf, type Context } from './context';
import { elementForm, storedForm } from './conversions';
import { Restart } from './findings';
import { assertChangeable, lengthOfLocal, moveToMemory } from './locals';
import { inBounds, load, plus, store } from './memory';
import { fromWords, namedIndex, punOf, toWords } from './puns';
import { elementsOf } from './storage';
import { spanOfRow } from './tables';
import { formOf, NEVER, numberIn, scalar, UNDEFINED, union, type JsValue, type Simple, type Span } from './values';

/** The most elements of one array that are held in cells. */
const MOST_PROMOTED = 16;

const cellName = ({ reference }: ArrayShape, index: number): string => `element ${reference} ${index}`;
const isIndexed = (cx: Context, { reference }: ArrayShape): boolean => cx.findings.has(`indexed ${reference}`);

export function isTypedArray(simple: Simple): boolean {
  const form = formOf(simple);
  return form !== undefined && form !== 'Array' && form.endsWith('Array');
}

export function lengthOfTyped(cx: Context, node: ES.Node, array: Simple): Value {
  if (array.kind === 'array') return cx.builder.input(array.lengthSlot);
  return array.kind === 'local' ? lengthOfLocal(cx, array) : spanOf(cx, node, array, false).length;
}

/** Where the elements are. From here on, none of them is held in a cell. */
export function spanOf(cx: Context, node: ES.Node, array: Simple, forWriting: boolean): Span {
  const { builder, findings } = cx;
  const offset = builder.constant(0);
  if (array.kind === 'row') return spanOfRow(cx, node, array, forWriting);
  if (array.kind === 'local') {
    if (!array.memory) moveToMemory(cx, node, array);
    if (forWriting) assertChangeable(cx, node, array);
    return {
      array: elementsOf(findings, array.memory, array.form as ArrayClass),
      offset,
      length: lengthOfLocal(cx, array),
    };
  }
  if (array.kind !== 'array') return array as Span;
  const wasPromoted = findings.promoted.delete(array);
  findings.note(`indexed ${array.reference}`);
  if (wasPromoted) throw new Restart();
  return { array, offset, length: builder.input(array.lengthSlot) };
}

/** A scratch vector, or a counter in an array, is written only at constant indices. It is held like a variable. */
export function holdPromoted(cx: Context, node: ES.Node): void {
  const { builder, findings, flow, item } = cx;
  for (const [array, indices] of findings.promoted) {
    for (const k of indices) {
      const [name, index] = [cellName(array, k), builder.constant(k)];
      const at = { ...cx, blamed: findings.placeOf(name) };
      const isRead = findings.has(`read ${name}`);
      item.hold(name, isRead ? scalar(builder, load(at, node, array, index)) : NEVER, {
        onEarlyRead: () => void (isRead || findings.restartWith(`read ${name}`)),
        writeBack(value, written) {
          const write = (): void => store(at, node, array, index, numberIn(value, builder));
          if (isRead) write();
          else flow.when(written, write);
        },
      });
    }
  }
}

function constantIndex(cx: Context, array: Simple, index: Value): number | undefined {
  if (array.kind !== 'array' || array.isShared || isIndexed(cx, array)) return undefined;
  const k = numberOf(index);
  if (k === undefined) return namedIndex(cx, array, index);
  return cx.world.hasElement(array.reference, k + 0) ? k + 0 : undefined;
}

export function readTyped(cx: Context, node: ES.Node, owner: Simple, index: Value, wanted: Value): JsValue {
  const { builder } = cx;
  const k = constantIndex(cx, owner, index);
  let present = wanted;
  let value: Value;
  const pun = k === undefined ? undefined : punOf(cx, owner as ArrayShape, k);
  if (pun) {
    const read = (at: Value): Value => numberIn(readTyped(cx, node, pun.words, at, builder.constant(true)), builder);
    value = fromWords(cx, owner as ArrayShape, pun.indices.map(read));
  } else if (k !== undefined) {
    const name = cellName(owner as ArrayShape, k);
    value = cx.item.held.has(name)
      ? numberIn(cx.item.read(name), builder)
      : load(cx, node, owner as ArrayShape, builder.constant(k));
  } else {
    const { array, offset, length } = spanOf(cx, node, owner, false);
    present = builder.and(wanted, inBounds(cx, index, length));
    value = load(cx, node, array, plus(cx, offset, index), present);
  }
  return union(builder, [
    { when: present, is: scalar(builder, value)[0].is },
    { when: builder.not(present), is: UNDEFINED },
  ]);
}

export function writeTyped(cx: Context, node: ES.Node, owner: Simple, index: Value, value: JsValue): void {
  const { findings } = cx;
  const k = constantIndex(cx, owner, index);
  if (owner.kind === 'array' && k !== undefined) {
    const pun = punOf(cx, owner, k);
    if (pun) {
      const words = toWords(cx, owner, storedForm(cx, node, owner.element, value));
      return pun.indices.forEach((at, w) => writeTyped(cx, node, pun.words, at, scalar(cx.builder, words[w])));
    }
    const name = cellName(owner, k);
    if (cx.item.held.has(name))
      return cx.item.write(name, scalar(cx.builder, elementForm(cx, node, owner.element, value)));
    const indices = findings.promoted.get(owner) ?? new Set();
    if (indices.size < MOST_PROMOTED) {
      findings.promoted.set(owner, indices.add(k));
      return findings.blame(name, placeOf(cx, node));
    }
  }
  const { array, offset, length } = spanOf(cx, node, owner, true);
  const stored = storedForm(cx, node, array.element, value);
  store(cx, node, array, plus(cx, offset, index), stored, inBounds(cx, index, length));
}
