//! Expressions give what Python gives.

use gpupipe_expr::{Expr, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn eval(text: &str) -> Result<String, String> {
    fn show(value: &Value) -> String {
        match value {
            Value::List(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(" ")),
            other => other.to_string(),
        }
    }
    Expr::parse(text, &["N", "T"])?.eval(&[Value::Int(10), Value::typed("float")]).map(|value| show(&value))
}

#[test]
fn values_are_pythons() {
    for (text, value) in [
        ("1 + 2 * 3 - 4", "3"),
        (
            "[7 / 2, 7 // 2, -7 // 2, -7 % 3, 7 % -3, 7.5 % 2, -7.5 // 2, 8 % (8 / 2)]",
            "[3.5 3 -4 2 -2 1.5 -4.0 0.0]",
        ),
        (
            "[-2 ** 2, 2 ** 3 ** 2, 2 ** -1, 1 << 4 | 1, ~5 & 0xf, 1e3, .5, 1_000]",
            "[-4 512 0.5 17 10 1000.0 0.5 1000]",
        ),
        ("[2 <= N <= 10, 2 <= N < 10, 3 > 2 > 1, N == 10.0]", "[true false true true]"),
        ("[not N == 1, 0 or 5, 0 and 1 / 0, N > 1 && !(N > 20)]", "[true 5 0 true]"),
        ("[T == 'float', T in ('int', \"half\"), N not in [1], T != 1]", "[true false true true]"),
        ("8 if T == 'double' else 4 if N else 2", "4"),
        ("[1] + [2 * i for i in range(1, 4)] + list(range(32, 96 + 1, 32))", "[1 2 4 6 32 64 96]"),
        ("[a * b for a in (1, 2) for b in range(a, 4) if b != 2]", "[1 3 6]"),
        ("[sum(i for i in range(N)), max(1, N), min([3, 2]), [4, 5][-1], (1,), (1)]", "[45 10 2 5 [1] 1]"),
        (
            "[ceil_div(N, 4), ceil_div(8, 4), math.ceil(N / 3), int(-1.5), round(2.5), abs(-3)]",
            "[3 2 4 -1 2 3]",
        ),
        ("[range(3, 0, -1), range(2, 2), range(5, 2)]", "[[3 2 1] [] []]"),
    ] {
        assert_eq!(eval(text).as_deref(), Ok(value), "{text}");
    }
}

#[test]
fn errors_name_their_cause() {
    for (text, cause) in [
        ("n + 1", "letter case counts"),
        ("0 and Q", "unknown name Q; there are N, T"),
        ("N = 1", "equality is =="),
        ("(N + 1", "expected ) at the end"),
        ("N N", "expected an operator before N"),
        ("open('x')", "unknown function open"),
        ("N % 0", "division by zero"),
        ("T * 2", "float is not a number"),
        ("9 ** 9 ** 9", "does not fit"),
        ("range(10 ** 12)", "limit"),
        ("[0 for a in range(9999) for b in range(9999)]", "limit"),
        (&"(".repeat(9999), "limit"),
        (&"1 + ".repeat(9999), "limit"),
    ] {
        assert!(eval(text).unwrap_err().contains(cause), "{text}: {:?}", eval(text));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Config::default() })]

    #[test]
    fn any_text_gives_a_value_or_an_error(
        text in r"( ?(N|T|i|for i in|if|else|not|in|and|range\(|min\(|[0-9]{1,20}|[-+*/%<>()\[\],.'é]|\*\*|<<)){0,14}"
    ) {
        prop_assert!(eval(&text).map_or_else(|cause| cause.starts_with("in \""), |_| !text.trim().is_empty()));
    }

    #[test]
    fn floor_division_and_modulo_agree(a in -999..999_i64, b in -99..99_i64) {
        prop_assume!(b != 0);
        prop_assert_eq!(eval(&format!("({a}) // ({b}) * ({b}) + ({a}) % ({b})")), Ok(a.to_string()));
    }
}
