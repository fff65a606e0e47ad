use super::{CACHES, sandbox};

#[test]
fn files_as_people_save_them_read_the_same_and_are_repaired() {
    let sandbox = sandbox();
    for (file, ..) in CACHES {
        sandbox.sh(&format!("ace check {file}")).ok().prints("").says("uses 2");
        let (clean, shown) = (sandbox.read(file), sandbox.sh(&format!("ace show -f {file}")).ok().stdout);
        let quoted = clean
            .replace(",32,32,32,", ",\"32\",32,32,")
            .replace("Validator,PT_VERSION", "\"Validator\",\"PT_VERSION\"");
        for saved in
            [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), format!(",,,\n{clean}"), quoted]
        {
            sandbox.write("f", &saved).sh("ace show -f f").ok().prints(&shown);
            sandbox.sh("ace check --fix -f f").ok().prints(&clean);
            // pandas reads all of these, TunableOp skips a blank line, and hipBLASLt a byte-order mark.
            let is_harmless = file == "aiter.csv"
                || (file == "tunableop.csv" && saved.starts_with(','))
                || (file == "override.txt" && saved.starts_with('\u{feff}'));
            sandbox.sh("ace check f").exits((!is_harmless).into());
        }
    }
}

#[test]
fn check_tells_by_line_what_the_consumer_would_do() {
    let sandbox = sandbox();
    for (damage, finding) in [
        ("sed 's/$/\\r/' te.csv", ":1: TransformerEngine drops the file: the header ends in CR"),
        ("cat te.csv te.csv", ":6: TransformerEngine shadows the entry: line 2 has the same key"),
        ("head -c -4 te.csv", ":4: TransformerEngine loads a torn row"),
        ("head -c -55 te.csv", ":4: TransformerEngine throws"),
        ("sed s/,0,1000,11/,2000,1000,11/ te.csv", ":2: TransformerEngine skips the row: ws_min is above"),
        (
            "cat tunableop.csv; sed 's/2.9.1/3.0/; s/_32_ld/_8_ld/' tunableop.csv",
            ":3: PyTorch loads a stale row",
        ),
        (
            "head -3 tunableop.csv; printf GemmTunableOp_Half_NN,nn_1_1_1,Gemm_Hipblaslt_1",
            ":4: PyTorch loads a torn row",
        ),
        ("grep -v Validator tunableop.csv", ":1: PyTorch drops the file"),
        ("sed 4d override.txt", ":4: hipBLASLt skips the row: only the line right after a header"),
        (
            "cat override.txt; tail -2 override.txt | sed s/,128,0,/,128,1,/",
            ":7: hipBLASLt shadows the entry",
        ),
        ("cat aiter.csv; tail -1 aiter.csv | sed s/,12,/,13,/", ":4: AITER throws: line 3 has the same key"),
        ("iconv -t UTF-16 override.txt", ":1: hipBLASLt drops the file"),
        ("sed 1s/M,N,K/m,n,k/ aiter.csv", ":1: AITER throws: M, N, K must have"),
        ("true", ":1: the file is empty"),
    ] {
        sandbox.sh(&format!("({damage}) | ace check")).exits(1).shows(finding);
    }
    sandbox.sh("ace check te.csv --dev-cap 905").exits(1).says("uses 0");
    sandbox
        .sh("ace check tunableop.csv --against <(sed s/2.9.1/3.0/ tunableop.csv)")
        .exits(1)
        .shows("PT_VERSION is 2.9.1 and 3.0");
}

#[test]
fn fix_removes_no_entry() {
    let sandbox = sandbox();
    sandbox.sh("cat te.csv te.csv >f; ace check --fix -f f --in-place").exits(1).says("not repaired: f:5");
    sandbox.sh("grep -c dev_cap f; ace get algo_id -f f").prints("1\n11\n12\n11\n12\n");
    sandbox.sh("sed 4d override.txt | ace check --fix | cmp - override.txt").ok();
    sandbox.sh("tr , ';' <te.csv | ace check --fix | cmp - te.csv").ok();
}

#[test]
fn a_second_override_is_a_fallback_and_scales_have_values() {
    let sandbox = sandbox();
    let entry = |activation, index| {
        format!(
            "    transA,transB,batch_count,m,n,k,a_type,b_type,c_type,compute_type,scaleD,activation_type,us,solution_index\n    \
             N,N,1,8,8,8,f16_r,f16_r,f16_r,f32_r,1,{activation},{index},{index}\n"
        )
    };
    sandbox.write("f", format!("Git Version: a\n{}{}", entry("none", 5), entry("gelu", 6)));
    sandbox.sh("ace check f").exits(1).shows("5 instead of 6; this entry counts only where");
    sandbox.sh("ace bench -f f").ok().shows(" --scaleD 1 ");
}

#[test]
fn aiters_other_tables_are_keyed_on_their_shapes() {
    let sandbox = sandbox();
    for (header, shape, other_shape) in [
        ("gfx,b,m,n,k,kernelId,us", "gfx950,2,8,8,8", "gfx950,4,8,8,8"),
        (
            "token,model_dim,inter_dim,expert,topk,dtype,block_m,us",
            "1,8,8,4,2,torch.half",
            "2,8,8,4,2,torch.half",
        ),
        ("K,V,H,Hg,is_varlen,N,BV,us", "8,8,4,2,True,1", "8,8,4,2,False,1"),
    ] {
        let table = format!("{header}\n{shape},16,9\n{other_shape},16,9\n{other_shape},16,9\n");
        sandbox.write("a", table).write("b", format!("{header}\n{shape},32,7\n"));
        sandbox.sh("ace check a && awk -F, '{ for (i = NF; i; i--) printf \"%s%s\", $i, (i > 1 ? FS : RS) }' a | ace check").ok();
        sandbox.sh("ace merge a b").ok().prints(&format!("{header}\n{shape},32,7\n{other_shape},16,9\n"));
        sandbox.sh("(cat a; tail -1 b) | ace check").exits(1).shows("with 16 instead of 32");
        sandbox.sh("ace bench --retune -f a").refuses("no entry has a command");
    }
    if crate::support::data("rocm-runs").is_some() {
        sandbox.sh("for table in $DATA/rocm-runs/*.csv; do ace check $table || exit; done").ok();
    }
}
