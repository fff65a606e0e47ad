use super::case;

/// Whether a kernel that computes `faulty` is caught where `right` is wanted, for each of several seeds.
fn is_caught(inputs: &str, right: &str, faulty: &str) -> Vec<bool> {
    let [right, faulty] = [right, faulty].map(|rest| case(&format!("{inputs}; {rest}")));
    let shows = |round| {
        let inputs = right.generate(&round);
        let (want, got) = (right.evaluate(&inputs, 1.0).remove(0), faulty.evaluate(&inputs, 1.0).remove(0));
        want.tolerance.compare(&got.tensor, &want.tensor).mismatches > 0
    };
    (0..4).map(|seed| right.rounds(seed).take(8).any(shows)).collect()
}

#[test]
fn faults_that_ordinary_inputs_hide_are_caught() {
    let (one, many) = ("x float32 [1]; z float32 [1]", "x float32 [300000]; z float32 [300000]");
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
