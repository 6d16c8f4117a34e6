// Writes down real launches for replay_test.cc: `<name>.ll` is the kernel, and `<name>.launch` all that it was given.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { explain, parallelFor } from '../../dist';
import { addon, type LaunchArguments } from '../../dist/addon';
import { SLOT } from '../../dist/compiler/frame';

const ITEMS = 1403;

interface Scenario {
  /** What it leaves in `result` must not depend on which items get room in an arena. */
  body(result: Float64Array, kept: unknown[]): (i: number) => void;
  bails: boolean;
}

const SCENARIOS: Record<string, Scenario> = {
  'objects-and-strings': {
    bails: false,
    body: (result, kept) => (i) => {
      const list = [];
      for (let k = 0; k < i % 9; k++) list.push(k * i);
      kept[i] = { list, name: `item ${i}` };
      result[i] = list.length + 1;
    },
  },
  // The arena is sized by the first items. The later ones fill it to the last element, and the rest find it full.
  'full-arena': {
    bails: true,
    body: (result, kept) => (i) => {
      result[i] = i;
      kept[i] = new Int32Array(i < 256 ? 0 : 1024).fill(i);
    },
  },
  'lanes-polls-and-undo': {
    bails: true,
    body: (result) => (i) => {
      const counts = new Int32Array(50);
      result[i] += i;
      for (let x = i + 1; x !== 1; x = x % 2 ? 3 * x + 1 : x / 2) counts[x % 50]++;
      if (i % 97 === 0) result[i] += i.toFixed(1).length;
      result[i] += counts[i % 50];
    },
  },
};

const integers = (...values: number[]): Buffer => Buffer.from(BigInt64Array.from(values, BigInt).buffer);

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  let stored = byteLength;
  while (stored > 0 && bytes[stored - 1] === 0) stored--;
  return Buffer.concat([integers(byteLength, stored), bytes.subarray(0, stored)]);
}

const { addressOf, launch } = addon();

/** The last launch of the scenario's loop. */
function record({ body, bails }: Scenario): { ir: string; launch: Buffer } {
  const result = new Float64Array(ITEMS);
  const views = new Map<number, ArrayBufferView>();
  let [parts, bailed]: [Buffer[], number] = [[], 0];
  addon().addressOf = (view) => {
    views.set(addressOf(view), view);
    return addressOf(view);
  };
  addon().launch = (...given) => {
    const [, frame, ...range] = given.slice(0, 6) as LaunchArguments;
    const slots = [...frame.keys()].filter((slot) => frame[slot] !== 0 && views.has(frame[slot]));
    parts = [bytesOf(frame), integers(...range, slots.length)];
    for (const slot of slots) parts.push(integers(slot), bytesOf(views.get(frame[slot])!));
    const ended = launch(...given);
    const bitmap = (views.get(frame[SLOT.bailed]) ?? []) as Int32Array;
    bailed = bitmap.reduce((sum, bits) => sum + (bits && (bits >>> 0).toString(2).replaceAll('0', '').length), 0);
    parts.push(integers(frame.indexOf(addressOf(result))), bytesOf(result), integers(SLOT.bailed, bailed));
    return ended;
  };
  const kept = new Array<unknown>(ITEMS).fill(null);
  const [plan] = explain(() => parallelFor(ITEMS, body(result, kept), { ensure: 'parallel', threads: 4 }));
  assert.equal(bailed > 0, bails);
  return { ir: plan.ir(), launch: Buffer.concat(parts) };
}

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  const { ir, launch } = record(scenario);
  writeFileSync(join(process.argv[2], `${name}.ll`), ir);
  writeFileSync(join(process.argv[2], `${name}.launch`), launch);
}
