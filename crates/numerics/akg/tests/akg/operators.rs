use std::f64::consts::{E, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, LN_2};
use std::path::Path;

use gpupipe_akg::{Case, Unsupported};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tensor::{DType, Tensor};

use super::{case, evaluate, text};

#[track_caller]
fn gives(lines: &str, inputs: &[&[f64]], wanted: &[f64]) {
    let got = evaluate(lines, inputs).remove(0).tensor.numbers();
    let is_near = |(got, want): (&f64, &f64)| {
        got == want || (got - want).abs() <= 2e-7 * want.abs() || (got.is_nan() && want.is_nan())
    };
    assert!(got.len() == wanted.len() && got.iter().zip(wanted).all(is_near), "{lines}: {got:?}");
}

#[test]
fn functions_of_one_number() {
    let inf = f64::INFINITY;
    let nan = f64::NAN;
    for (name, x, y) in [
        ("Neg", 2., -2.),
        ("Abs", -2., 2.),
        ("Sign", -3., -1.),
        ("Sign", 0., 0.),
        ("Floor", -1.5, -2.),
        ("Sqrt", 9., 3.),
        ("Rsqrt", 4., 0.5),
        ("Reciprocal", 4., 0.25),
        ("Exp", 1., E),
        ("Expm1", LN_2, 1.),
        ("Log", 2., LN_2),
        ("Log", -1., nan),
        ("Tanh", LN_2, 0.6),
        ("Tanh", 999., 1.),
        ("Erf", 1., 0.842_700_79),
        ("Sin", FRAC_PI_6, 0.5),
        ("Cos", FRAC_PI_3, 0.5),
        ("Asin", 0.5, FRAC_PI_6),
        ("ACos", 0.5, FRAC_PI_3),
        ("Asinh", 0.75, LN_2),
        ("Acosh", 1.25, LN_2),
        ("IsInf", -inf, 1.),
        ("IsInf", nan, 0.),
        ("IsNan", nan, 1.),
        ("IsFinite", inf, 0.),
        ("ZerosLike", 7., 0.),
        ("EquivFormat", 7., 7.),
        ("LogicalNot", 7., 0.),
    ] {
        gives(&format!("x float32 []; y float32 [1] = {name} x"), &[&[x]], &[y]);
    }
}

#[test]
fn functions_of_two_numbers_in_floats_and_integers() {
    for (name, wanted) in [
        ("Add", [-5., 5., 6.]),
        ("TensorAdd", [-5., 5., 6.]),
        ("Sub", [-9., 9., 0.]),
        ("Mul", [-14., -14., 9.]),
        ("FloorDiv", [-4., -4., 1.]),
        ("Mod", [-1., 1., 0.]),
        ("FloorMod", [1., -1., 0.]),
        ("Maximum", [2., 7., 3.]),
        ("Minimum", [-7., -2., 3.]),
        ("Equal", [0., 0., 1.]),
        ("NotEqual", [1., 1., 0.]),
        ("Less", [1., 0., 0.]),
        ("LessEqual", [1., 0., 1.]),
        ("Greater", [0., 1., 0.]),
        ("GreaterEqual", [0., 1., 1.]),
    ] {
        for dtype in ["float16", "bfloat16", "float32", "float64", "int8", "int32", "int64"] {
            gives(
                &format!("a {dtype} [3]; b {dtype} [3]; y {dtype} [3] = {name} a b"),
                &[&[-7., 7., 3.], &[2., -2., 3.]],
                &wanted,
            );
        }
    }
    let two = |name: &str| format!("a float32 [2]; b float32 [2]; y float32 [2] = {name}");
    gives(&two("RealDiv a b"), &[&[1., 1.], &[4., 0.]], &[0.25, f64::INFINITY]);
    gives(&two("Pow a b"), &[&[-2., 9.], &[3., 0.5]], &[-8., 3.]);
    gives(&two("Atan2 a b"), &[&[1., -1.], &[1., -1.]], &[FRAC_PI_4, -3. * FRAC_PI_4]);
    gives(&two("Maximum a b"), &[&[f64::NAN, 1.], &[1., f64::NAN]], &[f64::NAN; 2]);
    gives(&two("AddN a b a"), &[&[1., 2.], &[10., 20.]], &[12., 24.]);
    gives(&two("SelectGT a b a 9.0"), &[&[1., 2.], &[0., 2.]], &[1., 9.]);
    gives(&two("SelectLT a b a 9.0"), &[&[1., 2.], &[3., 2.]], &[1., 9.]);
    gives("a bool [2,1]; b bool [2]; y bool [2,2] = LogicalAnd a b", &[], &[0., 0., 0., 1.]);
    gives("a bool [2,1]; b bool [2]; y bool [2,2] = LogicalOr a b", &[], &[0., 1., 1., 1.]);
}

