/** Any JavaScript value in memory: a tag for its kind, and that kind's parts. */
import type * as ES from 'estree';
import { ELEMENTS, WIDE_BIGINT, type ArrayClass, type Element } from '../elements';
import { constantOf, type Value } from '../ir/ir';
import { Unsupported } from '../obstacle';
import type { Column, Kind, Storage } from '../transfers';
import type { Captured, Memory, Primitive } from '../world';
import { known, obstacleAt, placeOf, unsupported, type Context } from './context';
import { assertSettled, type Findings } from './findings';
import { load, plus, store } from './memory';
import { ARGUMENTS, CHANGED } from './replays';
import {
  ABSENT,
  literal,
  numberIn,
  partsOfSimple,
  scalar,
  union,
  type Cell,
  type JsValue,
  type Local,
  type Simple,
  type Text,
} from './values';

/** The hidden fields of a made object: a number of its own, and whether it has been stored. */
export const IDENTITY = Symbol('identity');
export const ESCAPED = Symbol('escaped');

const MOST_KINDS = 24;
const DEEPEST_OBJECT = 8;
const { Float64Array: DOUBLE, Int32Array: INT, Uint8Array: BYTE, Uint16Array: UNIT } = ELEMENTS;

type Blueprint = Kind extends infer K ? (K extends Kind ? Omit<K, 'parts'> : never) : never;

function keyOf(kind: Blueprint): string {
  switch (kind.is) {
    case 'constant':
      return `${typeof kind.value} ${String(kind.value)}`;
    case 'reference':
      return `reference ${kind.shape.reference}`;
    case 'row':
      return `row ${kind.table.id}`;
    case 'text':
      return `text ${kind.units.addressSlot}`;
    case 'made':
      return JSON.stringify([kind.form, kind.prototype?.reference, kind.callee?.reference, ...kind.fields.keys()]);
    case 'list':
      return `list ${kind.form} ${kind.prototype.reference}`;
    default:
      return kind.is;
  }
}

const PARTS: Partial<Record<Kind['is'], readonly Element[]>> = {
  number: [DOUBLE],
  boolean: [BYTE],
  bigint: [WIDE_BIGINT],
  row: [INT],
  text: [INT, INT],
  made: [DOUBLE],
  list: [DOUBLE, INT, INT],
};

/** The slot that bounds a row's number, or a string's offset and length. */
function mostSlotOf(blueprint: Blueprint): number | undefined {
  if (blueprint.is === 'row') return blueprint.table.lastRowSlot;
  return blueprint.is === 'text' && !blueprint.units.scope ? blueprint.units.lengthSlot : undefined;
}

/** The kind of a storage that fits the blueprint, which is added if it is new. */
export function kindIn(findings: Findings, storage: Storage, blueprint: Blueprint, element?: Element): Kind {
  const found = storage.kinds.find((kind) => keyOf(kind) === keyOf(blueprint));
  if (found) return found;
  if (storage.kinds.length === MOST_KINDS) {
    throw new Unsupported(
      `one property or array holds over ${MOST_KINDS} kinds of value`,
      'give its values one shape',
      true,
    );
  }
  const extra = {
    scope: storage.scope,
    isFlag: blueprint.is === 'boolean',
    mostSlot: mostSlotOf(blueprint),
  };
  const name = `${storage.name}.${keyOf(blueprint)}`;
  const parts = (element ? [element] : (PARTS[blueprint.is] ?? [])).map((part, k) =>
    findings.memory(`${name}.${k}`, part, extra),
  );
  storage.kinds.push({ ...blueprint, parts } as Kind);
  findings.changed = true;
  assertSettled(storage.kinds.flatMap((kind) => (kind.is === 'reference' ? [kind.shape] : [])));
  return storage.kinds.at(-1)!;
}

/** Until now its places were not looked at, and so passed for absent. */
export function startReading(column: Column): void {
  const { kinds } = column.storage;
  kinds.splice(0, Infinity, ...kinds.filter(({ is }) => is !== 'absent'));
  column.isRead = true;
}

/** The memory of a storage that holds a typed array's elements. */
export function elementsOf(findings: Findings, storage: Storage, form: ArrayClass): Memory {
  const element = ELEMENTS[form];
  return kindIn(findings, storage, { is: element.kind === 'bigint' ? 'bigint' : 'number' }, element).parts[0];
}

const unreadable = (what: string): Simple => ({
  kind: 'unknown',
  obstacle: { cause: `reads back ${what} that the loop made`, remedy: 'keep it in a variable' },
});

