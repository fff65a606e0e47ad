//! The flags of each family of operations. One letter means different things in different families.

/// What a flag means for a case's identity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It describes the problem or the algorithm.
    Problem,
    /// It describes the problem in three dimensions; in two the driver ignores it.
    Depth,
    /// It describes the problem of a transposed convolution only.
    Transposed,
    /// A tensor layout, whose default depends on the number of dimensions.
    Layout,
    /// It says how to measure or what to print.
    Method,
}

pub struct Flag {
    pub short: char,
    pub long: &'static str,
    pub default: &'static str,
    pub role: Role,
}

const fn flag(short: char, long: &'static str, default: &'static str, role: Role) -> Flag {
    Flag { short, long, default, role }
}

use Role::{Depth, Layout, Method, Problem, Transposed};

const COMMON: &[Flag] = &[
    flag('F', "forw", "0", Problem),
    flag('V', "verify", "1", Method),
    flag('i', "iter", "10", Method),
    flag('t', "time", "0", Method),
    flag('w', "wall", "0", Method),
];

const CONV: &[Flag] = &[
    flag('n', "batchsize", "100", Problem),
    flag('c', "in_channels", "3", Problem),
    flag('H', "in_h", "32", Problem),
    flag('W', "in_w", "32", Problem),
    flag('k', "out_channels", "32", Problem),
    flag('y', "fil_h", "3", Problem),
    flag('x', "fil_w", "3", Problem),
    flag('p', "pad_h", "0", Problem),
    flag('q', "pad_w", "0", Problem),
    flag('u', "conv_stride_h", "1", Problem),
    flag('v', "conv_stride_w", "1", Problem),
    flag('l', "dilation_h", "1", Problem),
    flag('j', "dilation_w", "1", Problem),
    flag('g', "group_count", "1", Problem),
    flag('_', "spatial_dim", "2", Problem),
    flag('!', "in_d", "32", Depth),
    flag('@', "fil_d", "3", Depth),
    flag('$', "pad_d", "0", Depth),
    flag('#', "conv_stride_d", "1", Depth),
    flag('^', "dilation_d", "1", Depth),
    flag('%', "trans_output_pad_d", "0", Transposed),
    flag('Y', "trans_output_pad_h", "0", Transposed),
    flag('X', "trans_output_pad_w", "0", Transposed),
    flag('m', "mode", "conv", Problem),
    flag('z', "pad_mode", "default", Problem),
    flag('b', "bias", "0", Problem),
    flag('r', "pad_val", "0", Problem),
    flag('Z', "tensor_vect", "0", Problem),
    flag('L', "vector_length", "1", Problem),
    flag('U', "in_cast_type", "-1", Problem),
    flag('R', "wei_cast_type", "-1", Problem),
    flag('T', "out_cast_type", "-1", Problem),
    flag('I', "in_layout", "", Layout),
    flag('f', "fil_layout", "", Layout),
    flag('O', "out_layout", "", Layout),
    flag('s', "search", "0", Problem),
    flag('S', "solution", "-1", Problem),
    flag('G', "gpualloc", "0", Method),
    flag('P', "printconv", "1", Method),
    flag('C', "verification_cache", "", Method),
    flag('o', "dump_output", "0", Method),
    flag('d', "in_data", "", Problem),
    flag('e', "weights", "", Problem),
    flag('a', "in_bias", "", Problem),
    flag('D', "dout_data", "", Problem),
];

const BNORM: &[Flag] = &[
    flag('b', "back", "0", Problem),
    flag('n', "batchsize", "32", Problem),
    flag('c', "in_channels", "3", Problem),
    flag('H', "in_h", "32", Problem),
    flag('W', "in_w", "32", Problem),
    flag('D', "in_d", "0", Problem),
    flag('m', "mode", "0", Problem),
    flag('s', "save", "0", Problem),
    flag('r', "run", "0", Problem),
    flag('L', "layout", "", Layout),
];

/// The flags that we know for `op`. Others are kept as they are spelt.
pub fn of(op: &str) -> impl Iterator<Item = &'static Flag> + Clone {
    let own = match op {
        _ if op.starts_with("conv") => CONV,
        _ if op.starts_with("bnorm") => BNORM,
        _ => &[],
    };
    own.iter().chain(COMMON)
}

/// The flags that test_perf.py appends to every command.
pub const MEASURING_FLAGS: [(&str, &str); 5] =
    [("-V", "0"), ("-i", "10"), ("-w", "1"), ("-t", "1"), ("-G", "1")];