#[test]
fn each_result_is_rounded_to_its_type() {
    gives("x float16 [1]; t float16 [1] = Add x 1.0; y float16 [1] = Sub t x", &[&[2048.]], &[0.]);
    gives("x float32 [2]; y bfloat16 [2] = Cast x 43", &[&[257., 259.]], &[256., 260.]);
    gives("x float32 [3]; y int32 [3] = Cast x", &[&[-1.9, 0.5, 7.9]], &[-1., 0., 7.]);
    gives("x float32 [3]; y bool [3] = Cast x", &[&[-0.1, 0., f64::NAN]], &[1., 0., 1.]);
    gives("x int32 [1]; y int32 [1] = Mul x x", &[&[2_147_483_647.]], &[1.]);
    gives("x int64 [1]; t int64 [1] = Add x 9007199254740993; y int64 [1] = Mod t 10", &[&[2.]], &[5.]);
    gives("x float16 [4096]; y float16 [1] = ReduceSum x axis=[]", &[&[1.; 4096]], &[4096.]);
}

#[test]
fn elements_move_in_both_attribute_forms() {
    for (operator, wanted) in [
        ("[3,2] = Transpose x perm=[1,0]", &[0., 3., 1., 4., 2., 5.][..]),
        ("[3,2] = Transpose x [-1,0]", &[0., 3., 1., 4., 2., 5.]),
        ("[1,6] = Reshape x shape=[1,-1]", &[0., 1., 2., 3., 4., 5.]),
        ("[2,1,3] = ExpandDims x 1", &[0., 1., 2., 3., 4., 5.]),
        ("[2,6] = Tile x [1,2]", &[0., 1., 2., 0., 1., 2., 3., 4., 5., 3., 4., 5.]),
        ("[2,6] = Concat x x axis=-1", &[0., 1., 2., 0., 1., 2., 3., 4., 5., 3., 4., 5.]),
        (
            "[3,4] = PadAkg x head=[1,0] tail=[0,1] pad_val=9",
            &[9., 9., 9., 9., 0., 1., 2., 9., 3., 4., 5., 9.],
        ),
        ("[1,2] = UnPadAkg x tail=[1,1]", &[0., 1.]),
        ("[1,2] = Slice x begin=[1,1] size=[1,-1]", &[4., 5.]),
        ("[2,2] = StridedSlice x [0,-1] [9,-9] [1,-2]", &[2., 0., 5., 3.]),
        (
            "[3] = StridedSlice x begin=[-1,1] end=[0,1] strides=[1,-1] shrink_axis_mask=1 begin_mask=2 end_mask=2",
            &[5., 4., 3.],
        ),
        (
            "[2,1,2] = StridedSlice x [0,0,1] [0,0,3] [1,1,1] ellipsis_mask=1 new_axis_mask=2",
            &[1., 2., 4., 5.],
        ),
        ("[3] = ReduceSum x axis=0", &[3., 5., 7.]),
        ("[2,1] = ReduceMax x [-1] keep_dims=true", &[2., 5.]),
        ("[2] = ReduceMin x axis=[1]", &[0., 3.]),
        ("[2] = ReduceProd x 1", &[0., 60.]),
        ("[2] = ReduceAll x 1", &[0., 1.]),
        ("[1] = ElemAny x", &[1.]),
        ("[2,3] = CumSum x 0", &[0., 1., 2., 3., 5., 7.]),
        ("[2,3] = CumSum x axis=1 reverse=true exclusive=true", &[3., 2., 0., 9., 5., 0.]),
        ("[2,3] = CumProd x axis=-1 exclusive=true", &[1., 0., 0., 1., 3., 12.]),
    ] {
        for dtype in ["float32", "int32"] {
            gives(&format!("x {dtype} [2,3]; y {dtype} {operator}"), &[], wanted);
        }
    }
    gives("y float32 [2] = BroadcastTo 1.5 shape=[2]", &[], &[1.5, 1.5]);
}

#[test]
fn indices_select_and_add() {
    let with = |indices: &str, rest: &str| format!("x float32 [3,2]; i int32 {indices}; {rest}");
    gives(&with("[2]", "y float32 [2,2] = Gather x i axis=0"), &[&[], &[2., 0.]], &[4., 5., 0., 1.]);
    gives(&with("[1,1]", "y float32 [3,1,1] = Gather x i 1"), &[&[], &[1.]], &[1., 3., 5.]);
    gives(&with("[2,2]", "y float32 [2] = GatherNd x i"), &[&[], &[2., 1., 3., 0.]], &[5., 0.]);
    gives(
        &with("[3]", "y float32 [2,2] = UnsortedSegmentSum x i 2"),
        &[&[], &[1., 0., 1.]],
        &[2., 3., 4., 6.],
    );
    gives(
        &with("[3,1]", "y float32 [3,2] = TensorScatterAdd x i x"),
        &[&[], &[9., 0., 0.]],
        &[6., 9., 2., 3., 4., 5.],
    );
    gives(
        "i int32 [2]; y float32 [2,3] = OneHot i 7.0 1.0 depth=3 axis=-1",
        &[&[2., -1.]],
        &[1., 1., 7., 1., 1., 1.],
    );
    gives("i int32 [2]; y int64 [3,2] = OneHot i 3 7 1 axis=0", &[&[2., 0.]], &[1., 7., 1., 1., 7., 1.]);
}

