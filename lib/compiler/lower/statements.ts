import type * as ES from 'estree';
import type { Block, Value } from '../ir/ir';
import { known, unsupported, type Context, type JumpTarget } from './context';
import { toBoolean } from './conversions';
import { evaluate, jumpIf } from './expressions';
import { FIXED_LENGTHS } from './findings';
import { Keeps } from './flow';
import { iterate } from './iteration';
import { keepArrays } from './kept-arrays';
import { forEachProperty, keysOf } from './keys';
import { MOST_CELLS } from './locals';
import { prototypesOf } from './members';
import { areEqual } from './operators';
import { bindPattern } from './patterns';
import { lowerThrow } from './throws';
import { isNullish, literal, type JsValue } from './values';
import { knowing } from './type-tests';
import { enterScope, hoistFunctions } from './variables';

type LoopStatement = ES.ForStatement | ES.WhileStatement | ES.DoWhileStatement;
type Labels = JumpTarget['labels'];

export function withTarget(
  cx: Context,
  kind: JumpTarget['kind'],
  labels: Labels,
  fill: (cx: Context, block: Block) => JsValue | void,
): JsValue {
  const handlers = cx.flow.handlers.length;
  return cx.flow.block((block) => fill({ ...cx, targets: [{ kind, labels, block, handlers }, ...cx.targets] }, block));
}

function jumpTo(cx: Context, kind: JumpTarget['kind'], label: string | null, value?: JsValue): void {
  const { block, handlers } = cx.targets.find((target) => target.kind === kind && target.labels.includes(label))!;
  cx.flow.unwind(handlers);
  cx.flow.jump(block, undefined, value);
}

function scoped(outer: Context, node: ES.Node): Context {
  const cx = enterScope(outer, node);
  hoistFunctions(cx, node);
  return cx;
}

function declare(cx: Context, node: ES.VariableDeclaration): void {
  if (node.kind.includes('using')) throw unsupported(cx, node, 'cannot be compiled');
  for (const { id, init } of node.declarations) {
    if (init) bindPattern(cx, id, true, () => evaluate(cx, init));
    else if (node.kind !== 'var') bindPattern(cx, id, true, () => literal(cx.builder, undefined));
  }
}

function copyVariables(from: Context, to: Context): Context {
  for (const [variable, cell] of to.cells) {
    const original = from.cells.get(variable)!;
    if (original !== cell) to.flow.write(cell, to.flow.read(original));
  }
  return to;
}

function lowerLoop(outer: Context, node: LoopStatement, labels: Labels): void {
  // Each round of a `for (let …)` has its own copy of the variables, which only a closure can tell.
  const freshCopy = (from: Context): Context => copyVariables(from, enterScope(from, node));
  const first = enterScope(outer, node);
  if (node.type === 'ForStatement' && node.init) {
    if (node.init.type === 'VariableDeclaration') declare(first, node.init);
    else evaluate(first, node.init);
  }
  const round = (between: Context, test: (cx: Context, node: ES.Expression) => void): void => {
    const cx = freshCopy(between);
    if (node.type !== 'DoWhileStatement' && node.test) test(cx, node.test);
    withTarget(cx, 'continue', [null, ...labels], (body) => lowerStatement(body, node.body));
    if (node.type === 'DoWhileStatement') test(cx, node.test);
    copyVariables(cx, between);
    if (node.type === 'ForStatement' && node.update) evaluate(between, node.update);
  };
  const { builder, findings, flow } = outer;
  const keeps = `keeps ${findings.siteOf([node])}`;
  const unrolls = findings.has(keeps) && findings.has(FIXED_LENGTHS);
  withTarget(freshCopy(first), 'break', [null], (between, exit) => {
    // A round that is lowered by itself carries nothing, so lengths stay known. tsc's spread for ES5 needs that.
    for (let k = 0, isKnown = unrolls; isKnown && builder.reachable && k <= MOST_CELLS; k++) {
      const copy = findings.copyOf(node, String(k));
      round({ ...between, calls: [...between.calls, { callee: copy, node: copy }] }, (cx, test) => {
        const holds = toBoolean(cx, test, evaluate(cx, test));
        isKnown = holds.op === 'constant';
        flow.jump(exit, builder.not(holds));
      });
    }
    try {
      flow.loop(node, (since) => {
        round(between, (cx, test) => jumpIf(cx, test, false, exit));
        const homes = builder.reachable ? keepArrays(between, node, since) : undefined;
        if (homes?.size) findings.note(keeps);
        return homes;
      });
    } catch (error) {
      if (error instanceof Keeps && !unrolls) findings.restartWith(keeps, FIXED_LENGTHS);
      throw error;
    }
  });
}

