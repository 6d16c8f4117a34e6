/** What a pending call may read and write. A claim may be too wide, which only makes calls wait. */
import { findAddon } from '../../addon';
import type { Lowered } from '../../compiler/lower';
import type { Key } from '../../compiler/world';
import { bindingOf, sees, type AnyFunction } from '../closure';
import { bytesOf } from '../intrinsics';
import { aliasesVariables, type Reading } from '../reading';

/** Stands for any owner, or any key. */
export const ANY = undefined;
const ELEMENTS = Symbol('elements');

interface Span {
  readonly start: number;
  readonly end: number;
  readonly writes: boolean;
}

interface Use {
  readonly writes: boolean;
  /** At the call, if that is known. */
  readonly value?: unknown;
}

interface Field extends Use {
  readonly owner: object | typeof ANY;
  readonly key: string | symbol | typeof ANY;
}

interface Variable extends Use {
  /** Nothing for a property of the global object or of a module. */
  readonly fn: AnyFunction | undefined;
  readonly name: string;
}

function nameOf(key: Key): string | symbol {
  if (typeof key === 'object') return key.name;
  return key === 'length' || (typeof key === 'string' && /^\d/.test(key)) ? ELEMENTS : key;
}

const mayBe = <T>(a: T, b: T): boolean => a === ANY || b === ANY || a === b;

function isSameVariable({ fn, name }: Variable, other: Variable): boolean {
  const binding = fn && bindingOf(fn, name);
  // An import may have another name, but has the same value.
  if (name !== other.name && !(binding && Object.is(binding.get(), other.value))) return false;
  return !binding || !other.fn || sees(other.fn, other.name, binding) !== false;
}

export class Claim {
  isTotal = false;
  private readonly spans: Span[] = [];
  private readonly fields: Field[] = [];
  private readonly variables: Variable[] = [];
  private readonly writtenFields: Field[] = [];
  private readonly writtenVariables: Variable[] = [];

  addBytes(view: ArrayBufferView | typeof ANY, writes: boolean): void {
    const addon = findAddon();
    // Without the addon there are no addresses, so any two views may overlap.
    const isPlaced = view && typeof addon !== 'string';
    const start = isPlaced ? addon.addressOf(view) : 0;
    this.spans.push({ start, end: isPlaced ? start + bytesOf(view) : Infinity, writes });
  }

  addField(owner: object | typeof ANY, key: Key | typeof ANY, use: Use): void {
    const field = { writes: use.writes, value: use.value, owner, key: key === ANY ? ANY : nameOf(key) };
    this.fields.push(field);
    if (use.writes) this.writtenFields.push(field);
    if (owner && typeof key === 'string' && aliasesVariables(owner)) this.addVariable(undefined, key, use);
  }

  addVariable(fn: AnyFunction | undefined, name: string, use: Use): void {
    const variable = { writes: use.writes, value: use.value, fn, name };
    this.variables.push(variable);
    if (use.writes) this.writtenVariables.push(variable);
  }

  /** All that the compiled part of a loop uses. Objects behind a computed index are known only by the keys used. */
  addKernel({ transfers, written }: Lowered, reading: Reading): void {
    const { shapes } = reading;
    for (const view of shapes.objects.filter(ArrayBuffer.isView)) this.addBytes(view, false);
    for (const memory of written)
      if ('reference' in memory) this.addBytes(shapes.memories.get(memory.addressSlot)!, true);
    const collections = shapes.objects.filter((each) => Array.isArray(each) || reading.collections.includes(each));
    for (const object of [...collections, ...reading.listed]) this.addField(object, ANY, { writes: false, value: 0 });
    for (const [object, key] of reading.propertiesRead) {
      this.addField(object, key, { writes: false, value: valueAt(object, key) });
    }
    for (const [fn, name, value] of reading.variablesRead) this.addVariable(fn, name, { writes: false, value });
    for (const [fn, name] of reading.variablesWritten) this.addVariable(fn, name, { writes: true, value: 0 });
    for (const { place } of transfers.states)
      if ('owner' in place) this.addField(shapes.objectOf(place.owner), place.key, { writes: true, value: 0 });
    for (const { form, root, columns, elements } of transfers.tables) {
      const owner = form === 'Array' && root !== undefined ? shapes.objectOf(root) : ANY;
      for (const { key, isWritten } of columns.values()) this.addField(owner, key, { writes: isWritten, value: 0 });
      if (elements && form === 'Array') this.addField(owner, '0', { writes: elements.isWritten, value: 0 });
      else if (elements) this.addBytes(ANY, elements.isWritten);
    }
  }

  conflictsWith(other: Claim): boolean {
    return this.isTotal || other.isTotal || this.disturbs(other) || other.disturbs(this);
  }

  /** Whether this call may replace an object that the other reaches its data through. */
  mayRedirect(other: Claim): boolean {
    return this.isTotal || this.overwrites(other, ({ value }) => typeof value !== 'number');
  }

  writesField(owner: object, key: Key): boolean {
    return this.hitsField({ owner, key: nameOf(key), writes: false });
  }

  writesVariable(fn: AnyFunction, name: string, value: unknown): boolean {
    return this.hitsVariable({ fn, name, value, writes: false });
  }

  private disturbs(other: Claim): boolean {
    const meets = (a: Span): boolean => a.writes && other.spans.some((b) => a.start < b.end && b.start < a.end);
    return this.spans.some(meets) || this.overwrites(other, () => true);
  }

  private overwrites(other: Claim, counts: (use: Use) => boolean): boolean {
    return (
      (this.writtenFields.length > 0 && other.fields.some((field) => counts(field) && this.hitsField(field))) ||
      (this.writtenVariables.length > 0 && other.variables.some((each) => counts(each) && this.hitsVariable(each)))
    );
  }

  private hitsField({ owner, key }: Field): boolean {
    return this.writtenFields.some((written) => mayBe(written.owner, owner) && mayBe(written.key, key));
  }

  private hitsVariable(variable: Variable): boolean {
    return this.writtenVariables.some((written) => isSameVariable(written, variable));
  }
}

function valueAt(object: object, key: Key): unknown {
  if (typeof key === 'object' || aliasesVariables(object)) return undefined;
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}

export const EVERYTHING: Claim = Object.assign(new Claim(), { isTotal: true });
