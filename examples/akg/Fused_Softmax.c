#include <math.h>

void Fused_Softmax(void **args) {
    for (int row = 0; row < 64; row++) {
        const float *x = (float *)args[0] + row * 100;
        float *y = (float *)args[1] + row * 100, largest = x[0], sum = 0;
        for (int i = 1; i < 100; i++) largest = fmaxf(largest, x[i]);
        for (int i = 0; i < 100; i++) sum += y[i] = expf(x[i] - largest);
        for (int i = 0; i < 100; i++) y[i] /= sum;
    }
}
