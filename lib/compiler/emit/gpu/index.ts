/**
 * Writes the module for a GPU: `kernel(begin, end, stop, …slots)`. Thread t of T runs the items at the positions
 * `begin + t`, `begin + t + T` and so on, one at a time. It is a lane, so the lanes' own memory has T copies.
 */
import { accessesIn, arrayOf, collect, writes } from '../../ir/ir';
import { Frame } from '../frame';
import type { Surroundings } from '../gang';
import { plainLoop } from '../hints';
import { chargePerRound, Polls, uncountedWork } from '../polls';
import { canBail, emitGang, indicesAt, quantityOf, type Program, type Quantity } from '../program';
import { constant, typed, Writer, type Operand } from '../writer';

/** The threads of a block. */
export const BLOCK_THREADS = 256;
/** Light items run so many to a thread, which can then have the loads of them all in flight at once. */
export const ITEMS_PER_THREAD = 4;
const TINY_ITEM = 128;
/** Every look at the stop word goes to one place in the cache, so only an item of this much work starts with one. */
const HEAVY_ITEM = 2 ** 14;

export interface GpuTraits {
  /** The slots that the kernel takes: each doubled, plus one if it is to be passed as an integer. */
  readonly parameters: Int32Array;
  /** Whether some item may take very long. */
  readonly hasLongLoops: boolean;
  /** Whether every item is so short that starting a thread is much of its cost. */
  readonly isLight: boolean;
  /** The most work that an item does, if it does not start with a look at the stop word, and otherwise 1. */
  readonly unpolledWork: number;
}

/** The slots travel as the kernel's parameters, which every thread reads from the constant cache. */
class Parameters extends Frame {
  /** Twice the slot, plus one if its double is passed as an integer. */
  readonly list: number[] = [];

  override input(slot: number, type: 'double' | 'i64'): Operand {
    return this.once(`${type} ${slot}`, () => this.writer.cast('bitcast', this.parameter(2 * slot), type));
  }

  override integer(slot: number): Operand {
    return this.parameter(2 * slot + 1);
  }

  /** Naming the global address space lets LLVM use its own instructions for it. */
  override address(slot: number, element: string): Operand {
    return this.once(`${element}* ${slot}`, () => globalPointer(this.writer, this.integer(slot), element));
  }

  override control(slot: number): Operand {
    return this.address(slot, 'i32');
  }

  private parameter(code: number): Operand {
    if (!this.list.includes(code)) this.list.push(code);
    return { type: 'i64', name: `%slot${code}` };
  }
}

function globalPointer(writer: Writer, address: Operand, element: string): Operand {
  return writer.reinterpret(
    writer.cast('inttoptr', address, `${element} addrspace(1)*`),
    `${element}*`,
    'addrspacecast',
  );
}

/** A GPU thread cannot pause. It leaves once the host has set the word at `%stop`. */
class StopPolls extends Polls {
  constructor(
    writer: Writer,
    private readonly exit: string,
  ) {
    super(writer);
  }

  override safepoint(): void {
    const { writer } = this;
    const word = globalPointer(writer, { type: 'i64', name: '%stop' }, 'i32');
    writer.jumpIf(
      writer.compare('icmp ne', writer.assign('i32', `load volatile i32, ${typed(word)}`), 0),
      true,
      this.exit,
    );
  }
}

