/** The plain loop. It is generated, since only a call site of its own lets V8 inline a body. */
import { compileFunction } from 'node:vm';
import type { Loop } from './loop';

/** Runs the items from `from` up to `to`, counted in row-major order. */
export type PlainLoop = (loop: Loop, from: number, to: number) => void;

let made = 0;

export function signatureOf({ counts, args }: Loop): number {
  return args.length * 4 + counts.length;
}

export function makePlainLoop({ counts, args }: Loop): PlainLoop {
  const inner = counts.length - 1;
  const names = args.map((_, k) => `a${k}`);
  const outer = [[], ['row'], ['Math.floor(row / counts[1])', 'row % counts[1]']][inner];
  // The comment keeps V8 from sharing one copy's type feedback with another.
  const source = `'use strict'; // ${made++}
    const { body, starts, counts, args } = loop;
    ${names.map((name, k) => `const ${name} = args[${k}];`).join(' ')}
    const width = counts[${inner}];
    while (from < to) {
      const column = ${inner ? 'from % width' : 'from'}, row = (from - column) / width;
      const count = Math.min(width - column, to - from);
      ${outer.map((index, k) => `const i${k} = starts[${k}] + ${index};`).join(' ')}
      for (let i = starts[${inner}] + column, end = i + count; i < end; i++) {
        body(${[...outer.map((_, k) => `i${k}`), 'i', ...names].join(', ')});
      }
      from += count;
    }`;
  return compileFunction(source, ['loop', 'from', 'to'], { filename: 'abreast:loop' }) as PlainLoop;
}

const shared: PlainLoop[] = [];

/** For bodies that have not yet run long enough to earn their own. */
export function sharedPlainLoop(loop: Loop): PlainLoop {
  return (shared[signatureOf(loop)] ??= makePlainLoop(loop));
}
