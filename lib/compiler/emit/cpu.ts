/**
 * Writes the module for a CPU: `kernel(frame, begin, end, worker)` runs the items at those positions, in row-major order.
 * It cuts them into rows, and each row into whole gangs of the main body and what is left for the edge body.
 */
import { TILE_ROWS } from '../passes/tiles';
import { upTo } from '../up-to';
import { Frame } from './frame';
import type { Surroundings } from './gang';
import { plainLoop, vectorHints } from './hints';
import { BUDGET, Polls, uncountedWork } from './polls';
import { emitGang, indicesAt, quantityOf, type Body, type Program, type Quantity } from './program';
import { constant, Writer, type Operand } from './writer';

/** A lighter body is not counted gang by gang. Its rows are cut into stretches that each use up about one budget. */
const HEAVY_GANG = 256;
/** Stretches that are multiples of this leave each other aligned. */
const ALIGNED_GANGS = 64;
const TILE_COLUMNS = 16;

const i64 = (value: number): Operand => constant('i64', value);

class Driver {
  private readonly writer = new Writer();
  private readonly around: Surroundings;
  /** The present row: its outer indices, and what to add to an innermost index to get a position. */
  private outer: Operand[] = [];
  private toPosition = i64(0);
  /** The most that one gang does between polls. */
  private readonly work: number;

  constructor(private readonly program: Program) {
    const { writer } = this;
    this.work = uncountedWork((program.edge ?? program.main).kernel.root.body, program.target);
    this.around = {
      writer,
      aliases: program.aliases,
      streamedSlot: program.streamedSlot,
      copies: i64(program.main.width),
      frame: new Frame(writer),
      polls: new Polls(writer),
      worker: { type: 'i64', name: '%worker' },
      exit: writer.label('exit'),
    };
  }

  emit(): string {
    const { writer, program } = this;
    const end = { type: 'i64', name: '%end' };
    const cursor = writer.variable('i64', { type: 'i64', name: '%begin' });
    const space = program.space.map(({ start, count }) => ({ start: this.read(start), count: this.read(count) }));
    const inner = space.at(-1)!;
    const row = (): void => {
      const position = writer.load(cursor);
      const indices = indicesAt(writer, space, position);
      const from = indices.pop()!;
      this.outer = indices;
      this.toPosition = writer.binary('sub', position, from);
      const rowEnd = this.min(
        writer.binary('add', inner.start, inner.count),
        writer.binary('sub', end, this.toPosition),
      );
      const isLight = this.work < HEAVY_GANG;
      const { width } = program.main;
      const gangs = Math.ceil(BUDGET / this.work / ALIGNED_GANGS) * ALIGNED_GANGS;
      const itemWork = Math.ceil(this.work / Math.min(width, 4));
      const stretch = (first: Operand, last: Operand): void => {
        this.row(first, last);
        if (isLight) this.around.polls.pollAfter(writer.binary('mul', writer.binary('sub', last, first), itemWork));
      };
      if (program.tiled) return writer.store(this.tiles(from, rowEnd, end, inner, stretch), cursor);
      const to = isLight ? this.min(rowEnd, writer.binary('add', from, gangs * width)) : rowEnd;
      stretch(from, to);
      writer.store(writer.binary('add', to, this.toPosition), cursor);
    };
    writer.repeat('row', () => writer.compare('icmp slt', writer.load(cursor), end), row, plainLoop(writer));
    writer.jump(this.around.exit);
    writer.place(this.around.exit);
    // Stores that bypass the cache are not ordered with the pool's own.
    if (program.streamed.length > 0 || program.streamedSlot !== undefined) writer.emit('fence seq_cst');
    writer.emit('ret void');

    const bits = program.target.vectorBits;
    const attributes = `nounwind "min-legal-vector-width"="${bits}" "prefer-vector-width"="${bits}"`;
    return writer.module(`define void @kernel(i64* %frame, i64 %begin, i64 %end, i64 %worker) ${attributes}`);
  }

