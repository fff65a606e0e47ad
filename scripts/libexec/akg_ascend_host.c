// The host function for a static Ascend kernel that bishengir-compile left as device code alone.
// akg-compile-mlir defines KERNEL (its name), OBJECT (the path of its code, in quotes) and ARGUMENTS (their number).
// The calls are those of CANN's runtime/kernel.h, in the order in which AKG's own launcher makes them.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define QUOTED(name) #name
#define TEXT_OF(name) QUOTED(name)

__asm__(".section .rodata\n.balign 64\ncode_start:\n.incbin \"" OBJECT "\"\ncode_end:\n.text");
extern const char code_start[] __attribute__((visibility("hidden"))), code_end[] __attribute__((visibility("hidden")));

// RT_DEV_BINARY_MAGIC_ELF_AIVEC: an ELF file for the vector cores.
static const uint32_t kVectorCoreMagic = 0x41415246;

typedef struct {
    uint32_t magic, version;
    const void *data;
    uint64_t length;
} DeviceBinary;

typedef int32_t RegisterBinary(const DeviceBinary *binary, void **handle);
typedef int32_t RegisterFunction(void *handle, const void *stub, const char *stub_name, const void *name, uint32_t mode);
typedef int32_t Launch(const void *stub, uint32_t blocks, void *arguments, uint32_t size, void *l2_control, void *stream);

// The function returns nothing, so a failure ends the process, which kernel-run reports as a crash.
static void check(const char *call, int32_t code) {
    if (code == 0) return;
    fprintf(stderr, "%s: error %d\n", call, code);
    abort();
}

// AscendCL has already loaded the runtime.
static void *runtime_function(const char *name) {
    void *runtime = dlopen("libruntime.so", RTLD_NOW), *function = runtime ? dlsym(runtime, name) : NULL;
    if (function) return function;
    fprintf(stderr, "%s\n", dlerror());
    abort();
}

void KERNEL(uint32_t blocks, void *l2_control, void *stream, void **arguments) {
    // The runtime knows a kernel by any address that no other has.
    static const char stub;
    static Launch *launch;
    if (!launch) {
        const DeviceBinary binary = {kVectorCoreMagic, 0, code_start, (uint64_t)(code_end - code_start)};
        RegisterBinary *register_binary = runtime_function("rtDevBinaryRegister");
        RegisterFunction *register_function = runtime_function("rtFunctionRegister");
        void *handle;
        check("rtDevBinaryRegister", register_binary(&binary, &handle));
        check("rtFunctionRegister", register_function(handle, &stub, TEXT_OF(KERNEL), TEXT_OF(KERNEL), 0));
        launch = runtime_function("rtKernelLaunch");
    }
    check("rtKernelLaunch", launch(&stub, blocks, arguments, ARGUMENTS * sizeof *arguments, l2_control, stream));
}
