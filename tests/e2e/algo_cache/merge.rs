use super::{CACHES, ranges, sandbox};

#[test]
fn the_fastest_wins_and_without_times_the_first() {
    let sandbox = sandbox();
    for (file, column, value, second) in CACHES {
        let time = if file == "te.csv" { "" } else { "time=0.001" };
        sandbox
            .sh(&format!("touch empty; ace set -f {file} --where {second} {column}={value} {time} >other"))
            .ok();
        let winner = if time.is_empty() { file } else { "other" };
        sandbox
            .sh(&format!("ace merge empty {file} other empty >merged"))
            .ok()
            .says("wins over")
            .says("4 entries became 2");
        sandbox.sh(&format!("ace diff merged {winner} && ace check merged")).ok();
        sandbox.sh(&format!("ace merge other {file} | ace diff - other")).ok();
    }
    sandbox.sh("ace merge empty empty").ok().prints("");
}

#[test]
fn workspace_ranges_follow_transformer_engines_rules() {
    let sandbox = sandbox();
    sandbox.write("a", ranges(&["0,20,5,0", "21,60,7,1"])).write("b", ranges(&["0,100,7,4", "101,200,9,2"]));
    sandbox.sh("ace merge a b").ok().prints(&ranges(&["0,20,5,0", "21,100,7,1", "101,200,9,2"]));
}

#[test]
fn a_range_inside_another_leaves_it_the_rest() {
    let sandbox = sandbox();
    sandbox.write("large", ranges(&["0,100,5,0"])).write("small", ranges(&["10,40,7,1"]));
    for command in
        ["ace merge large small", "cat large small | ace merge", "ace show -f small | ace update -f large"]
    {
        sandbox.sh(command).ok().prints(&ranges(&["10,40,7,1", "0,9,5,0", "41,100,5,0"]));
    }
    sandbox.sh("ace set -f small algo_id=5 aidx=0 | ace merge large -").ok().prints(&sandbox.read("large"));
}

#[test]
fn an_inverted_range_is_damage() {
    sandbox().write("a", ranges(&["50,40,7,1"])).sh("ace merge a").refuses("a:2: ws_min is above ws_max");
}

#[test]
fn an_override_for_other_features_of_a_key_is_kept() {
    let sandbox = sandbox();
    let header =
        "transA,transB,batch_count,m,n,k,a_type,b_type,c_type,compute_type,bias_vector,us,solution_index";
    let cache =
        |end: &str| format!("Git Version: 1\n    {header}\n    N,N,1,8,8,8,f16_r,f16_r,f16_r,f32_r,{end}\n");
    sandbox.write("plain", cache("0,5,11")).write("bias", cache("1,6,12"));
    for command in ["ace merge plain bias", "ace show -f bias | ace update -f plain"] {
        sandbox.sh(&format!("{command} | ace get solution_index")).ok().prints("11\n12\n");
    }
}

#[test]
fn what_does_not_belong_together_is_refused() {
    let sandbox = sandbox();
    sandbox.sh("sed s/2.9.1/3.0/ tunableop.csv >newer; echo old >out").ok();
    sandbox.sh("ace merge tunableop.csv newer -o out").refuses("PT_VERSION is 2.9.1 and 3.0");
    sandbox.sh("cat tunableop.csv newer | ace merge").refuses("different version stamps");
    sandbox.sh("ace merge --force tunableop.csv newer").ok().prints(&sandbox.read("tunableop.csv"));
    sandbox.sh("ace merge te.csv aiter.csv").refuses("TransformerEngine and AITER");
    sandbox.sh("ace merge te.csv <(ace migrate -f te.csv --to H3)").refuses("migrate");
    sandbox.sh("head -c -4 te.csv >torn; ace merge torn -o out").refuses("torn:4");
    sandbox.sh("ace merge --drop-damaged torn | ace get m").ok().prints("32\n");
    assert_eq!(sandbox.read("out"), "old\n");
}

