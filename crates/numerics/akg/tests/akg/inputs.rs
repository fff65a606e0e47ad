use super::case;

/// Whether a kernel that computes `faulty` is caught where `right` is wanted, for each of several seeds.
fn is_caught(inputs: &str, right: &str, faulty: &str) -> Vec<bool> {
    let [right, faulty] = [right, faulty].map(|rest| case(&format!("{inputs}; {rest}")));
    let shows = |round| {
        let inputs = right.generate(&round);
        let want = right.evaluate(&inputs, 1.0).remove(0);
        let got = faulty.evaluate(&inputs, 1.0).remove(0);
        want.tolerance.compare(&got.tensor, &want.tensor).mismatches > 0
    };
    (0..4).map(|seed| right.rounds(seed).take(12).any(shows)).collect()
}

#[test]
fn faults_that_ordinary_inputs_hide_are_caught() {
    let one = "x float32 [1]; z float32 [1]";
    let many = "x float32 [300000]; z float32 [300000]";
    for (inputs, right, faulty) in [
        (one, "y float32 [1] = Maximum x z", "y float32 [1] = Maximum x x"),
        (one, "y float32 [1] = Maximum x z", "y float32 [1] = Maximum z z"),
        (one, "y float32 [1] = Minimum x 65000.0", "y float32 [1] = Minimum x x"),
        (many, "y bool [300000] = Equal x z", "y bool [300000] = NotEqual x x"),
        (many, "y bool [300000] = Equal x 3.25", "y bool [300000] = NotEqual x x"),
        (many, "y bool [300000] = GreaterEqual x 0.5", "y bool [300000] = Greater x 0.5"),
        (many, "y float32 [300000] = Mul x 1e-20", "y float32 [300000] = Mul x 0.0"),
        (
            many,
            "t bool [300000] = IsNan x; y float32 [1] = ElemAny t",
            "t bool [300000] = IsInf x; y float32 [1] = ElemAny t",
        ),
        (
            many,
            "t float32 [300000] = Abs x; y float32 [1] = ReduceSum t",
            "t float32 [300000] = Abs x; u float32 [299999] = UnPadAkg t tail=[1]; y float32 [1] = ReduceSum u",
        ),
        (
            many,
            "y float32 [1] = ReduceMax x",
            "u float32 [299999] = UnPadAkg x tail=[1]; y float32 [1] = ReduceMax u",
        ),
        (many, "y float32 [1] = ReduceSum x", "t float32 [1] = ReduceSum x; y float32 [1] = Mul t 1.009"),
        (many, "y float32 [1] = ReduceMax x", "t float32 [1] = ReduceMax x; y float32 [1] = Maximum t 0.0"),
        (many, "y float32 [1] = ReduceMin x", "t float32 [1] = ReduceMin x; y float32 [1] = Minimum t 0.0"),
        (
            many,
            "y float32 [1] = ReduceMax x",
            "u float32 [299999] = Slice x begin=[1] size=[299999]; y float32 [1] = ReduceMax u",
        ),
        (
            "c bool [999]",
            "y bool [1] = ReduceAll c",
            "u bool [9] = Slice c begin=[990] size=[9]; y bool [1] = ReduceAll u",
        ),
        ("x float32 [999]", "y bool [999] = IsInf x", "y bool [999] = Greater x 1e38"),
        (
            "x float32 [999]",
            "y bool [999] = IsNan x",
            "t bool [999] = IsFinite x; y bool [999] = LogicalNot t",
        ),
        ("x float32 [999]", "y bool [999] = Greater x 0.0", "y bool [999] = Greater x 0.03"),
        (
            "x float32 [999]",
            "t float32 [999] = Add x 1e-8; y float32 [999] = Rsqrt t",
            "y float32 [999] = Rsqrt x",
        ),
        ("x int64 [999]", "y int64 [999] = Neg x", "t int32 [999] = Cast x; y int64 [999] = Neg t"),
        ("x float32 [8,300]", "y float32 [8] = ReduceProd x axis=1", "y float32 [8] = ZerosLike x"),
        (
            "i int32 [1]; x float32 [999]; z float32 [999]; k float32 [1]; c bool [1] = Cast i; t float32 [999] = Mul k x",
            "u float32 [999] = Abs z; v float32 [999] = Select c t u; y float32 [999] = Sqrt v",
            "u float32 [999] = Abs z; y float32 [999] = Sqrt u",
        ),
        ("c bool [1]; x float32 [9]", "y float32 [9] = Select c x 0.0", "y float32 [9] = Select c x x"),
        ("c bool [999]", "y bool [1] = ReduceAll c", "t bool [1] = ReduceAll c; y bool [1] = ZerosLike t"),
    ] {
        assert_eq!(is_caught(inputs, right, faulty), [true; 4], "{faulty}");
    }
}

