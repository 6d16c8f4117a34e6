/**
 * Pointers into shared objects. Stepping, comparing, `get` and `set` are plain JavaScript with no private names, so that
 * V8 and the kernel compiler both inline them. The tests hold their arithmetic to `Layout`'s.
 */
import { inspect } from 'node:util';
import { aBoolean, checkFields, type Checks } from '../dispatch/checks';
import { invalidType } from '../errors';
import { defineHandle, elementOf, elements, type ElementType, type LocalOf, type ValueOf } from './elements';
import { checkInteger, upcError } from './errors';
import { MYTHREAD, THREADS } from './identity';
import type { PointerValue } from './layout';
import { pgas, type Place, type Span } from './native';
import { genericError, SharedObject, type Window } from './objects';

export interface CastOptions<Type extends ElementType> {
  /** `null` makes a generic pointer. */
  type?: Type | null;
  block?: number;
  /** Whether `get` and `set` are strict. */
  strict?: boolean;
}

const CAST_CHECKS: Checks<CastOptions<ElementType>> = {
  type: (name, value) => (value === null ? (value as never) : elementOf(name, value).type),
  block: checkInteger,
  strict: aBoolean,
};

/** Sums of a few numbers of this size are exact, and no object is as large. */
const FARTHEST = 2 ** 51;

function stepError(k: unknown): Error {
  checkInteger('k', k, -Number.MAX_SAFE_INTEGER);
  return upcError('ERR_UPC_OVERFLOW', `A step of ${k} leaves the range of shared pointers`, RangeError);
}

function unrelatedError(): Error {
  return upcError('ERR_UPC_UNRELATED_POINTERS', 'No number of steps leads from one pointer to the other and its phase');
}

export class SharedPointer<Type extends ElementType = ElementType> implements PointerValue {
  /** @internal `at` counts elements of the window, within the thread's part. */
  constructor(
    readonly window: Window,
    private readonly blockSize: number,
    private readonly owner: number,
    private readonly place: number,
    readonly at: number,
  ) {}

  get thread(): number {
    return this.owner;
  }

  get phase(): number {
    return this.place;
  }

  /** In bytes, within the thread's heap. */
  get offset(): number {
    return this.window.origin + this.at * this.window.elemSize;
  }

  get block(): number {
    return this.blockSize;
  }

  /** Null for a generic pointer. */
  get type(): Type | null {
    return (this.window.element?.type ?? null) as Type | null;
  }

  add(k: number): SharedPointer<Type> {
    const { window, blockSize: block, owner, place, at } = this;
    if (window.isGeneric) throw genericError();
    if (!(Number.isInteger(k) && Math.abs(at + k) * window.elemSize < FARTHEST)) throw stepError(k);
    let thread = owner;
    let phase = block === 0 ? 0 : place + k;
    let next = at + k;
    if (block > 0 && (phase < 0 || phase >= block)) {
      const blocks = Math.floor(phase / block);
      phase -= blocks * block;
      if (THREADS > 1) {
        const rounds = Math.floor((owner + blocks) / THREADS);
        thread += blocks - rounds * THREADS;
        next += (rounds - blocks) * block;
      }
    }
    return new SharedPointer(window, block, thread, phase, next);
  }

  sub(k: number): SharedPointer<Type> {
    return this.add(typeof k === 'number' ? 0 - k : k);
  }

  /** The number of elements that leads from `q` to this pointer. */
  diff(q: SharedPointer<Type>): number {
    if (!(q instanceof SharedPointer)) throw invalidType('q', 'a pointer', q);
    const { window, blockSize: block } = this;
    if (window.isGeneric || q.window.isGeneric) throw genericError();
    const phases = this.place - q.place;
    const whole = this.at - q.at - phases;
    const isAlike = window.origin === q.window.origin && window.elemSize === q.window.elemSize && block === q.blockSize;
    if (!isAlike || window.object.id !== q.window.object.id) throw unrelatedError();
    if (block === 0 ? this.owner !== q.owner : whole % block !== 0) throw unrelatedError();
    return block === 0 ? whole : whole * THREADS + (this.owner - q.owner) * block + phases;
  }

