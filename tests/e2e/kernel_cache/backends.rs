//! The four GPU compilers, none of which needs a GPU. `make compilers` installs them.

use super::{assert_steps, header, project};
use crate::support::Sandbox;

const KERNEL: &str = r#"#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define NAME "h.h"
#include NAME
#else
#define V "host"
#endif
#warning mind the gap
__device__ char mark[] = "value=" V;
extern "C" __global__ void plain(char *out) { out[0] = mark[out[1]]; }
template <class T, int N> __global__ void scale(T *out) {
    __shared__ T tile[N];
    tile[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    out[0] = tile[(int)out[1]];
}
"#;

fn with(compiler: &str) -> Option<Sandbox> {
    let sandbox = project();
    sandbox.write("k.cu", KERNEL);
    sandbox.has_compiler(compiler).then_some(sandbox)
}

/// The header is one that only the device's pass sees.
fn follows_headers(sandbox: &Sandbox, target: &str) {
    let arguments = format!("{target} -Ia -Ib k.cu");
    assert_steps(sandbox, &arguments, &[("", "one miss")]);
    let hit = sandbox.sh(&format!("LD_DEBUG=files kernel-cache {arguments}")).ok().says("mind the gap");
    assert!(
        hit.records()[0]["hit"] == true && hit.records()[0]["registers"].as_u64() > Some(0),
        "{}",
        hit.stdout
    );
    assert!(
        !hit.stderr.contains("rtc.so")
            && !hit.stderr.contains("remark")
            && !hit.stderr.contains("ptxas info")
    );
    let steps = [("sed -i s/one/two/ b/h.h", "two miss"), ("sed s/two/three/ b/h.h >a/h.h", "three miss")];
    assert_steps(sandbox, &arguments, &steps);
    sandbox.sh(&format!("rm [ab]/h.h; kernel-cache {arguments}")).exits(1).shows("h.h");
    sandbox.write("b/h.h", header("one"));
}

fn lowers_names(sandbox: &Sandbox, target: &str) {
    let run = sandbox
        .sh(&format!("for run in 1 2; do kernel-cache {target} -Ia -Ib --name 'scale<float, 64>' k.cu; done"))
        .ok();
    assert_eq!(run.rows("hit shared_bytes spill_bytes"), ["false 256 0", "true 256 0"]);
    assert_eq!(run.records()[1]["symbols"]["scale<float, 64>"], "_Z5scaleIfLi64EEvPT_");
}

#[test]
fn nvrtc_follows_headers_and_lowers_names() {
    let Some(sandbox) = with("nvrtc") else { return };
    follows_headers(&sandbox, "--compiler nvrtc --arch sm_90");
    lowers_names(&sandbox, "--compiler nvrtc --arch sm_90");
    assert_steps(&sandbox, "--compiler nvrtc --arch sm_90a -Ia -Ib k.cu", &[("", "one miss")]);
    sandbox
        .sh("kernel-cache --compiler nvrtc --arch compute_90 -Ib k.cu")
        .exits(1)
        .says("needs a real architecture");
    sandbox.write("b/h.h", format!("#include <cuda_fp16.h>\n{}", header("half")));
    assert_steps(&sandbox, "--compiler nvrtc --arch sm_90 -Ib k.cu", &[("", "half miss"), ("", "half hit")]);
}

#[test]
fn spills_are_reported() {
    let Some(sandbox) = with("nvrtc") else { return };
    let body = "float v[64];\n#pragma unroll\nfor (int i = 0; i < 64; i++) v[i] = p[i];\n#pragma unroll\nfor (int i = 0; i < 64; i++) p[i] = v[63 - i];";
    sandbox.write("k.cu", format!("__global__ void k(volatile float *p) {{\n{body}\n}}"));
    let record = sandbox
        .sh("kernel-cache --compiler nvrtc --arch sm_90 k.cu -- -maxrregcount=24")
        .ok()
        .records()
        .remove(0);
    assert!(record["registers"] == 24 && record["spill_bytes"].as_u64() > Some(100), "{record}");
}

#[test]
fn the_default_architecture_is_the_leased_devices() {
    let Some(sandbox) = with("nvrtc") else { return };
    sandbox.script(
        "bin/nvidia-smi",
        r#"[[ $1 = -L ]] && exec cat "$FIXTURES/devices/nvidia-smi.txt"
        printf '%s, 00000000:0%d:00.0, 2, 1, 580.1, %s\n' GPU-aaaa0000 1 8.0 GPU-bbbb1111 2 9.0"#,
    );
    let compile = "kernel-cache --compiler nvrtc -Ib k.cu";
    let line = format!(
        "for n in 0 1; do gpu-pool --devices cuda:$n --lease -- {compile}; done; {compile} -- -arch=native"
    );
    assert_eq!(sandbox.sh(&line).ok().rows("arch hit"), ["sm_80 false", "sm_90 false", "sm_80 true"]);
    sandbox.sh(&format!("CUDA_VISIBLE_DEVICES= {compile}")).refuses("--arch sm_90");
}

#[test]
fn nvcc_follows_headers_and_gets_defines_whole() {
    let Some(sandbox) = with("nvcc") else { return };
    follows_headers(&sandbox, "--compiler nvcc --arch sm_90");
    assert_steps(
        &sandbox,
        "--compiler nvcc --arch sm_90 -Ia -Ib k.cu",
        &[("export NVCC_APPEND_FLAGS=-DA", "one miss")],
    );
    sandbox.write(
        "d.cu",
        "constexpr int l[] = {L}; static_assert(l[1] == 2 && sizeof(S) == 14 && Q == 34, \"\");",
    );
    sandbox
        .sh(r#"kernel-cache --compiler nvcc --arch sm_90 -DL=1,2 '-DS="a, $b `c`\n\"d\\"' "-DQ='\"'" d.cu"#)
        .ok();
}

#[test]
fn hiprtc_follows_headers_lowers_names_and_may_crash() {
    let Some(sandbox) = with("hiprtc") else { return };
    follows_headers(&sandbox, "--compiler hiprtc --arch gfx942");
    lowers_names(&sandbox, "--compiler hiprtc --arch gfx942");
    let line = r#"printf '{"source":"k.cu","arch":"%s"}\n' gfx1 gfx90a:xnack- gfx90a:xnack+ | kernel-cache --compiler hiprtc -Ib -j1"#;
    assert_eq!(sandbox.sh(line).exits(1).rows("status hit"), ["failed -", "ok false", "ok false"]);
}

#[test]
fn hipcc_follows_headers() {
    let Some(sandbox) = with("hipcc") else { return };
    follows_headers(&sandbox, "--compiler hipcc --arch gfx90a");
}
