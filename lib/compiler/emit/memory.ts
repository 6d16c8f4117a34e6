/**
 * Loads and stores, by the shape of the index: one element, a dense run, a run with gaps, or a gather or scatter.
 * A store never writes an element that its item does not, not even with the value that it holds.
 */
import type { Element } from '../elements';
import { WORKER_PADDING } from '../frame';
import { isTrue, type Store, type Value } from '../ir/ir';
import { MOST_WALKING_LANES } from '../passes/cost';
import { LONGEST_DENSE_STRIDE, strideOf } from '../passes/lanes';
import { bytesPerItem } from '../passes/streaming';
import type { Memory } from '../world';
import type { Gang } from './gang';
import { constant, elementOf, scalarType, undefinedOf, vectorType, zero, type Operand } from './writer';

type Mask = Operand | undefined;

export interface Streaming {
  readonly stores: readonly Store[];
  /** A variable that gets the number of items from the first of them to its next aligned address. */
  readonly misalignment: Operand;
}

function memoryType({ kind, bytes, register }: Element): string {
  return kind === 'float' ? scalarType(register) : `i${8 * bytes}`;
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, k) => k);

/** The accesses of one gang to one array. */
export class ArrayAccess {
  private readonly element: Element;
  private readonly type: string;
  private readonly first: Operand;
  /** Tells LLVM that stores to one alias group leave the others alone. */
  private readonly tag: string;

  constructor(
    private readonly gang: Gang,
    private readonly array: Memory,
  ) {
    const { writer } = gang;
    this.element = array.element;
    this.type = memoryType(array.element);
    const { frame, worker, copies, lane, isReadOnly } = gang.around;
    this.first = frame.address(array.addressSlot, this.type);
    if (array.scope === 'lane' && lane) {
      this.first = writer.offset(this.first, lane);
    } else if (array.scope === 'lane') {
      const length = array.capacity === undefined ? frame.integer(array.lengthSlot) : constant('i64', array.capacity);
      const padded = writer.binary('add', writer.binary('mul', length, copies), 2 * WORKER_PADDING - 1);
      this.first = writer.offset(
        this.first,
        writer.binary('mul', writer.binary('and', padded, -WORKER_PADDING), worker),
      );
    }
    const root = writer.metadata('!{!"arrays"}');
    const group = writer.metadata(`!{!"group${gang.around.aliases.groupOf(array)}", ${root}, i64 0}`);
    const invariant = isReadOnly?.(array) ? `, !invariant.load ${writer.metadata('!{}')}` : '';
    this.tag = `, !tbaa ${writer.metadata(`!{${group}, ${group}, i64 0}`)}${invariant}`;
  }

  load(load: Value): Operand {
    const [index, guard] = load.args;
    const { signed, register } = this.element;
    const looksUp = load.detail.fromTable && this.gang.lanes.shapeOf(index) === 'varying';
    const elements = looksUp ? this.lookUp(index, guard) : this.read(index, guard, load.detail.window);
    return this.gang.writer.cast(signed ? 'sext' : 'zext', elements, scalarType(register));
  }

  /** The elements as they lie in memory. */
  read(index: Value, guard: Value, window?: number): Operand {
    const { gang } = this;
    const { writer, lanes } = gang;
    const stride = strideOf(lanes, this.array, index);
    if (gang.width === 1 || (stride === 0 && lanes.shapeOf(guard) === 0)) {
      const loaded = writer.variable(this.type, zero(this.type));
      this.guarded(guard, () => writer.store(this.readDense(this.address(index), this.type, undefined), loaded));
      return writer.load(loaded);
    }
    if (window !== undefined && gang.isWhole && stride !== 'varying' && stride > 0) {
      gang.ensureActive();
      if (stride > LONGEST_DENSE_STRIDE) return this.gather(index, undefined);
      return this.readWindow(writer.offset(this.address(index), -window), stride, window);
    }
    const mask = this.maskFor(guard);
    const run = vectorType(gang.width, this.type);
    if (stride === 1) return this.readDense(this.address(index), run, mask);
    if (stride === -1) return this.reverse(this.readDense(this.lastAddress(index), run, mask && this.reverse(mask)));
    if (mask || stride === 'varying' || stride < 2 || stride > LONGEST_DENSE_STRIDE) return this.gather(index, mask);

    // Two runs that overlap cover just the span from the first element to the last.
    const half = (gang.width * stride) / 2;
    const second = (gang.width - 1) * stride + 1 - half;
    const [low, high] = [0, second].map((at) =>
      this.readDense(writer.offset(this.address(index), at), vectorType(half, this.type), undefined),
    );
    const picks = upTo(gang.width).map((lane) =>
      lane * stride < half ? lane * stride : lane * stride - second + half,
    );
    return writer.shuffle(low, high, picks);
  }