#[test]
fn products_and_convolutions() {
    gives("a float16 [2,3]; b float16 [3,2]; y float16 [2,2] = MatMul a b", &[], &[10., 13., 28., 40.]);
    gives(
        "a float32 [3,2]; b float32 [2,3]; c float32 [2]; y float32 [2,2] = MatMul a b c transpose_a=true transpose_b=true",
        &[],
        &[10., 29., 13., 41.],
    );
    gives("a int32 [2,1,2]; b int32 [2,1]; y int32 [2,1,1] = BatchMatMul a b", &[], &[1., 3.]);
    let image = "x float32 [1,3,3,1]; w float32 [1,2,2,1]; y float32";
    gives(&format!("{image} [1,2,2,1] = Conv2D x w"), &[], &[19., 25., 37., 43.]);
    gives(&format!("{image} [1,1,1,1] = Conv2D x w dilation=[1,1,2,2]"), &[], &[38.]);
    gives(&format!("{image} [1,1,2,1] = Conv2D x w stride=[1,1,2,2] pad_list=[1,0,0,0]"), &[], &[9., 25.]);
    let blocked = "x float32 [1,1,1,2,2]; w float32";
    gives(&format!("{blocked} [1,1,1,2,2,2]; y float32 [1,1,1,1,2] = Conv2D x w"), &[], &[28., 34.]);
    gives(
        &format!("{blocked} [1,1,1,2,1,2]; y float32 [1,1,1,1,2] = Conv2D x w is_depth_wise=true"),
        &[],
        &[4., 10.],
    );
}

#[test]
fn complex_numbers() {
    let pair = "a complex64 [1]; b complex64 [1]; y";
    let inputs = [&[3., 4.][..], &[1., 2.]];
    for (operator, wanted) in [
        ("complex64 [1] = Mul a b", &[-5., 10.][..]),
        ("complex64 [1] = RealDiv a b", &[2.2, -0.4]),
        ("complex64 [1] = Sub a b", &[2., 2.]),
        ("float32 [1] = Abs a", &[5.]),
        ("float32 [1] = CImag a", &[4.]),
        ("float32 [1] = CReal b", &[1.]),
        ("complex64 [2] = Concat a b", &[3., 4., 1., 2.]),
    ] {
        gives(&format!("{pair} {operator}"), &inputs, wanted);
    }
    gives("x float32 [2]; y complex64 [2] = Complex x 7.0", &[], &[0., 7., 1., 7.]);
}

#[test]
fn fractal_nz_gives_what_the_plain_layout_gives() {
    let to = "= TransData x src_format=DefaultFormat dst_format=FRACTAL_NZ";
    let from = "y float32 [32,48] = TransData t src_format=FRACTAL_NZ dst_format=DefaultFormat";
    for (other, operator) in
        [("[1,48]", "Sub"), ("[32,1]", "Mul"), ("[48]", "Maximum"), ("[1]", "Add"), ("[48,48]", "MatMul")]
    {
        let start = format!("x float32 [32,48]; b float32 {other}");
        let plain =
            evaluate(&format!("{start}; y float32 [32,48] = {operator} x b"), &[]).remove(0).tensor.numbers();
        gives(
            &format!(
                "{start}; n float32/NZ [3,2,16,16] {to}; t float32/NZ [3,2,16,16] = {operator} n b; {from}"
            ),
            &[],
            &plain,
        );
    }
    let tiles = evaluate(&format!("x float32 [2,17]; y float32/NZ [2,1,16,16] {to}"), &[]).remove(0).tensor;
    assert_eq!([1, 16, 32, 256, 257, 272].map(|place| tiles.number(place)), [1., 17., 0., 16., 0., 33.]);
}

#[test]
fn results_are_the_real_outputs_and_then_the_overwritten_inputs() {
    let start = "x float32 [3]; d float32 [1]; s float32 [1] = ReduceSum x enable_atomic_add=false; y float32 [3] = InplaceAssign d s x";
    let places =
        |lines: &str| case(lines).outcomes.iter().map(|outcome| outcome.argument).collect::<Vec<_>>();
    assert_eq!((places(start), places(&format!("{start} fake_output=true"))), (vec![2, 1], vec![1]));
    assert!(
        case(start).inputs()[1].is_accumulated
            && !case(&start.replace("enable_atomic_add", "other")).inputs()[1].is_accumulated
    );
    assert_eq!(evaluate(start, &[])[1].tensor.numbers(), [3.]);
}