/** One block for each clause, nested so that leaving the k-th starts the k-th clause, and falls through. */
function lowerSwitch(outer: Context, node: ES.SwitchStatement): void {
  const subject = evaluate(outer, node.discriminant);
  withTarget(scoped(outer, node), 'break', [null], (cx, exit) => {
    const entries: Block[] = [];
    let isDoubtful = false;
    const nest = (k: number): void => {
      if (k >= 0) {
        cx.flow.block((entry) => {
          entries[k] = entry;
          nest(k - 1);
        });
        const clause = (): void => lowerStatements(cx, node.cases[k].consequent);
        return isDoubtful ? void cx.flow.perhaps(clause) : clause();
      }
      node.cases.forEach(({ test }, clause) => {
        const jumps = test && cx.flow.jump(entries[clause], areEqual(cx, test, subject, evaluate(cx, test), true));
        isDoubtful ||= !!jumps && cx.builder.reachable;
      });
      cx.flow.jump(entries[node.cases.findIndex(({ test }) => !test)] ?? exit);
    };
    nest(node.cases.length - 1);
  });
}

function lowerRound(
  cx: Context,
  node: ES.ForOfStatement | ES.ForInStatement,
  labels: Labels,
  next: () => JsValue,
): void {
  const { left } = node;
  const inner = enterScope(cx, node);
  const declares = left.type === 'VariableDeclaration';
  bindPattern(inner, declares ? left.declarations[0].id : left, declares, next);
  withTarget(inner, 'continue', [null, ...labels], (body) => lowerStatement(body, node.body));
}

function lowerForIn(outer: Context, node: ES.ForInStatement, labels: Labels): void {
  const objects = known(outer, node, evaluate(enterScope(outer, node), node.right));
  for (const { is } of objects) {
    if (!isNullish(is) && prototypesOf(outer, node, is).some((above) => keysOf(outer, node, above).length > 0))
      throw unsupported(outer, node.right, 'inherits enumerable properties', 'use Object.keys');
  }
  withTarget(outer, 'break', [null], (cx) =>
    forEachProperty(cx, node.right, objects, (key, _, inner) =>
      lowerRound(inner, node, labels, () => literal(cx.builder, key)),
    ),
  );
}

function lowerForOf(outer: Context, node: ES.ForOfStatement, labels: Labels): void {
  const lists = evaluate(enterScope(outer, node), node.right);
  withTarget(outer, 'break', [null], (cx) =>
    iterate(cx, node.right, lists, (sequence) => {
      const round = (index: Value): void => lowerRound(cx, node, labels, () => sequence.at(index));
      cx.flow.count(sequence.length, round, node);
    }),
  );
}

function lowerTry(cx: Context, { block, handler, finalizer }: ES.TryStatement): void {
  const { flow } = cx;
  const tryAndCatch = (): void => {
    if (!handler) return lowerStatement(cx, block);
    flow.block((end) => {
      const thrown = flow.block((caught) => {
        flow.withHandlers([...flow.handlers, { block: caught }], () => lowerStatement(cx, block));
        flow.jump(end);
      });
      if (!cx.builder.reachable) return;
      flow.perhaps(() => {
        const inner = enterScope(cx, handler);
        if (handler.param) bindPattern(inner, handler.param, true, () => thrown);
        lowerStatement(inner, handler.body);
      });
    });
  };
  if (!finalizer) return tryAndCatch();
  const finalise = (): void => lowerStatement(cx, finalizer);
  flow.withHandlers([...flow.handlers, { finalise }], tryAndCatch);
  if (cx.builder.reachable) finalise();
}

function lowerStatement(cx: Context, node: ES.Statement, labels: Labels = []): void {
  const { flow } = cx;
  switch (node.type) {
    case 'ExpressionStatement':
      return void evaluate(cx, node.expression);
    case 'VariableDeclaration':
      return declare(cx, node);
    case 'BlockStatement':
      return lowerStatements(scoped(cx, node), node.body);
    case 'IfStatement':
      if ([node.consequent, node.alternate].some((arm) => arm?.type === 'FunctionDeclaration')) break;
      return void flow.branch(
        (otherwise) => jumpIf(cx, node.test, false, otherwise),
        knowing(cx, node.test, true, () => lowerStatement(cx, node.consequent)),
        knowing(cx, node.test, false, () => void (node.alternate && lowerStatement(cx, node.alternate))),
      );
    case 'ForStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
      return lowerLoop(cx, node, labels);
    case 'SwitchStatement':
      return lowerSwitch(cx, node);
    case 'LabeledStatement': {
      const { name } = node.label;
      return void withTarget(cx, 'break', [name], (inner) => lowerStatement(inner, node.body, [name, ...labels]));
    }
    case 'BreakStatement':
    case 'ContinueStatement':
      return jumpTo(cx, node.type === 'BreakStatement' ? 'break' : 'continue', node.label?.name ?? null);
    case 'ReturnStatement':
      return jumpTo(cx, 'return', null, node.argument ? evaluate(cx, node.argument) : literal(cx.builder, undefined));
    case 'ThrowStatement':
      return lowerThrow(cx, node);
    case 'TryStatement':
      return lowerTry(cx, node);
    case 'EmptyStatement':
    case 'DebuggerStatement':
    case 'FunctionDeclaration':
      return;
    case 'ForOfStatement':
      return lowerForOf(cx, node, labels);
    case 'ForInStatement':
      return lowerForIn(cx, node, labels);
  }
  throw unsupported(cx, node, 'cannot be compiled');
}

export function lowerStatements(cx: Context, body: readonly ES.Statement[]): void {
  for (const statement of body) if (cx.builder.reachable) lowerStatement(cx, statement);
}
