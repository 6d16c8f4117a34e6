/**
 * The values of one copy of a body, and the mask of its lanes that are on.
 *
 * A uniform value is a scalar. A linear one is an i64 scalar, its value in lane 0, which therefore cannot overflow
 * where that lane is off. A varying one is a vector. With one lane, everything is uniform.
 */
import { isSigned, type Value } from '../ir/ir';
import type { Aliases } from '../passes/aliases';
import type { LanePlan } from '../passes/cost';
import type { Lanes, Shape } from '../passes/lanes';
import type { Run, Runs } from '../passes/runs';
import type { Target } from '../target';
import type { Memory } from '../world';
import type { Frame } from './frame';
import type { Polls } from './polls';
import { constant, constants, scalarType, vectorType, zero, type Operand, type Writer } from './writer';

export interface Surroundings {
  readonly writer: Writer;
  readonly aliases: Aliases;
  readonly frame: Frame;
  readonly polls: Polls;
  readonly streamedSlot: number | undefined;
  readonly worker: Operand;
  /** How many lanes of each worker have their own copy of a lane's memory. */
  readonly copies: Operand;
  /** On a GPU, which of them this thread is. */
  readonly lane?: Operand;
  /** On a GPU, which reads such arrays through a cache of their own. */
  readonly isReadOnly?: (array: Memory) => boolean;
  /** The label at which the kernel returns. */
  readonly exit: string;
}

export class Gang implements LanePlan {
  readonly writer: Writer;
  readonly width: number;
  readonly lanes: Lanes;
  readonly target: Target;
  readonly isShort: boolean | undefined;
  readonly runs: Runs | undefined;
  /** The words of each run that has been read. */
  readonly runsRead = new Map<Run, readonly Operand[]>();
  /** Nothing while all lanes are on. */
  mask: Operand | undefined;
  /** Every lane, on or off, stands for an item of the range. */
  isWhole = true;
  /** While set, no lane may be on, and only code that is harmless then may run. */
  mayBeEmpty = false;
  /** Where control goes when no lane is on: the end of each enclosing block that has lanes waiting. */
  readonly joins: string[] = [];
  private readonly bases = new Map<Value, Operand>();
  private readonly operands = new Map<Value, Operand>();

  constructor(
    readonly around: Surroundings,
    plan: LanePlan,
    /** Of lane 0, in the launch's own order. */
    readonly position: Operand,
  ) {
    this.writer = around.writer;
    ({ width: this.width, lanes: this.lanes, target: this.target, isShort: this.isShort, runs: this.runs } = plan);
  }

  /** `base` is the same value as an i64, where that is to hand. It spares each address a sign extension. */
  define(value: Value, operand: Operand, base?: Operand): void {
    this.operands.set(value, operand);
    if (base) this.bases.set(value, base);
  }

  /** The LLVM type of a value of this shape. */
  typeOf(value: Value, shape = this.lanes.shapeOf(value)): string {
    const element = scalarType(value.type);
    return shape === 'varying' ? vectorType(this.width, element) : shape === 0 ? element : 'i64';
  }

  /** The value in its own shape. */
  own(value: Value): Operand {
    const type = scalarType(value.type);
    if (value.op === 'constant') return constant(type, value.detail.constant!);
    if (value.op === 'unset') return zero(type);
    return value.op === 'input'
      ? this.around.frame.input(value.detail.slot!, type as 'double' | 'i64')
      : this.operands.get(value)!;
  }

  /** Lane 0 of a uniform or linear integer, as an i64. */
  base(value: Value): Operand {
    return this.bases.get(value) ?? this.writer.cast(isSigned(value.type) ? 'sext' : 'zext', this.own(value), 'i64');
  }

  vector(value: Value): Operand {
    const { writer, width } = this;
    const shape = this.lanes.shapeOf(value);
    if (shape === 'varying') return this.own(value);
    if (shape === 0) return writer.splat(this.own(value), width);
    return this.ramp(writer.cast('trunc', this.own(value), scalarType(value.type)), shape);
  }

  /** The value in a shape that is at least as general as its own. */
  as(value: Value, shape: Shape): Operand {
    return shape === 'varying' ? this.vector(value) : shape === 0 ? this.own(value) : this.base(value);
  }

  ramp(first: Operand, stride: number): Operand {
    const steps = Array.from({ length: this.width }, (_, lane) => lane * stride);
    return this.writer.binary('add', this.writer.splat(first, this.width), constants(first.type, steps));
  }

  get maskType(): string {
    return vectorType(this.width, 'i1');
  }

  orAllOn(mask: Operand | undefined): Operand {
    return mask ?? this.writer.splat(constant('i1', true), this.width);
  }

  /** The lanes that are on, and for which the condition holds. A select keeps poison in the others out of it. */
  within(condition: Operand): Operand {
    return this.mask ? this.writer.select(this.mask, condition, zero(condition.type)) : condition;
  }

  /** One bit for each lane. */
  bits(mask: Operand): Operand {
    return this.writer.reinterpret(mask, `i${this.width}`);
  }

  any(mask: Operand): Operand {
    return this.writer.compare('icmp ne', this.bits(mask), 0);
  }

  /** Writes a loop over the lanes that are on, lowest first. */
  eachLane(fill: (lane: Operand) => void, mask = this.mask): void {
    const { writer } = this;
    const left = writer.variable('i64', writer.cast('zext', this.bits(this.orAllOn(mask)), 'i64'));
    const round = (): void => {
      const lanes = writer.load(left);
      fill(writer.intrinsic('cttz', 'i64', [lanes, constant('i1', true)]));
      writer.store(writer.binary('and', lanes, writer.binary('sub', lanes, 1)), left);
    };
    const more = (): Operand => writer.compare('icmp ne', writer.load(left), 0);
    writer.repeat('lane', more, round, writer.loopHints(['!"llvm.loop.unroll.disable"']));
  }

  /** Skips ahead if no lane is on. After this, what the ranges proved of uniform values holds. */
  ensureActive(): void {
    if (this.mayBeEmpty) this.writer.jumpIf(this.any(this.mask!), false, this.joins.at(-1)!);
    this.mayBeEmpty = false;
  }
}
