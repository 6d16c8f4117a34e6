// Vector search. Each line of some text files becomes a vector of its hashed letter triples, and a query finds the lines
// at the least angle to its own vector, misspelt or not. A model's embeddings would take the place of `embed`.
// Usage: node scripts/run.mjs examples/search.ts [query] [files...]
import { basename } from 'node:path';
import { parallelFor } from 'abreast';
import { program } from 'commander';
import { inPackage, readInput } from './support/command';

const SIZE = 512;
const SHOWN = 5;

/** One vector of length 1 for each text, end to end. */
function embed(given: string[]): Float32Array {
  const texts = given.map(
    (text) =>
      ` ${text
        .normalize()
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]+/gu, ' ')} `,
  );
  const vectors = new Float32Array(texts.length * SIZE);
  parallelFor(texts.length, (t) => {
    const text = texts[t];
    for (let k = 2; k < text.length; k++) {
      const triple = (text.charCodeAt(k - 2) << 20) ^ (text.charCodeAt(k - 1) << 10) ^ text.charCodeAt(k);
      vectors[t * SIZE + ((Math.imul(triple, 0x9e3779b1) >>> 16) % SIZE)] += 1;
    }
    let squares = 0;
    for (let d = 0; d < SIZE; d++) squares += vectors[t * SIZE + d] ** 2;
    for (let d = 0; d < SIZE; d++) vectors[t * SIZE + d] /= Math.sqrt(squares) || 1;
  });
  return vectors;
}

function cosines(vectors: Float32Array, query: Float32Array): Float64Array {
  const scores = new Float64Array(vectors.length / SIZE);
  parallelFor(scores.length, (t) => {
    let dot = 0;
    for (let d = 0; d < SIZE; d++) dot += vectors[t * SIZE + d] * query[d];
    scores[t] = dot;
  });
  return scores;
}

const [query = 'cancel a loop with a timout', ...named] = program.arguments('[query] [files...]').parse().args;
const files = named.length > 0 ? named : ['api', 'servers', 'gpu'].map((page) => inPackage(`docs/${page}.md`));
const lines = files.flatMap((file) =>
  new TextDecoder()
    .decode(readInput(file))
    .split(/\r\n?|\n/)
    .map((text, k) => ({ place: `${basename(file)}:${k + 1}`, text: text.replace(/\s+/g, ' ').trim() })),
);

const scores = cosines(embed(lines.map(({ text }) => text)), embed([query]));
const best = [...scores.keys()].filter((k) => scores[k] > 0).sort((a, b) => scores[b] - scores[a]);
console.log(`The lines nearest to '${query}', of ${lines.length}`);
for (const k of best.slice(0, SHOWN))
  console.log(`${scores[k].toFixed(2)}  ${lines[k].place}  ${lines[k].text.slice(0, 100)}`);
