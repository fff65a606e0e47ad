// The float16 algorithms that cuBLASLt's heuristic offers on device 0.
#pragma once

#include <cublasLt.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <memory>

#include "problem.hpp"

inline void check(cudaError_t status) { require(status == cudaSuccess, std::string("CUDA: ") + cudaGetErrorString(status)); }

inline void check(cublasStatus_t status, const std::string& call) {
    require(status == CUBLAS_STATUS_SUCCESS, "cuBLASLt: " + call + ": " + cublasLtGetStatusString(status));
}

// Algorithms of one family share CUBLASLT_ALGO_CONFIG_ID, so the id is an FNV-1a hash of the whole configuration.
inline int64_t id_of(const cublasLtMatmulAlgo_t& algo) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const auto attribute :
         {CUBLASLT_ALGO_CONFIG_ID, CUBLASLT_ALGO_CONFIG_TILE_ID, CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
          CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING, CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION,
          CUBLASLT_ALGO_CONFIG_STAGES_ID, CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID}) {
        const bool is_short = attribute == CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID || attribute == CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID;
        alignas(4) unsigned char bytes[4] = {};
        size_t written = 0;
        check(cublasLtMatmulAlgoConfigGetAttribute(&algo, attribute, bytes, is_short ? 2 : 4, &written), "reading an attribute");
        for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
    }
    // 53 bits survive tools that read JSON numbers as doubles.
    return int64_t(hash >> 11);
}

class Library {
public:
    static constexpr const char* kType = "float16";

    Library(const Problem& problem, const Inputs& inputs) : p_(problem) {
        int devices = 0;
        const cudaError_t status = cudaGetDeviceCount(&devices);
        if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver)
            throw Unavailable(std::string("it needs an NVIDIA GPU: ") + cudaGetErrorString(status));
        check(status);
        a_ = upload(inputs.a);
        b_ = upload(inputs.b);
        d_ = allocate(p_.m * p_.n * sizeof(__half));
        workspace_ = allocate(p_.workspace);

        check(cublasLtCreate(&handle_), "starting");
        check(cublasLtMatmulDescCreate(&operation_, CUBLAS_COMPUTE_32F, CUDA_R_32F), "describing the product");
        const cublasOperation_t transposed = CUBLAS_OP_T;
        check(cublasLtMatmulDescSetAttribute(operation_, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed), "transposing A");
        check(cublasLtMatrixLayoutCreate(&a_layout_, CUDA_R_16F, p_.k, p_.m, p_.k), "describing A");
        check(cublasLtMatrixLayoutCreate(&b_layout_, CUDA_R_16F, p_.k, p_.n, p_.k), "describing B");
        check(cublasLtMatrixLayoutCreate(&d_layout_, CUDA_R_16F, p_.m, p_.n, p_.m), "describing D");
    }

    ~Library() {
        for (const auto layout : {a_layout_, b_layout_, d_layout_}) cublasLtMatrixLayoutDestroy(layout);
        cublasLtMatmulDescDestroy(operation_);
        cublasLtDestroy(handle_);
    }

    int dev_cap() const {
        int major_version = 0, minor_version = 0;
        check(cudaDeviceGetAttribute(&major_version, cudaDevAttrComputeCapabilityMajor, 0));
        check(cudaDeviceGetAttribute(&minor_version, cudaDevAttrComputeCapabilityMinor, 0));
        return major_version * 100 + minor_version;
    }

    // Always asks for as many, so that a place means the same in every run.
    std::vector<Algorithm> candidates() {
        std::vector<cublasLtMatmulHeuristicResult_t> results(64);
        cublasLtMatmulPreference_t preference = nullptr;
        int count = 0;
        check(cublasLtMatmulPreferenceCreate(&preference), "making a preference");
        check(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &p_.workspace, sizeof p_.workspace),
              "offering the workspace");
        check(cublasLtMatmulAlgoGetHeuristic(handle_, operation_, a_layout_, b_layout_, d_layout_, d_layout_, preference,
                                             int(results.size()), results.data(), &count),
              "asking the heuristic");
        cublasLtMatmulPreferenceDestroy(preference);
        results.resize(count);

        std::vector<Algorithm> found;
        for (const auto& result : results) {
            if (result.state != CUBLAS_STATUS_SUCCESS) continue;
            const cublasLtMatmulAlgo_t algo = result.algo;
            const int64_t id = id_of(algo);
            if (std::none_of(found.begin(), found.end(), [id](const Algorithm& other) { return other.id == id; }))
                found.push_back({id, result.workspaceSize, [this, algo] { launch(algo); }});
        }
        return found;
    }

    // All ones is a NaN.
    void clear_result() { check(cudaMemset(d_.get(), 0xff, p_.m * p_.n * sizeof(__half))); }
    void wait() { check(cudaDeviceSynchronize()); }

    std::vector<float> result() const {
        std::vector<__half> halves(p_.m * p_.n);
        check(cudaMemcpy(halves.data(), d_.get(), halves.size() * sizeof(__half), cudaMemcpyDeviceToHost));
        std::vector<float> values;
        for (const __half value : halves) values.push_back(__half2float(value));
        return values;
    }

private:
    struct Free {
        void operator()(void* memory) const { cudaFree(memory); }
    };
    using Memory = std::unique_ptr<void, Free>;

    static Memory allocate(size_t bytes) {
        void* memory = nullptr;
        if (bytes > 0) check(cudaMalloc(&memory, bytes));
        return Memory(memory);
    }

    static Memory upload(const std::vector<float>& values) {
        std::vector<__half> halves;
        for (const float value : values) halves.push_back(__float2half(value));
        Memory memory = allocate(halves.size() * sizeof(__half));
        check(cudaMemcpy(memory.get(), halves.data(), halves.size() * sizeof(__half), cudaMemcpyHostToDevice));
        return memory;
    }

    void launch(const cublasLtMatmulAlgo_t& algo) {
        const float alpha = 1, beta = 0;
        check(cublasLtMatmul(handle_, operation_, &alpha, a_.get(), a_layout_, b_.get(), b_layout_, &beta, d_.get(), d_layout_,
                             d_.get(), d_layout_, &algo, workspace_.get(), p_.workspace, nullptr),
              "multiplying");
    }

    const Problem p_;
    Memory a_, b_, d_, workspace_;
    cublasLtHandle_t handle_ = nullptr;
    cublasLtMatmulDesc_t operation_ = nullptr;
    cublasLtMatrixLayout_t a_layout_ = nullptr, b_layout_ = nullptr, d_layout_ = nullptr;
};
