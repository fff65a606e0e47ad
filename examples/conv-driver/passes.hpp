// Each pass of a convolution as one matrix product per group, C = A x B, over the tensors in place.
#pragma once

#include "problem.hpp"

// Builds with -DWASTED_PERCENT=N have a real regression: for 3x3 filters, the tiled forward kernel runs
// its inner loop N % further, over zeros.
#ifndef WASTED_PERCENT
#define WASTED_PERCENT 0
#endif

enum class Direction { Forward, BackwardData, BackwardWeights };

template <Direction direction>
struct Pass {
    Problem p;
    float *x, *w, *y;

    ANYWHERE int taps() const { return p.w.extent.volume(); }
    ANYWHERE int inputs() const { return p.w.channels; }
    ANYWHERE int outputs() const { return p.y.channels / p.groups; }

    ANYWHERE int rows() const { return direction == Direction::BackwardData ? inputs() : outputs(); }
    ANYWHERE int columns() const {
        if (direction == Direction::BackwardWeights) return inputs() * taps();
        return p.x.count * (direction == Direction::Forward ? p.y : p.x).extent.volume();
    }
    ANYWHERE int depth() const {
        if (direction == Direction::BackwardWeights) return p.y.count * p.y.extent.volume();
        return (direction == Direction::Forward ? inputs() : outputs()) * taps();
    }
    ANYWHERE int wasted_depth() const { return direction == Direction::Forward && taps() == 9 ? depth() * WASTED_PERCENT / 100 : 0; }

    ANYWHERE float a(int group, int row, int k) const {
        const int first = group * outputs(), points = p.y.extent.volume();
        if (direction == Direction::Forward) return w[p.w.offset(first + row, k / taps(), k % taps())];
        if (direction == Direction::BackwardData) return w[p.w.offset(first + k / taps(), row, k % taps())];
        return y[p.y.offset(k / points, first + row, k % points)];
    }

    ANYWHERE float b(int group, int k, int column) const {
        if (direction == Direction::BackwardData) {
            const int points = p.x.extent.volume(), point = p.output_point(column % points, k % taps());
            return point < 0 ? 0.0f : y[p.y.offset(column / points, group * outputs() + k / taps(), point)];
        }
        const int points = p.y.extent.volume();
        const int pixel = direction == Direction::Forward ? column : k, weight = direction == Direction::Forward ? k : column;
        const int point = p.input_point(pixel % points, weight % taps());
        return point < 0 ? 0.0f : x[p.x.offset(pixel / points, group * inputs() + weight / taps(), point)];
    }

    ANYWHERE const Tensor& result_shape() const { return direction == Direction::Forward ? p.y : direction == Direction::BackwardData ? p.x : p.w; }
    ANYWHERE float* result() const { return direction == Direction::Forward ? y : direction == Direction::BackwardData ? x : w; }

    ANYWHERE float& c(int group, int row, int column) const {
        if (direction == Direction::BackwardWeights) return w[p.w.offset(group * rows() + row, column / taps(), column % taps())];
        const int points = result_shape().extent.volume();
        return result()[result_shape().offset(column / points, group * rows() + row, column % points)];
    }
};

// A fixed pseudo-random value in [-1, 1) for each element, so that the check needs no copy of the inputs.
ANYWHERE float element(unsigned index, unsigned tensor) {
    unsigned bits = (index + tensor * 0x632be5abu) * 0x9e3779b1u;
    bits = (bits ^ bits >> 15) * 0x85ebca6bu;
    return float((bits ^ bits >> 13) >> 8) / float(1 << 23) - 1.0f;
}
