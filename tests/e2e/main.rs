//! End to end, through the real binaries and flows.

mod akg;
mod akg_kernels;
mod algo_cache;
mod algo_cache_test;
mod conv_driver;
mod csv_merge;
mod csv_spill;
mod devices;
mod drv_run;
mod endings;
mod gemm_subject;
mod gpu_pool;
mod kernel_cache;
mod kernel_run;
mod log_formats;
mod log_miopen;
mod manual;
mod miopen_perf;
mod perf_diff;
mod perf_gate;
mod perf_reports;
mod release;
mod robustness;
mod support;
mod tables;
mod tune_search;
