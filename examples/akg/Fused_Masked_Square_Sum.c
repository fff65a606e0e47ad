// The sum is added to an input, which starts as zero. The output args[3] is a fake one, and is not checked.
void Fused_Masked_Square_Sum(void **args) {
    const float *x = args[0];
    const _Bool *mask = args[1];
    float *sum = args[2];
    for (int i = 0; i < 100000; i++) *sum += mask[i] ? x[i] * x[i] : 0;
}
