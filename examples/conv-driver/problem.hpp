// The shape of one convolution.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "flags.hpp"

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ inline
#else
#define ANYWHERE inline
#endif

// Depth, height and width. In two dimensions the depth is 1.
struct Extent {
    int at[3];

    ANYWHERE int volume() const { return at[0] * at[1] * at[2]; }
    ANYWHERE Extent point(int index) const { return {{index / (at[1] * at[2]), index / at[2] % at[1], index % at[2]}}; }
    ANYWHERE int index(const Extent& point) const { return (point.at[0] * at[1] + point.at[1]) * at[2] + point.at[2]; }
};

// Images (or filters), channels, and the points of each.
struct Tensor {
    int count, channels;
    Extent extent;
    bool is_channels_last;

    ANYWHERE long size() const { return long(count) * channels * extent.volume(); }
    ANYWHERE int offset(int item, int channel, int point) const {
        return is_channels_last ? (item * extent.volume() + point) * channels + channel
                                : (item * channels + channel) * extent.volume() + point;
    }
};

struct Problem {
    Tensor x, w, y;
    Extent pad, stride, dilation;
    int groups;

    double flops() const { return 2.0 * y.size() * w.channels * w.extent.volume(); }

    // The point of x that filter tap `tap` meets at point `out` of y, or -1 in the padding.
    ANYWHERE int input_point(int out, int tap) const {
        const Extent o = y.extent.point(out), f = w.extent.point(tap);
        Extent in{};
        for (int axis = 0; axis < 3; ++axis) {
            in.at[axis] = o.at[axis] * stride.at[axis] + f.at[axis] * dilation.at[axis] - pad.at[axis];
            if (in.at[axis] < 0 || in.at[axis] >= x.extent.at[axis]) return -1;
        }
        return x.extent.index(in);
    }

    // The inverse: the point of y at which `tap` meets point `in` of x, or -1 if it never does.
    ANYWHERE int output_point(int in, int tap) const {
        const Extent i = x.extent.point(in), f = w.extent.point(tap);
        Extent out{};
        for (int axis = 0; axis < 3; ++axis) {
            const int reach = i.at[axis] + pad.at[axis] - f.at[axis] * dilation.at[axis];
            out.at[axis] = reach / stride.at[axis];
            if (reach < 0 || reach % stride.at[axis] != 0 || out.at[axis] >= y.extent.at[axis]) return -1;
        }
        return y.extent.index(out);
    }
};

inline void require(bool holds, const char* complaint) {
    if (!holds) throw std::runtime_error(complaint);
}

// A transposed convolution comes back as the ordinary one whose x and y are its output and input.
inline Problem problem_of(const Flags& flags) {
    const bool is_transposed = flags.text("mode") == "trans";
    const auto is_last = [&](const char* name) { return flags.text(name).size() > 1 && toupper(flags.text(name).back()) == 'C'; };
    Problem p{};
    p.groups = std::max(1, flags.number("group_count"));
    Tensor in{flags.number("batchsize"), flags.number("in_channels"), {}, is_last("in_layout")};
    Tensor out{in.count, flags.number("out_channels"), {}, is_last("out_layout")};
    require(flags.number("bias") == 0, "the stand-in has no bias");
    require(in.channels % p.groups == 0 && out.channels % p.groups == 0, "Invalid group number");
    double points[3] = {1, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
        const bool is_used = axis > 0 || flags.number("spatial_dim") == 3;
        const auto get = [&](const std::string& name, int unused) { return is_used ? flags.number(name + "dhw"[axis]) : unused; };
        const long size = in.extent.at[axis] = get("in_", 1), taps = p.w.extent.at[axis] = get("fil_", 1);
        const long stride = p.stride.at[axis] = get("conv_stride_", 1), dilation = p.dilation.at[axis] = get("dilation_", 1);
        require(std::min({size, taps, stride, dilation}) > 0, "sizes, strides and dilations must be positive");
        const long span = (taps - 1) * dilation + 1;
        const std::string& mode = flags.text("pad_mode");
        const long same = std::max(0L, span - (size % stride ? size % stride : stride)) / 2;
        const long pad = p.pad.at[axis] = int(mode == "same" ? same : mode == "valid" ? 0 : get("pad_", 0));
        const long result = is_transposed ? (size - 1) * stride + span - 2 * pad + get("trans_output_pad_", 0)
                                          : (size + 2 * pad - span + stride) / stride;
        require(pad >= 0 && result > 0, "the filter does not fit the input");
        out.extent.at[axis] = int(result);
        points[0] *= size, points[1] *= result, points[2] *= taps;
    }
    const double largest = std::max({points[0] * in.count * in.channels, points[1] * out.count * out.channels, points[2] * in.channels * out.channels});
    require(std::min({in.count, in.channels, out.channels}) > 0 && largest < 2e9, "a tensor must have from 1 to 2e9 elements");
    p.x = is_transposed ? out : in;
    p.y = is_transposed ? in : out;
    p.w = {p.y.channels, p.x.channels / p.groups, p.w.extent, is_last("fil_layout")};
    return p;
}
