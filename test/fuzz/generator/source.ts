/** Lays out source text. */

/** Starts every body. The library remembers bodies by their text, so a runner puts a serial number here. */
export const BODY_MARK = '// kernel';

const TOOLS =
  'parallelFor parallelReduce parallelScan parallelMap parallelFilter promised random toDevice array view check'.split(
    ' ',
  );

export const indent = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);

export const braced = (head: string, lines: readonly string[], tail = ''): string[] => [
  `${head} {`.trimStart(),
  ...indent(lines),
  `}${tail}`,
];

/** The source of a function `scenario`, which takes the `Tools` of the harness. */
export function scenarioOf(simd: string, lines: readonly string[]): string {
  const head = `async function scenario({ ${TOOLS.filter((tool) => lines.some((line) => new RegExp(`(?<![.\\w])${tool}[(.]`).test(line))).join(', ')}, configure })`;
  return braced(head, [`configure({ simd: '${simd}' });`, ...lines]).join('\n');
}
