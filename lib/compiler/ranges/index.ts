/** The range analysis: one walk over a kernel's source-level IR, with loops repeated until their ranges hold. */
import { incomingValues, type Block, type Break, type Kernel, type Loop, type Statement, type Value } from '../ir/ir';
import { tooLarge } from '../obstacle';
import type { Atom } from './affine';
import type { Bounds } from './bounds';
import { joinFacts, Knowledge, type Definitions, type Fact } from './knowledge';
import { LoopAnalysis, type LoopHost } from './loops';
import { EITHER } from './range';
import { equalOperand, factOfLeaf, factOfOp, type Extent } from './transfer';

/** Each level of loops multiplies the work by about three. This allows some seven levels, and takes about a second. */
const MOST_STEPS = 400_000;

export interface Setting {
  readonly bounds: Bounds;
  readonly extents: readonly Extent[];
  /** Whether to settle comparisons between captured values, at the price of new code when an answer changes. */
  readonly specialises: boolean;
}

export interface Facts extends Definitions {
  /** What is known just before a statement. A statement that cannot be reached has nothing. */
  at(statement: Statement): Knowledge | undefined;
}

class Analysis implements Facts, LoopHost {
  readonly bounds: Bounds;
  readonly incoming: Map<Value, Value[]>;
  private readonly facts = new Map<Atom, Fact>();
  private readonly originals = new Map<Value, Value>();
  private readonly points = new Map<Statement, Knowledge>();
  private readonly arrivals = new Map<Block, { jump: Break; known: Knowledge }[]>();
  private readonly loops = new LoopAnalysis(this);
  private steps = 0;

  constructor(
    kernel: Kernel,
    private readonly setting: Setting,
  ) {
    this.bounds = setting.bounds;
    this.incoming = incomingValues(kernel);
    this.run([...kernel.prelude, kernel.root], new Knowledge(this));
  }

  at(statement: Statement): Knowledge | undefined {
    return this.points.get(statement);
  }

  factOf(atom: Atom): Fact {
    let fact = this.facts.get(atom);
    if (!fact) this.facts.set(atom, (fact = factOfLeaf(this.bounds, this.setting.extents, atom as Value)));
    return fact;
  }

  originalOf(value: Value): Value {
    return this.originals.get(value) ?? value;
  }

  define(atom: Atom, fact: Fact): void {
    this.facts.set(atom, fact);
  }

  runBody(loop: Loop, entry: Knowledge): Knowledge | undefined {
    this.forget(loop.body);
    return this.run(loop.body, entry);
  }

  /** Only a loop's last run counts. */
  private forget(body: readonly Statement[]): void {
    for (const statement of body) {
      if (!this.points.delete(statement)) return;
      if (statement.kind === 'block' || statement.kind === 'loop') this.forget(statement.body);
      if (statement.kind !== 'break') continue;
      const others = this.arrivals.get(statement.target)?.filter(({ jump }) => jump !== statement);
      if (others) this.arrivals.set(statement.target, others);
    }
  }

  private run(body: readonly Statement[], entry: Knowledge): Knowledge | undefined {
    let known: Knowledge | undefined = entry;
    for (const statement of body) {
      if (++this.steps > MOST_STEPS) throw tooLarge('nests its loops too deeply');
      this.points.set(statement, known);
      known = this.step(statement, known);
      if (!known) break;
    }
    return known;
  }

  private step(statement: Statement, known: Knowledge): Knowledge | undefined {
    switch (statement.kind) {
      case 'value':
        this.value(statement, known);
        return known;
      case 'store':
        return known;
      case 'break':
      case 'bail': {
        if (statement.kind === 'bail' && statement.cause === 'guess') return known;
        const { condition } = statement;
        const truth = known.truth(condition);
        if (statement.kind === 'break' && truth !== false) {
          this.arrivals.get(statement.target)!.push({ jump: statement, known: known.given(condition, true) });
        }
        return truth ? undefined : known.given(condition, false);
      }
      case 'block':
        return this.block(statement, known);
      case 'loop':
        this.loops.run(statement, known);
        return undefined;
    }
  }

  private value(value: Value, known: Knowledge): void {
    const { op, args, invariant } = value;
    const compares = (op === 'lt' || op === 'le' || op === 'eq') && args[0] !== args[1];
    const staysOpen = invariant && !this.setting.specialises;
    const equal = staysOpen && (op === 'min' || op === 'max') ? undefined : equalOperand(known, value);
    if (equal) this.originals.set(value, this.originalOf(equal));
    else this.originals.delete(value);
    this.define(value, equal ? known.fact(equal) : staysOpen && compares ? EITHER : factOfOp(known, value));
  }

  private block(block: Block, entry: Knowledge): Knowledge | undefined {
    this.arrivals.set(block, []);
    this.run(block.body, entry);
    const arrivals = this.arrivals.get(block)!;
    if (arrivals.length === 0) return undefined;
    block.results.forEach((result, k) => {
      const facts = arrivals.map(({ jump, known }) => known.fact(jump.values[k]));
      const joined = facts.reduce((a, b) => joinFacts(this.bounds, a, b));
      this.define(result, joined);
    });
    return arrivals.map(({ known }) => known).reduce((a, b) => a.meet(b));
  }
}

export function inferRanges(kernel: Kernel, setting: Setting): Facts {
  return new Analysis(kernel, setting);
}
