import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { runScript } from './support/script';

function compiledExample(name) {
  const source = readFileSync(join(__dirname, '../examples/upc', `${name}.ts`), 'utf8');
  return transformSync(source, { loader: 'ts', format: 'cjs' }).code;
}

test.each([
  ['heat', 41, 41 * 41],
  ['random-access', 50_001, 50_001],
  ['sample-sort', 20_002, 20_002],
])('%s gives the serial result on 3 threads', (name, size, count) => {
  const files = { 'compare.js': compiledExample('compare'), 'arguments.cjs': `process.argv.push('3', '${size}');` };
  const { stdout } = runScript(compiledExample(name), { files, flags: ['--require', './arguments.cjs'] });
  expect(stdout).toContain('3 threads');
  expect(stdout).toContain(`All ${count} values are the same.`);
});
