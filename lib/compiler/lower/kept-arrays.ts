/**
 * Each place in the code has one run of memory, which the next round of a loop uses again. So an array that a variable
 * keeps from round to round, such as the previous row of a table, moves to memory of that variable's own.
 */
import type { Variable } from 'eslint-scope';
import type * as ES from 'estree';
import type { ArrayClass } from '../elements';
import type { Value } from '../ir/ir';
import type { Storage } from '../transfers';
import type { Context } from './context';
import { lengthOfLocal } from './locals';
import { load, store } from './memory';
import { elementsOf, loadValue, storeValue } from './storage';
import { only, type Cell, type Local, type Simple } from './values';

function moved(cx: Context, node: ES.Node, array: Local, to: Storage): Local {
  const { builder, findings, flow } = cx;
  const from = array.memory!;
  const copy = (k: Value): void => {
    if (array.form === 'Array')
      return storeValue(cx, node, to, k, loadValue(cx, node, from, k, builder.constant(true)));
    const [source, target] = [from, to].map((storage) => elementsOf(findings, storage, array.form as ArrayClass));
    const element = load(cx, node, source, k);
    store(cx, node, target, k, source.element.kind === 'integer' ? builder.unary('toInt32', element) : element);
  };
  flow.count(() => lengthOfLocal(cx, array), copy);
  const born = flow.now();
  const cells = new Map([...array.cells].map(([key, cell]) => [key, flow.cell(flow.read(cell))] as const));
  return { ...array, born, cells, memory: to };
}

/** Ends a round of a loop that began at `since`. Gives the memory that the loop may carry. */
export function keepArrays(cx: Context, loop: ES.Node, since: number): Set<Storage> {
  const { builder, findings, flow } = cx;
  const site = findings.siteOf([...cx.calls.map(({ node }) => node), loop]);
  const homeOf = ({ identifiers: [name] }: Variable, { form }: Local): Storage =>
    findings.storage(`local ${site}/${findings.siteOf([name])} ${form}`, 'lane');
  const isFresh = (is: Simple): is is Local => is.kind === 'local' && is.memory !== undefined && is.born > since;
  const freshIn = (cell: Cell): Local[] =>
    flow
      .read(cell)
      .map(({ is }) => is)
      .filter(isFresh);

  let waiting = [...cx.cells].filter(([, cell]) => cell.born < since && freshIn(cell).length > 0);
  const held = waiting.flatMap(([, cell]) => freshIn(cell));
  const homes = new Set<Storage>();
  // Moving one of an array's two holders would part them.
  if (new Set(held).size < held.length) return homes;
  const isFree = ([variable, cell]: [Variable, Cell]): boolean =>
    waiting.every(
      ([, other]) => other === cell || freshIn(other).every((array) => array.memory !== homeOf(variable, array)),
    );
  for (let next; (next = waiting.find(isFree));) {
    const [variable, cell] = next;
    const atHome = (is: Simple): Simple => {
      if (!isFresh(is)) return is;
      const home = homeOf(variable, is);
      homes.add(home);
      return is.memory === home ? is : moved(cx, loop, is, home);
    };
    flow.write(
      cell,
      flow.split(flow.read(cell), (is) => only(builder, atHome(is))),
    );
    waiting = waiting.filter((entry) => entry !== next);
  }
  return waiting.length > 0 ? new Set() : homes;
}
