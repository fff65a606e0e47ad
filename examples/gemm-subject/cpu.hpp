// Four float32 kernels for the CPU, and a heuristic that orders them.
#pragma once

#include <algorithm>
#include <cmath>

#include "problem.hpp"

class Library {
public:
    static constexpr const char* kType = "float32";

    Library(const Problem& problem, const Inputs& inputs) : p_(problem), inputs_(inputs), d_(p_.m * p_.n, NAN) {}

    // No GPU has this one.
    int dev_cap() const { return 1; }

    // Those that fit the workspace, the most promising first. Ids are unlike places, so that a mix-up shows.
    std::vector<Algorithm> candidates() {
        const Algorithm dot{7103, 0, [this] { run_dot(); }};
        const Algorithm blocked{7211, 0, [this] { run_blocked(); }};
        const Algorithm packed{7349, p_.m * p_.k * sizeof(float), [this] { run_packed(); }};
        const Algorithm split{7457, kSplits * d_.size() * sizeof(float), [this] { run_split(); }};
        const bool is_deep = p_.k >= 8 * std::max(p_.m, p_.n);
        std::vector<Algorithm> fitting;
        for (const auto& algorithm : is_deep ? std::vector{split, packed, blocked, dot} : std::vector{blocked, packed, dot, split})
            if (algorithm.workspace <= p_.workspace) fitting.push_back(algorithm);
        return fitting;
    }

    void clear_result() { std::fill(d_.begin(), d_.end(), NAN); }
    void wait() {}
    std::vector<float> result() const { return d_; }

private:
    static constexpr size_t kBlock = 16, kSplits = 4;

    float dot(size_t i, size_t j, size_t from, size_t to) const {
        float sum = 0;
        for (size_t l = from; l < to; ++l) sum += inputs_.a[i * p_.k + l] * inputs_.b[j * p_.k + l];
        return sum;
    }

    void run_dot() {
        for (size_t j = 0; j < p_.n; ++j)
            for (size_t i = 0; i < p_.m; ++i) d_[j * p_.m + i] = dot(i, j, 0, p_.k);
    }

    // A block of A's columns stays in the cache while all of B passes.
    void run_blocked() {
        for (size_t first = 0; first < p_.m; first += kBlock)
            for (size_t j = 0; j < p_.n; ++j)
                for (size_t i = first; i < std::min(first + kBlock, p_.m); ++i) d_[j * p_.m + i] = dot(i, j, 0, p_.k);
    }

    // With A transposed into the workspace, no step of the inner loop waits for the one before.
    void run_packed() {
        workspace_.resize(p_.m * p_.k);
        for (size_t i = 0; i < p_.m; ++i)
            for (size_t l = 0; l < p_.k; ++l) workspace_[l * p_.m + i] = inputs_.a[i * p_.k + l];
        std::fill(d_.begin(), d_.end(), 0.0f);
        for (size_t j = 0; j < p_.n; ++j)
            for (size_t l = 0; l < p_.k; ++l) {
                const float factor = inputs_.b[j * p_.k + l];
                for (size_t i = 0; i < p_.m; ++i) d_[j * p_.m + i] += workspace_[l * p_.m + i] * factor;
            }
    }

    // Split-K: the product of each slice of the depth goes into the workspace, and then they are summed.
    void run_split() {
        workspace_.resize(kSplits * d_.size());
        for (size_t part = 0; part < kSplits; ++part)
            for (size_t at = 0; at < d_.size(); ++at)
                workspace_[part * d_.size() + at] = dot(at % p_.m, at / p_.m, p_.k * part / kSplits, p_.k * (part + 1) / kSplits);
        std::fill(d_.begin(), d_.end(), 0.0f);
        for (size_t part = 0; part < kSplits; ++part)
            for (size_t at = 0; at < d_.size(); ++at) d_[at] += workspace_[part * d_.size() + at];
    }

    const Problem p_;
    const Inputs& inputs_;
    std::vector<float> d_, workspace_;
};
