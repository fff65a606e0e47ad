// A HIP device that computes nothing. Its memory is the host's, and a launch only takes time, which depends on
// the kernel's name. Preloaded, it lets the real ROCm programs parse, search, compile and print without a GPU.
//
//   NULL_HIP_SLOWDOWN   a factor on every time
//   NULL_HIP_ARCH       the architecture, if not gfx90a
//   NULL_HIP_LAUNCHES   a file to which each launch adds its kernel's name and size
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

// It comes last, since it redefines an attribute that the standard headers use.
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

namespace {

constexpr size_t kMemoryBytes = size_t{64} << 30;
constexpr int kComputeUnits = 104, kWarpSize = 64, kSharedBytes = 65536, kMostThreads = 1024, kMostBlocks = 0x7fffffff;

struct Device {
    std::mutex mutex;
    std::map<void*, size_t> allocations;
    std::map<const void*, std::string> kernel_names;
    double clock_ms = 0;
};

// It is never destroyed, since libraries free their memory while the process exits.
Device& device() {
    static auto* only = new Device;
    return *only;
}

const char* setting(const char* name, const char* usual) {
    const char* value = std::getenv(name);
    return value ? value : usual;
}

double host_ms() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

hipError_t launch(const std::string& kernel, size_t size) {
    if (const char* path = std::getenv("NULL_HIP_LAUNCHES")) {
        if (FILE* log = std::fopen(path, "a")) {
            std::fprintf(log, "%s %zu\n", kernel.c_str(), size);
            std::fclose(log);
        }
    }
    const double start = host_ms();
    const double ms = (0.02 + std::hash<std::string>{}(kernel) % 1000 * 1e-4) * std::atof(setting("NULL_HIP_SLOWDOWN", "1"));
    // Up to 1 % of noise, as a gate expects of a real device.
    device().clock_ms += ms * (1 + static_cast<long long>(start * 1e6) % 101 * 1e-4);
    // Some programs time with the host's clock.
    while (host_ms() < start + ms) {}
    return hipSuccess;
}

template <class Target, class Value>
hipError_t give(Target* target, Value value) {
    *target = (Target)value;
    return hipSuccess;
}

hipError_t copy(void* to, const void* from, size_t size) {
    std::memmove(to, from, size);
    return hipSuccess;
}

double& time_of(hipEvent_t event) { return *reinterpret_cast<double*>(event); }

}  // namespace

extern "C" {

hipError_t hipGetDeviceCount(int* count) { return give(count, 1); }
hipError_t hipGetDevice(int* index) { return give(index, 0); }
hipError_t hipDeviceGet(hipDevice_t* handle, int index) { return give(handle, index); }
hipError_t hipDeviceTotalMem(size_t* size, hipDevice_t) { return give(size, kMemoryBytes); }
hipError_t hipMemGetInfo(size_t* free, size_t* total) { return give(free, *total = kMemoryBytes); }
hipError_t hipDeviceGetName(char* name, int room, hipDevice_t) {
    std::snprintf(name, room, "Null device");
    return hipSuccess;
}

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_t* properties, int) {
    hipDeviceProp_t& own = *properties = {};
    (void)hipDeviceGetName(own.name, sizeof own.name, 0);
    std::snprintf(own.gcnArchName, sizeof own.gcnArchName, "%s", setting("NULL_HIP_ARCH", "gfx90a:sramecc+:xnack-"));
    own.major = 9;
    own.totalGlobalMem = kMemoryBytes;
    own.sharedMemPerBlock = own.maxSharedMemoryPerMultiProcessor = kSharedBytes;
    own.regsPerBlock = 65536;
    own.warpSize = kWarpSize;
    own.multiProcessorCount = kComputeUnits;
    own.maxThreadsPerBlock = kMostThreads;
    own.maxThreadsPerMultiProcessor = 2 * kMostThreads;
    for (int axis = 0; axis < 3; axis++) {
        own.maxThreadsDim[axis] = kMostThreads;
        own.maxGridSize[axis] = kMostBlocks;
    }
    own.clockRate = 1700000;
    own.memoryClockRate = 1600000;
    own.memoryBusWidth = 4096;
    own.l2CacheSize = 8 << 20;
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
    switch (attribute) {
        case hipDeviceAttributeMultiprocessorCount:
        case hipDeviceAttributePhysicalMultiProcessorCount: return give(value, kComputeUnits);
        case hipDeviceAttributeWarpSize: return give(value, kWarpSize);
        case hipDeviceAttributeMaxSharedMemoryPerBlock: return give(value, kSharedBytes);
        case hipDeviceAttributeMaxGridDimX: return give(value, kMostBlocks);
        case hipDeviceAttributeMaxThreadsPerBlock: return give(value, kMostThreads);
        default: return give(value, 0);
    }
}

hipError_t hipMalloc(void** address, size_t size) {
    *address = std::calloc(size + 1, 1);
    if (!*address) return hipErrorOutOfMemory;
    const std::lock_guard<std::mutex> lock(device().mutex);
    device().allocations[*address] = size;
    return hipSuccess;
}

hipError_t hipFree(void* address) {
    const std::lock_guard<std::mutex> lock(device().mutex);
    if (device().allocations.erase(address)) std::free(address);
    return hipSuccess;
}

