/**
 * Loads and stores, by the shape of the index: one element, a dense run, a run with gaps, or a gather or scatter.
 * A store never writes an element that its item does not, not even with the value that it holds.
 */
import type { Element } from '../elements';
import { WORKER_PADDING } from '../frame';
import { isTrue, type Store, type Value } from '../ir/ir';
import { MOST_WALKING_LANES } from '../passes/cost';
import { LONGEST_DENSE_STRIDE, sharingOf, strideOf, type SharedIndex } from '../passes/lanes';
import type { Run } from '../passes/runs';
import { bytesPerItem } from '../passes/streaming';
import { upTo } from '../up-to';
import type { Memory } from '../world';
import type { Gang } from './gang';
import { aliasHints } from './hints';
import { opaque } from './opaque';
import { copyRunsSafely, readRuns, transpose } from './runs';
import { lookUp, type Table } from './tables';
import { constant, constants, elementOf, scalarType, undefinedOf, vectorType, zero, type Operand } from './writer';

type Mask = Operand | undefined;

export interface Streaming {
  readonly stores: readonly Store[];
  /** A variable that gets the number of items from the first of them to its next aligned address. */
  readonly misalignment: Operand;
}

function memoryType({ kind, bytes, register }: Element): string {
  return kind === 'float' ? scalarType(register) : `i${8 * bytes}`;
}

