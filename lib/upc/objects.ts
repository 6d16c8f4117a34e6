/**
 * The shared objects that this thread holds, and its views of them. Every view is detached before the thread lets go of
 * the object, and the memory is not used again until all threads have, so no view outlives its memory.
 */
import { constants } from 'node:buffer';
import { markShared } from '../dispatch/intrinsics';
import { ENGINE, roundTrips } from '../dispatch/mirrors';
import { viewClassOf, type Element, type Values } from './elements';
import { hasCode, upcError } from './errors';
import { MYTHREAD, self, THREADS } from './identity';
import { mirrorOf } from './mirrors';
import { pgas } from './native';

const SPREAD = -1;
/** Stands in for a thread, among an object's buffers. */
const MIRROR = -2;
const held = new Map<number, SharedObject>();

export function freedError(): Error {
  return upcError('ERR_UPC_USE_AFTER_FREE', 'The shared object has been freed');
}

export class SharedObject {
  isLive = true;
  readonly owner: number = 0;
  readonly offset: number = 0;
  readonly total: number = 0;
  readonly blockBytes: number = 0;
  readonly partBytes: number = 0;
  private readonly windows = new Map<string, Window>();
  private readonly buffers = new Map<number, ArrayBuffer | undefined>();

  private constructor(readonly id: number) {
    try {
      [this.owner, this.offset, this.total, this.blockBytes, this.partBytes] = self().hold(id);
      held.set(id, this);
    } catch (error) {
      // A pointer to a freed object may be loaded, though not used.
      if (!hasCode(error, 'ERR_UPC_USE_AFTER_FREE')) throw error;
      this.isLive = false;
    }
  }

  static of(id: number): SharedObject {
    return held.get(id) ?? new SharedObject(id);
  }

  get isSpread(): boolean {
    return this.owner === SPREAD;
  }

  /** The thread of its first byte. */
  get home(): number {
    return Math.max(this.owner, 0);
  }

  /** The thread that has the object's last, partial block or would have. Those before it have a block more. */
  get edge(): number {
    return this.isSpread ? Math.floor(this.total / this.blockBytes) % THREADS : this.owner;
  }

  bytesOn(thread: number): number {
    if (this.isSpread) return pgas().countOn(THREADS, this.blockBytes, 1, thread, this.total);
    return thread === this.owner ? this.total : 0;
  }

  /** Whether that byte of every part is at a multiple of the element's size. */
  isAligned({ bytes }: Element, at: number): boolean {
    return at % bytes === 0 && (THREADS === 1 || this.partBytes % bytes === 0);
  }

  /** A thread's part, or all the parts. Nothing if that is out of direct reach, or too large for a buffer. */
  bufferOf(thread = this.owner): ArrayBuffer | undefined {
    if (!this.isLive) return undefined;
    if (!this.buffers.has(thread)) {
      const isAll = thread === SPREAD;
      if ((isAll ? this.partBytes * THREADS : this.bytesOn(thread)) > constants.MAX_LENGTH) return undefined;
      // A mirror has to come first, as the view of this thread's part lies within it.
      if (thread === MYTHREAD && this.isSpread && !this.bufferOf()) void this.mirror;
      const buffer = isAll ? self().mapAll(this.id) : self().mapPart(this.id, thread);
      if (buffer) markShared(buffer);
      this.buffers.set(thread, buffer);
    }
    return this.buffers.get(thread);
  }

  /** For an object that is out of direct reach. Nothing if it is too large for a buffer, or can have no mirror. */
  get mirror(): ArrayBuffer | undefined {
    if (!this.isLive || this.partBytes * (this.isSpread ? THREADS : 1) > constants.MAX_LENGTH) return undefined;
    if (!this.buffers.has(MIRROR)) this.buffers.set(MIRROR, mirrorOf(this));
    return this.buffers.get(MIRROR);
  }

  isOthersPart(buffer: ArrayBufferLike): boolean {
    for (const [thread, part] of this.buffers) if (part === buffer) return thread >= 0 && thread !== MYTHREAD;
    return false;
  }

  /** Elements start `skew` bytes into each part. */
  windowOf(element: Element | undefined, skew = 0, isStrict = false): Window {
    const key = `${element?.code} ${skew} ${isStrict}`;
    let window = this.windows.get(key);
    if (!window) this.windows.set(key, (window = new Window(this, element, skew, isStrict)));
    return window;
  }

  /** Elements from a byte of a thread's part to its end, or so many. Null if they are out of direct reach. */
  viewOf(element: Element, thread: number, at: number, count?: number): Values | null {
    if (!this.isLive) throw freedError();
    const View = viewClassOf('a local view', element);
    const size = this.bytesOn(thread);
    if (at < 0 || at > size) throw upcError('ERR_UPC_OUT_OF_BOUNDS', 'The pointer is outside its object', RangeError);
    if (!this.isAligned(element, at))
      throw upcError(
        'ERR_UPC_MISALIGNED',
        `The pointer, or its object's parts, are not aligned for a ${element.type.name}`,
      );
    if (size > constants.MAX_LENGTH)
      throw upcError('ERR_UPC_TOO_LARGE', `This Node has no buffer of ${size} bytes. Use get, set and the bulk copies`);
    const buffer = this.bufferOf(thread);
    return buffer ? new View(buffer, at, count ?? Math.floor((size - at) / element.bytes)) : null;
  }

