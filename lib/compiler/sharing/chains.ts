/** Recognises updates whose order does not matter: a load, then steps of one commutative kind, then a store. */
import {
  breaksTo,
  collect,
  escapes,
  incomingValues,
  isAccess,
  isTrue,
  numberOf,
  operandsOf,
  walk,
  writes,
  type Block,
  type Kernel,
  type Loop,
  type Statement,
  type Store,
  type Value,
} from '../ir/ir';

export type Combination = 'add' | 'imul' | 'and' | 'or' | 'xor' | 'min' | 'max' | 'pick';

/** The integer type that a place's values are cut to, where the place itself could hold more. */
export type Wrap = 'i32' | 'u32' | 'i64' | 'u64';

/** `if (x > best) best = x`, and its like. */
export interface Pick {
  readonly greater: boolean;
  readonly takesTies: boolean;
  /** The old value is kept when a comparison holds, so a NaN on either side would take the new one. */
  readonly takesNaN: boolean;
}

export interface Chain {
  readonly combination: Combination;
  /** Each step, with what it combines into the running value. */
  readonly steps: readonly { readonly at: Statement; readonly operand: Value; readonly sign: 1 | -1 }[];
  /** How the stored value is cut, if it is on every path that changes it. */
  readonly wrap: Wrap | undefined;
  readonly rounds: boolean;
  readonly pick: Pick | undefined;
  /** The selects that put NaN in place of an element that the store would not write anyway. */
  readonly idle: readonly Value[];
}

/** It keeps the least or the greatest value. */
export function isOrdered(combination: Combination): boolean {
  return combination === 'min' || combination === 'max' || combination === 'pick';
}

export function hasEffects(body: readonly Statement[]): boolean {
  let found = false;
  walk(
    body,
    (statement) =>
      (found ||= statement.kind === 'bail' || statement.kind === 'loop' || (isAccess(statement) && writes(statement))),
  );
  return found;
}

/** Who uses each value, and where each statement is. */
export class Uses {
  readonly incoming: Map<Value, Value[]>;
  private readonly users = new Map<Value, Statement[]>();
  private readonly nests = new Map<Statement, readonly Loop[]>();

  constructor(readonly kernel: Kernel) {
    this.incoming = incomingValues(kernel);
    const add = (value: Value, user: Statement): unknown =>
      this.users.get(value)?.push(user) ?? this.users.set(value, [user]);
    for (const [merge, sources] of this.incoming) for (const source of sources) add(source, merge);
    const visit = (body: readonly Statement[], loops: readonly Loop[]): void => {
      for (const statement of body) {
        this.nests.set(statement, loops);
        for (const operand of operandsOf(statement)) add(operand, statement);
        if ('body' in statement) visit(statement.body, statement.kind === 'loop' ? [...loops, statement] : loops);
      }
    };
    visit(kernel.root.body, []);
  }

  of(value: Value): readonly Statement[] {
    return this.users.get(value) ?? [];
  }

  loopsAround(statement: Statement): readonly Loop[] {
    return this.nests.get(statement) ?? [];
  }
}

/** The block of `c ? x : old`, if that is all that a comparison with the old value is for. */
function pickBy(
  uses: Uses,
  test: Value,
  old: Value,
): { result: Value; operand: Value; at: Block; pick: Pick } | undefined {
  const [user, ...others] = uses.of(test);
  const negates = user?.kind === 'value' && user.op === 'not';
  const [jump, ...more] = negates ? uses.of(user) : [user];
  if (others.length + more.length > 0 || jump?.kind !== 'break') return undefined;
  const block = jump.target;
  const [first, second, ...rest] = breaksTo(block);
  const isPlain = collect(block.body, 'break').length === 2 && !hasEffects(block.body) && !escapes([block]);
  if (!isPlain || rest.length > 0 || first !== jump || block.results.length !== 1) return undefined;

  const operand = test.args.find((arg) => arg !== old)!;
  const [ifTrue, ifFalse] = (negates ? [second, first] : [first, second]).map(({ values }) => values[0]);
  if (!(ifTrue === operand && ifFalse === old) && !(ifTrue === old && ifFalse === operand)) return undefined;
  const takesNaN = ifTrue === old;
  const pick = { greater: (test.args[0] === old) !== takesNaN, takesTies: (test.op === 'le') !== takesNaN, takesNaN };
  return { result: block.results[0], operand, at: block, pick };
}

/** The type that a value cuts its first operand to, if that is all it does. */
function cutBy({ op, args, detail }: Value): Wrap | undefined {
  if (op === 'toInt32') return 'i32';
  if (op === 'ushr' && numberOf(args[1]) === 0) return 'u32';
  if ((op === 'asIntN' || op === 'asUintN') && detail.bits === 64) return op === 'asIntN' ? 'i64' : 'u64';
  return undefined;
}

