// Packages from npm, unchanged, called from a kernel as their users call them.
import { createRequire } from 'node:module';
import * as turfAsModule from '@turf/distance';
// @ts-expect-error -- it comes without declarations
import * as culoriAsModule from 'culori';
// @ts-expect-error -- it comes without declarations
import * as glAsModule from 'gl-matrix/esm/index.js';
import * as simplexAsModule from 'simplex-noise';
// @ts-expect-error -- it comes without declarations
import { Euler, Matrix4, Quaternion, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { ITEMS, over, parallel, type Kernel } from './support/check';
import { makeData, noise, type Data } from './support/data';

const load = createRequire(__filename);

function builds<T>(name: string, asModule: T): [string, T][] {
  return [
    ['ESM', asModule],
    ['CommonJS', load(name)],
  ];
}

const onLanes = (kernel: Kernel) => expect(parallel(over(kernel)).plan.lanes).toBeGreaterThan(1);

/** Also compares the objects that the body changes. */
function changing(make: (data: Data) => [changed: unknown, body: (i: number) => unknown]) {
  return parallel(({ parallelFor }) => {
    const data = makeData(ITEMS);
    const [changed, body] = make(data);
    parallelFor(ITEMS, body);
    return [data.out, changed];
  }).plan;
}

describe.each(builds('simplex-noise', simplexAsModule))('simplex-noise, %s', (_, simplex) => {
  it.each(['createNoise2D', 'createNoise3D', 'createNoise4D'] as const)('%s', (name) => {
    onLanes(({ a, b, floats, out }) => {
      const draws = [...noise(256)];
      const field = simplex[name](() => (draws.pop()! >>> 0) / 2 ** 32);
      return (i) => (out[i] = field(100 * a[i], 100 * b[i], floats[i], i));
    });
  });
});

describe.each(builds('gl-matrix', glAsModule))('gl-matrix, %s', (_, { mat4, quat, vec3 }) => {
  it("leaves the last item's values in a scratch vector", () => {
    const plan = changing(({ a, b, out }) => {
      const [camera, point] = [mat4.perspective(mat4.create(), 1, 1.5, 0.1, 100), vec3.create()];
      return [point, (i) => (out[i] = vec3.length(vec3.transformMat4(point, vec3.set(point, a[i], b[i], i), camera)))];
    });
    expect(plan.lanes).toBeGreaterThan(1);
  });

  it('reuses scratch matrices and quaternions', () => {
    changing(({ a, b, out }) => {
      const [model, turn, rest] = [mat4.create(), quat.create(), quat.create()];
      const body = (i: number) => {
        quat.slerp(turn, quat.fromEuler(turn, 45 * a[i], 45 * b[i], 10), rest, 0.3);
        mat4.translate(model, mat4.fromQuat(model, turn), [1, 2, a[i]]);
        out[i] = mat4.invert(model, model)[12];
      };
      return [[model, turn], body];
    });
  });

  it('makes vectors and matrices inside the loop', () => {
    onLanes(({ a, b, out }) => (i) => {
      const point = vec3.fromValues(a[i], b[i], 1);
      const turn = quat.rotationTo(quat.create(), vec3.normalize(vec3.create(), point), [0, 0, 1]);
      const model = mat4.fromRotationTranslation(mat4.create(), turn, point);
      out[i] = vec3.dot(vec3.transformMat4(vec3.create(), [1, 2, 3], model), point);
    });
  });
});

// Its CommonJS entry only loads this same module.
describe('three', () => {
  it("leaves the last item's values in scratch objects", () => {
    const plan = changing(({ a, b, out }) => {
      const [model, turn, angles, point] = [new Matrix4(), new Quaternion(), new Euler(), new Vector3()];
      const scale = new Vector3(1, 2, 1);
      const body = (i: number) => {
        model.compose(point.set(a[i], b[i], i), turn.setFromEuler(angles.set(a[i], b[i], 1)), scale).invert();
        out[i] = point.applyMatrix4(model).x;
      };
      return [[model, turn, angles, point], body];
    });
    expect(plan.lanes).toBeGreaterThan(1);
  });

  it('makes objects inside the loop', () => {
    onLanes(({ a, b, out }) => (i) => {
      const turn = new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), a[i]);
      const model = new Matrix4().makeRotationFromQuaternion(turn).multiply(new Matrix4().makeTranslation(b[i], 1, 2));
      out[i] = new Vector3(1, 2, 3).applyMatrix4(model).clone().applyQuaternion(turn).length();
    });
  });

  it("uses the package's own scratch objects", () => {
    onLanes(({ a, b, out }) => {
      const axis = new Vector3(0, 0.6, 0.8);
      return (i) => (out[i] = new Vector3(a[i], b[i], 1).applyAxisAngle(axis, a[i]).reflect(axis).angleTo(axis));
    });
  });

  it('changes the vectors of an array, and makes new ones', () => {
    changing(({ a, b }) => {
      const [points, copies] = [Array.from(a, (x, i) => new Vector3(x, b[i], i)), new Array(ITEMS).fill(null)];
      const model = new Matrix4().makeRotationX(1);
      return [[points, copies], (i) => (copies[i] = points[i].applyMatrix4(model).clone().normalize())];
    });
  });
});

describe.each(builds('@turf/distance', turfAsModule))('@turf/distance, %s', (_, { distance }) => {
  const feature = (coordinates: number[]) =>
    ({ type: 'Feature', properties: {}, geometry: { type: 'Point', coordinates } }) as const;

  it('takes coordinates, a point feature made in the loop, and units', () => {
    onLanes(({ a, b, out }) => {
      const home = [-0.13, 51.51];
      return (i) => (out[i] = distance(feature([40 * a[i], 20 * b[i]]), home, { units: 'miles' }));
    });
  });

  it('takes arrays of point features and of coordinates, some with a height', () => {
    changing(({ a, b, out }) => {
      const places = Array.from(a, (x, i) => (i % 7 === 0 ? [40 * x, 20 * b[i], 100] : [40 * x, 20 * b[i]]));
      const features = Array.from(b, (x) => feature([x, 10]));
      return [places, (i) => (out[i] = distance(features[i], places[i]))];
    });
  });
});

describe.each(builds('culori', culoriAsModule))('culori, %s', (_, culori) => {
  it("converts with converter('oklab')", () => {
    onLanes(({ a, b, out }) => {
      const toOklab = culori.converter('oklab');
      return (i) => (out[i] = toOklab({ mode: 'rgb', r: a[i] / 4, g: b[i] / 4, b: 0.5 }).a);
    });
  });

  it('converts with rgb and lab', () => {
    const { lab, rgb } = culori;
    onLanes(({ a, b, out }) => (i) => {
      out[i] = lab(rgb({ mode: 'hsl', h: 90 * a[i], s: Math.abs(b[i]) / 4, l: 0.4, alpha: 0.5 })).b;
    });
  });

  it('gives colours from hsl, with no hue for a grey', () => {
    changing(({ bytes }) => {
      const colours = new Array(ITEMS).fill(null);
      return [colours, (i) => (colours[i] = culori.hsl({ mode: 'rgb', r: (bytes[i] & 3) / 4, g: 0.5, b: 0.5 }))];
    });
  });

  it('converts with the functions for one pair of modes', () => {
    const { convertHsvToRgb, convertLabToLch, convertRgbToLab } = culori;
    onLanes(({ a, b, out }) => (i) => {
      out[i] = convertLabToLch(convertRgbToLab(convertHsvToRgb({ h: 90 * a[i], s: b[i] / 4, v: 0.8 }))).h;
    });
  });
});