  store(store: Store, streaming: Streaming | undefined): void {
    const { index, guard, values } = store;
    const { gang } = this;
    const { writer, lanes, width } = gang;
    const narrowed = (value: Operand): Operand => writer.cast('trunc', value, this.type);
    const stride = strideOf(lanes, this.array, index);
    if (width === 1 || (stride === 0 && [guard, ...values].every((value) => lanes.shapeOf(value) === 0))) {
      const write = (value: Value, k: number): void =>
        this.writeOne(writer.offset(this.address(index), k), narrowed(gang.own(value)));
      return this.guarded(guard, () => values.forEach(write));
    }
    const mask = this.maskFor(guard);
    const vectors = values.map((value) => narrowed(gang.vector(value)));
    const writeRun = (run: Operand, lanesOn: Mask): void => {
      const plainly = (): void => this.writeDense(this.address(index), run, lanesOn);
      if (streaming?.stores.includes(store)) this.stream(store, run, mask, streaming, plainly);
      else plainly();
    };
    if (stride === 1) return writeRun(vectors[0], mask);
    if (stride === -1)
      return this.writeDense(this.lastAddress(index), this.reverse(vectors[0]), mask && this.reverse(mask));

    const dense = stride !== 'varying' && stride > 1 && stride <= LONGEST_DENSE_STRIDE;
    const whole = stride === values.length;
    if (dense && whole && this.packs(stride)) return writeRun(this.pack(vectors, stride), mask);
    if (dense && ((whole && !mask) || this.element.bytes >= gang.target.maskedBytes)) {
      const picks = upTo(width * stride).map((at) => (at % stride < values.length ? Math.floor(at / stride) : width));
      const spread = whole && !mask ? undefined : writer.shuffle(gang.orAllOn(mask), zero(gang.maskType), picks);
      return writeRun(this.interleave(vectors, stride), spread);
    }
    vectors.forEach((vector, k) => {
      const addresses = writer.offset(writer.offset(this.first, k), this.indices(index));
      const args = [vector, addresses, constant('i32', this.element.bytes), gang.orAllOn(mask)];
      writer.intrinsic('masked.scatter', 'void', args, [vector.type, addresses.type], this.tag);
    });
  }

  /** The address of each lane's element. With one lane it is a scalar. */
  addresses(index: Value): Operand {
    return this.gang.width === 1 ? this.address(index) : this.gang.writer.offset(this.first, this.indices(index));
  }

  maskFor(guard: Value): Mask {
    return isTrue(guard) ? this.gang.mask : this.gang.within(this.gang.vector(guard));
  }

  private guarded(guard: Value, access: () => void): void {
    this.gang.ensureActive();
    if (isTrue(guard)) access();
    else this.gang.writer.when(this.gang.own(guard), access, { odds: 'likely' });
  }

  private address(index: Value): Operand {
    const { writer, around } = this.gang;
    const base = this.gang.base(index);
    return writer.offset(this.first, this.array.scope === 'lane' ? writer.binary('mul', base, around.copies) : base);
  }

  private indices(index: Value): Operand {
    const { gang } = this;
    const vector = gang.vector(index);
    if (this.array.scope !== 'lane') return vector;
    return gang.writer.binary(
      'add',
      gang.writer.binary('mul', vector, Number(gang.around.copies.name)),
      gang.ramp(zero(elementOf(vector.type)), 1),
    );
  }

  private lastAddress(index: Value): Operand {
    return this.gang.writer.offset(this.address(index), 1 - this.gang.width);
  }

  private reverse(vector: Operand): Operand {
    return this.gang.writer.shuffle(vector, undefinedOf(vector.type), upTo(this.gang.width).reverse());
  }

