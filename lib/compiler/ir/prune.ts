import { incomingValues, operandsOf, type Block, type Kernel, type Statement, type Value } from './ir';

/** For a rewriter to copy, where a load need not stay for V8's sake. */
export function unkept(value: Value): Value {
  return value.detail.isKept ? { ...value, detail: { ...value.detail, isKept: false } } : value;
}

/** Deletes, in place, the values and blocks that no effect depends on. Loops stay, as one may be endless. */
export function pruneUnused(kernel: Kernel): Kernel {
  const incoming = incomingValues(kernel);
  const live = new Set<Statement>();
  const pending: Statement[] = [];
  /** What must stay when a statement does, beside its operands. */
  const needs = new Map<Statement, Statement[]>([[kernel.root, []]]);
  const keep = (statement: Statement): void => {
    if (!live.has(statement)) pending.push(statement);
    live.add(statement);
  };

  function survey(body: readonly Statement[], around: readonly Block[]): void {
    for (const statement of body) {
      if (statement.kind === 'value' && statement.op !== 'atomic' && !statement.detail.isKept) continue;
      needs.set(statement, [around[around.length - 1]]);
      if (statement.kind === 'block') {
        for (const result of statement.results) needs.set(result, [statement]);
        survey(statement.body, [...around, statement]);
      } else if (statement.kind === 'break') {
        needs.get(statement.target)!.push(statement);
      } else {
        keep(statement);
        if (statement.kind === 'loop') survey(statement.body, around);
      }
    }
  }
  survey(kernel.root.body, [kernel.root]);
  keep(kernel.root);
  for (let statement = pending.pop(); statement; statement = pending.pop()) {
    operandsOf(statement).forEach(keep);
    needs.get(statement)?.forEach(keep);
    if (statement.kind === 'value') incoming.get(statement)?.forEach(keep);
  }

  const whereLive = (values: readonly Value[], owners: readonly Value[]): Value[] =>
    values.filter((_, k) => live.has(owners[k]));

  function sweep(body: readonly Statement[]): Statement[] {
    const kept = body.filter((statement) => live.has(statement));
    for (const statement of kept) {
      if (statement.kind === 'break') {
        statement.values = whereLive(statement.values, statement.target.results);
      } else if (statement.kind === 'block') {
        statement.body = sweep(statement.body);
        statement.results = whereLive(statement.results, statement.results);
      } else if (statement.kind === 'loop') {
        statement.body = sweep(statement.body);
        statement.initial = whereLive(statement.initial, statement.carried);
        statement.next = whereLive(statement.next, statement.carried);
        statement.carried = whereLive(statement.carried, statement.carried);
      }
    }
    return kept;
  }
  kernel.root.body = sweep(kernel.root.body);
  kernel.prelude = kernel.prelude.filter((value) => live.has(value));
  return kernel;
}
