/** Claims all that code which was not compiled could reach. Where it cannot see to the end, it claims everything. */
import { types } from 'node:util';
import { parseFunction } from '../../compiler/lower/parse';
import { mainGlobal, readVariables, Unreadable, type AnyFunction } from '../closure';
import { sourceOf } from '../intrinsics';
import { aliasesVariables } from '../reading';
import { ANY, type Claim } from './claims';
import type { Snapshot } from './snapshot';

/** Each costs a trip to the inspector. */
const MOST_FUNCTIONS = 24;
const MOST_VALUES = 4096;
const MOST_OUTLINES = 256;

interface Outline {
  readonly names: readonly string[];
  readonly assigned: readonly string[];
}

/** By text. Null for a function that has ways to its data other than variables and arguments. */
const outlines = new Map<string, Outline | null>();

function outlineOf(source: string): Outline | null {
  if (outlines.size === MOST_OUTLINES) outlines.clear();
  if (!outlines.has(source)) outlines.set(source, parseOutline(source));
  return outlines.get(source)!;
}

function parseOutline(source: string): Outline | null {
  try {
    const { node, freeNames, assignedNames } = parseFunction(source);
    const hides = node.type === 'ArrowFunctionExpression' ? /\.#|\b(eval|this|arguments)\b/ : /\.#|\beval\b/;
    return hides.test(source) ? null : { names: freeNames, assigned: assignedNames };
  } catch {
    return null;
  }
}

const isNative = (value: unknown): boolean =>
  typeof value === 'function' && /^function [^(]+\(\) \{ \[native code\] \}$/.test(sourceOf(value as AnyFunction));

/** `Math`, `console` and their like hold none of the program's data. */
function isHosts(name: string, value: unknown): boolean {
  const found = Object.getOwnPropertyDescriptor(mainGlobal, name);
  if (!found || value === mainGlobal) return false;
  return Unreadable.is(value) ? value.reason === 'accessor' : found.value === value && !found.enumerable;
}

const isOpaque = (object: object): boolean =>
  types.isProxy(object) ||
  types.isWeakMap(object) ||
  types.isGeneratorObject(object) ||
  types.isMapIterator(object) ||
  types.isSetIterator(object) ||
  object instanceof WeakRef ||
  aliasesVariables(object);

class Walk {
  private readonly values: Set<unknown>;
  private functions = 0;

  constructor(
    roots: readonly unknown[],
    private readonly claim: Claim,
    private readonly snapshot: Snapshot,
    private readonly writes: boolean,
  ) {
    this.values = new Set(roots);
  }

  run(): boolean {
    for (const value of this.values) {
      if (Object(value) === value && !this.visit(value as object)) return false;
      if (this.values.size > MOST_VALUES) return false;
    }
    return true;
  }

  private visit(object: object): boolean {
    const { claim, values, writes } = this;
    if (isOpaque(object)) return false;
    const maker: unknown = Object.getOwnPropertyDescriptor(object, 'constructor')?.value;
    if (isNative(object) || isNative(maker)) return true;
    if (ArrayBuffer.isView(object) || types.isAnyArrayBuffer(object)) {
      if (ArrayBuffer.isView(object)) claim.addBytes(object, writes);
      else if (object.byteLength > 0) claim.addBytes(new Uint8Array(object), writes);
      return true;
    }
    if (Array.isArray(object) && object.length > MOST_VALUES) return false;
    if (typeof object === 'function' && !this.visitVariables(object as AnyFunction)) return false;

    // Loops share classes and functions, and do not change them unless they hold data.
    const isCode = typeof object === 'function' ? Object.keys(object).length === 0 : typeof maker === 'function';
    claim.addField(object, ANY, { writes: writes && !isCode && !Object.isFrozen(object), value: 0 });
    const add = (...found: unknown[]): void => found.forEach((each) => Object(each) === each && values.add(each));
    for (const key of Reflect.ownKeys(object)) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key)!;
      add(value, get, set);
    }
    add(Object.getPrototypeOf(object));
    if (types.isMap(object) || types.isSet(object)) {
      const kind = (types.isMap(object) ? Map : Set).prototype;
      if (Reflect.get(kind, 'size', object) > MOST_VALUES) return false;
      Reflect.apply(kind.forEach, object, [add]);
      claim.addField(object, ANY, { writes, value: 0 });
    }
    return true;
  }

  private visitVariables(fn: AnyFunction): boolean {
    const outline = outlineOf(sourceOf(fn));
    if (!outline || (outline.names.length > 0 && ++this.functions > MOST_FUNCTIONS)) return false;
    const { names, assigned } = outline;
    const values = this.snapshot.variables(fn, names, () => readVariables(fn, names));
    return names.every((name, k) => {
      const value = values[k];
      if (isHosts(name, value)) return true;
      if (assigned.includes(name)) this.snapshot.leaveLive(name);
      this.claim.addVariable(fn, name, { writes: assigned.includes(name), value });
      if (!Unreadable.is(value)) this.values.add(value);
      return !Unreadable.is(value) || value.reason === 'undeclared';
    });
  }
}

export function claimReach(claim: Claim, snapshot: Snapshot, roots: readonly unknown[], writes: boolean): void {
  if (!new Walk(roots, claim, snapshot, writes).run()) claim.isTotal = true;
}
