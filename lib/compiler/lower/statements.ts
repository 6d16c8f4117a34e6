import type * as ES from 'estree';
import type { Block } from '../ir/ir';
import { unsupported, type Context, type JumpTarget } from './context';
import { evaluate, jumpIf } from './expressions';
import { areEqual } from './operators';
import { bindPattern } from './patterns';
import { lowerThrow } from './throws';
import { literal } from './values';
import { enterScope, hoistFunctions } from './variables';

type LoopStatement = ES.ForStatement | ES.WhileStatement | ES.DoWhileStatement;
type Labels = JumpTarget['labels'];

function withTarget(cx: Context, kind: JumpTarget['kind'], labels: Labels, fill: (cx: Context, block: Block) => void) {
  cx.flow.block((block) => fill({ ...cx, targets: [{ kind, labels, block }, ...cx.targets] }, block));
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
  withTarget(freshCopy(first), 'break', [null], (between, exit) =>
    outer.flow.loop(node, () => {
      const cx = freshCopy(between);
      const test = (): void => void (node.test && jumpIf(cx, node.test, false, exit));
      if (node.type !== 'DoWhileStatement') test();
      withTarget(cx, 'continue', [null, ...labels], (round) => lowerStatement(round, node.body));
      if (node.type === 'DoWhileStatement') test();
      copyVariables(cx, between);
      if (node.type === 'ForStatement' && node.update) evaluate(between, node.update);
    }),
  );
}

/** One block for each clause, nested so that leaving the k-th starts the k-th clause, and falls through. */
function lowerSwitch(outer: Context, node: ES.SwitchStatement): void {
  const subject = evaluate(outer, node.discriminant);
  withTarget(scoped(outer, node), 'break', [null], (cx, exit) => {
    const entries: Block[] = [];
    const nest = (k: number): void => {
      if (k >= 0) {
        cx.flow.block((entry) => {
          entries[k] = entry;
          nest(k - 1);
        });
        return lowerStatements(cx, node.cases[k].consequent);
      }
      node.cases.forEach(({ test }, clause) => {
        if (test) cx.flow.jump(entries[clause], areEqual(cx, test, subject, evaluate(cx, test), true));
      });
      cx.flow.jump(entries[node.cases.findIndex(({ test }) => !test)] ?? exit);
    };
    nest(node.cases.length - 1);
  });
}

/** Compiled code never throws, it bails, so the handler is V8's to run. */
function lowerTry(cx: Context, node: ES.TryStatement): void {
  if (node.finalizer) throw unsupported(cx, node, 'has a `finally`', 'move it around the whole loop');
  cx.flow.catchers++;
  try {
    lowerStatement(cx, node.block);
  } finally {
    cx.flow.catchers--;
  }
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
        () => lowerStatement(cx, node.consequent),
        () => void (node.alternate && lowerStatement(cx, node.alternate)),
      );
    case 'ForStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
      return lowerLoop(cx, node, labels);
    case 'SwitchStatement':
      return lowerSwitch(cx, node);
    case 'LabeledStatement': {
      const { name } = node.label;
      return withTarget(cx, 'break', [name], (inner) => lowerStatement(inner, node.body, [name, ...labels]));
    }
    case 'BreakStatement':
    case 'ContinueStatement': {
      const kind = node.type === 'BreakStatement' ? 'break' : 'continue';
      const label = node.label?.name ?? null;
      return flow.jump(cx.targets.find((target) => target.kind === kind && target.labels.includes(label))!.block);
    }
    case 'ReturnStatement':
      return flow.jump(
        cx.exit,
        undefined,
        node.argument ? evaluate(cx, node.argument) : literal(cx.builder, undefined),
      );
    case 'ThrowStatement':
      return lowerThrow(cx, node);
    case 'TryStatement':
      return lowerTry(cx, node);
    case 'EmptyStatement':
    case 'DebuggerStatement':
    case 'FunctionDeclaration':
      return;
    case 'ForInStatement':
    case 'ForOfStatement':
      throw unsupported(cx, node, 'is not a counted loop', 'loop over the indices');
  }
  throw unsupported(cx, node, 'cannot be compiled');
}

export function lowerStatements(cx: Context, body: readonly ES.Statement[]): void {
  for (const statement of body) if (cx.builder.reachable) lowerStatement(cx, statement);
}