#[test]
fn copies_are_named_as_tunableop_looks_for_them() {
    let copies =
        "mkdir d; for name in x.csv y%d_z.csv w; do ace merge tunableop.csv --per-gpu 2 -o d/$name; done";
    sandbox()
        .sh(&format!("{copies}; cmp d/x1.csv tunableop.csv && ls d"))
        .ok()
        .prints("w\nw0\nw1\nx.csv\nx0.csv\nx1.csv\ny0_z.csv\ny1_z.csv\n");
}

#[test]
fn no_copy_is_replaced_unless_all_can_be() {
    let sandbox = sandbox();
    sandbox.sh("echo old | tee x x0; mkdir x1; ace merge tunableop.csv --per-gpu 2 -o x").refuses("x1");
    sandbox.sh("cat x x0").prints("old\nold\n");
    sandbox.sh("ace merge tunableop.csv --per-gpu 2 -o -").refuses("needs -o FILE").prints("");
}

#[test]
fn a_time_that_was_cut_short_does_not_win() {
    let sandbox = sandbox();
    let cache = |end: &str| format!("Validator,PT_VERSION,2\nGemmTunableOp_Half_TN,tn_1_1_1,{end}");
    sandbox.write("whole", cache("Default,9.5\n")).write("cut", cache("Gemm_Hipblaslt_1,1"));
    sandbox.write("open", cache("Gemm_Hipblaslt_1,1.5"));
    sandbox.sh("ace check cut").exits(1).shows("cut:2: PyTorch loads a torn row");
    sandbox.sh("ace merge whole cut").refuses("cut:2");
    sandbox.sh("ace merge --drop-damaged whole cut | ace get time").ok().prints("9.5\n");
    sandbox.sh("ace merge whole open | ace get time").ok().prints("1.5\n");
    sandbox.sh("ace show -f open | sed s/tn_1/tn_2/ | ace update -f cut").refuses("line=2");
    sandbox.sh("ace show -f open | ace update -f cut").ok().prints(&sandbox.read("open"));
}

#[test]
fn a_stamp_can_be_forced_from_a_file_without_entries() {
    let sandbox = sandbox();
    sandbox.sh("sed s/2.9.1/3.0/ tunableop.csv >newer; head -2 newer >stamp").ok();
    sandbox.sh("ace merge --force stamp tunableop.csv").ok().prints(&sandbox.read("newer"));
    sandbox.sh("ace merge stamp tunableop.csv").ok().prints(&sandbox.read("tunableop.csv"));
}

#[test]
fn a_table_with_moved_columns_keeps_its_key() {
    let table = "M,N,K,solidx,us,dtype\n1,2,3,4,5.0,torch.float16\n1,2,3,6,7.0,torch.bfloat16\n";
    sandbox().write("moved", table).sh("ace merge moved").ok().prints(table);
}

#[test]
fn diff_goes_by_key() {
    let sandbox = sandbox();
    sandbox.sh("(head -1 aiter.csv; tail -n +2 aiter.csv | tac) | ace diff aiter.csv -").ok().prints("");
    let changes = |edit: &str| {
        sandbox
            .sh(&format!("ace set -f aiter.csv --where N=32 {edit} | ace diff --format jsonl aiter.csv -"))
            .exits(1)
    };
    assert_eq!(changes("M=1").rows("change"), ["removed", "added"]);
    assert_eq!(changes("us=55").rows("change change_pct"), ["time 10"]);
    assert_eq!(changes("solidx=3 us=25").rows("change new change_pct"), ["algorithm hipblaslt/3 -50"]);
    sandbox.sh("ace set -f aiter.csv --where N=32 us=51 | ace diff --tolerance 5 aiter.csv -").ok();
    sandbox.sh("ace diff --tolerance nan aiter.csv aiter.csv").refuses("percent");
    sandbox
        .sh("sed s/0123abc/f/ override.txt | ace diff override.txt -")
        .exits(1)
        .shows("Git Version is 0123abc and f");
}