  private readDense(address: Operand, type: string, mask: Mask): Operand {
    const { writer } = this.gang;
    const pointer = writer.reinterpret(address, `${type}*`);
    if (!mask) return writer.load(pointer, `, align ${this.element.bytes}${this.tag}`);
    const args = [pointer, constant('i32', this.element.bytes), mask, zero(type)];
    return writer.intrinsic('masked.load', type, args, [type, pointer.type], this.tag);
  }

  private writeDense(address: Operand, value: Operand, mask: Mask): void {
    const { writer } = this.gang;
    const pointer = writer.reinterpret(address, `${value.type}*`);
    if (!mask) return writer.store(value, pointer, `, align ${this.element.bytes}${this.tag}`);
    const args = [value, pointer, constant('i32', this.element.bytes), mask];
    writer.intrinsic('masked.store', 'void', args, [value.type, pointer.type], this.tag);
  }

  private writeOne(address: Operand, value: Operand): void {
    const { writer, around } = this.gang;
    if (this.array.addressSlot !== around.streamedSlot) return this.writeDense(address, value, undefined);
    // Only integers have a scalar store that bypasses the cache on every x86.
    const bits = writer.cast('bitcast', value, `i${8 * this.element.bytes}`);
    this.bypassCache(address, bits, this.element.bytes);
  }

  private bypassCache(address: Operand, value: Operand, alignment: number): void {
    const { writer } = this.gang;
    const suffix = `, align ${alignment}${this.tag}, !nontemporal ${writer.metadata('!{i32 1}')}`;
    writer.store(value, writer.reinterpret(address, `${value.type}*`), suffix);
  }

  private stream(store: Store, run: Operand, mask: Mask, streaming: Streaming, plainly: () => void): void {
    const { gang } = this;
    const { writer } = gang;
    const size = bytesPerItem(store);
    const alignment = Math.min(size * gang.width, gang.target.vectorBits / 8);
    const address = this.address(store.index);
    const past = writer.binary('and', writer.cast('ptrtoint', address, 'i64'), alignment - 1);
    const isAligned = writer.compare('icmp eq', past, 0);
    const done = writer.label('stored');
    const bypass = (): void => {
      this.bypassCache(address, run, alignment);
      writer.jump(done);
    };
    writer.when(
      mask ? writer.binary('and', isAligned, writer.compare('icmp eq', gang.bits(mask), -1)) : isAligned,
      bypass,
      { joins: false },
    );
    plainly();
    if (store === streaming.stores[0]) {
      const short = writer.binary('and', writer.binary('sub', writer.like(past, 0), past), alignment - 1);
      writer.store(writer.binary('udiv', short, size), streaming.misalignment);
    }
    writer.jump(done);
    writer.place(done);
  }

  /** Whether so many elements make one machine integer, which shifts take apart faster than shuffles do. */
  private packs(stride: number): boolean {
    return this.element.bytes < 4 && [2, 4, 8].includes(stride * this.element.bytes);
  }

  private readWindow(address: Operand, stride: number, at: number): Operand {
    const { writer, width } = this.gang;
    const bits = 8 * this.element.bytes;
    if (stride > 1 && this.packs(stride)) {
      const packed = this.readDense(address, vectorType(width, `i${stride * bits}`), undefined);
      return writer.cast('trunc', writer.binary('lshr', packed, at * bits), this.type);
    }
    const run = this.readDense(address, vectorType(width * stride, this.type), undefined);
    const picks = upTo(width).map((lane) => lane * stride + at);
    return stride === 1 ? run : writer.shuffle(run, undefinedOf(run.type), picks);
  }

  private pack(vectors: readonly Operand[], stride: number): Operand {
    const { writer } = this.gang;
    const bits = 8 * this.element.bytes;
    return vectors
      .map((vector, k) => writer.binary('shl', writer.cast('zext', vector, `i${stride * bits}`), k * bits))
      .reduce((a, b) => writer.binary('or', a, b));
  }

  private interleave(vectors: readonly Operand[], stride: number): Operand {
    const { writer, width } = this.gang;
    let runs = [...vectors];
    for (let length = 2 * width; runs.length > 1; length *= 2) {
      const pairs = upTo(Math.ceil(runs.length / 2));
      runs = pairs.map((k) => writer.shuffle(runs[2 * k], runs[2 * k + 1] ?? undefinedOf(runs[0].type), upTo(length)));
    }
    const picks = upTo(width * stride).map((at) =>
      at % stride < vectors.length ? (at % stride) * width + Math.floor(at / stride) : 'undef',
    );
    return writer.shuffle(runs[0], undefinedOf(runs[0].type), picks);
  }

