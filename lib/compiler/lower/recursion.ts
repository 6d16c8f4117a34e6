/**
 * A recursion of any depth, as one loop over a stack in the lane's own memory. Structured code cannot jump back into the
 * middle of a function, so a frame that resumes runs again from its start, and takes the results of the calls that it
 * has already made from a log. Variables that the function changes travel with its arguments and its result, which
 * makes that exact. Stores to memory would happen twice, so a function that has any is inlined instead.
 */
import { accessesIn, arrayOf, writes, type Block, type Value } from '../ir/ir';
import { unsupported, type Call, type Context } from './context';
import { LOCAL_CAPACITY } from './findings';
import type { State } from './layout';
import { loadValue, storeValue } from './storage';
import { kindOf, numberIn, only, partsOf, scalar, UNDEFINED, type Cell, type JsValue } from './values';

/** A deeper item goes to V8, which alone knows when its stack is full. */
export const DEEPEST_STACK = 1000;

/** Lowers a call of the function from within itself. */
export type Recur = (cx: Context, call: Call) => JsValue;

/** Lowers one run of the function. */
export type Body = (call: Call, recur: Recur) => JsValue;

/** The receiver, and then the arguments. */
export function inputOf({ builder }: Context, { receiver = UNDEFINED, args }: Call, k: number): JsValue {
  return k === 0 ? only(builder, receiver) : (args[k - 1] ?? only(builder, UNDEFINED));
}

class Again extends Error {}

function isSame(a: JsValue, b: JsValue): boolean {
  const [mine, theirs] = [a, b].map((value) => [...value.map(({ is }) => kindOf(is)), ...partsOf(value)]);
  return mine.length === theirs.length && mine.every((part, k) => part === theirs[k]);
}

export class Recursion {
  private readonly site: string;
  /** The inputs that differ from call to call, and the cells from outside that the function changes. */
  private readonly varying = new Set<number>();
  private readonly changed = new Set<Cell>();
  private inputCount: number;

  /** `countsArguments` is whether the function can tell a missing argument from `undefined`. */
  constructor(
    private readonly cx: Context,
    private readonly first: Call,
    private readonly countsArguments: boolean,
    private readonly body: Body,
  ) {
    this.site = `local ${cx.findings.siteOf([...cx.calls.map(({ node }) => node), first.node])}/`;
    this.inputCount = 1 + first.args.length;
  }

  /** Calls `onStores`, which must not return, if the function stores to memory that outlives it. */
  lower(onStores: () => never): JsValue {
    const { builder, flow } = this.cx;
    const entry = flow.snapshot();
    const known = (): number => this.varying.size + this.changed.size + this.inputCount;
    const attempt = (exit: Block): void => {
      const before = known();
      this.loop(exit);
      if (known() > before) throw new Again();
      const isOwn = ({ name }: { name: string }): boolean => name === 'units' || name.startsWith(this.site);
      if (!accessesIn(exit.body).filter(writes).map(arrayOf).every(isOwn)) onStores();
    };
    for (;;) {
      try {
        return builder.guarded(() => flow.block(attempt));
      } catch (error) {
        if (!(error instanceof Again)) throw error;
        flow.restore(entry);
      }
    }
  }

  private loop(exit: Block): void {
    const { cx, first } = this;
    const { builder, flow } = cx;
    const { handlers } = flow;
    const since = flow.now();
    const counter = (value: Value): Cell => flow.cell(scalar(builder, value));
    const read = (cell: Cell): Value => builder.unary('toInt32', numberIn(flow.read(cell), builder));
    const step = (cell: Cell, from: Value, by: number): void =>
      flow.write(cell, scalar(builder, builder.binary('add', from, builder.constant(by))));
    const [depth, logged] = [counter(builder.constant(0)), counter(builder.constant(0))];
    const push = (call: Call): void => {
      for (const k of this.varying) this.put(`input ${k}`, read(depth), inputOf(cx, call, k));
      this.put('log', read(depth), flow.read(logged));
      this.putCells('before', read(depth));
    };

    const runFrame = (next: Block): void => {
      const level = read(depth);
      const logStart = numberIn(this.get('log', level), builder);
      const cursor = counter(logStart);
      this.getCells('before', level);
      const start = flow.snapshot();
      const recur: Recur = (inner, call) => {
        if (flow.handlers !== handlers) throw unsupported(inner, call.node, 'recurses inside a `try`');
        this.compare(inner, call);
        flow.when(builder.compare('eq', read(cursor), read(logged)), () => {
          step(depth, level, 1);
          flow.guess(builder.compare('le', builder.constant(DEEPEST_STACK), read(depth)));
          flow.guess(builder.compare('le', builder.constant(LOCAL_CAPACITY), read(logged)));
          push(call);
          this.noteChanges(start, since);
          flow.jump(next);
        });
        const place = read(cursor);
        step(cursor, place, 1);
        this.getCells('after', place);
        return this.get('result', place);
      };
      const [receivers, ...args] = Array.from({ length: this.inputCount }, (_, k) =>
        this.varying.has(k) ? this.get(`input ${k}`, level) : inputOf(cx, first, k),
      );
      const result = flow.split(receivers, (receiver) => this.body({ ...first, receiver, args }, recur));
      if (!builder.reachable) return;
      flow.jump(exit, builder.compare('eq', level, builder.constant(0)), result);
      this.put('result', logStart, result);
      this.putCells('after', logStart);
      this.noteChanges(start, since);
      step(logged, logStart, 1);
      step(depth, level, -1);
    };
    push(first);
    flow.loop({}, () => void flow.block(runFrame));
  }

  private compare(cx: Context, call: Call): void {
    if (this.countsArguments && call.args.length !== this.first.args.length)
      throw unsupported(cx, call.node, 'recurses with another number of arguments');
    this.inputCount = Math.max(this.inputCount, 1 + call.args.length);
    for (let k = 0; k < this.inputCount; k++)
      if (!isSame(inputOf(cx, call, k), inputOf(cx, this.first, k))) this.varying.add(k);
  }

  private noteChanges(start: State, since: number): void {
    for (const [cell, value] of this.cx.flow.snapshot())
      if (cell.born < since && !isSame(value, start.get(cell) ?? [])) this.changed.add(cell);
  }

  private putCells(name: string, index: Value): void {
    [...this.changed].forEach((cell, k) => this.put(`${name} ${k}`, index, this.cx.flow.read(cell)));
  }

  private getCells(name: string, index: Value): void {
    [...this.changed].forEach((cell, k) => this.cx.flow.write(cell, this.get(`${name} ${k}`, index)));
  }

  private put(name: string, index: Value, value: JsValue): void {
    storeValue(this.cx, this.first.node, this.cx.findings.storage(this.site + name, 'lane'), index, value);
  }

  private get(name: string, index: Value): JsValue {
    const { builder, findings } = this.cx;
    return loadValue(
      this.cx,
      this.first.node,
      findings.storage(this.site + name, 'lane'),
      index,
      builder.constant(true),
    );
  }
}
