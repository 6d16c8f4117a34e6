import { TERM_OPS, type Bound, type Term } from './bounds';

/** The guards of one kernel, and the bounds that its launch needs, laid out to be worked out again for a new call. */
export class Formulas {
  private readonly registerOf = new Map<Bound, number>();
  private readonly inputs: { slot: number; into: number }[] = [];
  private readonly steps: { run: (a: number, b: number) => number; a: number; b: number; into: number }[] = [];
  private readonly guards: { register: number; expected: number }[];
  private readonly registers: Float64Array;

  constructor(guards: Iterable<Term>, needed: Iterable<Bound>) {
    this.guards = Array.from(guards, (guard) => ({ register: this.allocate(guard), expected: guard.value }));
    for (const bound of needed) this.allocate(bound);
    this.registers = Float64Array.from(this.registerOf.keys(), (bound) => (typeof bound === 'number' ? bound : 0));
  }

  /** Works everything out from a frame's inputs, and says whether the guards pass. */
  evaluate(frame: Float64Array): boolean {
    const { registers } = this;
    for (const { slot, into } of this.inputs) registers[into] = frame[slot];
    for (const { run, a, b, into } of this.steps) registers[into] = run(registers[a], registers[b]);
    return this.guards.every(({ register, expected }) => registers[register] === expected);
  }

  /** A needed bound's value in the call last evaluated. */
  readonly read = (bound: Bound): number =>
    typeof bound === 'number' ? bound : this.registers[this.registerOf.get(bound)!];

  private allocate(root: Bound): number {
    // A formula can be as deep as the kernel is long, so this keeps its own stack.
    const pending = [root];
    while (pending.length > 0) {
      const bound = pending[pending.length - 1];
      const operands = typeof bound === 'number' || bound.op === 'input' ? [] : [bound.a, bound.b];
      const missing = operands.filter((operand) => !this.registerOf.has(operand));
      if (missing.length > 0) {
        pending.push(...missing);
        continue;
      }
      pending.pop();
      if (this.registerOf.has(bound)) continue;
      const into = this.registerOf.size;
      this.registerOf.set(bound, into);
      if (typeof bound === 'number') continue;
      const [a, b] = operands.map((operand) => this.registerOf.get(operand)!);
      if (bound.op === 'input') this.inputs.push({ slot: bound.a as number, into });
      else this.steps.push({ run: TERM_OPS[bound.op], a, b, into });
    }
    return this.registerOf.get(root)!;
  }
}