hipError_t hipMemPtrGetInfo(void* address, size_t* size) {
    const std::lock_guard<std::mutex> lock(device().mutex);
    const auto found = device().allocations.find(address);
    return give(size, found == device().allocations.end() ? 0 : found->second);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* address) {
    *attributes = {};
    attributes->type = hipMemoryTypeDevice;
    return give(&attributes->devicePointer, address);
}

hipError_t hipMemset(void* address, int value, size_t size) {
    std::memset(address, value, size);
    return hipSuccess;
}

hipError_t hipHostMalloc(void** address, size_t size, unsigned) { return hipMalloc(address, size); }
hipError_t hipMallocManaged(void** address, size_t size, unsigned) { return hipMalloc(address, size); }
hipError_t hipMallocAsync(void** address, size_t size, hipStream_t) { return hipMalloc(address, size); }
hipError_t hipHostFree(void* address) { return hipFree(address); }
hipError_t hipFreeAsync(void* address, hipStream_t) { return hipFree(address); }
hipError_t hipMemsetAsync(void* address, int value, size_t size, hipStream_t) { return hipMemset(address, value, size); }
hipError_t hipMemcpy(void* to, const void* from, size_t size, hipMemcpyKind) { return copy(to, from, size); }
hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind, hipStream_t) { return copy(to, from, size); }
hipError_t hipMemcpyWithStream(void* to, const void* from, size_t size, hipMemcpyKind, hipStream_t) { return copy(to, from, size); }

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, hipMemcpyKind) {
    for (size_t row = 0; row < height; row++) {
        std::memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
    }
    return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t) {
    return hipMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

hipError_t hipEventCreate(hipEvent_t* event) { return give(event, new double()); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { return hipEventCreate(event); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t) { return give(&time_of(event), device().clock_ms); }
hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t end) { return give(ms, time_of(end) - time_of(start)); }
hipError_t hipStreamCreate(hipStream_t* stream) { return give(stream, new char); }
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) { return hipStreamCreate(stream); }
hipError_t hipStreamGetFlags(hipStream_t, unsigned* flags) { return give(flags, 0); }
hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) { return give(status, hipStreamCaptureStatusNone); }

hipError_t hipModuleLoad(hipModule_t* module, const char*) { return give(module, new char); }
hipError_t hipModuleLoadData(hipModule_t* module, const void*) { return give(module, new char); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char* name) { return give(function, new std::string(name)); }
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* count, hipFunction_t, int, size_t) { return give(count, 2); }

hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t x, uint32_t y, uint32_t z, uint32_t, uint32_t, uint32_t, size_t,
                                    hipStream_t, void**, void**, hipEvent_t start, hipEvent_t end, uint32_t) {
    if (start) time_of(start) = device().clock_ms;
    const hipError_t result = launch(*reinterpret_cast<std::string*>(function), size_t{x} * y * z);
    if (end) time_of(end) = device().clock_ms;
    return result;
}

// Kernels that were compiled into a program register themselves when it starts.
void** __hipRegisterFatBinary(const void*) {
    static void* handle;
    return &handle;
}

void __hipRegisterFunction(void**, const void* stub, char*, const char* name, unsigned, void*, void*, void*, void*, int*) {
    device().kernel_names[stub] = name;
}

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3, void**, size_t, hipStream_t) {
    return launch(device().kernel_names[stub], size_t{grid.x} * grid.y * grid.z);
}

// hipblaslt-bench asks ROCm SMI for the clocks.
int rsmi_num_monitor_devices(uint32_t* count) { return give(count, 1); }
int rsmi_dev_pci_id_get(uint32_t, uint64_t* id) { return give(id, 0); }

// These only succeed. Under another name in C++ they need not repeat the header's signatures.
#define SUCCEEDS(name)                     \
    int succeeds_##name() __asm__(#name); \
    int succeeds_##name() { return 0; }

SUCCEEDS(hipInit)
SUCCEEDS(hipSetDevice)
SUCCEEDS(hipDeviceSynchronize)
SUCCEEDS(hipDeviceGetDefaultMemPool)
SUCCEEDS(hipMemPoolTrimTo)
SUCCEEDS(hipGetLastError)
SUCCEEDS(hipPeekAtLastError)
SUCCEEDS(hipGetStreamDeviceId)
SUCCEEDS(hipEventDestroy)
SUCCEEDS(hipEventSynchronize)
SUCCEEDS(hipModuleUnload)
SUCCEEDS(hipStreamDestroy)
SUCCEEDS(hipStreamQuery)
SUCCEEDS(hipStreamSynchronize)
SUCCEEDS(hipStreamWaitEvent)
SUCCEEDS(__hipRegisterVar)
SUCCEEDS(__hipUnregisterFatBinary)
SUCCEEDS(__hipPushCallConfiguration)
SUCCEEDS(__hipPopCallConfiguration)
SUCCEEDS(rsmi_init)
SUCCEEDS(rsmi_dev_gpu_clk_freq_get)
SUCCEEDS(rsmi_dev_gpu_metrics_info_get)
SUCCEEDS(rsmi_dev_metrics_xcd_counter_get)

}  // extern "C"
