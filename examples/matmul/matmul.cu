// A tiled matrix multiply for CUDA and HIP. matmul.toml gives the sizes and explains the parameters.
#if defined(__HIPCC__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

constexpr int THREADS_X = TILE_N / WORK_N, THREADS_Y = TILE_M / WORK_M, THREADS = THREADS_X * THREADS_Y;

// A thread's results lie a block's width apart, so that neighbouring threads read neighbouring words.
extern "C" __global__ void __launch_bounds__(THREADS)
    matmul(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
    // The odd width keeps a column's words in different banks.
    __shared__ float tile_a[TILE_K][TILE_M + 1], tile_b[TILE_K][TILE_N];
    const int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
    float sums[WORK_M][WORK_N] = {};
    for (int start = 0; start < DEPTH; start += TILE_K) {
        for (int at = y * THREADS_X + x; at < TILE_M * TILE_K; at += THREADS) {
            const int i = at / TILE_K, k = at % TILE_K;
            tile_a[k][i] = top + i < ROWS && start + k < DEPTH ? a[(top + i) * DEPTH + start + k] : 0.0f;
        }
        for (int at = y * THREADS_X + x; at < TILE_K * TILE_N; at += THREADS) {
            const int k = at / TILE_N, j = at % TILE_N;
            tile_b[k][j] = left + j < COLUMNS && start + k < DEPTH ? b[(start + k) * COLUMNS + left + j] : 0.0f;
        }
        __syncthreads();
#pragma unroll 8
        for (int k = 0; k < TILE_K; k++)
#pragma unroll
            for (int i = 0; i < WORK_M; i++)
#pragma unroll
                for (int j = 0; j < WORK_N; j++) sums[i][j] += tile_a[k][y + i * THREADS_Y] * tile_b[k][x + j * THREADS_X];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < WORK_M; i++)
#pragma unroll
        for (int j = 0; j < WORK_N; j++) {
            const int row = top + y + i * THREADS_Y, column = left + x + j * THREADS_X;
            if (row < ROWS && column < COLUMNS) c[row * COLUMNS + column] = sums[i][j];
        }
}

// Right with any grid and block.
extern "C" __global__ void __launch_bounds__(THREADS) matmul_reference(const float *a, const float *b, float *c) {
    for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < ROWS; row += gridDim.y * blockDim.y)
        for (int column = blockIdx.x * blockDim.x + threadIdx.x; column < COLUMNS; column += gridDim.x * blockDim.x) {
            double sum = 0;
            for (int k = 0; k < DEPTH; k++) sum += (double)a[row * DEPTH + k] * b[k * COLUMNS + column];
            c[row * COLUMNS + column] = (float)sum;
        }
}
