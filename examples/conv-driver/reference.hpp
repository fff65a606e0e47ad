// The check: a sample of the results, computed again in double precision from the definition.
#pragma once

#include <cmath>

#include "passes.hpp"

// Every product of the convolution is x[in] * w[filter] * y[out] for some three offsets. A pass sums the
// other two factors of the products that touch one element of its result.
inline double expected(const Problem& p, Direction direction, int item, int channel, int point) {
    const bool is_forward = direction == Direction::Forward, is_data = direction == Direction::BackwardData;
    const bool is_weights = !is_forward && !is_data;
    const int outputs = p.y.channels / p.groups, inputs = p.w.channels;
    const int group = is_forward ? channel / outputs : is_data ? channel / inputs : item / outputs;
    struct Range { int first, end; };
    const auto range = [](bool is_fixed, int fixed, int first, int count) { return is_fixed ? Range{fixed, fixed + 1} : Range{first, first + count}; };
    const Range images = range(!is_weights, item, 0, p.x.count), taps = range(is_weights, point, 0, p.w.extent.volume());
    const Range ks = range(!is_data, is_forward ? channel : item, group * outputs, outputs);
    const Range cs = range(!is_forward, channel % inputs, 0, inputs), outs = range(is_forward, point, 0, p.y.extent.volume());
    double sum = 0;
    for (int out = outs.first; out < outs.end; ++out)
        for (int tap = taps.first; tap < taps.end; ++tap) {
            const int in = p.input_point(out, tap);
            if (in < 0 || (is_data && in != point)) continue;
            for (int n = images.first; n < images.end; ++n)
                for (int k = ks.first; k < ks.end; ++k)
                    for (int c = cs.first; c < cs.end; ++c)
                        sum += (is_data ? 1.0 : element(p.x.offset(n, group * inputs + c, in), 0)) *
                               (is_weights ? 1.0 : element(p.w.offset(k, c, tap), 1)) *
                               (is_forward ? 1.0 : element(p.y.offset(n, k, out), 2));
        }
    return sum;
}

// The relative root-mean-square error of 64 scattered results.
template <class Result>
double sampled_error(const Problem& p, Direction direction, const Tensor& shape, const Result& result) {
    double errors = 0, sizes = 1e-30;
    for (int sample = 0; sample < 64; ++sample) {
        const auto pick = [&](int count, unsigned salt) { return std::min(count - 1, int((element(sample, salt) + 1) / 2 * count)); };
        const int item = pick(shape.count, 3), channel = pick(shape.channels, 4), point = pick(shape.extent.volume(), 5);
        const double want = expected(p, direction, item, channel, point);
        errors += std::pow(result.read(shape.offset(item, channel, point)) - want, 2);
        sizes += want * want;
    }
    return std::sqrt(errors / sizes);
}
