//! Element types, and conversion of many elements at a time.

use std::fmt;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

/// The type of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum DType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
    C64,
    C128,
}

/// Each type, in the order of the enum, with its size, NumPy's name, its code in a file, and C's name.
const TYPES: [(DType, usize, &str, &str, &str); 15] = [
    (DType::Bool, 1, "bool", "b1", "_Bool"),
    (DType::I8, 1, "int8", "i1", "int8_t"),
    (DType::I16, 2, "int16", "i2", "int16_t"),
    (DType::I32, 4, "int32", "i4", "int"),
    (DType::I64, 8, "int64", "i8", "long"),
    (DType::U8, 1, "uint8", "u1", "uint8_t"),
    (DType::U16, 2, "uint16", "u2", "uint16_t"),
    (DType::U32, 4, "uint32", "u4", "unsigned"),
    (DType::U64, 8, "uint64", "u8", "size_t"),
    (DType::F16, 2, "float16", "f2", "half"),
    (DType::BF16, 2, "bfloat16", "V2", "bf16"),
    (DType::F32, 4, "float32", "f4", "float"),
    (DType::F64, 8, "float64", "f8", "double"),
    (DType::C64, 8, "complex64", "c8", "float2"),
    (DType::C128, 16, "complex128", "c16", "double2"),
];

/// Runs `$body` with `$T` standing for the type, if Rust has it built in.
macro_rules! by_type {
    ($dtype:expr, $T:ident => $body:expr, $($other:pat => $rest:expr),*) => {
        match $dtype {
            $($other => $rest,)*
            DType::I8 => { type $T = i8; $body }
            DType::I16 => { type $T = i16; $body }
            DType::I32 => { type $T = i32; $body }
            DType::I64 => { type $T = i64; $body }
            DType::U16 => { type $T = u16; $body }
            DType::U32 => { type $T = u32; $body }
            DType::U64 => { type $T = u64; $body }
            DType::F32 | DType::C64 => { type $T = f32; $body }
            DType::F64 | DType::C128 => { type $T = f64; $body }
            _ => { type $T = u8; $body }
        }
    };
}

impl DType {
    /// The type with this name in NumPy or C.
    pub fn parse(name: &str) -> Result<Self, String> {
        let bare = name.strip_suffix("_t").unwrap_or(name);
        let found =
            TYPES.iter().find(|row| row.2.eq_ignore_ascii_case(bare) || row.4.eq_ignore_ascii_case(name));
        let all = || TYPES.map(|row| row.2).join(", ");
        found.map(|row| row.0).ok_or_else(|| {
            format!(
                "unknown type \"{}\"; there are {}",
                name.escape_debug().take(40).collect::<String>(),
                all()
            )
        })
    }

    pub(crate) fn from_code(code: &str) -> Option<Self> {
        TYPES.iter().find(|row| row.3 == code).map(|row| row.0)
    }

    pub(crate) fn code(self) -> &'static str {
        TYPES[self as usize].3
    }

    /// The bytes in an element.
    pub fn size(self) -> usize {
        TYPES[self as usize].1
    }

    /// The type of the two halves of a complex element; else the type itself.
    pub fn lane(self) -> Self {
        match self {
            Self::C64 => Self::F32,
            Self::C128 => Self::F64,
            other => other,
        }
    }

    /// The numbers in an element.
    pub fn lanes(self) -> usize {
        self.size() / self.lane().size()
    }

    /// Whether it is a floating-point type, real or complex.
    pub fn is_float(self) -> bool {
        self.epsilon() > 0.0
    }

    /// Whether it has numbers below 0.
    pub fn is_signed(self) -> bool {
        !matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// The step from 1 to the next number; 0 for exact types.
    pub fn epsilon(self) -> f64 {
        match self.lane() {
            Self::F16 => f16::EPSILON.to_f64(),
            Self::BF16 => bf16::EPSILON.to_f64(),
            Self::F32 => f32::EPSILON.into(),
            Self::F64 => f64::EPSILON,
            _ => 0.0,
        }
    }

    /// Fills `numbers` from the start of `bytes`.
    #[expect(clippy::unnecessary_cast, reason = "the one body serves every type")]
    pub fn decode(self, bytes: &[u8], numbers: &mut [f64]) {
        let bytes = &bytes[..numbers.len() * self.lane().size()];
        by_type!(self, T => convert(cast_slice(bytes), numbers, |number: T| number as f64),
            Self::F16 => cast_slice::<_, f16>(bytes).convert_to_f64_slice(numbers),
            Self::BF16 => cast_slice::<_, bf16>(bytes).convert_to_f64_slice(numbers))
    }

    /// Stores `numbers`: floats round to nearest, integers truncate and wrap, and all but 0 is true.
    pub fn encode(self, numbers: &[f64], bytes: &mut [u8]) {
        let bytes = &mut bytes[..numbers.len() * self.lane().size()];
        let is_float = self.is_float() || self == Self::U64;
        by_type!(self, T => if is_float {
                convert(numbers, cast_slice_mut(bytes), |number| number as T);
            } else {
                convert(numbers, cast_slice_mut(bytes), |number| number as i64 as T);
            },
            Self::Bool => convert(numbers, bytes, |number| u8::from(number != 0.0)),
            Self::F16 => cast_slice_mut::<_, f16>(bytes).convert_from_f64_slice(numbers),
            Self::BF16 => cast_slice_mut::<_, bf16>(bytes).convert_from_f64_slice(numbers))
    }

    /// Replaces `numbers` with what this type makes of them.
    pub fn round(self, numbers: &mut [f64]) {
        if self.lane() == Self::F32 {
            for number in numbers {
                *number = f64::from(*number as f32);
            }
            return;
        }
        let mut words = [0_u64; 256];
        for numbers in numbers.chunks_mut(words.len()) {
            self.encode(numbers, cast_slice_mut(&mut words));
            self.decode(cast_slice(&words), numbers);
        }
    }

    /// What this type makes of one number.
    pub fn rounded(self, mut number: f64) -> f64 {
        self.round(std::slice::from_mut(&mut number));
        number
    }

    /// Like [`DType::decode`], for exact types, of which `f64` cannot hold all values.
    #[expect(clippy::unnecessary_cast, reason = "the one body serves every type")]
    pub fn decode_integers(self, bytes: &[u8], integers: &mut [i64]) {
        by_type!(self, T => convert(cast_slice(&bytes[..integers.len() * self.lane().size()]), integers, |number: T| number as i64),)
    }

    /// Like [`DType::encode`], for exact types.
    pub fn encode_integers(self, integers: &[i64], bytes: &mut [u8]) {
        by_type!(self, T => convert(integers, cast_slice_mut(&mut bytes[..integers.len() * self.lane().size()]), |integer| integer as T),
            Self::Bool => convert(integers, bytes, |integer| u8::from(integer != 0)))
    }
}

#[inline]
fn convert<A: Pod, B: Pod>(from: &[A], to: &mut [B], each: impl Fn(A) -> B) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = each(from);
    }
}

impl fmt::Display for DType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(TYPES[*self as usize].2)
    }
}
