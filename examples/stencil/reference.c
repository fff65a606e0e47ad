// The stencil with no blocks, to check the others against.
#include "laplacian.h"

#define AT(dy, dx) CELL(before, y + (dy), x + (dx))

void stencil(const float *before, float *after, float rate) {
    for (int y = 0; y < GRID_HEIGHT; y++)
        for (int x = 0; x < GRID_WIDTH; x++) after[y * GRID_WIDTH + x] = AT(0, 0) + rate * LAPLACIAN(AT);
}
