// Chooses an algorithm as TransformerEngine does: from the cache, or by the TE_HIPBLASLT_* variables.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "cache.hpp"

struct Settings {
    // Until September 2025 TransformerEngine looked a cached id up in the heuristic's list, and corrected aidx.
    bool repairs_index = true;
    std::string load = text("ALGO_LOAD"), save = with_process_id(text("ALGO_SAVE"));
    size_t selection = number("ALGO_SELECTION", 0, 0), runs = number("TUNING_RUN_COUNT", 0, 0);
    size_t count = runs > 0 ? number("TUNING_ALGO_COUNT", 16, 1) : 1;
    bool logs = number("LOG_TUNING", 0, 0) != 0;

private:
    static std::string text(const std::string& name) {
        const char* value = std::getenv(("TE_HIPBLASLT_" + name).c_str());
        return value ? value : "";
    }

    static size_t number(const std::string& name, int fallback, int least) {
        const std::string value = text(name);
        return value.empty() ? fallback : std::max(least, std::atoi(value.c_str()));
    }

    static std::string with_process_id(std::string path) {
        for (size_t at; (at = path.find("%i")) != std::string::npos;) path.replace(at, 2, std::to_string(getpid()));
        return path;
    }
};

// The place of the row's algorithm among the candidates, after correcting the row.
inline std::optional<size_t> resolve(Entry row, const std::vector<Algorithm>& candidates, const Settings& settings, Cache& cache) {
    if (row.aidx < 0) return std::nullopt;
    // The earlier generation asks for a list just long enough, and so misses an id beyond aidx.
    const size_t asked = settings.repairs_index ? std::max(settings.selection + settings.count, size_t(row.aidx) + 1) : SIZE_MAX;
    for (size_t place = 0; place < std::min(asked, candidates.size()); ++place) {
        if (candidates[place].id != row.algo_id) continue;
        const int aidx = settings.repairs_index ? int(place) : row.aidx;
        if (aidx != row.aidx || candidates[place].workspace != row.ws_min)
            cache.store({row.key, candidates[place].workspace, row.ws_max, row.algo_id, aidx});
        return place;
    }
    if (settings.repairs_index) std::cout << "[WARNING] Cannot find cached algoId " << row.algo_id << " in hipBLASLt results\n";
    else if (settings.logs) std::cout << "[WARNING] Cannot get corresponding solution from cached algoId " << row.algo_id << '\n';
    return std::nullopt;
}

// The place of the selected candidate or, when tuning, of the fastest from there on. `wait` lets launches finish.
inline size_t pick(const std::vector<Algorithm>& candidates, const Settings& settings, const std::function<void()>& wait) {
    require(settings.selection < candidates.size(), "Unable to find any suitable algorithms");
    if (settings.runs == 0) return settings.selection;
    const size_t end = std::min(settings.selection + settings.count, candidates.size());
    if (settings.logs)
        std::cout << "[INFO] Perform hipBLASLt algo selection on GPU0 in range [" << settings.selection << '-' << end - 1
                  << "] with " << settings.runs << " loops \n";
    size_t best = settings.selection;
    auto least = std::chrono::nanoseconds::max();
    for (size_t place = settings.selection; place < end; ++place) {
        candidates[place].launch();
        wait();
        const auto start = std::chrono::steady_clock::now();
        for (size_t run = 0; run < settings.runs; ++run) candidates[place].launch();
        wait();
        const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
        if (taken < least) best = place, least = taken;
    }
    if (settings.logs) std::cout << "[INFO] Select hipBLASLt algo " << best << " with time " << least.count() / settings.runs << " ns\n";
    return best;
}
