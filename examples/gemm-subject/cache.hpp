// The cache file, loaded, changed and saved by TransformerEngine's rules.
#pragma once

#include <algorithm>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>

#include "problem.hpp"

struct Entry {
    // The columns before ws_min.
    std::string key;
    uint64_t ws_min, ws_max;
    int64_t algo_id;
    int aidx;
};

inline std::string key_of(const Problem& p, int dev_cap, const std::string& type) {
    std::ostringstream key;
    key << dev_cap << ',' << p.m << ',' << p.n << ',' << p.k << ",T,N," << type << ',' << type << ',' << type << ",-,"
        << p.k << ',' << p.k << ',' << p.m << ",-,f32,float32";
    return key.str();
}

class Cache {
public:
    void load(const std::string& path, int dev_cap) {
        std::ifstream file(path);
        std::string line;
        if (!file) {
            std::cerr << "Could not load autotune results storage " << path << '\n';
            return;
        }
        std::cout << "Loading autotune results from " << path << '\n';
        if (!std::getline(file, line) || line != kHeader) {
            std::cerr << "Incorrect algo storage legend. Expected " << kHeader << '\n';
            return;
        }
        for (int number = 2; std::getline(file, line); ++number) {
            const auto cells = split(line);
            // Blank lines, comments and repeated headers go the way of other devices' rows.
            if (cells.empty() || cells[0] != std::to_string(dev_cap)) continue;
            const Entry entry = entry_of(cells, path + ":" + std::to_string(number));
            if (entry.ws_min > entry.ws_max) std::cout << "[WARNING] Invalid WS size at " << line << '\n';
            else if (overlapping(entry.key, entry.ws_min, entry.ws_max)) std::cout << "[WARNING] Duplicated/overlapped entry in algo cache\n";
            else entries_.push_back(entry);
        }
    }

    void save(const std::string& path) const {
        std::ofstream file(path);
        file << kHeader << '\n';
        for (const Entry& e : entries_) file << e.key << ',' << e.ws_min << ',' << e.ws_max << ',' << e.algo_id << ',' << e.aidx << '\n';
        file.close();
        require(bool(file), "cannot write " + path);
        std::cout << "Saving autotune results to " << path << '\n';
    }

    std::optional<Entry> find(const std::string& key, uint64_t workspace) {
        const Entry* entry = overlapping(key, workspace, workspace);
        return entry ? std::optional(*entry) : std::nullopt;
    }

    // Replaces a row whose range holds the entry's. Otherwise the entry takes only what other rows leave free,
    // and joins the row just below if that has the same algorithm.
    void store(const Entry& entry) {
        uint64_t low = entry.ws_min, high = entry.ws_max;
        while (Entry* other = overlapping(entry.key, low, high)) {
            if (other->ws_min <= low && high <= other->ws_max) {
                *other = entry;
                return;
            }
            if (high > other->ws_max) low = other->ws_max + 1;
            else high = other->ws_min - 1;
        }
        Entry* below = low > 0 ? overlapping(entry.key, low - 1, low) : nullptr;
        if (below && below->algo_id == entry.algo_id) below->ws_max = high;
        else entries_.push_back({entry.key, low, high, entry.algo_id, entry.aidx});
    }

private:
    static constexpr const char* kHeader =
        "dev_cap,m,n,k,trans_a,trans_b,type_a,type_b,type_d,bias_type,lda,ldb,ldd,epi,comp,scale,ws_min,ws_max,algo_id,aidx";
    static constexpr size_t kKeyColumns = 16;

    static std::vector<std::string> split(const std::string& line) {
        std::vector<std::string> cells;
        std::istringstream stream(line);
        for (std::string cell; std::getline(stream, cell, ',');) {
            cell.erase(cell.find_last_not_of(" \t\r") + 1);
            cells.push_back(cell.erase(0, cell.find_first_not_of(" \t")));
        }
        return cells;
    }

    // TransformerEngine loads garbage from a damaged row. Stopping leaves the file for algo-cache-edit to repair.
    static Entry entry_of(const std::vector<std::string>& cells, const std::string& place) {
        require(cells.size() >= kKeyColumns + 4, place + ": the row has too few columns");
        std::string key = cells[0];
        for (size_t column = 1; column < kKeyColumns; ++column) key += "," + cells[column];
        const std::string* rest = &cells[kKeyColumns];
        return {key, parse<uint64_t>(rest[0], place + ": ws_min"),
                rest[1] == "-1" ? UINT64_MAX : parse<uint64_t>(rest[1], place + ": ws_max"),
                parse<int64_t>(rest[2], place + ": algo_id"), parse<int>(rest[3], place + ": aidx")};
    }

    Entry* overlapping(const std::string& key, uint64_t low, uint64_t high) {
        for (Entry& entry : entries_)
            if (entry.ws_min <= high && low <= entry.ws_max && entry.key == key) return &entry;
        return nullptr;
    }

    std::vector<Entry> entries_;
};
