/** What lowering keeps for the whole of one item, across its calls. */
import { SLOT } from '../frame';
import type { Value } from '../ir/ir';
import { Restart } from './findings';
import type { Field } from '../transfers';
import type { Flow } from './flow';
import { numberIn, scalar, type Cell, type JsValue } from './values';

/** A place outside the kernel that the item reads on entry and writes on exit, and meanwhile holds in a cell. */
export interface Held {
  readonly cell: Cell;
  /** Holds a boolean. */
  readonly written: Cell;
  /** Is told of a read that the item may not have written for. */
  readonly onEarlyRead: () => void;
  readonly writeBack: (value: JsValue, written: Value) => void;
}

type Counter = 'draws' | 'objects' | 'units' | 'unknowns';

export class Item {
  readonly indices: readonly Value[];
  readonly held = new Map<string, Held>();
  /** Rises whenever lowering meets something that changes as the loop runs. */
  contacts = 0;
  private readonly lastRows = new Map<Field, Cell>();
  private readonly counters: Record<Counter, Cell>;

  constructor(
    private readonly flow: Flow,
    dimensions: number,
  ) {
    const { builder } = flow;
    this.indices = Array.from({ length: dimensions }, (_, dimension) => builder.item(dimension));
    const counter = (): Cell => flow.cell(scalar(builder, builder.constant(0)));
    this.counters = { draws: counter(), objects: counter(), units: counter(), unknowns: counter() };
  }

  /** The item's place in row-major order. */
  position(): Value {
    const { builder } = this.flow;
    return this.indices
      .map((index, k) => builder.binary('sub', index, builder.input(SLOT.start + k)))
      .reduce((outer, index, k) =>
        builder.binary('add', builder.binary('mul', outer, builder.input(SLOT.count + k)), index),
      );
  }

  /** Gives a counter's value, and then adds to it. */
  take(counter: Counter, amount: Value): Value {
    const { flow } = this;
    if (counter !== 'objects') this.contacts++;
    const before = numberIn(flow.read(this.counters[counter]), flow.builder);
    flow.write(this.counters[counter], scalar(flow.builder, flow.builder.binary('add', before, amount)));
    return before;
  }

  /** Holds the row on which the item last wrote the field, or `absent`. */
  lastRowOf(field: Field): Cell {
    return this.lastRows.get(field) ?? this.lastRows.set(field, { born: 0, declaration: field }).get(field)!;
  }

  hold(name: string, initial: JsValue, how: Pick<Held, 'onEarlyRead' | 'writeBack'>): void {
    const { flow } = this;
    const written = flow.cell(scalar(flow.builder, flow.builder.constant(false)));
    this.held.set(name, { ...how, cell: flow.cell(initial), written });
  }

  read(name: string): JsValue {
    const { cell, written, onEarlyRead } = this.holding(name);
    if (!this.isTrue(written)) onEarlyRead();
    return this.flow.read(cell);
  }

  write(name: string, value: JsValue): void {
    const { cell, written } = this.holding(name);
    this.flow.write(cell, value);
    // A loop would carry a flag that it wrote again, and lose sight of its value.
    if (!this.isTrue(written)) this.flow.write(written, scalar(this.flow.builder, this.flow.builder.constant(true)));
  }

  private isTrue(flag: Cell): boolean {
    return numberIn(this.flow.read(flag), this.flow.builder).detail.constant === true;
  }

  /** What this attempt found to be written is held only from the next one on. */
  private holding(name: string): Held {
    this.contacts++;
    const held = this.held.get(name);
    if (!held) throw new Restart();
    return held;
  }

  /** No bail comes after these stores, so an item's updates count only once it has ended. */
  finish(): void {
    const { flow } = this;
    for (const { cell, written, writeBack } of this.held.values()) {
      if (flow.builder.reachable) writeBack(flow.read(cell), numberIn(flow.read(written), flow.builder));
    }
  }
}
