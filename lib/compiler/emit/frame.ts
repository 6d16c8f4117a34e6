import type { Operand, Writer } from './writer';

/** Reads the frame's slots. Each is read once, on entry, as none but the control words changes during a launch. */
export class Frame {
  private readonly pointer: Operand = { type: 'i64*', name: '%frame' };
  private readonly values = new Map<string, Operand>();

  constructor(protected readonly writer: Writer) {}

  input(slot: number, type: 'double' | 'i64'): Operand {
    const { writer } = this;
    return this.once(`${type} ${slot}`, () =>
      writer.load(writer.reinterpret(writer.offset(this.pointer, slot), `${type}*`)),
    );
  }

  /** A slot that holds a whole number as a double. */
  integer(slot: number): Operand {
    const double = this.input(slot, 'double');
    return this.once(`integer ${slot}`, () => this.writer.cast('fptosi', double, 'i64'));
  }

  address(slot: number, element: string): Operand {
    const integer = this.integer(slot);
    return this.once(`${element}* ${slot}`, () => this.writer.cast('inttoptr', integer, `${element}*`));
  }

  /** Two int32 words that change during a launch. */
  control(slot: number): Operand {
    return this.writer.reinterpret(this.writer.offset(this.pointer, slot), 'i32*');
  }

  protected once(key: string, read: () => Operand): Operand {
    if (!this.values.has(key)) this.values.set(key, this.writer.onEntry(read));
    return this.values.get(key)!;
  }
}