  /** The order of their indices: -1, 0 or 1. */
  compare(q: SharedPointer<Type>): number {
    return Math.sign(this.diff(q));
  }

  /** Whether they name one place, whatever their phases and types. */
  equals(q: SharedPointer | null): boolean {
    if (q === null) return false;
    if (!(q instanceof SharedPointer)) throw invalidType('q', 'a pointer or null', q);
    return this.owner === q.owner && this.offset === q.offset;
  }

  /** What is left out stays as it is. A generic pointer takes a block size of 1 unless one is given. */
  cast<To extends ElementType = Type>(options: CastOptions<To> = {}): SharedPointer<To> {
    const { window } = this;
    const { type = this.type, block, strict = window.isStrict } = checkFields('options', options, CAST_CHECKS);
    const element = type === null ? undefined : elementOf('options.type', type);
    const size = element ? (block ?? (window.isGeneric ? 1 : this.blockSize)) : 0;
    const from = [THREADS, this.blockSize, window.element?.bytes ?? 0] as const;
    const phase = pgas().phaseAfterCast(...from, this.owner, this.place, this.offset, size, element?.bytes ?? 0);
    return pointerTo(window.object, element?.code ?? GENERIC, size, this.owner, phase, window.byteOf(this.at), strict);
  }

  /** The same place, taken as the start of a block. */
  resetPhase(): SharedPointer<Type> {
    return new SharedPointer(this.window, this.blockSize, this.owner, 0, this.at);
  }

  get(): ValueOf<Type> {
    return this.window.load(this.owner, this.at) as ValueOf<Type>;
  }

  set(value: ValueOf<Type>): void {
    this.window.store(this.owner, this.at, value);
  }

  getStrict(): ValueOf<Type> {
    return this.window.fetch(this.owner, this.at, true) as ValueOf<Type>;
  }

  setStrict(value: ValueOf<Type>): void {
    this.window.send(this.owner, this.at, value, true);
  }

  /** This thread's elements from here on. The pointer must be at one of them. */
  get local(): LocalOf<Type> {
    if (this.owner !== MYTHREAD)
      throw upcError('ERR_UPC_AFFINITY', `Thread ${MYTHREAD} has no local view of a pointer to thread ${this.owner}`);
    return viewFrom(this) as unknown as LocalOf<Type>;
  }

  toJSON(): PointerValue {
    return { thread: this.thread, phase: this.phase, offset: this.offset };
  }

  [inspect.custom](): string {
    const type = this.type ? `${this.type.name}, block ${this.block}` : 'generic';
    return `SharedPointer(${type}) ${inspect(this.toJSON())}`;
  }
}

export const GENERIC = -1;
const BYTES = elementOf('', Uint8Array);

/** `byte` counts from the start of the object's part on the thread. */
export function pointerTo<Type extends ElementType>(
  object: SharedObject,
  code: number,
  block: number,
  thread: number,
  phase = 0,
  byte = 0,
  isStrict = false,
): SharedPointer<Type> {
  const element = code === GENERIC ? undefined : elements[code];
  const size = element?.bytes ?? 1;
  const at = Math.floor(byte / size);
  return new SharedPointer(object.windowOf(element, byte - at * size, isStrict), block, thread, phase, at);
}

export function placeOf({ window, thread, at }: SharedPointer): Place {
  return [window.object.id, thread, window.byteOf(at)];
}

export function spanOf(p: SharedPointer, count: number): Span {
  return [...placeOf(p), p.phase, p.block, p.window.typed().bytes, count];
}

export function viewFrom({ window, thread, at }: SharedPointer): ArrayBufferView | null {
  return window.object.viewOf(window.element ?? BYTES, thread, window.byteOf(at));
}

defineHandle<SharedPointer>(
  'SharedPointer',
  SharedPointer,
  7,
  (p) => [...placeOf(p), p.phase, p.block, p.window.element?.code ?? GENERIC, Number(p.window.isStrict)],
  ([id, thread, byte, phase, block, code, strict]) =>
    pointerTo(SharedObject.of(id), code, block, thread, phase, byte, strict === 1),
);
