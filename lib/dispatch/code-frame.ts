import type * as Babel from '@babel/code-frame';
import { LINE_END } from './closure/scripts';
import { placeOf, type Origin } from './origins';

/** A minified file may be one line. */
const WIDEST = 120;

/** How much of the start of `text` spells `expression`, spaces aside. Maps seldom say where an expression ends. */
function lengthOfSpelling(text: string, expression: string): number {
  let length = 0;
  for (const unit of expression.replace(/\s/g, '').split('')) {
    while (/\s/.test(text.charAt(length))) length++;
    if (text[length++] !== unit) return 0;
  }
  return length;
}

/** The place, and the lines around it. `expression` is underlined if the file spells it the same way. */
export function codeFrame(origin: Origin, expression = ''): string | undefined {
  const lines = origin.text()?.split(LINE_END);
  const { line } = origin;
  if (!lines || line > lines.length) return undefined;
  const length = lengthOfSpelling(lines[line - 1].slice(origin.column - 1), expression.split(LINE_END)[0]);
  const skipped = origin.column > WIDEST ? origin.column - WIDEST / 2 : 0;
  const shown = lines.map((text) =>
    text.includes('# sourceMappingURL=') ? '' : text.slice(skipped, skipped + WIDEST),
  );
  const column = origin.column - skipped;
  const end = { line, column: Math.min(column + length, WIDEST + 1) };
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most programs never need it
  const { codeFrameColumns } = require('@babel/code-frame') as typeof Babel;
  const frame = codeFrameColumns(shown.join('\n'), { start: { line, column }, end }, { linesAbove: 2, linesBelow: 1 });
  return `${placeOf(origin)}\n${frame}`;
}