/** `inverses` are one over the counts of the inner dimensions, or none. */
export function emitGpuModule(program: Program, inverses: readonly Quantity[]): { llvm: string; traits: GpuTraits } {
  const { main, edge, aliases, target } = program;
  const { body } = (edge ?? main).kernel.root;
  const [work, loops] = [uncountedWork(body, target), collect(body, 'loop')];
  const writer = new Writer();
  const frame = new Parameters(writer);
  const register = (name: string): Operand =>
    writer.cast('zext', writer.intrinsic(`nvvm.read.ptx.sreg.${name}.x`, 'i32', [], []), 'i64');
  const [lane, copies] = writer.onEntry(() => [
    writer.binary('add', writer.binary('mul', register('ctaid'), BLOCK_THREADS), register('tid')),
    writer.binary('mul', register('nctaid'), BLOCK_THREADS),
  ]);
  const exit = writer.label('exit');
  const polls = new StopPolls(writer, exit);
  const written = accessesIn(body).filter(writes).map(arrayOf);
  const around: Surroundings = {
    ...{ writer, aliases, frame, polls, exit, copies, lane },
    worker: constant('i64', 0),
    streamedSlot: undefined,
    isReadOnly: (array) => !array.scope && !aliases.isWritten(array) && !written.includes(array),
  };
  const read = quantityOf(frame);
  const space = program.space.map(({ start, count }) => ({ start: read(start), count: read(count) }));
  const cursor = writer.variable('i64', writer.binary('add', { type: 'i64', name: '%begin' }, lane));

  // Half a unit keeps the product clear of the integers by more than its rounding error.
  const divide = (rest: Operand, k: number): Operand => {
    const inverse = inverses[k - 1];
    const factor = typeof inverse === 'number' ? constant('double', inverse) : frame.input(inverse.slot, 'double');
    const ratio = writer.binary('fmul', writer.binary('fadd', writer.cast('sitofp', rest, 'double'), 0.5), factor);
    return writer.cast('fptosi', ratio, 'i64');
  };
  const item = (): void => {
    const position = writer.load(cursor);
    const indices = indicesAt(writer, space, position, inverses.length > 0 ? divide : undefined);
    if (work >= HEAVY_ITEM) polls.safepoint();
    const inside = program.interior
      ?.flatMap(({ first, last }, k) => [
        writer.compare('icmp sge', indices[k], read(first)),
        writer.compare('icmp sle', indices[k], read(last)),
      ])
      .reduce((a, b) => writer.binary('and', a, b));
    const done = writer.label('done');
    if (inside) {
      const border = (): void => (emitGang(program, around, edge!, { indices, position }), writer.jump(done));
      writer.when(writer.binary('xor', inside, 1), border, { joins: false, odds: 'rare' });
    }
    emitGang(program, around, main, { indices, position });
    writer.jump(done);
    writer.place(done);
    writer.store(writer.binary('add nsw', position, copies), cursor);
  };
  const hasMore = (count: number) => (): Operand => {
    const last = writer.binary('add', writer.load(cursor), writer.binary('mul', copies, count - 1));
    return writer.compare('icmp slt', last, { type: 'i64', name: '%end' });
  };
  if (work <= TINY_ITEM && !edge && !canBail(program))
    writer.repeat(
      'several',
      hasMore(ITEMS_PER_THREAD),
      () => Array.from({ length: ITEMS_PER_THREAD }, item),
      plainLoop(writer),
    );
  writer.repeat('items', hasMore(1), item, plainLoop(writer));
  writer.jump(exit);
  writer.place(exit);
  writer.emit('ret void');

  const names = ['%begin', '%end', '%stop', ...frame.list.map((code) => `%slot${code}`)];
  const itself = `void (${names.map(() => 'i64').join(', ')})* @kernel`;
  // The bound on a block keeps the driver from using more registers than a whole block can have.
  const marks = [`!"kernel", i32 1`, `!"maxntidx", i32 ${BLOCK_THREADS}`].map((mark) =>
    writer.metadata(`!{${itself}, ${mark}}`),
  );
  writer.define(`!nvvm.annotations = !{${marks.join(', ')}}`);
  const header = `define ptx_kernel void @kernel(${names.map((name) => `i64 ${name}`).join(', ')}) nounwind`;
  const traits = {
    parameters: Int32Array.from(frame.list),
    hasLongLoops: loops.some((loop) => chargePerRound(loop, target) !== undefined),
    isLight: loops.length === 0,
    unpolledWork: work >= HEAVY_ITEM ? 1 : work,
  };
  return { llvm: writer.module(header), traits };
}