  checkNotFreed(): void {
    if (!this.isLive) throw upcError('ERR_UPC_DOUBLE_FREE', 'The shared object has already been freed');
  }

  free(): void {
    this.checkNotFreed();
    self().free(this.id);
    this.release();
  }

  release(): void {
    if (!this.isLive) return;
    this.close();
    self().release(this.id);
  }

  /** This thread's part in a collective free. */
  forget(): void {
    this.close();
    self().forget(this.id);
  }

  private close(): void {
    this.isLive = false;
    for (const window of this.windows.values()) window.isDirect = window.isMirrored = false;
    for (const buffer of this.buffers.values()) if (buffer?.byteLength) self().detach(buffer);
    held.delete(this.id);
  }
}

/** Takes the result of a native call that synchronises, and lets go of what other threads have freed. */
export function heed(hasNotices: boolean): void {
  if (hasNotices) for (const id of self().retired()) held.get(id)?.release();
}

export function fence(): void {
  heed(self().fence());
}

const NO_VALUES: Values = new Uint8Array(0);

/** An object as elements of one type, or as bytes for generic pointers. Kernels compile its direct way in. */
export class Window {
  /** Whether element `at` of a thread's part is `view[thread * stride + at]`. */
  isDirect = false;
  /** Whether that holds only in a kernel, and for this thread's own part. */
  isMirrored = false;
  private readonly engine = ENGINE;
  readonly view: Values = NO_VALUES;
  readonly stride: number = 0;
  readonly isGeneric: boolean;
  readonly elemSize: number;
  /** The offset of element 0. */
  readonly origin: number;
  private readonly edge: number;
  private readonly lengthBefore: number;
  private readonly lengthAtEdge: number;
  private readonly lengthAfter: number;

  constructor(
    readonly object: SharedObject,
    readonly element: Element | undefined,
    readonly skew: number,
    readonly isStrict: boolean,
  ) {
    this.isGeneric = !element;
    this.elemSize = element?.bytes ?? 1;
    this.origin = object.offset + skew;
    this.edge = object.edge;
    const lengthOn = (thread: number): number => Math.floor((object.bytesOn(thread) - skew) / this.elemSize);
    [this.lengthBefore, this.lengthAtEdge, this.lengthAfter] = [0, this.edge, THREADS - 1].map(lengthOn);

    if (!element?.View || !object.isAligned(element, skew) || isStrict) return;
    const direct = object.bufferOf();
    const buffer = direct ?? object.mirror;
    if (!buffer) return;
    this.view = new element.View(buffer, 0, Math.floor(buffer.byteLength / this.elemSize));
    this.stride = object.isSpread && THREADS > 1 ? object.partBytes / this.elemSize : 0;
    [this.isDirect, this.isMirrored] = [buffer === direct, buffer !== direct];
  }

  /** Whether every element is in the view, for the code that asks. */
  hasAll(): boolean {
    return this.isDirect || (this.isMirrored && this.engine.isKernel);
  }

  load(thread: number, at: number): unknown {
    return this.has(thread) ? this.view[this.positionOf(thread, at)] : this.fetch(thread, at, this.isStrict);
  }

  store(thread: number, at: number, value: unknown): void {
    if (this.has(thread)) this.view[this.positionOf(thread, at)] = value;
    else this.send(thread, at, value, this.isStrict);
  }

  /** Through the transport. A strict access has a fence on each side. */
  fetch(thread: number, at: number, isStrict: boolean): unknown {
    const element = this.typed();
    if (isStrict) fence();
    else if (this.isMirrored) roundTrips.count++;
    self().get(this.object.id, thread, this.byteOf(at), element.staging, element.bytes, isStrict);
    if (isStrict) fence();
    return element.unpack();
  }

  send(thread: number, at: number, value: unknown, isStrict: boolean): void {
    const element = this.typed();
    element.pack(value);
    if (isStrict) fence();
    else if (this.isMirrored) roundTrips.count++;
    self().put(this.object.id, thread, this.byteOf(at), element.staging, element.bytes, isStrict);
    if (isStrict) fence();
  }

  byteOf(at: number): number {
    return this.skew + at * this.elemSize;
  }

  typed(): Element {
    if (this.element) return this.element;
    throw genericError();
  }

  private has(thread: number): boolean {
    return this.hasAll() || (this.isMirrored && thread === MYTHREAD);
  }

  private positionOf(thread: number, at: number): number {
    const length = thread < this.edge ? this.lengthBefore : thread > this.edge ? this.lengthAfter : this.lengthAtEdge;
    if (at >= 0 && at < length) return thread * this.stride + at;
    throw outsideError(thread, at, length);
  }
}

export function genericError(): Error {
  return upcError('ERR_UPC_GENERIC_POINTER', 'A generic pointer has no elements. Call cast({ type, block }) first');
}

function outsideError(thread: number, at: number, length: number): Error {
  const message = `The pointer is at element ${at} of the ${length} that its object has on thread ${thread}`;
  return upcError('ERR_UPC_OUT_OF_BOUNDS', message, RangeError);
}
