/**
 * Chooses a machine type for each value, from its range and from how much of it is ever observed. A double can hold
 * any number, so no guess is needed for numbers: an integer type is chosen only where it gives the same results.
 */
import {
  incomingValues,
  isInteger,
  walk,
  type IntegerType,
  type Kernel,
  type MachineType,
  type Op,
  type Statement,
  type Value,
} from '../ir/ir';
import type { Facts } from '../ranges';
import { containsBig, isBounded, joinBig, rangeOfWidth, type BigRange } from '../ranges/bigints';
import type { Bounds } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import { INT32_MAX, INT32_MIN, isIntegerWithin, isSafeInteger, UINT32_MAX, type Range } from '../ranges/range';

/** What the users of a value can tell apart. */
export const enum Demand {
  /** Only its low 32 bits, or a BigInt's low 64. */
  LowBits,
  /** All but the sign of a zero. */
  Magnitude,
  Everything,
}

/** The low bits of their results depend only on the low bits of their operands. */
const MODULAR = new Set<Op>(['add', 'sub', 'mul', 'neg']);
const MERGES = new Set<Op>(['select', 'result', 'carried']);
const BITWISE = new Set<Op>(['and', 'or', 'xor', 'shl', 'shr', 'ushr', 'imul', 'clz32', 'toInt32']);
const BIG_TYPES = ['i64', 'u64', 'i128', 'u128', 'i256'] as const;

export function fits(bounds: Bounds, range: Range, type: IntegerType): boolean {
  if (type === 'i32') return isIntegerWithin(bounds, range, INT32_MIN, INT32_MAX);
  return type === 'u32' ? isIntegerWithin(bounds, range, 0, UINT32_MAX) : isSafeInteger(bounds, range);
}

/** The 32-bit type that holds all these ranges, if there is one. */
export function smallType(bounds: Bounds, ranges: readonly Range[]): IntegerType | undefined {
  return (['i32', 'u32'] as const).find((type) => ranges.every((range) => fits(bounds, range, type)));
}

export function rangeOfType(type: IntegerType): BigRange {
  return rangeOfWidth(Number(type.slice(1)), type[0] === 'i');
}

/** The narrowest type that holds all these ranges. Past the widest, a value is checked each time that it is made. */
export function bigType(...ranges: BigRange[]): IntegerType {
  const all = ranges.reduce(joinBig);
  return BIG_TYPES.find((type) => containsBig(rangeOfType(type), all)) ?? 'i256';
}

export class Types {
  private readonly demands = new Map<Value, Demand>();
  private readonly types = new Map<Value, MachineType>();
  /** Values that an index is made from. These are worth a 64-bit integer where 32 bits are too few. */
  private readonly addressing = new Set<Value>();
  private readonly incoming: Map<Value, Value[]>;
  private readonly pending: Value[] = [];

  constructor(
    kernel: Kernel,
    private readonly facts: Facts,
  ) {
    this.incoming = incomingValues(kernel);
    walk(kernel.root.body, (statement) => this.demandForEffect(statement));
    for (let value = this.pending.pop(); value; value = this.pending.pop()) {
      const type = this.choose(value);
      this.types.set(value, type);
      const addressing = this.addressing.has(value) && (MODULAR.has(value.op) || MERGES.has(value.op));
      const operands = this.incoming.get(value) ?? value.args;
      operands.forEach((operand, k) => {
        const indexes = k === 0 && (value.detail.array !== undefined || value.op === 'inBounds');
        this.demand(operand, this.demandOn(value, type, k), addressing || indexes);
      });
    }
  }

  /** Nothing, if no effect depends on the value. */
  of(value: Value): MachineType | undefined {
    return this.types.get(value);
  }

  /** Whether the sign of a zero result could be seen. */
  showsZeroSign(value: Value): boolean {
    return this.demands.get(value) === Demand.Everything && (this.facts.factOf(value) as Range).minusZero;
  }

  /** Whether only the value's low bits are kept. */
  wraps(value: Value): boolean {
    const [type, fact] = [this.types.get(value), this.facts.factOf(value)];
    if (!type || !isInteger(type)) return false;
    return fact.kind === 'bigint' ? type === 'i64' && bigType(fact) !== type : !fits(this.facts.bounds, fact, type);
  }

  private demandForEffect(statement: Statement): void {
    if (statement.kind === 'break' || statement.kind === 'bail') this.demand(statement.condition, Demand.Everything);
    if (statement.kind === 'value' && statement.op === 'atomic') this.demand(statement, Demand.LowBits);
    if (statement.kind !== 'store') return;
    this.demand(statement.guard, Demand.Everything);
    this.demand(statement.index, Demand.Magnitude, true);
    const demand =
      statement.array.element.kind === 'float' || statement.array.element.bytes === 16
        ? Demand.Everything
        : Demand.LowBits;
    for (const value of statement.values) this.demand(value, demand);
  }

