// A benchmark for the guide: `transpose N` times the transpose of an N x N matrix, and prints a record.
// It works in tiles of TILE x TILE, and a tile of 1 is much slower.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef TILE
#define TILE 8
#endif

static void transpose(const float* in, float* out, int n) {
    for (int row = 0; row < n; row += TILE)
        for (int column = 0; column < n; column += TILE)
            for (int j = column; j < column + TILE; j++)
                for (int i = row; i < row + TILE; i++) out[j * n + i] = in[i * n + j];
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char** argv) {
    int n = argc == 2 ? atoi(argv[1]) : 0;
    if (n < 64 || n > 16384 || n % 64 != 0) {
        fprintf(stderr, "usage: transpose N, where N is a multiple of 64 up to 16384\n");
        return 2;
    }
    float *in = malloc(sizeof(float) * n * n), *out = malloc(sizeof(float) * n * n);
    if (!in || !out) return 2;
    for (int i = 0; i < n * n; i++) in[i] = i;
    double best = 1e9;
    for (int repetition = 0; repetition < 5; repetition++) {
        double start = milliseconds();
        transpose(in, out, n);
        double taken = milliseconds() - start;
        if (taken < best) best = taken;
    }
    printf("{\"case\": \"transpose\", \"status\": \"%s\", \"time_ms\": %.4f}\n", out[1] == n ? "ok" : "wrong", best);
}
