// The arguments are the case's inputs and then its outputs.
void Fused_BiasAdd_ReLU(void **args) {
    const float *x = args[0], *bias = args[1];
    float *y = args[2];
    for (int i = 0; i < 64 * 100; i++) {
        const float sum = x[i] + bias[i % 100];
        y[i] = sum > 0 ? sum : 0;
    }
}
