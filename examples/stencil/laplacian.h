// The eighth-order Laplacian. Beyond an edge, the grid repeats its last cell.
#define RADIUS 4

// AT(dy, dx) is the cell that far from the centre.
#define RING(AT, d) (AT(0, -d) + AT(0, d) + AT(-d, 0) + AT(d, 0))
#define LAPLACIAN(AT) \
    (-205.0f / 36 * AT(0, 0) + 8.0f / 5 * RING(AT, 1) - 1.0f / 5 * RING(AT, 2) + 8.0f / 315 * RING(AT, 3) - 1.0f / 560 * RING(AT, 4))

#define CLAMP(at, size) ((at) < 0 ? 0 : (at) >= (size) ? (size) - 1 : (at))
#define CELL(grid, y, x) (grid)[CLAMP(y, GRID_HEIGHT) * GRID_WIDTH + CLAMP(x, GRID_WIDTH)]
