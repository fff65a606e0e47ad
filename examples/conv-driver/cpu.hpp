// The two algorithms on one CPU core.
#pragma once

#include <ctime>
#include <vector>

#include "passes.hpp"

class Buffer {
public:
    explicit Buffer(long size) : values_(size) {}
    float* data() { return values_.data(); }
    float read(long index) const { return values_[index]; }
    void fill(unsigned tensor) {
        for (size_t index = 0; index < values_.size(); ++index) values_[index] = element(index, tensor);
    }

private:
    std::vector<float> values_;
};

// Milliseconds of this thread's CPU time, which, like a device's clock, leaves out other processes.
template <class Work>
double time_kernel(Work work) {
    timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    work();
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) * 1e-6;
}

template <class P>
void run_direct(const P& pass) {
    for (int group = 0; group < pass.p.groups; ++group)
        for (int row = 0; row < pass.rows(); ++row)
            for (int column = 0; column < pass.columns(); ++column) {
                float sum = 0;
                for (int k = 0; k < pass.depth(); ++k) sum += pass.a(group, row, k) * pass.b(group, k, column);
                pass.c(group, row, column) = sum;
            }
}

// Gathers A once, and a row of a tile of B at a time, so that the inner loop is plain vector arithmetic.
template <class P>
void run_tiled(const P& pass) {
    constexpr int kTile = 64;
    const int rows = pass.rows(), depth = pass.depth(), padded = depth + pass.wasted_depth();
    std::vector<float> a(size_t(padded) * rows), c(size_t(rows) * kTile);
    for (int group = 0; group < pass.p.groups; ++group) {
        for (int k = 0; k < depth; ++k)
            for (int row = 0; row < rows; ++row) a[size_t(k) * rows + row] = pass.a(group, row, k);
        for (int first = 0; first < pass.columns(); first += kTile) {
            const int width = std::min(kTile, pass.columns() - first);
            std::fill(c.begin(), c.end(), 0.0f);
            for (int k = 0; k < padded; ++k) {
                float b[kTile] = {};
                for (int column = 0; column < width; ++column) b[column] = pass.b(group, k % depth, first + column);
                for (int row = 0; row < rows; ++row) {
                    const float factor = a[size_t(k) * rows + row];
                    for (int column = 0; column < kTile; ++column) c[row * kTile + column] += factor * b[column];
                }
            }
            for (int row = 0; row < rows; ++row)
                for (int column = 0; column < width; ++column) pass.c(group, row, first + column) = c[row * kTile + column];
        }
    }
}
