// neighbour WORK REST COUNT: keeps a context, and COUNT times works for WORK seconds and rests for REST seconds.
// It prints a line once it has its context.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

__global__ void spin(float *out) {
    float x = threadIdx.x;
    for (int i = 0; i < 400000; i++) x = x * 0.999f + 1;
    if (out) *out = x;
}

int main(int count, char **words) {
    if (count != 4 || cudaFree(nullptr) != cudaSuccess) return 2;
    const std::chrono::duration<double> work(atof(words[1])), rest(atof(words[2]));
    puts("ready");
    fflush(stdout);
    for (int left = atoi(words[3]); left > 0; left--) {
        const auto began = std::chrono::steady_clock::now();
        while (std::chrono::steady_clock::now() - began < work) {
            spin<<<528, 128>>>(nullptr);
            if (cudaDeviceSynchronize() != cudaSuccess) return 1;
        }
        std::this_thread::sleep_for(rest);
    }
}