function loadKind(cx: Context, node: ES.Node, kind: Kind, index: Value, holds: Value): Simple {
  const { builder, flow } = cx;
  const [first, second] = kind.parts.map((part) => load(cx, node, part, index, holds));
  switch (kind.is) {
    case 'absent':
      return ABSENT;
    case 'constant':
      return literal(builder, kind.value)[0].is;
    case 'reference':
      return kind.shape;
    case 'number':
    case 'bigint':
      return { kind: kind.is, value: first };
    case 'boolean':
      return { kind: kind.is, value: builder.not(builder.compare('eq', first, builder.constant(0))) };
    case 'row':
      return { kind: 'row', table: kind.table, value: first };
    case 'text': {
      if (kind.units.scope === 'lane') return { kind: 'text', array: kind.units, offset: first, length: second };
      // Items that race, under a false `independent`, may leave one's offset with another's length.
      const room = builder.binary('sub', builder.input(kind.units.lengthSlot), first);
      return { kind: 'text', array: kind.units, offset: first, length: builder.binary('min', second, room) };
    }
    case 'list':
      return unreadable('an array');
    case 'made': {
      if (kind.callee) return unreadable('an object with private fields');
      const born = flow.now();
      const cells = new Map<string | symbol, Cell>();
      const define = (key: string | symbol, value: JsValue): void =>
        flow.write(cells.set(key, { born, declaration: {} }).get(key)!, value);
      for (const [key, field] of kind.fields) define(key, loadValue(cx, node, field, index, holds));
      define(IDENTITY, scalar(builder, first));
      define(ESCAPED, literal(builder, true));
      return { kind: 'local', born, form: kind.form, prototype: kind.prototype, cells, sites: [], isCopy: true };
    }
  }
}

/** Gives `absent` where the guard is false, unless the caller will not look at the value there. */
export function loadValue(
  cx: Context,
  node: ES.Node,
  storage: Storage,
  index: Value,
  guard: Value,
  mayMiss = false,
): JsValue {
  const { builder } = cx;
  const { kinds } = storage;
  const tag = kinds.length > 1 ? load(cx, node, storage.tags, index, guard) : undefined;
  const cases = kinds.map((kind, k) => {
    const when = tag ? builder.and(guard, builder.compare('eq', tag, builder.constant(k))) : guard;
    return { when, is: loadKind(cx, node, kind, index, guard) };
  });
  if (!mayMiss) return union(builder, cases);
  const holes = cases.filter(({ is }) => is === ABSENT);
  const missing = holes.reduce((any, { when }) => builder.or(any, when), builder.not(guard));
  return union(builder, [...cases.filter((held) => !holes.includes(held)), { when: missing, is: ABSENT }]);
}

/** Takes room in the arena. An item that finds it full goes to V8. */
function allot(cx: Context, node: ES.Node, arena: Memory, length: Value): Value {
  const { builder, findings } = cx;
  const cursor = findings.memory('arena', ELEMENTS.BigInt64Array, { scope: 'arena' });
  const operands = [builder.constant(0), builder.constant(true), builder.value('toBigInt', 'bigint', [length])];
  const taken = builder.value('atomic', 'bigint', operands, { array: cursor, update: 'add', place: placeOf(cx, node) });
  const offset = builder.value('toNumber', 'number', [taken]);
  cx.flow.guess(builder.compare('lt', builder.input(arena.lengthSlot), builder.binary('add', offset, length)));
  return builder.unary('toInt32', offset);
}

/** A string in a lane's own memory would not outlive its item. */
function lasting(cx: Context, node: ES.Node, text: Text): Text {
  const array = cx.findings.memory('arena.units', UNIT, { scope: 'arena' });
  const offset = allot(cx, node, array, text.length);
  cx.flow.count(
    () => text.length,
    (k) => store(cx, node, array, plus(cx, offset, k), load(cx, node, text.array, plus(cx, text.offset, k))),
  );
  return { ...text, array, offset };
}

