/** Shared arrays. As with pointers, the ways to one element are plain JavaScript, which kernels inline. */
import { inspect } from 'node:util';
import { invalidType } from '../errors';
import { cursorFor, type Cursor } from './cursor';
import { viewClassOf, type ElementType, type LocalOf, type ValueOf, type Values } from './elements';
import { checkInteger, upcError } from './errors';
import { MYTHREAD, self, THREADS } from './identity';
import { freedError, type Window } from './objects';
import { SharedPointer, spanOf } from './pointer';
import { Axis } from './shapes';

/** Given to `pointer` as an index, it learns the array and comes back. A function that does more with either throws. */
export class Probe {
  array: SharedArray | undefined;

  givenTo(array: SharedArray): never {
    this.array = array;
    return this as never;
  }

  valueOf(): never {
    throw new TypeError('A probe is no number');
  }
}

function indexError(array: SharedArray, i: unknown): Error {
  if (typeof i !== 'number') return invalidType('The index', 'a number', i);
  return upcError('ERR_UPC_OUT_OF_BOUNDS', `Index ${i} is not in a shared array of length ${array.length}`, RangeError);
}

export class SharedArray<Type extends ElementType = ElementType> {
  /** Whether the window's view is in index order. */
  private readonly isFlat: boolean;
  private readonly axis: Axis;
  private readonly cursor: Cursor;
  private readonly own: Values | null = null;
  private readonly hasOwn: boolean = false;

  /** @internal */
  constructor(
    readonly window: Window,
    readonly length: number,
    readonly shape: readonly number[],
    /** 0 is indefinite. */
    readonly block: number,
  ) {
    const { object, element } = window;
    this.isFlat = block === 0 || THREADS === 1 || object.partBytes === object.blockBytes;
    this.axis = new Axis(shape);
    this.cursor = cursorFor(block);
    if (element!.View && object.bufferOf(MYTHREAD)) {
      this.own = object.viewOf(element!, MYTHREAD, 0);
      this.hasOwn = true;
    }
  }

  get type(): Type {
    return this.window.element!.type as Type;
  }

  /** This thread's elements, in index order. It is detached when the array is freed. */
  get local(): LocalOf<Type> {
    const { object, element } = this.window;
    if (!object.isLive) throw freedError();
    return (this.hasOwn ? this.own : object.viewOf(element!, MYTHREAD, 0)) as unknown as LocalOf<Type>;
  }

  get(i: number): ValueOf<Type> {
    const { window } = this;
    if (!(Number.isInteger(i) && i >= 0 && i < this.length)) throw indexError(this, i);
    return (window.hasAll() ? window.view[this.positionOf(i)] : this.pointer(i).get()) as ValueOf<Type>;
  }

  set(i: number, value: ValueOf<Type>): void {
    const { window } = this;
    if (!(Number.isInteger(i) && i >= 0 && i < this.length)) throw indexError(this, i);
    if (window.hasAll()) window.view[this.positionOf(i)] = value;
    else this.pointer(i).set(value);
  }

  getStrict(i: number): ValueOf<Type> {
    if (i === this.length) throw indexError(this, i);
    return this.pointer(i).getStrict();
  }

  setStrict(i: number, value: ValueOf<Type>): void {
    if (i === this.length) throw indexError(this, i);
    this.pointer(i).setStrict(value);
  }

  /** As in C, `i` may be one past the end. */
  pointer(i = 0): SharedPointer<Type> {
    const { window, block, cursor } = this;
    if (typeof i === 'object' && (i as unknown) instanceof Probe) return (i as Probe).givenTo(this);
    if (!(Number.isInteger(i) && i >= 0 && i <= this.length)) throw indexError(this, i);
    if (!cursor.isActive) return new SharedPointer<Type>(window, block, 0, 0, 0).add(i);
    const { index, phase, start } = cursor;
    return new SharedPointer<Type>(window, block, MYTHREAD, phase, start + phase).add(i - index);
  }

  /** The index of the element with these coordinates. */
  index(...coordinates: number[]): number {
    return this.axis.indexOf(...coordinates);
  }

  /** A copy of the elements from `start` up to `end`, in index order. */
  read(start = 0, end = this.length): LocalOf<Type> {
    const from = this.pointer(start);
    const count = checkInteger('end', end, start, this.length) - start;
    const values = new (viewClassOf('the array', this.window.typed()))(count);
    self().readSpan(...spanOf(from, count), values);
    return values as unknown as LocalOf<Type>;
  }

  /** Sets the elements from `start` on. */
  write(values: ArrayLike<ValueOf<Type>>, start = 0): void {
    if (!Array.isArray(values) && !(ArrayBuffer.isView(values) && 'length' in values))
      throw invalidType('values', 'an array or a typed array', values);
    const to = this.pointer(start);
    if (start + values.length > this.length) throw indexError(this, start + values.length - 1);
    // A copy, since they may be a view of this array.
    self().writeSpan(...spanOf(to, values.length), new (viewClassOf('the array', this.window.typed()))(values));
  }

  [inspect.custom](): string {
    return `SharedArray(${this.type.name}, ${this.shape.join(' x ')}, block ${this.block})`;
  }

  private positionOf(i: number): number {
    if (this.isFlat) return i;
    const { cursor } = this;
    if (!cursor.isActive) return this.positionFrom(0, 0, i);
    const phase = cursor.phase + (i - cursor.index);
    if (phase >= 0 && phase < this.block) return MYTHREAD * this.window.stride + cursor.start + phase;
    return this.positionFrom(MYTHREAD, cursor.start, phase);
  }

  /** The position of the element that is `steps` from the start of a thread's block. */
  private positionFrom(thread: number, start: number, steps: number): number {
    const { block } = this;
    const blocks = Math.floor(steps / block);
    const rounds = Math.floor((thread + blocks) / THREADS);
    return (thread + blocks - rounds * THREADS) * this.window.stride + start + (rounds - blocks) * block + steps;
  }
}

/** A shared array stands for the pointer to its first element. */
export type Shared<Type extends ElementType = ElementType> = SharedPointer<Type> | SharedArray<Type>;

export function isShared(value: unknown): value is Shared {
  return value instanceof SharedPointer || value instanceof SharedArray;
}

export function pointerOf(name: string, value: unknown): SharedPointer {
  if (!isShared(value)) throw invalidType(name, 'a shared pointer or a shared array', value);
  return value instanceof SharedPointer ? value : value.pointer(0);
}
