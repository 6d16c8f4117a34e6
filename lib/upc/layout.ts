/** UPC's pointer maths, with no running job. native/pgas/layout.h does the sums. */
import { types } from 'node:util';
import { checkFields, type Checks } from '../dispatch/checks';
import { invalidType, invalidValue, outOfRange } from '../errors';
import { checkInteger, checkProduct } from './errors';
import { pgas, type Columns, type Dimensions, type Fields } from './native';
import { Axis, blockSizeFor, checkBlock, checkShape, lengthOfShape, type Block } from './shapes';

export interface PointerValue {
  readonly thread: number;
  readonly phase: number;
  /** In bytes, on that thread. */
  readonly offset: number;
}

/** Many pointers, with an array for each field. */
export interface PointerColumns {
  readonly thread: Int32Array;
  readonly phase: Float64Array;
  readonly offset: Float64Array;
}

export interface LayoutOptions {
  threads: number;
  /** The default is 1. `'*'` needs a length or a shape. */
  block?: Block;
  /** In bytes. The default is 1. */
  elemSize?: number;
  length?: number;
  shape?: readonly number[];
}

const CHECKS: Checks<LayoutOptions> = {
  threads: (name, value) => checkInteger(name, value, 1, 2 ** 31 - 1),
  block: checkBlock,
  elemSize: (name, value) => checkInteger(name, value, 1),
  length: checkInteger,
  shape: checkShape,
};

const ORIGIN: PointerValue = { thread: 0, phase: 0, offset: 0 };
const ANY = -Number.MAX_SAFE_INTEGER;

function fieldsOf(name: string, pointer: PointerValue): Fields {
  const { thread, phase, offset } = pointer ?? {};
  if (typeof thread === 'number' && typeof phase === 'number' && typeof offset === 'number')
    return [thread, phase, offset];
  throw invalidType(name, 'an object with the numbers thread, phase and offset', pointer);
}

function columnsOf(name: string, pointers: PointerColumns, count: number): Columns {
  const { thread, phase, offset } = pointers ?? {};
  if (!types.isInt32Array(thread) || !types.isFloat64Array(phase) || !types.isFloat64Array(offset))
    throw invalidType(name, '{ thread: Int32Array, phase: Float64Array, offset: Float64Array }', pointers);
  const other = [thread, phase, offset].find(({ length }) => length !== count);
  if (other) throw outOfRange(`The length of each array of ${name}`, String(count), other.length);
  return [thread, phase, offset];
}

function newColumns(count: number): PointerColumns {
  return { thread: new Int32Array(count), phase: new Float64Array(count), offset: new Float64Array(count) };
}

function doublesOf(name: string, values: ArrayLike<number> | ArrayLike<bigint>): Float64Array {
  if (types.isFloat64Array(values)) return values;
  if (types.isBigInt64Array(values) || types.isBigUint64Array(values)) return Float64Array.from(values, Number);
  if (types.isTypedArray(values) || Array.isArray(values)) return new Float64Array(values as ArrayLike<number>);
  throw invalidType(name, 'an array or a typed array', values);
}

const oneStep = new Float64Array(1);
const oneResult = columnsOf('', newColumns(1), 1);

export class Layout {
  readonly threads: number;
  /** 0 is indefinite. */
  readonly block: number;
  readonly elemSize: number;
  readonly shape: readonly number[] | undefined;
  readonly length: number | undefined;

  constructor(options: LayoutOptions) {
    const { threads, block = 1, elemSize = 1, length, shape } = checkFields('options', options, CHECKS);
    this.threads = CHECKS.threads('options.threads', threads);
    this.shape = shape ?? (length === undefined ? undefined : checkShape('options.length', length));
    this.length = this.shape && lengthOfShape(this.shape);
    if (length !== undefined && length !== this.length)
      throw invalidValue('options.length', `the shape's ${this.length}`, length);
    if (block === '*' && !this.shape) throw invalidValue('options.block', 'a count, as there is no length', block);
    this.block = blockSizeFor(block, this.length ?? 0, threads);
    this.elemSize = elemSize;
    Object.freeze(this);
  }