  /** Moves the part of an index that all lanes share into the address, which leaves the rest fixed in many loops. */
  private splitUniform(index: Value): { first: Operand; rest: Value } {
    const { writer, lanes } = this.gang;
    const isSum = index.op === 'add' && index.detail.exact && index.type === 'i32' && lanes.shapeOf(index) !== 0;
    const shared = isSum ? index.args.findIndex((arg) => lanes.shapeOf(arg) === 0) : -1;
    if (shared < 0) return { first: this.first, rest: index };
    const { first, rest } = this.splitUniform(index.args[1 - shared]);
    return { first: writer.offset(first, this.gang.base(index.args[shared])), rest };
  }

  /** Each permutation covers half of the table, and the top bit of an index picks the half. */
  private lookUp(index: Value, guard: Value): Operand {
    const { gang } = this;
    const { writer, width } = gang;
    const type = vectorType(64, 'i8');
    const quarter = (k: number): Operand => this.readDense(writer.offset(this.first, 64 * k), type, undefined);
    const bytes = writer.cast('trunc', gang.vector(index), 'i8');
    const picks = writer.shuffle(
      bytes,
      zero(bytes.type),
      upTo(64).map((lane) => (lane < width ? lane : 'undef')),
    );
    const name = '@llvm.x86.avx512.vpermi2var.qi.512';
    writer.define(`declare ${type} ${name}(${type}, ${type}, ${type})`);
    const [low, high] = [0, 2].map((k) => writer.call(name, type, [quarter(k), picks, quarter(k + 1)]));
    const found = writer.select(writer.compare('icmp slt', picks, 0), high, low);
    const own = writer.shuffle(found, undefinedOf(type), upTo(width));
    return isTrue(guard) ? own : writer.select(gang.vector(guard), own, 0);
  }

  /** For a few lanes, plain loads beat the hardware's gather. */
  private readByLane(first: Operand, indices: Operand): Operand {
    const { writer, width } = this.gang;
    return upTo(width).reduce(
      (vector, lane) => {
        const element = this.readDense(writer.offset(first, writer.extract(indices, lane)), this.type, undefined);
        return writer.insert(vector, element, lane);
      },
      undefinedOf(vectorType(width, this.type)),
    );
  }

  private gather(index: Value, mask: Mask): Operand {
    const { gang } = this;
    const { writer } = gang;
    const { bytes } = this.element;
    const from = (first: Operand, indices: Operand, element: string, align: number): Operand => {
      const [addresses, type] = [writer.offset(first, indices), vectorType(gang.width, element)];
      const args = [addresses, constant('i32', align), gang.orAllOn(mask), zero(type)];
      return writer.intrinsic('masked.gather', type, args, [type, addresses.type], this.tag);
    };
    const byWords = bytes < 4 && gang.target.gathers && (mask !== undefined || gang.width > MOST_WALKING_LANES);
    const { first, rest } =
      byWords || this.array.scope === 'lane' ? { first: this.first, rest: index } : this.splitUniform(index);
    const indices = this.indices(rest);
    if (!mask && gang.width <= MOST_WALKING_LANES) return this.readByLane(first, indices);
    if (!byWords) return from(first, indices, this.type, bytes);

    // The hardware gathers only words. The aligned word around an element is on the element's page, so it is readable.
    const address = writer.cast('ptrtoint', first, 'i64');
    const words = writer.cast('inttoptr', writer.binary('and', address, -4), 'i32*');
    const skew = writer.cast(
      'trunc',
      writer.binary('udiv', writer.binary('and', address, 3), bytes),
      elementOf(indices.type),
    );
    const position = writer.binary('add', indices, writer.splat(skew, gang.width));
    const perWord = 4 / bytes;
    const shift = writer.binary(
      'mul',
      writer.cast('trunc', writer.binary('and', position, perWord - 1), 'i32'),
      8 * bytes,
    );
    const word = from(words, writer.binary('udiv', position, perWord), 'i32', 4);
    return writer.cast('trunc', writer.binary('lshr', word, shift), this.type);
  }
}
