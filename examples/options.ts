// Values a CSV file of American options on binomial trees, as they stand and after moves of the market.
// Usage: node scripts/run.mjs examples/options.ts [positions.csv] [--decimal ,]
import { parallelFor } from 'abreast';
import { Option, program } from 'commander';
import { fail, inPackage } from './support/command';
import { readTable, type DecimalMark } from './support/table';

const STEPS = 200;
const MOVES = [-0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2];

program
  .argument('[positions.csv]', 'with the columns symbol, type, quantity, spot, strike, years, volatility and rate')
  .addOption(new Option('--decimal <mark>', 'needed only if the numbers can be read both ways').choices(['.', ',']))
  .parse();
const file = program.args[0] ?? inPackage('examples/data/positions.csv');
const { decimal } = program.opts<{ decimal?: DecimalMark }>();

const rows = readTable(
  file,
  ['symbol', 'type'],
  ['quantity', 'spot', 'strike', 'years', 'volatility', 'rate'],
  decimal,
);
const positions = rows.map((row) => {
  const check = (holds: boolean, rule: string) => holds || fail(`${file}, line ${row.line}: ${rule}.`);
  check(/^(c|call|p|put)$/i.test(row.type), `the type must be call or put, but is '${row.type}'`);
  check(row.spot > 0 && row.strike > 0 && row.years > 0, 'spot, strike and years must be above zero');
  check(row.volatility > 0 && row.volatility < 5 && Math.abs(row.rate) < 1, 'write volatility and rate as 0.25 or 25%');
  return { ...row, sign: /^c/i.test(row.type) ? 1 : -1 };
});

/** Cox, Ross and Rubinstein's tree. */
function price({ sign, strike, years, volatility, rate }: (typeof positions)[0], spot: number): number {
  const up = Math.exp(volatility * Math.sqrt(years / STEPS));
  const growth = Math.exp((rate * years) / STEPS);
  const chance = (growth - 1 / up) / (up - 1 / up);
  const values = new Float64Array(STEPS + 2);
  for (let step = STEPS; step >= 0; step--) {
    let level = spot / up ** step;
    for (let k = 0; k <= step; k++, level *= up * up) {
      const ifHeld = (chance * values[k + 1] + (1 - chance) * values[k]) / growth;
      values[k] = Math.max(ifHeld, sign * (level - strike));
    }
  }
  return values[0];
}

const worth = new Float64Array(positions.length * MOVES.length);
parallelFor([positions.length, MOVES.length], (p, m) => {
  const position = positions[p];
  worth[p * MOVES.length + m] = position.quantity * price(position, position.spot * (1 + MOVES[m]));
});

const totals = new Map<string, number[]>();
positions.forEach(({ symbol }, p) =>
  totals.set(
    symbol,
    MOVES.map((_, m) => (totals.get(symbol)?.[m] ?? 0) + worth[p * MOVES.length + m]),
  ),
);
const byMove = (values: number[]) =>
  Object.fromEntries(values.map((value, m) => [`${100 * MOVES[m]}%`, Math.round(value)]));
console.log(`The worth of ${positions.length} positions, by the move in each spot price`);
console.table(Object.fromEntries([...totals].map(([symbol, values]) => [symbol, byMove(values)])));
