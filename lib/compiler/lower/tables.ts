/** Captured plain arrays with computed indices, and the objects in them, as columns that are copied in and out. */
import type * as ES from 'estree';
import { ELEMENTS, type ArrayClass } from '../elements';
import type { Value } from '../ir/ir';
import { Unsupported } from '../obstacle';
import type { Column, Elements, Field, Form, Sighting, Table } from '../transfers';
import type { Key, ObjectShape, Shape, World } from '../world';
import { obstacleAt, placeOf, unsupported, type Context } from './context';
import { Restart, type Findings } from './findings';
import { noteWrite } from './key-order';
import { inBounds, load, plus, store } from './memory';
import { nameOfKey } from './states';
import { elementsOf, kindIn, loadValue, startReading, storeValue } from './storage';
import { NEVER, type JsValue, type Row, type Span } from './values';

const MOST_TABLES = 128;
const ELEMENTS_KEY = '[]';

function addTable(
  findings: Findings,
  world: World,
  form: Form,
  prototype: Shape,
  origin: Pick<Table, 'root' | 'parent'>,
): Table {
  const id = findings.tables.length;
  if (id === MOST_TABLES)
    throw new Unsupported('the objects that the body reads are nested too deeply', 'flatten them', true);
  const lastRowSlot = world.slots(`table ${id}`, 1);
  findings.tables.push({
    id,
    form,
    prototype,
    ...origin,
    lastRowSlot,
    columns: new Map(),
    elements: undefined,
    needsIdentity: false,
  });
  return findings.tables[id];
}

/** An object joins the table of an ancestor that it resembles, so that a tree or a list needs only one. */
function tableFor(
  findings: Findings,
  world: World,
  { holder, key, found }: Sighting & { found: { is: 'row' } },
): Table {
  for (
    let [table, edge] = [holder, key];
    table && found.form === 'Object';
    [table, edge] = [table.parent?.table, table.parent?.key ?? '']
  ) {
    if (
      table.form !== 'Object' ||
      table.prototype !== found.prototype ||
      !found.keys.some((own) => nameOfKey(own) === edge)
    )
      continue;
    table.needsIdentity = true;
    return table;
  }
  return addTable(findings, world, found.form, found.prototype, { root: undefined, parent: { table: holder, key } });
}

/** Gives each column the kinds that its data has. */
export function surveyColumns(findings: Findings, world: World, thorough: boolean): void {
  for (let sightings; (sightings = world.survey(findings.transfers, thorough)).length > 0;) {
    for (const sighting of sightings) {
      const { storage, found } = sighting;
      if (found.is === 'row') {
        kindIn(findings, storage, { is: 'row', table: tableFor(findings, world, { ...sighting, found }) });
      } else if (found.is === 'text') {
        // The strings that were taken for tags would each cost a branch at every use.
        const others = storage.kinds.filter((kind) => kind.is !== 'constant' || typeof kind.value !== 'string');
        storage.kinds.splice(0, Infinity, ...others);
        kindIn(findings, storage, {
          is: 'text',
          units: findings.memory(`${storage.name}.pool`, ELEMENTS.Uint16Array),
          isPool: true,
        });
      } else if (found.is !== 'reference') {
        kindIn(findings, storage, found.is === 'constant' ? found : { is: found.is });
      } else if ('reference' in found.shape) {
        kindIn(findings, storage, { is: 'reference', shape: found.shape });
      }
    }
  }
}

/** Reading or writing a column for the first time changes what must be copied. */
function use(cx: Context, column: Column, way: 'isRead' | 'isWritten'): void {
  if (column[way]) return;
  const { findings } = cx;
  const changed = findings.changed || column.isRead || column.isWritten;
  if (way === 'isRead') startReading(column);
  else column.isWritten = true;
  surveyColumns(findings, cx.world, false);
  // Nothing lowered so far has used a column that is new, unless it has brought more rows to a table.
  findings.changed = changed || (findings.changed && findings.tables.some(({ needsIdentity }) => needsIdentity));
}

export function addRoot(findings: Findings, world: World, { reference, form }: ObjectShape): void {
  const origin = { root: reference, parent: undefined };
  findings.roots.set(reference, addTable(findings, world, form as Form, world.prototypeOf(reference), origin));
  for (const [name, { place }] of findings.states)
    if ('owner' in place && place.owner === reference) findings.states.delete(name);
}

export function rowOfCaptured(cx: Context, object: ObjectShape): Row {
  const table = cx.findings.roots.get(object.reference);
  if (table) return { kind: 'row', table, value: cx.builder.constant(0) };
  addRoot(cx.findings, cx.world, object);
  throw new Restart();
}

function columnOf({ findings }: Context, table: Table, key: Key): Field {
  const name = nameOfKey(key);
  if (!table.columns.has(name)) {
    table.columns.set(name, {
      key,
      storage: findings.storage(`table ${table.id} ${name}`),
      isRead: false,
      isWritten: false,
    });
  }
  return table.columns.get(name)!;
}

/** Gives `absent` where the object has no such property of its own. */
export function readColumn(cx: Context, node: ES.Node, row: Row, key: Key): JsValue {
  const column = columnOf(cx, row.table, key);
  use(cx, column, 'isRead');
  return loadValue(cx, node, column.storage, row.value, cx.builder.constant(true));
}

export function writeColumn(cx: Context, node: ES.Node, row: Row, key: Key, value: JsValue): void {
  const column = columnOf(cx, row.table, key);
  use(cx, column, 'isWritten');
  noteWrite(cx, row, column);
  storeValue(cx, node, column.storage, row.value, value);
}

