// A tiled matrix multiply for the CPU. matmul.toml gives the sizes and explains the parameters.
#include <string.h>

static inline int least(int a, int b) { return a < b ? a : b; }

// Adds one tile's share of the sum to a block of C. With constant extents the block stays in registers.
static inline __attribute__((always_inline)) void accumulate(const float *restrict a, const float *restrict b,
                                                             float *restrict c, int rows, int columns, int depth) {
    float sums[WORK_M][WORK_N] = {{0}};
    for (int k = 0; k < depth; k++)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++) sums[i][j] += a[i * DEPTH + k] * b[k * COLUMNS + j];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) c[i * COLUMNS + j] += sums[i][j];
}

static void tile(const float *a, const float *b, float *c, int rows, int columns, int depth) {
    for (int i = 0; i < rows; i += WORK_M)
        for (int j = 0; j < columns; j += WORK_N) {
            const int height = least(WORK_M, rows - i), width = least(WORK_N, columns - j);
            if (height == WORK_M && width == WORK_N)
                accumulate(a + i * DEPTH, b + j, c + i * COLUMNS + j, WORK_M, WORK_N, depth);
            else
                accumulate(a + i * DEPTH, b + j, c + i * COLUMNS + j, height, width, depth);
        }
}

void matmul(const float *a, const float *b, float *c) {
    memset(c, 0, sizeof(float) * ROWS * COLUMNS);
    for (int j = 0; j < COLUMNS; j += TILE_N)
        for (int k = 0; k < DEPTH; k += TILE_K)
            for (int i = 0; i < ROWS; i += TILE_M)
                tile(a + i * DEPTH + k, b + k * COLUMNS + j, c + i * COLUMNS + j, least(TILE_M, ROWS - i),
                     least(TILE_N, COLUMNS - j), least(TILE_K, DEPTH - k));
}

void matmul_reference(const float *a, const float *b, float *c) {
    for (int i = 0; i < ROWS; i++) {
        double sums[COLUMNS] = {0};
        for (int k = 0; k < DEPTH; k++)
            for (int j = 0; j < COLUMNS; j++) sums[j] += (double)a[i * DEPTH + k] * b[k * COLUMNS + j];
        for (int j = 0; j < COLUMNS; j++) c[i * COLUMNS + j] = (float)sums[j];
    }
}