/** The accesses of one gang to one array. */
export class ArrayAccess {
  private readonly element: Element;
  private readonly type: string;
  private readonly first: Operand;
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
    const invariant = isReadOnly?.(array) ? `, !invariant.load ${writer.metadata('!{}')}` : '';
    this.tag = aliasHints(writer, array, gang.around.aliases) + invariant;
  }

  load(load: Value): Operand {
    const [index, guard] = load.args;
    const { signed, register } = this.element;
    const looksUp = load.detail.fromTable && this.gang.lanes.shapeOf(index) === 'varying';
    const run = this.gang.runs?.get(load);
    const elements = run
      ? this.takeFromRun(run, load)
      : looksUp
        ? this.lookUp(index, guard)
        : this.read(index, guard, load.detail.window);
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
    const sharing = mask || this.array.scope ? undefined : sharingOf(lanes, index);
    if (sharing) return this.readShared(sharing);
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
    if (vectors.length > 1) return this.writeRuns(index, vectors, mask);
    const addresses = this.addresses(index);
    const args = [vectors[0], addresses, constant('i32', this.element.bytes), gang.orAllOn(mask)];
    writer.intrinsic('masked.scatter', 'void', args, [vectors[0].type, addresses.type], this.tag);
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
    // Cutting it short and widening it again would hide from the vectoriser that it steps evenly.
    const base = this.gang.base(index.op === 'convert' && index.args[0].type === 'i64' ? index.args[0] : index);
    return writer.offset(this.first, this.array.scope === 'lane' ? writer.binary('mul', base, around.copies) : base);
  }

  private indices(index: Value): Operand {
    const { gang } = this;
    const vector = gang.vector(index);
    if (this.array.scope !== 'lane') return vector;
    return gang.writer.binary(
      'add',
      gang.writer.binary('mul', vector, Number(gang.around.copies.name)),
      // LLVM 14 gives a choice between two vectors of unequal constants a mask of the wrong size, once it is widened.
      opaque(gang.writer, gang.ramp(zero(elementOf(vector.type)), 1)),
    );
  }

  private lastAddress(index: Value): Operand {
    return this.gang.writer.offset(this.address(index), 1 - this.gang.width);
  }

  private reverse(vector: Operand): Operand {
    return this.gang.writer.shuffle(vector, undefinedOf(vector.type), upTo(this.gang.width).reverse());
  }

  private readonly readPlainly = (address: Operand, type: string): Operand => this.readDense(address, type, undefined);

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

  /** One run starts at the first lane's element and one ends at the last's. They differ if the gang starts in mid-element. */
  private readShared({ source, shift, offsets }: SharedIndex): Operand {
    const { gang } = this;
    const { writer, width } = gang;
    const indexAt = (lane: number): Operand =>
      offsets.reduce(
        (sum, offset) => writer.binary('add', sum, gang.base(offset)),
        writer.binary('ashr', writer.binary('add', gang.base(source), lane), shift),
      );
    const count = width >> shift;
    const starts = [indexAt(0), writer.binary('sub', indexAt(width - 1), count - 1)];
    const picks = upTo(width).map((lane) => lane >> shift);
    const [low, high] = starts.map((start) => {
      const run = this.readPlainly(writer.offset(this.first, start), vectorType(count, this.type));
      return writer.shuffle(run, undefinedOf(run.type), picks);
    });
    const last = 2 ** shift - 1;
    const phase = writer.splat(writer.binary('and', writer.cast('trunc', gang.base(source), 'i32'), last), width);
    const room = constants(
      'i32',
      upTo(width).map((lane) => last - (lane & last)),
    );
    return writer.select(writer.compare('icmp ugt', phase, room), high, low);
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

  private lookUp(index: Value, guard: Value): Operand {
    const { gang } = this;
    const { writer } = gang;
    const table: Table = {
      bytes: this.element.bytes,
      length: gang.around.frame.integer(this.array.lengthSlot),
      read: (first, type, mask) => this.readDense(writer.offset(this.first, first), type, mask),
    };
    return this.zeroUnless(guard, writer.cast('bitcast', lookUp(writer, table, gang.vector(index)), this.type));
  }

  private zeroUnless(guard: Value, elements: Operand): Operand {
    return isTrue(guard) ? elements : this.gang.writer.select(this.gang.vector(guard), elements, 0);
  }

  private takeFromRun(run: Run, load: Value): Operand {
    const { gang } = this;
    const { writer } = gang;
    if (load === run.leader) gang.runsRead.set(run, transpose(writer, this.readRun(run)));
    const [place, guard] = [run.places.get(load)!, load.args[1]];
    const perWord = Math.ceil(4 / this.element.bytes);
    const word = gang.runsRead.get(run)![Math.floor(place / perWord)];
    const shift = (place % perWord) * 8 * this.element.bytes;
    const element = writer.cast('trunc', shift > 0 ? writer.binary('lshr', word, shift) : word, this.type);
    return this.zeroUnless(guard, element);
  }

  private readRun({ leader, span, places, isWhole }: Run): Operand[] {
    const { gang } = this;
    const { writer, mask, width } = gang;
    const { bytes } = this.element;
    const length = 2 ** Math.ceil(Math.log2(Math.max(span, 4 / bytes)));
    const shape = bytes < 4 ? { word: 'i32', words: (length * bytes) / 4 } : { word: this.type, words: length };
    const read = (address: Operand, type: string): Operand => {
      if (span === length) return this.readPlainly(address, type);
      // What lies past the span may lie past the array.
      const exact = this.readPlainly(address, bytes < 4 ? `i${8 * bytes * span}` : vectorType(span, this.type));
      if (bytes < 4) return writer.reinterpret(writer.cast('zext', exact, `i${8 * bytes * length}`), type);
      return writer.shuffle(
        exact,
        undefinedOf(exact.type),
        upTo(length).map((k) => (k < span ? k : 'undef')),
      );
    };
    const [index, place] = [leader.args[0], places.get(leader)!];
    if (isWhole && !mask) return readRuns(writer, this.eachAddress(index, -place), shape, read);

    // A lane that is off reads the start of the array.
    const wanted = writer.binary('sub', gang.vector(index), place);
    const starts = mask ? writer.select(mask, wanted, 0) : wanted;
    const limit = writer.cast('trunc', gang.around.frame.integer(this.array.lengthSlot), elementOf(starts.type));
    const room = writer.intrinsic('usub.sat', limit.type, [limit, writer.like(limit, span - 1)]);
    const type = vectorType(width, shape.word);
    const vectors = upTo(shape.words).map(() => writer.variable(type));
    const done = writer.label('read');
    const readSafely = (): void => {
      const readOne = (at: Operand): Operand => this.readPlainly(writer.offset(this.first, at), this.type);
      const copy = copyRunsSafely(writer, starts, { length, limit, type: this.type }, readOne);
      const copied = writer.reinterpret(copy, `${type}*`);
      vectors.forEach((vector, k) => writer.store(writer.load(writer.offset(copied, k), ', align 1'), vector));
      writer.jump(done);
    };
    const isOutside = writer.compare('icmp uge', starts, writer.splat(room, width));
    writer.when(gang.any(isOutside), readSafely, { joins: false, odds: 'rare' });
    const addresses = upTo(width).map((lane) => writer.offset(this.first, writer.extract(starts, lane)));
    readRuns(writer, addresses, shape, read).forEach((vector, k) => writer.store(vector, vectors[k]));
    writer.jump(done);
    writer.place(done);
    return vectors.map((vector) => writer.load(vector));
  }

  /** A lane that is off writes to the stack. */
  private writeRuns(index: Value, vectors: readonly Operand[], mask: Mask): void {
    const { writer, width } = this.gang;
    const { length } = vectors;
    let addresses = this.eachAddress(index, 0);
    if (mask) {
      const spare = writer.reinterpret(writer.variable(`[${length} x ${this.type}]`), `${this.type}*`);
      const chosen = writer.select(mask, this.addresses(index), writer.splat(spare, width));
      addresses = upTo(width).map((lane) => writer.extract(chosen, lane));
    }
    const runs = this.packs(length) ? this.pack(vectors, length) : this.interleave(vectors, length);
    addresses.forEach((address, lane) => {
      const picks = upTo(length).map((k) => lane * length + k);
      const run = this.packs(length) ? writer.extract(runs, lane) : writer.shuffle(runs, undefinedOf(runs.type), picks);
      this.writeDense(address, run, undefined);
    });
  }

  /** Each lane's address, so many elements on. It is right only for the lanes that are on. */
  private eachAddress(index: Value, offset: number): Operand[] {
    const { writer, width, lanes } = this.gang;
    const stride = lanes.shapeOf(index);
    if (stride !== 'varying')
      return upTo(width).map((lane) => writer.offset(this.address(index), offset + lane * stride));
    const { first, rest } = this.splitUniform(index);
    const [start, indices] = [writer.offset(first, offset), this.gang.vector(rest)];
    return upTo(width).map((lane) => writer.offset(start, writer.extract(indices, lane)));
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
    // For a few lanes, plain loads beat the hardware's gather.
    if (!mask && gang.width <= MOST_WALKING_LANES) {
      const addresses = upTo(gang.width).map((lane) => writer.offset(first, writer.extract(indices, lane)));
      return readRuns(writer, addresses, { word: this.type, words: 1 }, this.readPlainly)[0];
    }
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
