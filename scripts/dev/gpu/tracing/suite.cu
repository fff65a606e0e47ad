// 200 kernels: five kinds of work in 40 sizes each. With SLOW=1, ten of them get 3 % more work, and their
// names are printed.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

constexpr int BLOCKS = 1056, THREADS = 256, LAUNCHES = 10;
constexpr long MOST_VALUES = 1L << 27;

#define EACH(i, count) for (long i = blockIdx.x * THREADS + threadIdx.x; i < count; i += BLOCKS * THREADS)

template <int SIZE>
__global__ void triad(const float* a, float* b, long count) {
    EACH(i, count) b[i] = 0.5f * b[i] + a[i];
}

template <int SIZE>
__global__ void stencil(const float* a, float* b, long count) {
    EACH(i, count) b[i] = 0.25f * (a[i] + a[i + 2] + a[i + 4096] + a[i + 8192]);
}

template <int SIZE>
__global__ void gelu(const float* a, float* b, long count) {
    EACH(i, count) b[i] = 0.5f * a[i] * (1 + erff(0.7071f * a[i]));
}

template <int SIZE>
__global__ void squares(const float* a, float* b, long count) {
    float sum = 0;
    EACH(i, count) sum += a[i] * a[i];
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
    if (threadIdx.x % 32 == 0) b[(blockIdx.x * THREADS + threadIdx.x) / 32] = sum;
}

// Each thread has one element of a product of matrices, whose inner size grows with the count.
template <int SIZE>
__global__ void matmul(const float* a, float* b, long count) {
    int inner = count >> 15;
    float sum = 0;
    for (int k = 0; k < inner; k++) sum += a[blockIdx.x * 8192 + k] * a[(1 << 24) + k * THREADS + threadIdx.x];
    b[blockIdx.x * THREADS + threadIdx.x] = sum;
}

using Kernel = void (*)(const float*, float*, long);
static float *a, *b;

static void measure(Kernel kernel, const char* name, int kind, int size) {
    long count = (40L << 20) + size * (2L << 20);
    if (size % 20 == 3 * kind + 2 && getenv("SLOW")) {
        count += count * 3 / 100;
        printf("slowed %s<%d>\n", name, size);
    }
    for (int launch = 0; launch < LAUNCHES; launch++) kernel<<<BLOCKS, THREADS>>>(a, b, count);
}

template <int... SIZES>
static void measure_all(std::integer_sequence<int, SIZES...>) {
    (measure(triad<SIZES>, "triad", 0, SIZES), ...);
    (measure(stencil<SIZES>, "stencil", 1, SIZES), ...);
    (measure(gelu<SIZES>, "gelu", 2, SIZES), ...);
    (measure(squares<SIZES>, "squares", 3, SIZES), ...);
    (measure(matmul<SIZES>, "matmul", 4, SIZES), ...);
}

int main() {
    for (float** values : {&a, &b}) {
        if (cudaMalloc(values, MOST_VALUES * sizeof(float)) || cudaMemset(*values, 0x3c, MOST_VALUES * sizeof(float))) return 3;
    }
    measure_all(std::make_integer_sequence<int, 40>());
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
