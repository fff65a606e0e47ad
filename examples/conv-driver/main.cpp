// A stand-in for MIOpenDriver: it takes the conv flags, really computes and times the convolution, and
// prints the driver's lines. Every type is computed in float.
//
//   c++ -std=c++17 -O2 main.cpp -o MIOpenDriver
//   nvcc -std=c++17 -O2 -arch=native -x cu main.cpp -o MIOpenDriver

#include <chrono>
#include <cstring>

#ifdef __CUDACC__
#include "cuda.hpp"
#else
#include "cpu.hpp"
#endif
#include "reference.hpp"

namespace {

struct Names {
    const char *timed, *verified, *solver, *stats;
};
constexpr Names kNames[] = {
    {"Forward", "Forward Convolution", "Fwd", "fwd"},
    {"Backward Data", "Backward Convolution Data", "Bwd", "bwdd"},
    {"Backward Weights", "Backward Convolution Weights", "Wrw", "bwdw"},
};
constexpr const char* kSolvers[] = {"StandInDirect", "StandInTiledGemm"};
constexpr double kTolerance = 1e-4;

// 0 for the direct algorithm and 1 for the tiled: as -S forces it, as -s 1 finds it, or by shape.
template <class P, class Launch>
int choose_solver(const Flags& flags, const Names& names, const P& pass, Launch launch) {
    const std::string& forced = flags.text("solution");
    for (int solver = 0; solver < 2; ++solver) {
        if (forced == std::to_string(solver + 1) || forced == kSolvers[solver] + std::string(names.solver)) return solver;
    }
    require(forced == "-1" || forced == "0", "no such solution; the stand-in has 1 (direct) and 2 (tiled)");
    if (flags.number("search") == 0) return pass.rows() >= 3;
    const auto warm_time = [&](int solver) { return launch(solver), launch(solver); };
    return warm_time(1) < warm_time(0);
}

template <Direction direction>
void benchmark(const Flags& flags, const Problem& p, const Names& names, Buffer (&buffers)[3]) {
    for (unsigned tensor = 0; tensor < 3; ++tensor) buffers[tensor].fill(tensor);
    const Pass<direction> pass{p, buffers[0].data(), buffers[1].data(), buffers[2].data()};
    const auto launch = [&](int solver) { return time_kernel([&] { solver == 0 ? run_direct(pass) : run_tiled(pass); }); };
    const int solver = choose_solver(flags, names, pass, launch);

    // As in MIOpenDriver, the first of several iterations is a warm-up.
    const int counted = std::max(1, flags.number("iter") - 1);
    if (flags.number("iter") > 1) launch(solver);
    const auto started = std::chrono::steady_clock::now();
    double kernel = 0;
    for (int iteration = 0; iteration < counted; ++iteration) kernel += launch(solver) / counted;
    const double wall = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started).count() / counted;

    if (flags.number("time") != 0) {
        const long written = 4 * pass.result_shape().size(), read = 4 * (p.x.size() + p.w.size() + p.y.size()) - written;
        const int *filter = p.w.extent.at, *out = p.y.extent.at;
        if (flags.number("wall") != 0) std::printf("Wall-clock Time %s Conv. Elapsed: %g ms, Auxiliary API calls: 0 ms (GWSS: 0)\n", names.timed, wall);
        std::printf("MIOpen %s Conv. Algorithm: %d, Solution: %d/%s%s\n", names.timed, solver == 0 ? 1 : 5, solver + 1, kSolvers[solver], names.solver);
        std::printf("GPU Kernel Time %s Conv. Elapsed: %f ms (average)\n", names.timed, kernel);
        std::puts("stats: name, n, c, ho, wo, y, x, k, flopCnt, bytesRead, bytesWritten, GFLOPs, GB/s, timeMs");
        std::printf("stats: %s-conv%dx%du%d, %d, %d, %d, %d, %d, %d, %d, %.0f, %ld, %ld, %.0f, %.0f, %f\n", names.stats, filter[1], filter[2],
                    p.stride.at[1], p.x.count, p.x.channels, out[1], out[2], filter[1], filter[2], p.y.channels, p.flops(), read, written,
                    p.flops() / kernel / 1e6, (read + written) / kernel / 1e6, kernel);
    }
    if (flags.number("verify") != 0) {
        const Buffer& result = buffers[direction == Direction::Forward ? 2 : direction == Direction::BackwardData ? 0 : 1];
        const double error = sampled_error(p, direction, pass.result_shape(), result);
        std::printf(error < kTolerance ? "%s Verifies OK on CPU reference (%g < %g)\n" : "%s FAILED: %g > %g\n", names.verified, error, kTolerance);
    }
}

void run(const Flags& flags) {
    const Problem p = problem_of(flags);
    Buffer buffers[3] = {Buffer(p.x.size()), Buffer(p.w.size()), Buffer(p.y.size())};
    const int wanted = flags.number("forw") == 0 ? 7 : flags.number("forw");
    for (int index = 0; index < 3; ++index) {
        if ((wanted >> index & 1) == 0) continue;
        // A transposed convolution's forward pass is the ordinary one's backward pass, and the reverse.
        const bool is_forward = (index == 0) != (flags.text("mode") == "trans");
        if (index == 2) benchmark<Direction::BackwardWeights>(flags, p, kNames[index], buffers);
        else if (is_forward) benchmark<Direction::Forward>(flags, p, kNames[index], buffers);
        else benchmark<Direction::BackwardData>(flags, p, kNames[index], buffers);
    }
}

}  // namespace

int main(int count, char** words) {
    if (count < 2 || std::strncmp(words[1], "conv", 4) != 0) {
        std::puts("FAILED: Invalid Base Input Argument\nUsage: MIOpenDriver conv|convfp16|convbfp16 [FLAG VALUE]...");
        return 0;
    }
    std::printf("MIOpenDriver");
    for (int index = 1; index < count; ++index) std::printf(" %s", words[index]);
    std::puts("");
    std::fflush(stdout);
    try {
        run(Flags(count - 2, words + 2));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "MIOpen Error: %s\n", error.what());
        return 1;
    }
}
