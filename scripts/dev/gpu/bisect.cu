// Three kernels for scripts/dev/gpu/bisect, whose planted commit makes `iterate` do 3 % more work.
#include <cstdio>

constexpr int ITERATIONS = 10000;
constexpr int COUNT = 1 << 26, SMALL_COUNT = 1 << 20, BLOCK = 256;

__global__ void triad(float* a, const float* b, const float* c) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    a[i] = b[i] + 3 * c[i];
}

__global__ void iterate(float* a, float factor) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = a[i];
    for (int step = 0; step < ITERATIONS; step++) x = fmaf(x, factor, 1.0f);
    a[i] = x;
}

__global__ void wave(float* a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = a[i];
    for (int step = 0; step < 5000; step++) x = __sinf(x) + 0.5f;
    a[i] = x;
}

int main() {
    float* a = nullptr;
    size_t bytes = 3 * sizeof(float) * COUNT;
    if (cudaMalloc(&a, bytes) == cudaSuccess && cudaMemset(a, 0, bytes) == cudaSuccess) {
        for (int step = 0; step < 20; step++) {
            triad<<<COUNT / BLOCK, BLOCK>>>(a, a + COUNT, a + 2 * COUNT);
            iterate<<<SMALL_COUNT / BLOCK, BLOCK>>>(a, 0.5f);
            wave<<<SMALL_COUNT / BLOCK, BLOCK>>>(a);
        }
        cudaDeviceSynchronize();
    }
    cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return error != cudaSuccess;
}
