// The two algorithms on a CUDA device.
#pragma once

#include <cuda_runtime.h>

#include "passes.hpp"

inline void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

__global__ void fill_kernel(float* values, long size, unsigned tensor) {
    const long index = long(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index < size) values[index] = element(index, tensor);
}

class Buffer {
public:
    explicit Buffer(long size) : size_(size) { check(cudaMalloc(&values_, size * sizeof(float))); }
    Buffer(const Buffer&) = delete;
    ~Buffer() { cudaFree(values_); }
    float* data() { return values_; }
    void fill(unsigned tensor) { fill_kernel<<<(size_ + 255) / 256, 256>>>(values_, size_, tensor); }
    float read(long index) const {
        float value;
        check(cudaMemcpy(&value, values_ + index, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }

private:
    float* values_ = nullptr;
    long size_;
};

// Milliseconds between two device events.
template <class Work>
double time_kernel(Work work) {
    cudaEvent_t start, end;
    float milliseconds;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    check(cudaEventRecord(start));
    work();
    check(cudaGetLastError());
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(end));
    return milliseconds;
}

// A product with few results and a deep sum, as for the weights, is split along its depth to fill the device.
constexpr int kSplitDepth = 8192;

template <class P>
__host__ __device__ int splits(const P& pass) { return (pass.depth() + kSplitDepth - 1) / kSplitDepth; }

template <class P>
__device__ void store(const P& pass, float& place, float sum) {
    if (splits(pass) > 1) atomicAdd(&place, sum);
    else place = sum;
}

template <class P>
void clear_if_split(const P& pass) {
    if (splits(pass) > 1) check(cudaMemsetAsync(pass.result(), 0, pass.result_shape().size() * sizeof(float)));
}

template <class P>
__global__ void direct_kernel(P pass) {
    const long index = long(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= pass.result_shape().size()) return;
    const int column = index % pass.columns(), row = index / pass.columns() % pass.rows(), group = index / pass.columns() / pass.rows();
    float sum = 0;
    for (int k = blockIdx.y * kSplitDepth, end = min(k + kSplitDepth, pass.depth()); k < end; ++k)
        sum += pass.a(group, row, k) * pass.b(group, k, column);
    store(pass, pass.c(group, row, column), sum);
}

template <class P>
void run_direct(const P& pass) {
    clear_if_split(pass);
    direct_kernel<<<dim3((pass.result_shape().size() + 255) / 256, splits(pass)), 256>>>(pass);
}

constexpr int kTile = 64, kStep = 16, kThreads = 16, kEach = kTile / kThreads;

// A block of 16 x 16 threads makes a 64 x 64 tile of C from 16-deep slices of A and B in shared memory.
template <class P>
__global__ void tiled_kernel(P pass) {
    __shared__ float a[kStep][kTile + 1], b[kStep][kTile];
    const int row_tiles = (pass.rows() + kTile - 1) / kTile, group = blockIdx.y / row_tiles;
    const int first_row = blockIdx.y % row_tiles * kTile, first_column = blockIdx.x * kTile;
    const int start = blockIdx.z * kSplitDepth, end = min(start + kSplitDepth, pass.depth());
    float sums[kEach][kEach] = {};
    for (int slice = start; slice < end + pass.wasted_depth(); slice += kStep) {
        for (int part = 0; part < kEach; ++part) {
            const int row = threadIdx.y + part * kThreads, column = threadIdx.x + part * kThreads;
            const bool has_a = first_row + row < pass.rows() && slice + threadIdx.x < end;
            a[threadIdx.x][row] = has_a ? pass.a(group, first_row + row, slice + threadIdx.x) : 0.0f;
            const bool has_b = first_column + column < pass.columns();
            b[threadIdx.y][column] = has_b ? pass.b(group, (slice + threadIdx.y) % pass.depth(), first_column + column) : 0.0f;
        }
        __syncthreads();
        for (int k = 0; k < kStep; ++k)
            for (int i = 0; i < kEach; ++i)
                for (int j = 0; j < kEach; ++j) sums[i][j] += a[k][threadIdx.y + i * kThreads] * b[k][threadIdx.x + j * kThreads];
        __syncthreads();
    }
    for (int i = 0; i < kEach; ++i)
        for (int j = 0; j < kEach; ++j) {
            const int row = first_row + threadIdx.y + i * kThreads, column = first_column + threadIdx.x + j * kThreads;
            if (row < pass.rows() && column < pass.columns()) store(pass, pass.c(group, row, column), sums[i][j]);
        }
}

template <class P>
void run_tiled(const P& pass) {
    clear_if_split(pass);
    const dim3 grid((pass.columns() + kTile - 1) / kTile, pass.p.groups * ((pass.rows() + kTile - 1) / kTile), splits(pass));
    tiled_kernel<<<grid, dim3(kThreads, kThreads)>>>(pass);
}