function elementsIn(cx: Context, table: Table): Elements {
  const { findings, world } = cx;
  const name = `table ${table.id} ${ELEMENTS_KEY}`;
  if (!table.elements) {
    const strideSlot = world.slots(`${name} stride`, 2);
    const storage = findings.storage(name);
    if (table.form !== 'Array') elementsOf(findings, storage, table.form as ArrayClass);
    table.elements = {
      storage,
      starts: findings.memory(`${name} starts`, ELEMENTS.Int32Array, { mostSlot: storage.tags.lengthSlot }),
      lengths: findings.memory(`${name} lengths`, ELEMENTS.Int32Array, {
        leastSlot: strideSlot + 1,
        mostSlot: strideSlot,
      }),
      strideSlot,
      isRead: false,
      isWritten: false,
      isResized: false,
      isAtOwnIndex: true,
      lengthIsRead: false,
    };
  }
  return table.elements;
}

function startOf(cx: Context, node: ES.Node, { table, value }: Row): Value {
  const { builder } = cx;
  const { isWritten, starts, strideSlot } = table.elements!;
  if (table.root !== undefined) return builder.constant(0);
  return isWritten ? builder.binary('mul', value, builder.input(strideSlot)) : load(cx, node, starts, value);
}

/** How many of a row's elements are in memory. A captured array that grows by assignment has room beyond its length. */
function extentOf(cx: Context, node: ES.Node, { table, value }: Row): Value {
  const { lengths, strideSlot, isResized } = table.elements!;
  return table.root !== undefined && !isResized ? cx.builder.input(strideSlot) : load(cx, node, lengths, value);
}

export function lengthOfRow(cx: Context, node: ES.Node, row: Row): Value {
  elementsIn(cx, row.table).lengthIsRead = true;
  return extentOf(cx, node, row);
}

export function spanOfRow(cx: Context, node: ES.Node, row: Row, forWriting: boolean): Span {
  const elements = elementsIn(cx, row.table);
  use(cx, elements, 'isRead');
  if (forWriting) use(cx, elements, 'isWritten');
  return { array: elements.storage.kinds[0].parts[0], offset: startOf(cx, node, row), length: extentOf(cx, node, row) };
}

/** Only the `length` of a captured array can change, and no more than its room allows. */
export function resizeRow(cx: Context, node: ES.Node, row: Row, length: Value): void {
  const { builder, findings } = cx;
  if (row.table.root === undefined)
    throw unsupported(cx, node, 'changes the length of an array that is held in another');
  const elements = elementsIn(cx, row.table);
  findings.changed ||= !elements.isResized;
  elements.isResized = true;
  use(cx, elements, 'isWritten');
  cx.flow.leave(
    builder.compare('lt', builder.input(elements.strideSlot), length),
    obstacleAt(cx, node, 'changes the length of an array from outside the body', 'use parallelFilter or parallelMap'),
  );
  store(cx, node, elements.lengths, row.value, builder.unary('toInt32', length));
}

/** An element at the item's own index, which can hold an object while the item goes on changing it. */
function heldName({ table }: Row): string {
  return `element of table ${table.id}`;
}

export function holdOwnElements(cx: Context, node: ES.Node): void {
  const { builder, findings, flow, item } = cx;
  for (const table of findings.roots.values()) {
    const row: Row = { kind: 'row', table, value: builder.constant(0) };
    const name = heldName(row);
    if (!findings.has(name) || findings.has(`shared ${name}`)) continue;
    const at = { ...cx, blamed: findings.placeOf(name) };
    item.hold(name, NEVER, {
      onEarlyRead: () => findings.restartWith(`shared ${name}`),
      writeBack: (value, written) => void flow.when(written, () => storeElement(at, node, row, item.indices[0], value)),
    });
  }
}

/** Whether the element is held in a cell. Using any other element of the array puts an end to that. */
function isHeld(cx: Context, row: Row, index: Value): boolean {
  const name = heldName(row);
  const isOwn = cx.item.indices.length === 1 && index === cx.item.indices[0];
  if (!isOwn) cx.findings.note(`shared ${name}`);
  elementsIn(cx, row.table).isAtOwnIndex &&= isOwn;
  if (!isOwn && cx.item.held.has(name)) throw new Restart();
  return cx.item.held.has(name);
}

/** Gives `absent` for a hole or an index out of range. */
export function readRowElement(cx: Context, node: ES.Node, row: Row, index: Value): JsValue {
  if (isHeld(cx, row, index)) return cx.item.read(heldName(row));
  const elements = elementsIn(cx, row.table);
  use(cx, elements, 'isRead');
  const present = inBounds(cx, index, extentOf(cx, node, row));
  return loadValue(cx, node, elements.storage, plus(cx, startOf(cx, node, row), index), present, true);
}

function storeElement(cx: Context, node: ES.Node, row: Row, index: Value, value: JsValue): void {
  const elements = elementsIn(cx, row.table);
  use(cx, elements, 'isWritten');
  const beyond = cx.builder.not(inBounds(cx, index, extentOf(cx, node, row)));
  cx.flow.leave(
    beyond,
    obstacleAt(cx, node, 'may write past the end of a plain array', 'give the array its length first'),
  );
  storeValue(cx, node, elements.storage, plus(cx, startOf(cx, node, row), index), value);
}

export function writeRowElement(cx: Context, node: ES.Node, row: Row, index: Value, value: JsValue): void {
  const name = heldName(row);
  if (isHeld(cx, row, index)) return cx.item.write(name, value);
  const mayHold = row.table.root !== undefined && !cx.findings.has(`shared ${name}`);
  if (mayHold && value.some(({ is }) => is.kind === 'local')) {
    cx.findings.blame(name, placeOf(cx, node));
    cx.findings.restartWith(name);
  }
  storeElement(cx, node, row, index, value);
}
