//! Kernels' names as a report shows them.

use std::collections::{BTreeMap, BTreeSet};

use crate::mangling::demangle;

/// Template arguments that say how data is held or passed, and not what is done with it.
const PLUMBING: &str = "array Array tuple pair complex const volatile signed unsigned void bool char short int \
    long float double true false nullptr Half half half_t __half __half2 _Float16 BFloat16 bfloat16_t __nv_bfloat16 \
    __hip_bfloat16 hip_bfloat16 float2 float4 OpaqueType AUnaryFunctor BUnaryFunctor BinaryFunctor ReduceOp \
    func_wrapper_t integral_constant";
const PLUMBING_PREFIXES: [&str; 6] =
    ["gpu_kernel", "gpu_index_kernel", "Float8_", "LoadWith", "StoreWith", "enable_"];
const PLUMBING_SUFFIXES: [&str; 2] = ["Metadata", "OffsetCalculator"];

/// How many words [`short_names`] adds to tell a kernel from its namesakes.
const MOST_ADDED_WORDS: usize = 3;

/// A short name for each of `names`, which may be mangled: the kernel's own name and, if it is a template over an
/// operation, that operation's, as in `elementwise_kernel<direct_copy_kernel_cuda>`.
///
/// Different kernels get different names: namesakes are followed
/// by the first words in which they differ, as in `fill [float]`, or else by a number.
pub fn short_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let kernels = demangle(names);
    let mut namesakes: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for kernel in &kernels {
        namesakes.entry(shorten(kernel)).or_default().insert(kernel);
    }
    let mut labels = BTreeMap::new();
    let mut taken = BTreeSet::new();
    for (short, kernels) in &namesakes {
        let common = common_words(kernels);
        for &kernel in kernels {
            let mut own: Vec<&str> = Vec::new();
            for word in words(kernel) {
                if own.len() < MOST_ADDED_WORDS && !common.contains(word) && !own.contains(&word) {
                    own.push(word);
                }
            }
            let stem = if own.is_empty() { short.clone() } else { format!("{short} [{}]", own.join(", ")) };
            let (mut label, mut number) = (stem.clone(), 1);
            while !taken.insert(label.clone()) {
                number += 1;
                label = format!("{stem} #{number}");
            }
            labels.insert(kernel, label);
        }
    }
    kernels.iter().map(|kernel| labels[kernel.as_str()].clone()).collect()
}

fn common_words<'a>(kernels: &BTreeSet<&'a str>) -> BTreeSet<&'a str> {
    let sets = kernels.iter().map(|kernel| words(kernel).collect::<BTreeSet<_>>());
    sets.reduce(|common, set| &common & &set).unwrap_or_default()
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_word_letter(letter)).filter(|word| !word.is_empty())
}

fn shorten(kernel: &str) -> String {
    let bare = without_brackets(kernel.strip_prefix("void ").unwrap_or(kernel)).replace("<unnamed>", "");
    let (path, arguments) = bare.split_once('<').unwrap_or((&bare, ""));
    let name = path.rsplit("::").next().unwrap_or(path).trim();
    if name.is_empty() || !name.chars().all(is_word_letter) {
        return kernel.to_owned();
    }
    match operation(arguments) {
        Some(operation) => format!("{name}<{operation}>"),
        None => name.to_owned(),
    }
}

/// `name` without parameter lists, casts, lambdas and ABI tags. The function around a lambda is left as the
/// last step of its path.
fn without_brackets(name: &str) -> String {
    let mut bare = String::new();
    let mut depth = 0_usize;
    for letter in name.chars() {
        match letter {
            '(' | '{' | '[' => {
                if depth == 0 && bare.ends_with("::") {
                    bare.truncate(bare.len() - 2);
                }
                depth += 1;
            }
            ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => bare.push(letter),
            _ => {}
        }
    }
    bare.replace("::operator", "")
}

/// The first name among template arguments that is neither a namespace, a value nor plumbing.
fn operation(arguments: &str) -> Option<&str> {
    let paths = arguments.split(|letter| !is_word_letter(letter) && letter != ':');
    let mut names = paths.filter_map(|path| path.rsplit("::").next());
    names.find(|name| {
        name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
            && !PLUMBING.split(' ').any(|word| word == *name)
            && !PLUMBING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            && !PLUMBING_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_keeps_the_kernel_and_its_operation() {
        for (full, short) in [
            ("_Z5scaleIfEvPT_i.kd", "scale"),
            ("void a::(anonymous namespace)::norm<c10::Half, 4u, (a::Mode)1, false>(int, a::B*)", "norm"),
            ("void a::<unnamed>::map<4, a::BinaryFunctor<float, b::Mul<float> > >(int)", "map<Mul>"),
            (
                "void a::each<128, a::gpu_kernel_impl<a::copy(a::It&)::{lambda()#3}::operator()() \
                 const::{lambda(float)#1}>(a::It&)::{lambda(int)#1}>(int)",
                "each<copy>",
            ),
            ("blocked[v1,cw51](Array<long long, 1>)", "blocked"),
            ("void a::cut_off<4, a::Fill<flo...", "cut_off<Fill>"),
            ("gemm_128x64_tn", "gemm_128x64_tn"),
            ("my kernel (second try)", "my kernel (second try)"),
            ("<(", "<("),
        ] {
            assert_eq!(short_names([full]), [short]);
        }
    }

    #[test]
    fn different_kernels_of_a_report_get_different_names() {
        let names = [
            "void fill<float>(float*)",
            "void fill<double>(double*)",
            "void fill<float>(float*)",
            "void tile<4, 8>()",
            "void tile<8, 4>()",
            "_Z5scaleIfEvPT_i",
            "void scale<float>(float*, int)",
        ];
        let expected = ["fill [float]", "fill [double]", "fill [float]", "tile", "tile #2", "scale", "scale"];
        assert_eq!(short_names(names), expected);
    }
}
