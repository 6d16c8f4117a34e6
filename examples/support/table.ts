// Reads named columns from a CSV file as a spreadsheet saves it, in any locale.
import { parse, type Info } from 'csv-parse/sync';
import { attempt, fail, readInput } from './command';

export type DecimalMark = '.' | ',';

interface Row {
  record: string[];
  info: Info;
}

const NUMERALS: Record<DecimalMark, RegExp> = {
  '.': /^[-+]?(?=\.?\d)(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:e[-+]?\d+)?%?$/i,
  ',': /^[-+]?(?=,?\d)(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e[-+]?\d+)?%?$/i,
};

function toNumber(cell: string, mark: DecimalMark): number {
  const text = cell
    .replace(/[\s'’\p{Sc}]/gu, '')
    .replace('−', '-')
    .replace(/^\((.*)\)$/, '-$1');
  if (!NUMERALS[mark].test(text)) return NaN;
  return parseFloat(text.replaceAll(mark === '.' ? ',' : '.', '').replace(',', '.')) / (text.endsWith('%') ? 100 : 1);
}

/** The rows under the first one that has all the names. So the names also tell which delimiter is right. */
function rowsUnder(file: string, names: string[]): { line: number; cells: string[] }[] {
  const bytes = readInput(file);
  for (const delimiter of [',', ';', '\t', '|']) {
    const leniency = { relax_column_count: true, relax_quotes: true, record_delimiter: ['\r\n', '\n', '\r'] };
    const rows = attempt(
      () => parse(bytes, { ...leniency, delimiter, bom: true, info: true }) as unknown as Row[],
      (cause) => `${file} is not a CSV file: ${cause}`,
    );
    const columnsIn = ({ record }: Row) =>
      names.map((name) => record.findIndex((cell) => cell.trim().toLowerCase() === name));
    const header = rows.findIndex((row) => !columnsIn(row).includes(-1));
    if (header < 0) continue;
    const columns = columnsIn(rows[header]);
    return rows
      .slice(header + 1)
      .map(({ record, info }) => ({ line: info.lines, cells: columns.map((k) => record[k]?.trim() ?? '') }))
      .filter(({ cells }) => cells.some(Boolean));
  }
  fail(`${file} has no header with the columns ${names.join(', ')}.`);
}

/** The decimal mark is the one that makes sense of the numbers. If both do, and disagree, the user has to choose. */
export function readTable<Text extends string, Numeric extends string>(
  file: string,
  texts: Text[],
  numbers: Numeric[],
  mark?: DecimalMark,
): (Record<Text, string> & Record<Numeric | 'line', number>)[] {
  const rows = rowsUnder(file, [...numbers, ...texts]);
  const cells = rows.flatMap(({ line, cells }) => numbers.map((name, k) => ({ line, name, text: cells[k] })));
  const complain = ({ line, name, text }: (typeof cells)[0], problem: string): never =>
    fail(`${file}, line ${line}: the ${name} '${text}' ${problem}.`);
  const misfits = (each: DecimalMark) => cells.filter(({ text }) => Number.isNaN(toNumber(text, each)));

  const [byPoint, byComma] = [misfits('.').length, misfits(',').length];
  const chosen = mark ?? (byComma < byPoint ? ',' : '.');
  for (const cell of misfits(chosen)) complain(cell, `is not a number with '${chosen}' as its decimal mark`);
  const doubtful =
    !mark && byPoint === byComma && cells.find(({ text }) => toNumber(text, '.') !== toNumber(text, ','));
  if (doubtful) complain(doubtful, 'can be read in two ways. Name the decimal mark with --decimal');

  return rows.map(({ line, cells }) =>
    Object.fromEntries([
      ['line', line],
      ...numbers.map((name, k) => [name, toNumber(cells[k], chosen)]),
      ...texts.map((name, k) => [name, cells[numbers.length + k]]),
    ]),
  );
}