/** Part of the test that a BigInt fits the place it is stored to, which holds for a lane's copy just as well. */
function testsFit(uses: Uses, user: Value, { values: [stored], array }: Store): boolean {
  const isFitted = ({ op, args, detail }: Value): boolean =>
    op === 'asIntN' && args[0] === stored && detail.bits === 128 && array.element.bytes === 16;
  const isTest = (test: Statement): boolean =>
    test.kind === 'value' && test.op === 'eq' && test.args.includes(stored) && test.args.some(isFitted);
  return isTest(user) || (isFitted(user) && uses.of(user).every(isTest));
}

function wrapOf(uses: Uses, value: Value, load: Value): Wrap | 'mixed' | undefined {
  const forms = new Set<Wrap | undefined>();
  const seen = new Set([load]);
  for (const pending = [value]; pending.length > 0;) {
    const next = pending.pop()!;
    if (seen.has(next) || next.op === 'unset') continue;
    seen.add(next);
    const sources = uses.incoming.get(next) ?? (next.op === 'select' ? next.args.slice(1) : undefined);
    if (sources) pending.push(...sources);
    else if (next.type !== 'bigint' && ['and', 'or', 'xor', 'imul'].includes(next.op)) forms.add('i32');
    else forms.add(cutBy(next));
  }
  return forms.size > 1 ? 'mixed' : [...forms][0];
}

export function chainOf(uses: Uses, load: Value, store: Store): Chain | undefined {
  const members = new Set([load]);
  const steps: Chain['steps'][number][] = [];
  const combinations = new Set<Combination>();
  const picks = new Map<Value, Pick>();
  const idle: Value[] = [];
  let [cuts, rounds] = [false, false];

  for (const value of members) {
    for (const user of uses.of(value)) {
      if (user === store && store.index !== value && store.guard !== value) continue;
      if (user.kind !== 'value') return undefined;
      if (testsFit(uses, user, store)) continue;
      const { op, args } = user;
      const operand = args.find((arg) => arg !== value);
      if (op === 'lt' || op === 'le') {
        const found = operand && pickBy(uses, user, value);
        if (!found) return undefined;
        combinations.add('pick');
        picks.set(found.result, found.pick);
        steps.push({ at: found.at, operand: found.operand, sign: 1 });
        members.add(found.result);
        continue;
      }
      if (op === 'select' && args[0] === store.guard && !isTrue(store.guard) && args[1] === load) idle.push(user);
      else if (cutBy(user) && args[0] === value) cuts = true;
      else if (op === 'fround') rounds = true;
      else if (
        operand &&
        (['add', 'imul', 'and', 'or', 'xor', 'min', 'max'].includes(op) || (op === 'sub' && args[0] === value))
      ) {
        combinations.add(op === 'sub' ? 'add' : (op as Combination));
        steps.push({ at: user, operand, sign: op === 'sub' ? -1 : 1 });
      } else if (op !== 'select' && op !== 'result' && op !== 'carried') return undefined;
      members.add(user);
    }
  }

  const isMember = (value: Value): boolean => members.has(value) || value.op === 'unset';
  const keepsChain = (merge: Value): boolean =>
    picks.has(merge) ||
    idle.includes(merge) ||
    (uses.incoming.get(merge) ?? (merge.op === 'select' ? merge.args.slice(1) : [])).every(isMember);
  const [combination, ...otherKinds] = combinations;
  const [pick, ...otherPicks] = new Set([...picks.values()].map((each) => JSON.stringify(each)));
  // A store to an integer element cuts at least as much as any step has.
  const { element } = store.array;
  const keepsCuts = cuts && (element.kind === 'float' || element.bytes === 16);
  const wrap = keepsCuts ? wrapOf(uses, store.values[0], load) : undefined;
  const reorders = (member: Value): boolean =>
    member !== store.values[0] &&
    (cutBy(member) === 'u32' ? element.signed : cutBy(member) === 'i32' && element.register === 'u32');
  const isChain =
    combination !== undefined &&
    otherKinds.length + otherPicks.length === 0 &&
    members.has(store.values[0]) &&
    [...members].every(keepsChain) &&
    steps.every(({ operand }) => !members.has(operand)) &&
    wrap !== 'mixed' &&
    (!keepsCuts || wrap !== undefined) &&
    !(isOrdered(combination) && [...members].some(reorders));
  return isChain
    ? { combination, steps, wrap, rounds, idle, pick: pick ? [...picks.values()][0] : undefined }
    : undefined;
}

/** Whether nothing but the stored value can depend on the load, through data or through control. */
export function reachesOnly(uses: Uses, load: Value, store: Store): boolean {
  const touched = new Set([load]);
  const steered = new Set<Block>();
  for (const value of touched) {
    for (const user of uses.of(value)) {
      if (user === store) continue;
      if (user.kind === 'value' && user.op !== 'atomic') touched.add(user);
      else if (user.kind === 'break') steered.add(user.target);
      else return false;
    }
    // A jump decides whether the rest of its block runs, and so whether the jumps there are taken.
    for (const block of steered) {
      if (hasEffects(block.body)) return false;
      for (const result of block.results) touched.add(result);
      for (const { target } of collect(block.body, 'break')) steered.add(target);
    }
  }
  return true;
}