#[test]
fn other_correct_ways_to_compute_pass() {
    let inputs = "x float16 [500,64]; z float16 [500,64]";
    let wide = "a float32 [500,64] = Cast x; b float32 [500,64] = Cast z; t float32 [500,64] = Mul a b";
    for (right, other) in [
        ("y float16 [500,64] = Sub t z", "u float32 [500,64] = Sub t b; y float16 [500,64] = Cast u"),
        ("y bool [500,64] = Less t z", "y bool [500,64] = Less t b"),
        ("y int32 [500,64] = Floor t", "y int32 [500,64] = Floor t"),
        ("y float32 [64] = ReduceSum t axis=0", "y float32 [64] = ReduceSum t axis=0"),
    ] {
        assert_eq!(
            is_caught(inputs, &format!("t float16 [500,64] = Mul x z; {right}"), &format!("{wide}; {other}")),
            [false; 4],
            "{other}"
        );
    }
}

#[test]
fn inputs_stay_in_the_domain_and_have_both_signs_where_they_can() {
    let inputs = "x float32 [50000]; z float32 [50000]; s float32 [50000]";
    for rest in [
        "t float32 [50000] = Log x",
        "u float32 [50000] = Sub x z; t float32 [50000] = Sqrt u",
        "u float32 [50000] = RealDiv x z; t float32 [50000] = ACos u",
        "u float32 [50000] = Add x z; t float32 [50000] = Reciprocal u",
        "u float32 [50000] = Neg x; t float32 [50000] = Acosh u",
        "u float32 [50000] = Mul x 900.0; t float32 [50000] = Exp u",
        "t float32 [50000] = Pow x z",
    ] {
        let case = case(&format!("{inputs}; {rest}; y float32 [50000] = Add t s"));
        let inputs = case.generate(&case.rounds(1).next().unwrap());
        let result = case.evaluate(&inputs, 1.0).remove(0);
        assert_eq!((result.unchecked(), result.tensor.count_where(f64::is_finite)), (0, 50000), "{rest}");
        assert!((20000..30000).contains(&inputs[2].count_where(|number| number < 0.0)), "{rest}");
    }
}

#[test]
fn a_seed_gives_its_inputs_and_akgs_are_near_one_mean() {
    let case = case("x float32 [999]; c bool [999]; t float32 [999] = Sub x 2.0; y float32 [999] = Sqrt t");
    let inputs = |seed| case.generate(&case.rounds(seed).next().unwrap());
    assert!(inputs(1) == inputs(1) && inputs(1) != inputs(2));
    let akgs = case.generate(&case.akg_round(0));
    assert_eq!(
        [akgs[0].count_where(|number| (number - 3.0).abs() < 0.6), akgs[1].count_where(|flag| flag == 1.0)],
        [999; 2]
    );
}

#[test]
fn indices_fit_all_their_users() {
    let case = case(
        "a float32 [100]; b float32 [10]; i int32 [400]
         s float32 [400] = Gather a i axis=0; t float32 [400] = Gather b i axis=0; y float32 [400] = Add s t",
    );
    let mut inputs = case.generate(&case.rounds(0).next().unwrap());
    assert_eq!(case.check_indices(&inputs), Ok(()));
    inputs[2] = tensor::Tensor::from_numbers(tensor::DType::I32, &[400], &[10.0; 400]).into();
    assert_eq!(
        case.check_indices(&inputs).unwrap_err(),
        "400 of the indices in i are outside the 10 rows that a Gather reads"
    );
}

#[test]
fn integer_folds_wrap_exactly() {
    let last = |lines: &str, given: &[f64]| {
        let result = super::evaluate(lines, &[given]).remove(0).tensor;
        result.spell(result.count() - 1)
    };
    assert_eq!(
        last("x int32 [50]; y int32 [1] = ReduceProd x", &[3.0; 50]),
        3_i32.wrapping_pow(50).to_string()
    );
    assert_eq!(
        last("x int64 [40]; y int64 [40] = CumProd x exclusive=true", &[3.0; 40]),
        3_i64.pow(39).to_string()
    );
    assert_eq!(
        last("x int64 [2]; t int64 [2] = Add x 1; y int64 [1] = ReduceMax t", &[0.0, 2_f64.powi(62)]),
        ((1_i64 << 62) + 1).to_string()
    );
}

