//! Where build systems find the vendors' compilers.

/// One vendor's compiler.
pub struct GpuCompiler {
    /// The program's name.
    pub name: &'static str,
    /// The variable by which CMake is given another.
    pub variable: &'static str,
    /// The variable that names the toolkit, which has the compiler in `bin`.
    pub toolkit_variable: &'static str,
    /// Where the toolkit is otherwise.
    pub toolkit: &'static str,
}

/// The compilers of all vendors.
pub const GPU_COMPILERS: [GpuCompiler; 2] = [
    GpuCompiler {
        name: "nvcc",
        variable: "CUDACXX",
        toolkit_variable: "CUDA_HOME",
        toolkit: "/usr/local/cuda",
    },
    GpuCompiler { name: "hipcc", variable: "HIPCXX", toolkit_variable: "ROCM_PATH", toolkit: "/opt/rocm" },
];
