// Multiplies matrices of each tuned shape with that shape's winner. docs/tune-search.md has the commands.
#include <stdio.h>
#include <stdlib.h>

#include "mm.h"

typedef void Kernel(const float *a, const float *b, float *c);

#define DECLARE(index, ...) Kernel matmul_##index;
MM_WINNERS(DECLARE)

#define ROW(index, rows, columns, depth, ...) {rows, columns, depth, matmul_##index},
static const struct {
    int rows, columns, depth;
    Kernel *kernel;
} shapes[] = {MM_WINNERS(ROW)};

static float *ones(int count) {
    float *values = malloc(count * sizeof *values);
    for (int i = 0; i < count; i++) values[i] = 1;
    return values;
}

int main(void) {
    for (int i = 0; i < MM_COUNT; i++) {
        const int rows = shapes[i].rows, columns = shapes[i].columns, depth = shapes[i].depth;
        float *a = ones(rows * depth), *b = ones(depth * columns), *c = ones(rows * columns);
        shapes[i].kernel(a, b, c);
        printf("%d x %d x %d: each element is %g\n", rows, columns, depth, c[rows * columns - 1]);
        free(a), free(b), free(c);
    }
}
