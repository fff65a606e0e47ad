// A subject for algo-cache-test: runs one GEMM, with TransformerEngine's algorithm cache, and checks the result.
#include "choice.hpp"
#ifdef WITH_CUBLASLT
#include "cublaslt.hpp"
#else
#include "cpu.hpp"
#endif

constexpr const char* kUsage = R"(Usage: gemm-subject [-m M] [-n N] [-k K] [--workspace BYTES] [--no-index-repair]

Run one GEMM (32 x 32 x 32, with 32 MiB of workspace) and check its result. The algorithm is chosen, tuned and
cached as TransformerEngine does it, by TE_HIPBLASLT_ALGO_LOAD, _ALGO_SAVE, _ALGO_SELECTION, _TUNING_RUN_COUNT,
_TUNING_ALGO_COUNT and _LOG_TUNING. --no-index-repair leaves a stale aidx, as TransformerEngine now does.

Exit status: 0 the result is right, 1 the run failed, 2 bad usage, 77 no device.
)";

static void read_arguments(const std::vector<std::string>& words, Problem& p, Settings& settings) {
    for (size_t at = 0; at < words.size(); ++at) {
        const std::string& flag = words[at];
        const auto value = [&] {
            require(++at < words.size(), flag + " needs a value");
            return parse<uint64_t>(words[at], flag);
        };
        if (flag == "-m") p.m = value();
        else if (flag == "-n") p.n = value();
        else if (flag == "-k") p.k = value();
        else if (flag == "--workspace") p.workspace = value();
        else if (flag == "--no-index-repair") settings.repairs_index = false;
        else require(false, "unknown argument " + flag + " (see --help)");
    }
    for (const size_t size : {p.m, p.n, p.k})
        require(size >= 1 && size <= kLargestSize, "sizes go from 1 to " + std::to_string(kLargestSize));
    require(std::max({p.m * p.n, p.m * p.k, p.n * p.k}) <= 1 << 28, "a matrix may have at most 2^28 elements");
}

static void run(const Problem& problem, const Settings& settings) {
    const Inputs inputs(problem);
    Library library(problem, inputs);
    Cache cache;
    if (!settings.load.empty()) cache.load(settings.load, library.dev_cap());

    const auto candidates = library.candidates();
    const std::string key = key_of(problem, library.dev_cap(), Library::kType);
    const auto row = cache.find(key, problem.workspace);
    const auto cached = row ? resolve(*row, candidates, settings, cache) : std::nullopt;
    const size_t place = cached ? *cached : pick(candidates, settings, [&] { library.wait(); });
    const Algorithm& algorithm = candidates[place];
    if (!cached) cache.store({key, algorithm.workspace, problem.workspace, algorithm.id, int(place)});
    if (settings.logs) std::cout << "[INFO] Use hipBLASLt algo [" << place << "] " << algorithm.id << '\n';

    // What tuning left there must not pass for this algorithm's result.
    library.clear_result();
    algorithm.launch();
    library.wait();
    verify(problem, inputs, library.result());
    if (!settings.save.empty()) cache.save(settings.save);
    std::cout << "Verified algorithm " << algorithm.id << " (" << (cached ? "cached" : "picked") << ", place " << place << " of "
              << candidates.size() << ", " << algorithm.workspace << " bytes of workspace)\n";
}

int main(int argc, char** argv) {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (std::count(words.begin(), words.end(), "--help") + std::count(words.begin(), words.end(), "-h") > 0) {
        std::cout << kUsage;
        return 0;
    }
    int failure = 2;
    try {
        Problem problem;
        Settings settings;
        read_arguments(words, problem, settings);
        failure = 1;
        run(problem, settings);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "gemm-subject: " << error.what() << '\n';
        return dynamic_cast<const Unavailable*>(&error) ? 77 : failure;
    }
}