  /** Where an element is, in an array that starts at offset 0. It is given by its index, or by its coordinates. */
  locate(index: number | readonly number[]): PointerValue {
    if (!Array.isArray(index)) return this.advance(ORIGIN, index as number);
    return this.advance(ORIGIN, new Axis(this.#sized().shape).indexOf(...index));
  }

  indexOf(p: PointerValue): number {
    return this.diff(p, ORIGIN);
  }

  /** `p + k`. With a `dimension`, it takes `k` steps along that dimension of the shape, as a pointer to rows does. */
  advance(p: PointerValue, k: number, dimension?: number): PointerValue {
    oneStep[0] = checkProduct('The step', checkInteger('k', k, ANY), this.#strideOf(dimension));
    pgas().advance(...this.#dimensions(), 1, ...fieldsOf('p', p), oneStep, ...oneResult);
    return { thread: oneResult[0][0], phase: oneResult[1][0], offset: oneResult[2][0] };
  }

  /** The number of elements that leads from `q` to `p`. */
  diff(p: PointerValue, q: PointerValue): number {
    return pgas().diff(...this.#dimensions(), ...fieldsOf('p', p), ...fieldsOf('q', q));
  }

  /** The order of their indices: -1, 0 or 1. */
  compare(p: PointerValue, q: PointerValue): number {
    return Math.sign(this.diff(p, q));
  }

  /** Whether they name one place, whatever their phases. */
  equals(p: PointerValue, q: PointerValue): boolean {
    const [a, b] = [fieldsOf('p', p), fieldsOf('q', q)];
    return a[0] === b[0] && a[2] === b[2];
  }

  /** What `p` becomes as a pointer with another block size or element size. */
  cast(p: PointerValue, to: { readonly block?: number; readonly elemSize?: number }): PointerValue {
    if (typeof to !== 'object' || to === null) throw invalidType('to', 'a Layout, or { block, elemSize }', to);
    const block = checkInteger('to.block', to.block ?? this.block);
    const elemSize = checkInteger('to.elemSize', to.elemSize ?? this.elemSize, 1);
    const phase = pgas().phaseAfterCast(...this.#dimensions(), ...fieldsOf('p', p), block, elemSize);
    return { thread: p.thread, phase, offset: p.offset };
  }

  /** What a generic pointer becomes as a pointer of this layout. */
  fromGeneric(p: PointerValue): PointerValue {
    const phase = pgas().phaseAfterCast(this.threads, 0, 0, ...fieldsOf('p', p), this.block, this.elemSize);
    return { thread: p.thread, phase, offset: p.offset };
  }

  resetPhase(p: PointerValue): PointerValue {
    const [thread, , offset] = fieldsOf('p', p);
    return { thread, phase: 0, offset };
  }

  /** How many of an array's elements a thread owns. */
  localLength(thread: number, length = this.#sized().length): number {
    checkInteger('thread', thread, 0, this.threads - 1);
    return pgas().countOn(...this.#dimensions(), thread, checkInteger('length', length));
  }

  /** The same, in bytes. */
  affinitySize(thread: number, length?: number): number {
    return checkProduct('The size', this.localLength(thread, length), this.elemSize);
  }

  /** A bound on any thread's bytes: the most that one has, in whole blocks. */
  localSize(length?: number): number {
    const block = this.block || 1;
    return checkProduct('The size', Math.ceil(this.localLength(0, length) / block) * block, this.elemSize);
  }

  locateAll(indices: ArrayLike<number> | ArrayLike<bigint>, into?: PointerColumns): PointerColumns {
    return this.advanceAll(ORIGIN, indices, into);
  }

  /** Adds each step to the one pointer, or to its own. `into` may be `from`. */
  advanceAll(
    from: PointerValue | PointerColumns,
    steps: ArrayLike<number> | ArrayLike<bigint>,
    into?: PointerColumns,
  ): PointerColumns {
    const doubles = doublesOf('steps', steps);
    const { length } = doubles;
    const isOne = typeof from?.thread === 'number';
    const start = isOne ? fieldsOf('from', from as PointerValue) : columnsOf('from', from as PointerColumns, length);
    into ??= newColumns(length);
    pgas().advance(...this.#dimensions(), length, ...start, doubles, ...columnsOf('into', into, length));
    return into;
  }

  diffAll(ps: PointerColumns, qs: PointerColumns, into?: Float64Array): Float64Array {
    const count = ps?.thread?.length;
    const [left, right] = [columnsOf('ps', ps, count), columnsOf('qs', qs, count)];
    into ??= new Float64Array(count);
    if (!types.isFloat64Array(into) || into.length !== count)
      throw invalidType('into', `a Float64Array of length ${count}`, into);
    pgas().diffAll(...this.#dimensions(), count, ...left, ...right, into);
    return into;
  }

  #dimensions(): Dimensions {
    return [this.threads, this.block, this.elemSize];
  }

  #sized(): { shape: readonly number[]; length: number } {
    if (!this.shape) throw invalidValue("The layout's length or shape", 'given for this', undefined);
    return { shape: this.shape, length: this.length! };
  }

  #strideOf(dimension: number | undefined): number {
    if (dimension === undefined) return 1;
    const { shape } = this.#sized();
    return new Axis(shape.slice(checkInteger('dimension', dimension, 0, shape.length - 1))).stride;
  }
}
