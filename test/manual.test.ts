// Runs every JavaScript sample of the manual as a program, and checks that what the pages name is there.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { makeProject, ROOT } from './support/project';

const { node, write } = makeProject(['piscina']);
const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

const topics = readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const pages = ['README.md', 'CONTRIBUTING.md', ...topics];
const samples = pages.flatMap((page) =>
  all(read(page), /^```(?:js|javascript)\n(.*?)^```/gms).map((code, k) => [page, k + 1, code]),
);

test('the samples are found', () => expect(samples.length).toBeGreaterThan(8));

test.each(samples)('%s: sample %i runs, and prints what it says', async (_page, _k, code) => {
  const { status, stdout, stderr } = await node([write(/^import /m.test(code) ? 'sample.mjs' : 'sample.cjs', code)]);
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout.split('\n')).toEqual(expect.arrayContaining(all(code, /console\.log\(.*; \/\/ (.*)$/gm)));
});

test('the README lists every page', () => {
  expect(topics.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test.each(pages)('%s names only files, headings and scripts that exist', (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const leadsSomewhere = (link) => {
    const [path, anchor] = link.split('#');
    const file = path ? join(dirname(page), path) : page;
    return (
      existsSync(join(ROOT, file)) &&
      (!anchor ||
        all(read(file), /^#+ (.*)$/gm)
          .map(anchorOf)
          .includes(anchor))
    );
  };
  const { scripts } = JSON.parse(read('package.json'));
  const text = read(page).replace(/<!--.*?-->/gs, '');
  expect([
    ...all(text, /\]\((?!\w+:)([^)\s]+)\)(?!`)/g).filter((link) => !leadsSomewhere(link)),
    ...all(text, /npm run ([\w:]+)/g).filter((script) => !(script in scripts)),
    ...all(text, /[` ]((?:lib|native|test|scripts|bench|examples)\/[\w/.-]+\.\w+)/g).filter(
      (file) => !existsSync(join(ROOT, file)),
    ),
  ]).toEqual([]);
});