#[test]
fn b_is_packed_in_blocks_of_columns() {
    for (shape, flag, wanted) in
        [([2, 25], false, [23., 25., 24., 49.]), ([25, 2], true, [46., 1., 48., 49.])]
    {
        let case = case(&format!(
            "a float32 [1,2]; b float32 [{},{}]; y float32 [1,25] = MatMul a b pack_b=true transpose_b={flag}",
            shape[0], shape[1]
        ));
        let plain = Tensor::from_numbers(DType::F32, &shape, &(0..50).map(f64::from).collect::<Vec<_>>());
        assert_eq!([23, 24, 48, 49].map(|place| case.packed(1, &plain).unwrap().number(place)), wanted);
        assert!(case.packed(0, &plain).is_none());
    }
}

#[test]
fn a_malformed_case_names_operator_and_tensor() {
    for (operator, message) in [
        ("[2,3] = Add x ghost", "k.info:1: operator 1 (Add, making y): ghost is no input"),
        ("[2,3] = Add x", "it takes 2 inputs, not 1"),
        ("[2,3] = Cast x x", "x is one too many"),
        ("[2,3] = LogicalOr x x x", "the input x is one too many"),
        ("[2,3] = Frobnicate x", "there is no such operator"),
        ("[3,2] = Neg x", "the shape is [2, 3], but [3, 2] is declared"),
        ("[7] = Reshape x", "[2, 3] cannot be reshaped to [7]"),
        ("[2] = ReduceSum x axis=[5]", "there is no axis 5 among 2"),
        ("[2,3] = Transpose x perm=[0,0]", "does not name each axis"),
        ("[2,3] = MatMul x x", "cannot be multiplied"),
        ("[99999999999,99999999999] = Neg x", "beyond the limits"),
    ] {
        let error =
            Case::from_text(Path::new("k.info"), &text(&format!("x float32 [2,3]; y float32 {operator}")))
                .err()
                .unwrap();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert!(
        Case::from_text(Path::new("k.info"), &text("y float32 [1] = Custom"))
            .err()
            .unwrap()
            .is::<Unsupported>()
    );
}

#[test]
fn intermediates_are_freed_after_their_last_use() {
    let chain = |length: usize| -> String {
        (1..=length).map(|turn| format!("; t{turn} float32 [64,64] = Transpose t{}", turn - 1)).collect()
    };
    let [short, long] =
        [3, 50].map(|length| case(&format!("t0 float32 [64,64]{}", chain(length))).peak_bytes());
    assert_eq!((short, long), (4 * 64 * 64 * 4, short));
}

const NAMES: &str = "Add Select Cast Reshape BroadcastTo Transpose Tile Concat PadAkg UnPadAkg Slice StridedSlice TransData Split ReduceSum \
    ReduceMax ElemAny CumSum MatMul Conv2D Gather GatherNd UnsortedSegmentSum TensorScatterAdd OneHot Complex CReal Assign Pow StandardNormal";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 6000, ..Config::default() })]

    #[test]
    fn any_operator_is_refused_or_evaluated(
        name in prop::sample::select(NAMES.split(' ').collect::<Vec<_>>()),
        types in prop::array::uniform3(prop::sample::select(&["float32", "float32", "int32", "int64", "bool", "complex64"][..])),
        shapes in prop::array::uniform3(r"\[([0122](,[122]){0,3})?\]"),
        operands in r"( (a|a|b|b|-?[012]|\[-?[012](,[01])?\])){0,4}",
        attributes in r"( (axis|perm|head|tail|multiples|depth|begin|size|stride)=(-?[012]|\[[012],[01]\])){0,2}",
    ) {
        let lines = format!("a {} {}; b {} {}; y {} {} = {name}{operands}{attributes}", types[0], shapes[0], types[1], shapes[1], types[2], shapes[2]);
        if let Ok(case) = Case::from_text(Path::new("k.info"), &text(&lines)) {
            let results = case.evaluate(&case.generate(&case.rounds(0).next().unwrap()), 1.0);
            for (result, outcome) in results.iter().zip(&case.outcomes) {
                let argument = &case.arguments()[outcome.argument];
                prop_assert_eq!((result.tensor.dtype(), result.tensor.shape()), (argument.dtype, &argument.shape[..]));
                prop_assert_eq!(result.tolerance.compare(&result.tensor, &result.tensor).mismatches, 0);
            }
        }
    }
}
