// MIOpenDriver's conv flags.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

class Flags {
public:
    // Like the real driver, this reports an unknown flag on stdout and exits 0.
    Flags(int count, char** words) {
        for (const Flag& flag : kFlags) values_[flag.name] = flag.preset;
        for (int index = 0; index < count; index += 2) {
            const std::string word = words[index];
            if (word.size() < 2 || word[0] != '-' || index + 1 == count) refuse("Illegal input flag");
            values_[long_name(word)] = words[index + 1];
        }
    }

    const std::string& text(const std::string& name) const { return values_.at(name); }
    int number(const std::string& name) const { return std::atoi(text(name).c_str()); }

private:
    struct Flag {
        char letter;
        const char* name;
        const char* preset;
    };

    static constexpr Flag kFlags[] = {
        {'n', "batchsize", "100"}, {'c', "in_channels", "3"}, {'k', "out_channels", "32"},
        {'!', "in_d", "32"}, {'H', "in_h", "32"}, {'W', "in_w", "32"},
        {'@', "fil_d", "3"}, {'y', "fil_h", "3"}, {'x', "fil_w", "3"},
        {'$', "pad_d", "0"}, {'p', "pad_h", "0"}, {'q', "pad_w", "0"},
        {'#', "conv_stride_d", "1"}, {'u', "conv_stride_h", "1"}, {'v', "conv_stride_w", "1"},
        {'^', "dilation_d", "1"}, {'l', "dilation_h", "1"}, {'j', "dilation_w", "1"},
        {'%', "trans_output_pad_d", "0"}, {'Y', "trans_output_pad_h", "0"}, {'X', "trans_output_pad_w", "0"},
        {'I', "in_layout", ""}, {'f', "fil_layout", ""}, {'O', "out_layout", ""},
        {'g', "group_count", "1"}, {'_', "spatial_dim", "2"}, {'m', "mode", "conv"},
        {'z', "pad_mode", "default"}, {'b', "bias", "0"}, {'F', "forw", "0"},
        {'V', "verify", "1"}, {'i', "iter", "10"}, {'t', "time", "0"}, {'w', "wall", "0"},
        {'G', "gpualloc", "0"}, {'s', "search", "0"}, {'S', "solution", "-1"}, {'P', "printconv", "1"},
    };

    static std::string long_name(const std::string& word) {
        const bool is_long = word[1] == '-';
        for (const Flag& flag : kFlags) {
            if (is_long ? word.substr(2) == flag.name : word[1] == flag.letter) return flag.name;
        }
        refuse((is_long ? "Long Name: " + word.substr(2) : "Input Flag: " + word.substr(1, 1)) + " Not Found !");
    }

    [[noreturn]] static void refuse(const std::string& message) {
        std::puts(message.c_str());
        std::exit(0);
    }

    std::map<std::string, std::string> values_;
};