  /** Runs a band of whole rows, or else what there is of the present row, in strips. Gives the position after it. */
  private tiles(
    from: Operand,
    to: Operand,
    end: Operand,
    { start, count }: { start: Operand; count: Operand },
    stretch: (from: Operand, to: Operand) => void,
  ): Operand {
    const { writer, toPosition } = this;
    const [top] = this.outer;
    const whole = writer.binary('sdiv', writer.binary('sub', end, writer.binary('add', from, toPosition)), count);
    const isBand = writer.binary('and', writer.compare('icmp eq', from, start), writer.compare('icmp sgt', whole, 0));
    const rows = writer.select(isBand, this.min(whole, i64(TILE_ROWS)), i64(1));
    const sweep = (name: string, first: Operand, limit: Operand, step: number, run: (at: Operand) => void): void => {
      const counter = writer.variable('i64', first);
      const round = (): void => {
        const at = writer.load(counter);
        run(at);
        writer.store(writer.binary('add', at, step), counter);
      };
      writer.repeat(name, () => writer.compare('icmp slt', writer.load(counter), limit), round, plainLoop(writer));
    };
    const { rowsInStep } = this.program;
    const lastRow = writer.binary('sub', rows, 1);
    const columns = Math.max(TILE_COLUMNS, this.program.main.width);
    sweep('strip', from, to, columns, (left) =>
      sweep('band', i64(0), rows, rowsInStep, (row) => {
        this.outer = upTo(rowsInStep).map((k) =>
          writer.binary('add', top, this.min(writer.binary('add', row, k), lastRow)),
        );
        this.toPosition = writer.binary('add', toPosition, writer.binary('mul', row, count));
        stretch(left, this.min(writer.binary('add', left, columns), to));
      }),
    );
    return writer.binary('add', writer.binary('add', to, toPosition), writer.binary('mul', lastRow, count));
  }

  private row(from: Operand, to: Operand): void {
    const { writer, program } = this;
    const { main, edge } = program;
    const index = writer.variable('i64', from);
    const below = (limit: Operand) => (): Operand => writer.compare('icmp slt', writer.load(index), limit);
    const streaming = { stores: program.streamed, misalignment: writer.variable('i64', i64(0)) };
    const step = (body: Body, limit?: Operand): void => {
      const at = writer.load(index);
      emitGang(program, this.around, body, {
        indices: [...this.outer, at],
        position: writer.binary('add', at, this.toPosition),
        count: limit && writer.cast('trunc', this.min(writer.binary('sub', limit, at), i64(body.width)), 'i32'),
        streaming: body === main ? streaming : undefined,
      });
      const next = writer.binary('add nsw', at, body.width);
      writer.store(limit ? this.min(next, limit) : next, index);
      if (this.work >= HEAVY_GANG) this.around.polls.pollAfter(this.work);
    };
    const hints =
      main.width > 1 ? plainLoop(writer) : writer.loopHints(vectorHints(main.kernel.root.body, program.aliases));
    if (!edge) return writer.repeat('items', below(to), () => step(main), hints);

    const [first, stop] = this.wholeGangs(from, to);
    const lastGang = writer.binary('sub', stop, main.width);
    const gangs = (): void => {
      if (program.repeatable) writer.store(this.min(writer.load(index), lastGang), index);
      step(main);
    };
    // The edge body is written once. It runs before the main one, after it, and up to an aligned address.
    const limit = writer.variable('i64', first);
    const part = (): void => {
      const until = writer.load(limit);
      writer.repeat('edge', below(until), () => step(edge, edge.width > 1 ? until : undefined), plainLoop(writer));
      const end = program.repeatable ? stop : writer.binary('add', lastGang, 1);
      const isAligned = (): Operand => writer.compare('icmp eq', writer.load(streaming.misalignment), 0);
      const more = (): Operand => writer.binary('and', below(end)(), isAligned());
      writer.repeat('gangs', more, gangs, hints);
      const aligned = this.min(writer.binary('add', writer.load(index), writer.load(streaming.misalignment)), to);
      writer.store(writer.select(isAligned(), to, aligned), limit);
      writer.store(i64(0), streaming.misalignment);
    };
    writer.repeat('part', below(to), part, plainLoop(writer));
  }

  /** The part of a row that the main body may run. It is empty, and at the row's end, if no gang fits. */
  private wholeGangs(from: Operand, to: Operand): [Operand, Operand] {
    const { writer, program } = this;
    let [first, stop] = [from, to];
    let usable = constant('i1', true);
    program.interior?.forEach((extent, k) => {
      const [lo, hi] = [this.read(extent.first), this.read(extent.last)];
      if (k === this.outer.length) {
        first = writer.intrinsic('smax', 'i64', [from, lo]);
        stop = this.min(to, writer.binary('add', hi, 1));
      } else {
        const inside = writer.binary(
          'and',
          writer.compare('icmp sge', this.outer[k], lo),
          writer.compare('icmp sle', this.outer[k], hi),
        );
        usable = writer.binary('and', usable, inside);
      }
    });
    usable = writer.binary(
      'and',
      usable,
      writer.compare('icmp sge', writer.binary('sub', stop, first), program.main.width),
    );
    return [writer.select(usable, first, to), writer.select(usable, stop, to)];
  }

  private read(quantity: Quantity): Operand {
    return quantityOf(this.around.frame)(quantity);
  }

  private min(a: Operand, b: Operand): Operand {
    return this.writer.intrinsic('smin', 'i64', [a, b]);
  }
}

export function emitCpuModule(program: Program): string {
  return new Driver(program).emit();
}
