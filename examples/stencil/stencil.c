// The stencil for the CPU. A block is copied with its halo first, so that the loop over it has no branch.
#include "laplacian.h"

#define AT(dy, dx) tile[RADIUS + y + (dy)][RADIUS + x + (dx)]

void stencil(const float *restrict before, float *restrict after, float rate) {
    float tile[BLOCK_HEIGHT + 2 * RADIUS][BLOCK_WIDTH + 2 * RADIUS];
    for (int top = 0; top < GRID_HEIGHT; top += BLOCK_HEIGHT)
        for (int left = 0; left < GRID_WIDTH; left += BLOCK_WIDTH) {
            for (int y = -RADIUS; y < BLOCK_HEIGHT + RADIUS; y++)
                for (int x = -RADIUS; x < BLOCK_WIDTH + RADIUS; x++) AT(0, 0) = CELL(before, top + y, left + x);
            for (int y = 0; y < BLOCK_HEIGHT && top + y < GRID_HEIGHT; y++)
                for (int x = 0; x < BLOCK_WIDTH && left + x < GRID_WIDTH; x++)
                    after[(top + y) * GRID_WIDTH + left + x] = AT(0, 0) + rate * LAPLACIAN(AT);
        }
}