function storeObject(
  cx: Context,
  node: ES.Node,
  storage: Storage,
  object: Local,
  index: Value,
  depth: number,
): [Kind, Value[]] {
  const { builder, findings, flow } = cx;
  const { form, prototype, cells, memory } = object;
  const replay = storage.scope === 'lane' ? undefined : object.replay;
  const keys = replay
    ? ARGUMENTS.slice(0, replay.count)
    : [...cells.keys()].filter((key): boolean => typeof key === 'string');
  if ((object.isVague && !replay) || depth === DEEPEST_OBJECT || (memory && storage.scope === 'lane')) {
    throw unsupported(cx, node, 'stores an object that compiled code cannot rebuild', 'store its plain fields');
  }
  if (replay) {
    const problem = 'stores an object with private fields that has changed since it was made';
    flow.leave(numberIn(flow.read(cells.get(CHANGED)!), builder), obstacleAt(cx, node, problem, 'make a new one'));
  }
  const escaped = cells.get(ESCAPED)!;
  if (constantOf(numberIn(flow.read(escaped), builder)) !== false) findings.mark('shared identities');
  flow.write(escaped, literal(builder, true));
  const identity = numberIn(flow.read(cells.get(IDENTITY)!), builder);

  if (memory) {
    const elements = findings.storage(`${storage.name}.${form}.elements`, 'arena');
    const kind = kindIn(findings, storage, { is: 'list', form, prototype: prototype as Captured, elements });
    const length = numberIn(flow.read(cells.get('length')!), builder);
    const offset = allot(cx, node, elements.tags, length);
    const copy = (k: Value): void => {
      const element = loadValue(cx, node, memory, k, builder.constant(true));
      storeValue(cx, node, elements, plus(cx, offset, k), element, depth + 1);
    };
    flow.count(() => length, copy);
    return [kind, [identity, offset, length]];
  }
  const made = { is: 'made', form, prototype, callee: replay?.callee } as const;
  const names = keys.map((key, k) => (typeof key === 'string' ? key : String(k)));
  const name = `${storage.name}.${keyOf({ ...made, fields: new Map(names.map((key) => [key, storage])) })}`;
  const fields = names.map((key, k) => [key, findings.storage(`${name}.${k}`, storage.scope)] as const);
  fields.forEach(([, field], k) => storeValue(cx, node, field, index, flow.read(cells.get(keys[k])!), depth + 1));
  return [kindIn(findings, storage, { ...made, fields: new Map(fields) }), [identity]];
}

function storeSimple(
  cx: Context,
  node: ES.Node,
  storage: Storage,
  simple: Simple,
  index: Value,
  depth: number,
): [Kind, Value[]] {
  const { builder, findings } = cx;
  const as = (blueprint: Blueprint, parts = partsOfSimple(simple)): [Kind, Value[]] => [
    kindIn(findings, storage, blueprint),
    parts,
  ];
  const constant = (value: Primitive): [Kind, Value[]] => as({ is: 'constant', value });
  switch (simple.kind) {
    case 'undefined':
    case 'null':
      return constant(simple.kind === 'null' ? null : undefined);
    case 'string':
      return constant(simple.text);
    case 'absent':
    case 'number':
    case 'bigint':
      return as({ is: simple.kind });
    case 'boolean':
      return as({ is: 'boolean' }, [builder.select(simple.value, builder.constant(1), builder.constant(0))]);
    case 'row':
      return as({ is: 'row', table: simple.table });
    case 'text': {
      const text = simple.array.scope === 'lane' && storage.scope !== 'lane' ? lasting(cx, node, simple) : simple;
      return as({ is: 'text', units: text.array, isPool: false }, partsOfSimple(text));
    }
    case 'local':
      return storeObject(cx, node, storage, simple, index, depth);
    case 'closure':
    case 'view':
    case 'unknown':
      throw unsupported(cx, node, 'stores a function or a subarray that the loop makes');
    default:
      return as({ is: 'reference', shape: simple });
  }
}

export function storeValue(
  cx: Context,
  node: ES.Node,
  storage: Storage,
  index: Value,
  value: JsValue,
  depth = 0,
): void {
  const { builder, flow } = cx;
  flow.split(known(cx, node, value), (simple) => {
    const [kind, parts] = storeSimple(cx, node, storage, simple, index, depth);
    kind.parts.forEach((part, k) => {
      const isWide = part.element === WIDE_BIGINT;
      if (isWide)
        flow.guess(
          builder.not(builder.compare('eq', parts[k], builder.value('asIntN', 'bigint', [parts[k]], { bits: 128 }))),
        );
      store(
        cx,
        node,
        part,
        index,
        part.element.kind === 'integer' && !part.isFlag ? builder.unary('toInt32', parts[k]) : parts[k],
      );
    });
    if (storage.kinds.length > 1) store(cx, node, storage.tags, index, builder.constant(storage.kinds.indexOf(kind)));
  });
}
