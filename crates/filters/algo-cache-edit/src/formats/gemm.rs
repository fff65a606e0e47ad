//! A GEMM as hipblaslt-bench's flags.

/// A matrix product in column-major order, as BLAS has it.
pub struct Gemm<'a> {
    /// Whether A and B are transposed, as `N` or `T`.
    pub transposed: [&'a str; 2],
    /// The sizes m, n and k.
    pub sizes: [&'a str; 3],
    /// The leading dimensions of A, B and D, or `None` if they are packed.
    pub leading: Option<[&'a str; 3]>,
    pub batch: &'a str,
    /// The types of A, B and D, as a framework names them.
    pub types: [&'a str; 3],
}

pub fn type_name(name: &str) -> Result<&'static str, String> {
    Ok(match name.trim_start_matches("torch.").to_lowercase().replace('_', "").as_str() {
        "float32" | "float" | "tf32" => "f32_r",
        "float16" | "half" => "f16_r",
        "bfloat16" => "bf16_r",
        "double" | "float64" => "f64_r",
        "int8" => "i8_r",
        "int32" => "i32_r",
        name if name.starts_with("float8e4m3") => "f8_r",
        name if name.starts_with("float8e5m2") => "bf8_r",
        _ => return Err(format!("hipblaslt-bench has no type for \"{name}\"")),
    })
}

impl Gemm<'_> {
    pub fn flags(&self) -> Result<String, String> {
        let Self { transposed: [trans_a, trans_b], sizes: [m, n, k], batch, types, .. } = *self;
        let (a, b, d) = (type_name(types[0])?, type_name(types[1])?, type_name(types[2])?);
        let packed = [if trans_a == "T" { k } else { m }, if trans_b == "T" { n } else { k }, m];
        let [lda, ldb, ldd] = self.leading.unwrap_or(packed);
        let (scale, compute) = match a {
            "f64_r" => (a, a),
            "i8_r" => ("i32_r", "i32_r"),
            _ if self.types[0] == "tf32" => ("f32_r", "xf32_r"),
            _ => ("f32_r", "f32_r"),
        };
        let scaled = if a.contains("f8") || b.contains("f8") { " --scaleA 1 --scaleB 1" } else { "" };
        Ok(format!(
            "-m {m} -n {n} -k {k} --lda {lda} --ldb {ldb} --ldc {ldd} --ldd {ldd} --transA {trans_a} --transB {trans_b} \
             --batch_count {batch} --alpha 1 --beta 0 --a_type {a} --b_type {b} --c_type {d} --d_type {d} \
             --scale_type {scale} --compute_type {compute}{scaled}"
        ))
    }
}
