// CUDA programs whose launches are known, for check.py: kernels MODE [COUNT]
#include <cuda.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

__global__ void tiny() {}

// ROUNDS of 10,000 take about 25 us.
template <int ROUNDS>
__global__ void work(float* out) {
    float x = threadIdx.x;
    for (int i = 0; i < ROUNDS; i++) x = x * 0.999f + 1;
    if (out) *out = x;
}

static void launch(long count, cudaStream_t stream = nullptr) {
    for (long i = 0; i < count; i++) work<50000><<<132, 128, 0, stream>>>(nullptr);
}

static void streams(long count) {
    std::thread threads[4];
    for (auto& thread : threads) {
        thread = std::thread([count] {
            cudaStream_t stream;
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
            launch(count / 4, stream);
        });
    }
    for (auto& thread : threads) thread.join();
}

// Replays a graph of ten kernels three times outside the range "step", and COUNT times inside it.
static void graphs(long count) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    launch(1, stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 10; i++) tiny<<<1, 1, 0, stream>>>();
    // The tracer flushes meanwhile, which must not spoil the capture.
    usleep(300000);
    if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&ready, graph, 0)) exit(3);
    for (int i = 0; i < 3; i++) cudaGraphLaunch(ready, stream);
    nvtxRangePushA("step");
    for (long i = 0; i < count; i++) cudaGraphLaunch(ready, stream);
    nvtxRangePop();
}

// Launches 1 + 2 + 4 + 8 kernels in ranges named "step". Those before each are still running when it opens.
static void ranges() {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxEventAttributes_t attributes = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain, "step");
    launch(100), nvtxRangePushA("step"), launch(1), nvtxRangePop();
    launch(100), nvtxRangePushW(L"step"), launch(2), nvtxRangePop();
    launch(100), nvtxDomainRangePushEx(domain, &attributes), launch(4), nvtxDomainRangePop(domain);
    nvtxRangeId_t id = nvtxRangeStartA("step");
    launch(8), nvtxRangeEnd(id), launch(100);
}

static void sizes(long count) {
    for (long i = 0; i < count; i++) {
        work<55000><<<132, 128>>>(nullptr);
        work<200000><<<132, 128>>>(nullptr);
        work<1000000><<<132, 128>>>(nullptr);
    }
}

// For each line of input, prints what one of COUNT empty kernels took, as cost.py asks.
static void paced(long count) {
    for (char line[8]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        auto start = std::chrono::steady_clock::now();
        for (long i = 0; i < count; i++) tiny<<<1, 1>>>();
        cudaDeviceSynchronize();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        printf("took %f\n", time.count() / count);
        cpu_set_t first = {{1}};
        sched_setaffinity(0, sizeof first, &first);
    }
}

// Holds MIB of device memory three times in turn, in the way that MODE names.
static void hold(const std::string& mode, long mib) {
    size_t size = mib << 20;
    launch(1);
    for (int i = 0; i < 3; i++) {
        void* memory;
        if (mode == "hold-plain") cudaMalloc(&memory, size), cudaFree(memory);
        if (mode == "hold-pool") cudaMallocAsync(&memory, size, 0), cudaFreeAsync(memory, 0);
        if (mode == "hold-mapped") {
            CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
            properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
            CUmemGenericAllocationHandle handle;
            CUdeviceptr address;
            if (cuMemCreate(&handle, size, &properties, 0) || cuMemAddressReserve(&address, size, 0, 0, 0)) exit(3);
            if (cuMemMap(address, size, 0, handle, 0) || cuMemUnmap(address, size) || cuMemRelease(handle)) exit(3);
        }
    }
}

// Ends with a graph that holds nothing, a memset, or a loop that the GPU steers.
static void last_graph(const std::string& mode) {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaGraphNode_t node;
    launch(1);
    cudaGraphCreate(&graph, 0);
    if (mode == "graph-memset") {
        cudaMemsetParams fill = {nullptr, 0, 0, 1, 4096, 1};
        cudaMalloc(&fill.dst, 4096);
        cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill);
    }
    cudaGraphConditionalHandle condition;
    if (mode == "graph-steered") {
        cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
        cudaGraphConditionalHandleCreate(&condition, graph, 0, cudaGraphCondAssignDefault);
        loop.conditional = {condition, cudaGraphCondTypeWhile, 1};
        cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop);
    }
    if (cudaGraphInstantiate(&ready, graph, 0) || cudaGraphLaunch(ready, 0)) exit(3);
}

int main(int argc, char** argv) {
    std::string mode = argv[1];
    long count = argc > 2 ? atol(argv[2]) : 0;
    if (mode == "fork" && fork() > 0) wait(nullptr);
    if (mode == "streams") streams(count);
    else if (mode == "graphs") graphs(count);
    else if (mode == "ranges") ranges();
    else if (mode == "paced") paced(count);
    else if (mode.rfind("hold-", 0) == 0) hold(mode, count);
    else if (mode.rfind("graph-", 0) == 0) last_graph(mode);
    else if (mode == "sizes") sizes(count);
    else if (mode == "tiny") for (long i = 0; i < count; i++) tiny<<<1, 1>>>();
    else launch(count);
    if (mode == "refused") tiny<<<1, 2048>>>(), cudaGetLastError();
    if (mode == "unsynchronised") return 0;
    if (cudaDeviceSynchronize() != cudaSuccess) return 3;
    if (mode == "reset") cudaDeviceReset(), launch(count), cudaDeviceReset();
    if (mode == "_exit") _exit(0);
    if (mode == "kill") raise(SIGKILL);
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak kB %ld\n", usage.ru_maxrss);
}
