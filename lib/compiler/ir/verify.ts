import { isTrue, operandsOf, type Block, type Kernel, type Statement, type Value } from './ir';
import { printKernel } from './print';

const LEAVES = new Set(['constant', 'unset', 'input', 'item']);
const SAME_TYPE_OPERANDS = new Set(['add', 'sub', 'mul', 'div', 'quot', 'rem', 'min', 'max', 'and', 'or', 'xor']);

/** Throws, blaming the compiler, if a kernel breaks a rule of the IR. */
export function assertWellFormed(kernel: Kernel): void {
  const visible = new Set<Value | Block>();

  function check(holds: boolean, rule: string): void {
    if (!holds) throw new Error(`Malformed IR: ${rule}\n${printKernel(kernel)}`);
  }

  function use(value: Value): void {
    check(LEAVES.has(value.op) || visible.has(value), `v${value.id} is not visible where it is used`);
  }

  function pass(values: readonly Value[], into: readonly Value[]): void {
    values.forEach(use);
    const matches = values.length === into.length && values.every((value, k) => value.type === into[k].type);
    check(matches, 'passed values must match in number and type');
  }

  /** Returns whether control can reach the end of the list. */
  function statements(body: readonly Statement[], atEnd?: () => void): boolean {
    let reachable = true;
    const defined: Value[] = [];
    const define = (value: Value): void => {
      visible.add(value);
      defined.push(value);
    };
    for (const statement of body) {
      check(reachable, 'a statement is unreachable');
      operandsOf(statement).forEach(use);
      if (statement.kind === 'value') {
        const agrees = statement.args.every((arg) => arg.type === statement.type);
        check(agrees || !SAME_TYPE_OPERANDS.has(statement.op), `the operands of v${statement.id} must have its type`);
        define(statement);
      } else if (statement.kind === 'block') {
        visible.add(statement);
        check(!statements(statement.body), `control falls off the end of b${statement.id}`);
        visible.delete(statement);
        statement.results.forEach(define);
      } else if (statement.kind === 'loop') {
        pass(statement.initial, statement.carried);
        statement.carried.forEach(define);
        statements(statement.body, () => pass(statement.next, statement.carried));
        reachable = false;
      } else if (statement.kind !== 'store') {
        check(statement.condition.type === 'bool', 'a condition must be a bool');
        if (statement.kind === 'break') {
          check(visible.has(statement.target), `a break is outside b${statement.target.id}`);
          pass(statement.values, statement.target.results);
        }
        reachable = !isTrue(statement.condition);
      }
    }
    atEnd?.();
    for (const value of defined) visible.delete(value);
    return reachable;
  }

  statements([...kernel.prelude, kernel.root]);
}
