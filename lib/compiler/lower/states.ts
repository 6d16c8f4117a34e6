/**
 * Captured variables and fields that the kernel writes. Each is a storage with one place, which an item reads on entry
 * only if it may use the old value. So a hoisted temporary depends on no other item.
 */
import type * as ES from 'estree';
import type { State } from '../transfers';
import type { Key, Reference } from '../world';
import { placeOf, unsupported, type Context } from './context';
import { Restart } from './findings';
import { loadValue, startReading, storeValue } from './storage';
import { isScalar, NEVER, type JsValue } from './values';

export function nameOfKey(key: Key): string {
  return typeof key === 'object'
    ? `${key.name} ${key.declaration}`
    : typeof key === 'string'
      ? `"${key}`
      : key.toString();
}

export function fieldName(owner: Reference, key: Key): string {
  return `field ${owner} ${nameOfKey(key)}`;
}

/** An item that puts back what it found, as around a nested call, has nothing to store. */
function isSameScalar(a: JsValue, b: JsValue): boolean {
  if (a.length !== 1 || b.length !== 1) return false;
  return isScalar(a[0].is) && isScalar(b[0].is) && a[0].is.value === b[0].is.value;
}

function hold(cx: Context, node: ES.Node, name: string, state: State): void {
  const { builder, findings, flow, item } = cx;
  const at = { ...cx, blamed: findings.placeOf(name) };
  const first = builder.constant(0);
  const initial = state.isRead ? loadValue(at, node, state.storage, first, builder.constant(true)) : NEVER;
  item.hold(name, initial, {
    onEarlyRead() {
      if (state.isRead) return;
      startReading(state);
      throw new Restart();
    },
    writeBack(value, written) {
      if (isSameScalar(value, initial)) return;
      const write = (): void => storeValue(at, node, state.storage, first, value);
      if (state.isRead) write();
      else flow.when(written, write);
    },
  });
}

export function holdStates(cx: Context, node: ES.Node): void {
  for (const [name, state] of cx.findings.states) hold(cx, node, name, state);
}

/**
 * A mark for a field whose number was read before any write to it was met. Its old value serves for the rest of that
 * attempt, which so finds all the counters of a coverage tool at once.
 */
export const numberWasRead = (name: string): string => `number in ${name}`;

/** The next attempt holds it. This one goes on to find more, until it needs the value. */
export function addState(cx: Context, node: ES.Node, name: string, place: State['place']): void {
  const isRead = cx.findings.has(numberWasRead(name));
  const state = { place, storage: cx.findings.storage(name), isRead, isWritten: true };
  cx.findings.blame(name, placeOf(cx, node));
  cx.findings.states.set(name, state);
}

export function writeField(cx: Context, node: ES.Node, owner: Reference, key: Key, value: JsValue): void {
  const name = fieldName(owner, key);
  if (cx.item.held.has(name)) return cx.item.write(name, value);
  if (cx.findings.states.has(name)) return;
  if (!cx.world.isWritable(owner, key)) {
    throw unsupported(
      cx,
      node,
      'is read-only, or adds a property to an object from outside',
      'give the object that property first',
    );
  }
  addState(cx, node, name, { owner, key });
}
