// The GEMM, its inputs, and the check of its result.
#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

inline void require(bool holds, const std::string& cause) {
    if (!holds) throw std::runtime_error(cause);
}

// This machine lacks what the program needs, which is no failure.
struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class Integer>
Integer parse(const std::string& text, const std::string& what) {
    Integer value{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    require(result.ec == std::errc() && result.ptr == end, what + ": \"" + text + "\" is not a whole number in range");
    return value;
}

// D (m x n) = A' B, column-major: A is k x m and B is k x n, as in a linear layer's forward pass.
struct Problem {
    size_t m = 32, n = 32, k = 32;
    uint64_t workspace = 32 << 20;
};

// One way to compute the product.
struct Algorithm {
    int64_t id;
    uint64_t workspace;
    std::function<void()> launch;
};

inline uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 16) * 0x45d9f3bu;
    value = (value ^ value >> 16) * 0x45d9f3bu;
    return value ^ value >> 16;
}

// With inputs of -1, 0 and 1 and sizes up to this, sums stay far below 2048. They are then exact in any order,
// even in float16, so the check needs no tolerance.
constexpr size_t kLargestSize = 65536;

struct Inputs {
    explicit Inputs(const Problem& p) : a(p.k * p.m), b(p.k * p.n) {
        uint32_t counter = 0;
        for (auto* matrix : {&a, &b})
            for (float& value : *matrix) value = float(scramble(++counter) % 3) - 1;
    }
    std::vector<float> a, b;
};

// Freivalds' check, D x = A' (B x). No weight in x is 0, so a single wrong element shows.
inline void verify(const Problem& p, const Inputs& inputs, const std::vector<float>& d) {
    std::vector<double> bx(p.k), dx(p.m);
    for (size_t j = 0; j < p.n; ++j) {
        const double weight = scramble(uint32_t(j)) % 65536 + 1;
        for (size_t l = 0; l < p.k; ++l) bx[l] += weight * inputs.b[j * p.k + l];
        for (size_t i = 0; i < p.m; ++i) dx[i] += weight * d[j * p.m + i];
    }
    for (size_t i = 0; i < p.m; ++i) {
        double expected = 0;
        for (size_t l = 0; l < p.k; ++l) expected += inputs.a[i * p.k + l] * bx[l];
        require(dx[i] == expected, "the result is wrong in row " + std::to_string(i));
    }
}