  private demand(value: Value, demand: Demand, addressing = false): void {
    const before = this.demands.get(value);
    if (before !== undefined && before >= demand && (!addressing || this.addressing.has(value))) return;
    this.demands.set(value, Math.max(before ?? demand, demand));
    if (addressing) this.addressing.add(value);
    this.pending.push(value);
  }

  private choose(value: Value): MachineType {
    if (value.type === 'bool') return 'bool';
    if (value.detail.array) return value.detail.array.element.register;
    if (value.op === 'position') return 'i64';
    const fact = this.facts.factOf(value);
    const known = this.facts.at(value);
    return fact.kind === 'bigint' ? this.chooseBig(value, fact, known) : this.chooseNumber(value, fact, known);
  }

  private chooseBig(value: Value, fact: BigRange, known: Knowledge | undefined): MachineType {
    const exact = bigType(fact);
    const lowBitsDo = this.demands.get(value) === Demand.LowBits && isBounded(fact);
    if (!lowBitsDo || exact === 'u64') return exact;
    return keepsLowBits(value, known) || value.op === 'quot' || value.op === 'constant' ? 'i64' : exact;
  }

  private chooseNumber(value: Value, range: Range, known: Knowledge | undefined): MachineType {
    const { bounds } = this.facts;
    const { op, args } = value;
    const operands = known ? args.filter(({ type }) => type === 'number').map((arg) => known.range(arg)) : [];
    if (op === 'toClampedByte' || BITWISE.has(op)) return smallType(bounds, [range]) ?? (op === 'ushr' ? 'u32' : 'i32');
    if (op === 'highWord' || op === 'lowWord' || op === 'floatBits') return 'i32';
    if (op === 'item') return smallType(bounds, [range]) ?? 'i64';
    if (op === 'fround' || op === 'fromFloatBits') return 'f32';

    const float = MERGES.has(op) && range.float32 ? 'f32' : 'f64';
    if (this.showsZeroSign(value) || op === 'constant' || op === 'input') return float;
    if (op === 'toNumber') return smallType(bounds, [range]) ?? float;
    if (op === 'abs' || op === 'min' || op === 'max' || op === 'rem' || op === 'sign') {
      return smallType(bounds, [range, ...operands]) ?? float;
    }
    const isExact = (of: Range): boolean => isSafeInteger(bounds, of);
    if (!(MERGES.has(op) || (MODULAR.has(op) && operands.every(isExact))) || !isExact(range)) return float;
    if (this.demands.get(value) === Demand.LowBits) return smallType(bounds, [range]) ?? 'i32';
    return smallType(bounds, [range]) ?? (this.addressing.has(value) ? 'i64' : float);
  }

  private demandOn(value: Value, type: MachineType, k: number): Demand {
    const { op } = value;
    const own = Math.max(this.demands.get(value)!, Demand.Magnitude);
    if (op === 'select' && k === 0) return Demand.Everything;
    if (value.detail.array) return k < 2 ? Demand.Magnitude : Demand.LowBits;
    if (value.type === 'bigint') {
      const modular = keepsLowBits(value, this.facts.at(value)) && !(op === 'shl' && k === 1);
      const truncates = (op === 'asIntN' || op === 'asUintN') && value.detail.bits! <= 64;
      return truncates || (modular && (type === 'i64' || type === 'u64')) ? Demand.LowBits : Demand.Magnitude;
    }
    if (BITWISE.has(op) || op === 'fromWords' || op === 'fromFloatBits') return Demand.LowBits;
    if (op === 'highWord' || op === 'lowWord' || op === 'floatBits' || op === 'call') return Demand.Everything;
    if (MODULAR.has(op) && (type === 'i32' || type === 'u32')) return Demand.LowBits;
    // What flows in may have a wider range, as `count + 1` has, but not where it is taken.
    if (MERGES.has(op)) return type === 'i32' || type === 'u32' || this.wraps(value) ? Demand.LowBits : own;
    if (op === 'div' && k === 1) return Demand.Everything;
    const hidesZeroSign = value.type === 'bool' || op === 'abs' || op === 'toClampedByte' || (op === 'rem' && k === 1);
    if (hidesZeroSign || (op === 'add' && !(this.facts.factOf(value) as Range).minusZero)) return Demand.Magnitude;
    return own;
  }
}

/** Whether the low bits of a BigInt result can be had from the low bits of its operands. */
function keepsLowBits({ op, args, detail }: Value, known: Knowledge | undefined): boolean {
  if (op === 'shl') return known !== undefined && known.big(args[1]).lo >= 0n;
  if (op === 'asIntN' || op === 'asUintN') return detail.bits! >= 64;
  return MODULAR.has(op) || MERGES.has(op) || op === 'and' || op === 'or' || op === 'xor';
}
