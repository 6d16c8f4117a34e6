// An item is a node, and walks a list of neighbours whose length is its own.
import type { Kernel } from '../kernel';

/** One step of PageRank, in which each node pulls from those that link to it. */
export const pageRank: Kernel = (random) => {
  const n = 200_000;
  const damping = 0.85;
  const starts = new Int32Array(n + 1);
  for (let node = 0; node < n; node++) starts[node + 1] = starts[node] + Math.floor(random.between(1, 30));
  const sources = random.fill(new Int32Array(starts[n]), 0, n);
  const outDegree = new Int32Array(n);
  for (const source of sources) outDegree[source]++;
  const rank = random.fill(new Float64Array(n), 0, 2 / n);
  const next = new Float64Array(n);
  return {
    inputs: [n, damping, starts, sources, outDegree, rank],
    outputs: [next],
    needs: () => ({ scatteredLoads: 2 * sources.length, tableBytes: rank.byteLength, divisions: sources.length }),
    range: n,
    body: (node) => {
      let sum = 0;
      for (let edge = starts[node]; edge < starts[node + 1]; edge++) {
        const source = sources[edge];
        sum += rank[source] / outDegree[source];
      }
      next[node] = (1 - damping) / n + damping * sum;
    },
  };
};

/** The triangles at each node, found by merging sorted lists of neighbours. */
export const triangles: Kernel = (random) => {
  const n = 10_000;
  const linked = Array.from({ length: n }, () => new Set<number>());
  for (let edge = 0; edge < 8 * n; edge++) {
    const from = Math.floor(random.between(0, n));
    const to = (from + Math.floor(random.between(1, 100))) % n;
    linked[from].add(to);
    linked[to].add(from);
  }
  const starts = new Int32Array(n + 1);
  linked.forEach((set, node) => (starts[node + 1] = starts[node] + set.size));
  const neighbours = new Int32Array(starts[n]);
  linked.forEach((set, node) => neighbours.set(Int32Array.from(set).sort(), starts[node]));
  const counts = new Int32Array(n);
  return {
    inputs: [n, starts, neighbours],
    outputs: [counts],
    // A merge reads about one and a half lists, both of them close at hand.
    needs: () => ({ scatteredLoads: (1.5 * neighbours.length ** 2) / n }),
    range: n,
    body: (node) => {
      let shared = 0;
      for (let edge = starts[node]; edge < starts[node + 1]; edge++) {
        const other = neighbours[edge];
        let a = starts[node];
        let b = starts[other];
        while (a < starts[node + 1] && b < starts[other + 1]) {
          if (neighbours[a] < neighbours[b]) a++;
          else if (neighbours[a] > neighbours[b]) b++;
          else {
            shared++;
            a++;
            b++;
          }
        }
      }
      counts[node] = shared / 2;
    },
  };
};
