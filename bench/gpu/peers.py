"""Times the twins of kernels.ts: CUDA C on resident data, through CuPy, and Numba from host arrays. Prints JSON."""
import hashlib
import json
import math
import time

import cupy
import numpy as np

np.row_stack = np.vstack  # Numba's CUDA target still looks for it.
from numba import cuda, int32, uint32

N = 1 << 25
BLOCK = 256


def doubles(length):
    return (np.arange(length) % 1021) / 1021


def floats(length):
    return doubles(length).astype(np.float32)


@cuda.jit
def triad(a, b, out):
    i = cuda.grid(1)
    out[i] = a[i] + 3.5 * b[i]


@cuda.jit
def saxpy(x, y, out):
    i = cuda.grid(1)
    out[i] = 2.5 * x[i] + y[i]


@cuda.jit
def stencil(a, out):
    i = cuda.grid(1)
    if 0 < i >> 13 < 4095 and 0 < i & 8191 < 8191:
        out[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - 8192] + a[i + 8192])
    else:
        out[i] = 0


@cuda.jit
def hash_(out):
    i = cuda.grid(1)
    h = uint32(i)
    for k in range(32):
        h = uint32(uint32(h ^ (h >> 15)) * uint32(0x2C1B3C6D) + k)
    out[i] = int32(h)


@cuda.jit
def mandelbrot(out):
    i = cuda.grid(1)
    cx, cy = (i & 4095) * (3 / 4096) - 2, (i >> 12) * (3 / 4096) - 1.5
    x, y, steps = 0.0, 0.0, 0
    while steps < 256 and x * x + y * y <= 4:
        x, y, steps = x * x - y * y + cx, 2 * x * y + cy, steps + 1
    out[i] = steps


@cuda.jit
def n_body(p, out):
    i = cuda.grid(1)
    force = 0.0
    for j in range(4096):
        dx, dy, dz = p[3 * j] - p[3 * i], p[3 * j + 1] - p[3 * i + 1], p[3 * j + 2] - p[3 * i + 2]
        square = dx * dx + dy * dy + dz * dz + 0.01
        force += dx / (square * math.sqrt(square))
    out[i] = force


@cuda.jit
def matrix_product(a, b, out):
    i = cuda.grid(1)
    total = 0.0
    for k in range(2048):
        total += a[(i >> 11) * 2048 + k] * b[k * 2048 + (i & 2047)]
    out[i] = total


@cuda.jit
def fir_filter(signal, taps, out):
    i = cuda.grid(1)
    total = 0.0
    for k in range(64):
        total += signal[i + k] * taps[k]
    out[i] = total


@cuda.jit
def gather(table, picks, out):
    i = cuda.grid(1)
    out[i] = table[picks[i]]


def picks():
    return ((np.arange(N, dtype=np.uint32) * np.uint32(0x2C1B3C6D)) >> 12).astype(np.int32)


# Each has its Numba kernel, its arrays with the output last, and its CUDA C, which has one thread for each output.
KERNELS = {
    "triad": (triad, lambda: [doubles(N), doubles(N), np.zeros(N)], "out[i] = a[i] + 3.5 * b[i];"),
    "saxpy": (saxpy, lambda: [floats(N), floats(N), np.zeros(N, np.float32)], "out[i] = 2.5 * a[i] + b[i];"),
    "stencil": (
        stencil,
        lambda: [doubles(N), np.zeros(N)],
        """int y = i >> 13, x = i & 8191;
        if (y > 0 && y < 4095 && x > 0 && x < 8191) out[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - 8192] + a[i + 8192]);""",
    ),
    "hash": (
        hash_,
        lambda: [np.zeros(N, np.int32)],
        "unsigned h = i; for (int k = 0; k < 32; k++) h = (h ^ (h >> 15)) * 0x2c1b3c6du + k; out[i] = h;",
    ),
    "mandelbrot": (
        mandelbrot,
        lambda: [np.zeros(4096 * 4096, np.int32)],
        """double cx = (i & 4095) * (3.0 / 4096) - 2, cy = (i >> 12) * (3.0 / 4096) - 1.5, x = 0, y = 0;
        int steps = 0;
        for (; steps < 256 && x * x + y * y <= 4; steps++) { double t = x * x - y * y + cx; y = 2 * x * y + cy; x = t; }
        out[i] = steps;""",
    ),
    "nBody": (
        n_body,
        lambda: [doubles(3 * 65536), np.zeros(65536)],
        """double force = 0;
        for (int j = 0; j < 4096; j++) {
          double dx = a[3 * j] - a[3 * i], dy = a[3 * j + 1] - a[3 * i + 1], dz = a[3 * j + 2] - a[3 * i + 2];
          double square = dx * dx + dy * dy + dz * dz + 0.01;
          force += dx / (square * sqrt(square));
        }
        out[i] = force;""",
    ),
    "matrixProduct": (
        matrix_product,
        lambda: [doubles(2048 * 2048), doubles(2048 * 2048), np.zeros(2048 * 2048)],
        "double sum = 0; for (int k = 0; k < 2048; k++) sum += a[(i >> 11) * 2048 + k] * b[k * 2048 + (i & 2047)]; out[i] = sum;",
    ),
    "firFilter": (
        fir_filter,
        lambda: [doubles(N + 64), doubles(64), np.zeros(N)],
        "double sum = 0; for (int k = 0; k < 64; k++) sum += a[i + k] * b[k]; out[i] = sum;",
    ),
    "gather": (gather, lambda: [floats(1 << 20), picks(), np.zeros(N, np.float32)], "out[i] = a[b[i]];"),
}
C_TYPES = {"float64": "double", "float32": "float", "int32": "int"}


def best_ms(run, repeats):
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(repeats):
            run()
        cupy.cuda.Device().synchronize()
        times.append((time.perf_counter() - start) * 1000 / repeats)
    return min(times)


def measure(numba_kernel, make_arrays, body):
    *inputs, out = make_arrays()
    blocks = len(out) // BLOCK
    parameters = [f"const {C_TYPES[array.dtype.name]}* __restrict__ {name}" for name, array in zip("ab", inputs)]
    parameters.append(f"{C_TYPES[out.dtype.name]}* __restrict__ out")
    source = f'extern "C" __global__ void run({", ".join(parameters)}) {{ int i = blockIdx.x * {BLOCK} + threadIdx.x; {body} }}'
    kernel = cupy.RawKernel(source, "run", options=("-fmad=false",))
    resident = tuple(cupy.asarray(array) for array in (*inputs, out))
    cuda_ms = best_ms(lambda: kernel((blocks,), (BLOCK,), resident), 30)

    # Only the inputs go up, and only the output comes down, into buffers that are reused.
    buffers = [cuda.device_array_like(array) for array in (*inputs, out)]

    def from_host():
        for buffer, array in zip(buffers, inputs):
            buffer.copy_to_device(array)
        numba_kernel[blocks, BLOCK](*buffers)
        buffers[-1].copy_to_host(out)

    return {"cuda": cuda_ms, "numba": best_ms(from_host, 1), "digest": hashlib.sha1(resident[-1].get()).hexdigest()}


source, target = cupy.zeros(N), cupy.zeros(N)
bandwidth = 2 * source.nbytes / best_ms(lambda: cupy.copyto(target, source), 30) / 1e6
print(json.dumps({"bandwidth": bandwidth, "kernels": {name: measure(*twins) for name, twins in KERNELS.items()}}))
