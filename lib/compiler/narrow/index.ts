/** Turns a kernel over JavaScript's values into one over machine types. */
import {
  isInteger,
  type Bail,
  type IntegerType,
  type Kernel,
  type Loop,
  type MachineType,
  type Statement,
  type Store,
  type Value,
} from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { Unsupported } from '../obstacle';
import { LONGEST_DENSE_STRIDE, TABLE_BYTES } from '../passes/lanes';
import type { Analysed } from '../passes/settle';
import type { Facts } from '../ranges';
import { without } from '../ranges/affine';
import { containsBig, type BigRange } from '../ranges/bigints';
import { valueOf } from '../ranges/bounds';
import { Knowledge } from '../ranges/knowledge';
import { integers, type Range } from '../ranges/range';
import type { Target } from '../target';
import type { Memory } from '../world';
import { bigLowBits, narrowBigIntOp } from './bigints';
import { indexType, lowBits, narrowNumberOp } from './numbers';
import { markedIfShort } from './shorts';
import { exactly, type Step } from './step';
import { rangeOfType, Types } from './types';

/** A loop's count is rounded up to one of these, which keeps its guard loose. */
const ROUND_COUNTS = [2 ** 6, 2 ** 10, 2 ** 12, 2 ** 20];

class Narrower extends Rewriter {
  private readonly types: Types;
  private readonly anywhere: Knowledge;

  constructor(
    private readonly kernel: Kernel,
    private readonly facts: Facts,
    private readonly target: Target,
  ) {
    super();
    this.types = new Types(kernel, facts);
    this.anywhere = new Knowledge(facts);
  }

  private step(statement?: Statement): Step {
    const known = (statement && this.facts.at(statement)) ?? this.anywhere;
    return {
      builder: this.builder,
      target: this.target,
      types: this.types,
      known,
      held: (value) => this.copyOf(value),
    };
  }

  protected override leaf(value: Value): Value {
    const { builder } = this;
    const { op, detail } = value;
    const type = this.types.of(value) ?? (op === 'item' ? 'i64' : 'bool');
    if (op === 'item') return builder.item(detail.dimension!, type);
    if (op === 'input') return builder.input(detail.slot!, type);
    if (op !== 'constant') return builder.unset(type);
    if (!isInteger(type)) return builder.constant(detail.constant!, type);
    if (type === 'i256' && !containsBig(rangeOfType(type), this.facts.factOf(value) as BigRange)) {
      throw new Unsupported('a BigInt constant has over 255 bits', 'keep BigInts within that width');
    }
    return builder.value('wrap', type, [builder.constant(detail.constant!)]);
  }

  protected override value(value: Value): Value {
    const type = this.types.of(value);
    // Only a bail's message needed it.
    if (!type) return this.builder.unset('bool');
    const { op, args } = value;
    const step = this.step(value);
    const { array } = value.detail;
    if (array) {
      const operands = args.slice(2).map((operand) => this.stored(step, array, operand));
      const isPlainLoad = op === 'load' && !array.scope;
      const window = isPlainLoad ? this.window(step, value) : undefined;
      const detail = {
        ...value.detail,
        window,
        isKept: false,
        fromTable: isPlainLoad && this.isFromTable(step, value),
      };
      return this.builder.value(
        op,
        type,
        [this.index(step, array, args[0]), this.copyOf(args[1]), ...operands],
        detail,
      );
    }
    if (args.length === 0) return this.builder.value(op, type, []);
    if (op === 'select') {
      return this.builder.select(
        this.copyOf(args[0]),
        this.incoming(args[1], value, step),
        this.incoming(args[2], value, step),
      );
    }
    if (args[0].type === 'bool') return super.value(value);
    const big = value.type === 'bigint' || args[0].type === 'bigint';
    return big ? narrowBigIntOp(step, value, type) : markedIfShort(step, value, narrowNumberOp(step, value, type));
  }

  protected override incoming(value: Value, into: Value, step = this.step()): Value {
    const type = this.types.of(into);
    if (!type) return this.builder.unset('bool');
    if (value.type === 'bigint') return bigLowBits(step, value, type as IntegerType);
    return this.types.wraps(into) || this.types.wraps(value)
      ? lowBits(step, value, type as IntegerType)
      : exactly(step, value, type);
  }

  protected override store(store: Store): void {
    const step = this.step(store);
    const values = store.values.map((value) => this.stored(step, store.array, value));
    this.builder.store({
      ...store,
      index: this.index(step, store.array, store.index),
      values,
      guard: this.copyOf(store.guard),
    });
  }

  protected override bail(bail: Bail): void {
    super.bail({ ...bail, reads: [] });
  }

  protected override roundsOf(loop: Loop): number {
    const most = this.facts.at(loop) ? (this.facts.factOf(loop) as Range).hi : 0;
    if (typeof most === 'number') return most;
    return ROUND_COUNTS.find((count) => this.facts.bounds.prove(most, 'le', count)) ?? Infinity;
  }

  private stored(step: Step, { element: { kind, register } }: Memory, value: Value): Value {
    if (kind === 'float') return exactly(step, value, register);
    return kind === 'bigint' ? bigLowBits(step, value, register as IntegerType) : lowBits(step, value, 'i32');
  }

  /** Where its guard holds, an index is below the length. */
  private index(step: Step, array: Memory, index: Value): Value {
    const length = this.facts.bounds.input(array.lengthSlot);
    const type: MachineType = array.scope === 'launch' ? 'i64' : indexType(step, integers(length, length));
    return exactly(step, index, type);
  }

  private isFromTable({ known }: Step, { args: [index], detail: { array } }: Value): boolean {
    const { bounds } = known;
    const { element, lengthSlot } = array!;
    if (element.bytes < (this.target.permutedBytes ?? Infinity) || element.bytes > 8) return false;
    const [{ hi }, most] = [known.range(index), TABLE_BYTES / element.bytes];
    return (typeof hi === 'number' && hi < most) || bounds.prove(bounds.input(lengthSlot), 'le', most);
  }

  /** See `Detail.window`. */
  private window({ known }: Step, load: Value): number | undefined {
    const { bounds } = known;
    const item = this.kernel.items.at(-1)!;
    const form = known.range(load.args[0]).affine;
    const stride = form?.terms.get(item);
    if (!form || typeof stride !== 'number' || stride < 1) return undefined;
    // What is known here of the other atoms holds for every lane only if they are the same on all lanes.
    if ([...form.terms.keys()].some((atom) => atom.kind === 'value' && atom.op !== 'item')) return undefined;

    const [rest, all] = [known.span(without(form, item)), this.anywhere.range(item)];
    const length = stride > LONGEST_DENSE_STRIDE ? 1 : stride;
    const window = ((valueOf(form.constant) % length) + length) % length;
    const first = bounds.sub(bounds.add(rest.lo, bounds.mul(all.lo, stride)), window);
    const end = bounds.add(bounds.add(rest.hi, bounds.mul(all.hi, stride)), length - window);
    const count = bounds.input(load.detail.array!.lengthSlot);
    return bounds.prove(0, 'le', first) && bounds.prove(end, 'le', count) ? window : undefined;
  }
}

export function narrow({ kernel, facts }: Analysed, target: Target): Kernel {
  return new Narrower(kernel, facts, target).rewrite(kernel);
}