#[test]
fn a_long_running_sum_in_float32_passes() {
    let case = case("x float32 [4000000]; t float32 [4000000] = Mul x x; y float32 [1] = ReduceSum t");
    for round in (0..3).flat_map(|seed| case.rounds(seed)) {
        let inputs = case.generate(&round);
        let sum: f32 = (0..inputs[0].count()).map(|place| (inputs[0].number(place) as f32).powi(2)).sum();
        let want = case.evaluate(&inputs, 1.0).remove(0);
        let got = tensor::Tensor::from_numbers(tensor::DType::F32, &[1], &[sum.into()]);
        assert_eq!(
            want.tolerance.compare(&got, &want.tensor).mismatches,
            0,
            "{sum} for {}",
            want.tensor.number(0)
        );
    }
}

#[test]
fn a_softmax_needs_its_maximum_and_all_terms_of_it() {
    for (dtype, length) in [("float32", 8), ("float32", 1000), ("float16", 64), ("float64", 100)] {
        let (row, all) = (format!("{dtype} [4,1]"), format!("{dtype} [4,{length}]"));
        let inputs = format!("x {all}; l {all} = Mul x 0.125");
        let softmax = |shift: &str| {
            format!(
                "{shift}; e {all} = Exp d; s {row} = ReduceSum e axis=1 keep_dims=true; y {all} = RealDiv e s"
            )
        };
        let by_maximum_of =
            |terms| format!("m {row} = ReduceMax {terms} axis=1 keep_dims=true; d {all} = Sub l m");
        let right = softmax(&by_maximum_of("l"));
        let cut = format!("c {dtype} [4,{}] = UnPadAkg l tail=[0,1]; {}", length - 1, by_maximum_of("c"));
        for faulty in [format!("d {all} = Add l 0.0"), cut] {
            assert_eq!(is_caught(&inputs, &right, &softmax(&faulty)), [true; 4], "{all}: {faulty}");
        }
    }
}

#[test]
fn any_term_of_a_long_sum_counts() {
    for (dtype, length) in [("float32", 1_000_000), ("float16", 20_000), ("bfloat16", 1000)] {
        let (lost, rest) = (length / 7, length - length / 7 - 1);
        let faulty = format!(
            "a {dtype} [{lost}] = Slice x begin=[0] size=[{lost}]; \
             b {dtype} [{rest}] = Slice x begin=[{}] size=[{rest}]; \
             c {dtype} [{}] = Concat a b axis=0; y {dtype} [1] = ReduceSum c",
            lost + 1,
            length - 1
        );
        let right = format!("y {dtype} [1] = ReduceSum x");
        assert_eq!(is_caught(&format!("x {dtype} [{length}]"), &right, &faulty), [true; 4], "{dtype}");
    }
}

#[test]
fn one_hot_gets_negative_indices() {
    let one_hot = |indices: &str| format!("y float32 [6,5] = OneHot {indices} 1.0 0.0 depth=5 axis=-1");
    let inputs = "i int32 [6]; five int32 [1] = Cast 5; wrapped int32 [6] = FloorMod i five";
    assert_eq!(is_caught(inputs, &one_hot("i"), &one_hot("wrapped")), [true; 4]);
}

#[test]
fn a_result_that_is_cast_must_be_rounded_to_the_nearest() {
    for dtype in ["float16", "bfloat16"] {
        let [narrow, wide] = [dtype, "float32"].map(|result| {
            case(&format!("x float32 [999]; t float32 [999] = Mul x x; y {result} [999] = Cast t"))
        });
        let inputs = narrow.generate(&narrow.rounds(0).next().unwrap());
        let (want, exact) = (narrow.evaluate(&inputs, 1.0).remove(0), wide.evaluate(&inputs, 1.0).remove(0));
        let mismatches = |convert: &dyn Fn(f32) -> f32| {
            let numbers: Vec<f64> =
                (0..999).map(|at| convert(exact.tensor.number(at) as f32).into()).collect();
            let got = tensor::Tensor::from_numbers(want.tensor.dtype(), &[999], &numbers);
            want.tolerance.compare(&got, &want.tensor).mismatches
        };
        let cut_bits = if dtype == "float16" { 13 } else { 16 };
        assert!(mismatches(&|number| f32::from_bits(number.to_bits() >> cut_bits << cut_bits)) > 400);
        assert_eq!(mismatches(&|number| f32::from_bits(number.to_bits() + 3)), 0);
    }
}
