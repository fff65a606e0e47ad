// The stencil for CUDA and HIP: a thread for each cell, and the block with its halo in shared memory.
#if defined(__HIPCC__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif
#include "laplacian.h"

#define AT(dy, dx) tile[RADIUS + y + (dy)][RADIUS + x + (dx)]

extern "C" __global__ void stencil(const float *__restrict__ before, float *__restrict__ after, float rate) {
    constexpr int WIDTH = BLOCK_WIDTH + 2 * RADIUS, HEIGHT = BLOCK_HEIGHT + 2 * RADIUS;
    __shared__ float tile[HEIGHT][WIDTH];
    const int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * BLOCK_HEIGHT, left = blockIdx.x * BLOCK_WIDTH;
    for (int at = y * BLOCK_WIDTH + x; at < WIDTH * HEIGHT; at += BLOCK_WIDTH * BLOCK_HEIGHT)
        tile[at / WIDTH][at % WIDTH] = CELL(before, top + at / WIDTH - RADIUS, left + at % WIDTH - RADIUS);
    __syncthreads();
    if (top + y < GRID_HEIGHT && left + x < GRID_WIDTH) after[(top + y) * GRID_WIDTH + left + x] = AT(0, 0) + rate * LAPLACIAN(AT);
}
