//! The reader on files as people save them, and the round trip through both writers.

use gpupipe_records::{CsvWriter, Reader, Record, Value, dialect, split_row, write_json};
use input::Input;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn as_json(bytes: impl AsRef<[u8]>) -> Result<String, String> {
    let read = || -> anyhow::Result<String> {
        let mut reader = Reader::new(Input::new("f", bytes.as_ref()))?;
        let (mut record, mut out) = (Record::default(), Vec::new());
        while reader.read(&mut record)? {
            write_json(&mut out, record.iter())?;
        }
        Ok(String::from_utf8(out)?)
    };
    read().map_err(|error| error.to_string())
}

#[test]
fn saved_variants_read_like_the_clean_file() {
    let clean = "{\"case\":\"a\",\"time_ms\":1.250}\n{\"case\":\"7\",\"time_ms\":0.5}\n";
    for text in [
        clean,
        "case,time_ms\na,1.250\n7,0.5",
        "\u{feff}case,time_ms\r\n\r\na,1.250\r\n,\r\n7,0.5\r\n",
        "case;time_ms\na;1,250\n7;0,5\n",
        "sep=;\ncase;time_ms\na;1.250\n7;.5\n",
        "case\ttime_ms\na\t1.250\n7\t0.5\n",
        "Nightly results, week 12\n\nCASE,Time ms\na,1.250\n7,0.5\n",
        "# from the lab\ncase , time_ms\na , 1.250\n# rerun\n7 , +0.5\n",
        "case,time_ms,\na,1.250,\n7,0.5\n",
        "case,time_ms\na,1.250\ncase,note,time_ms\n7,,0.5\n",
        "Driver,k_time,wall_time\r\na,1.250,\r\n7,0.5,\r\n",
        "\n{\"Case\":\"a\",\"time_ms\":\"1.250\",\"x\":null}\r\n\n{\"case\":\"7\",\"time_ms\":0.5}",
    ] {
        assert_eq!(as_json(text).as_deref(), Ok(clean), "{text:?}");
    }
}

#[test]
fn a_table_without_our_columns_is_read() {
    for text in ["m,n\n1,x\n", "Sizes\nm;n\n1;x\n", "Sizes,\n\nm,n\n1,x\n"] {
        assert_eq!(as_json(text).as_deref(), Ok("{\"m\":1,\"n\":\"x\"}\n"), "{text:?}");
    }
}

#[test]
fn errors_name_line_and_cause() {
    let cases: [(&[u8], &str); 12] = [
        (b"case,time_ms\r\n\r\na,1\r\nb\r\n", "f:4: the row has 1 fields, but the header has 2"),
        (b"case,time_ms\n\"a\nb\",1\nc,1,5\n", "f:4: the row has 3 fields"),
        (b"m\n1\n2,3\n", "f:3: the row has 2 fields"),
        (b"case,time_ms\na,\"1,5\"\n", "f:2: column \"time_ms\": \"1,5\" is not a finite number (use \".\""),
        (b"case;time_ms\na;2\nb;1,234\n", "f:3: \"1,234\" could be 1.234 or 1234"),
        (b"case;time_ms\na;1.234\nb;0,5\n", "f:2: \"1.234\" could be 1.234 or 1234"),
        (b"case,note\na,\"open\nb,c\n", "f:2: a quote opens"),
        (b"case,x,x\n", "f:1: the header has the column \"x\" twice"),
        (b"case,x\n\xb5,1\n", "f:2: the row is not UTF-8"),
        (b"{\"case\":\"a\"}\n{\"time_ms\":NaN}\n", "f:2: not a JSON record"),
        (b"{\"a\":1,\"a\":2}\n", "f:1: not a JSON record: the field \"a\" appears twice"),
        (b"{\"gpupipe_format\":2}\n", "f:1: the record has format version 2"),
    ];
    for (bytes, start) in cases {
        let error = as_json(bytes).unwrap_err();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn only_text_is_guarded_against_spreadsheets() {
    let mut out = Vec::new();
    let mut writer = CsvWriter::new(&mut out);
    let cells = [
        Value::text("=1+1"),
        Value::infer("x", "-2"),
        Value::text("-2"),
        Value::text("'=x"),
        Value::text("'a"),
    ];
    writer.row(cells.map(Some)).unwrap();
    writer.finish().unwrap();
    assert_eq!(String::from_utf8(out).unwrap(), "'=1+1,-2,'-2,''=x,'a\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_survives_csv(text in "[-=+@'\",;#{ \t\r\nµa1.]{1,12}") {
        let (mut csv, mut json) = (Vec::new(), Vec::new());
        let fields = [("case", Value::text(&text)), ("time_ms", Value::infer("time_ms", "1.50"))];
        let mut writer = CsvWriter::new(&mut csv);
        writer.header(fields.map(|(name, _)| name)).unwrap();
        writer.row(fields.map(|(_, value)| Some(value))).unwrap();
        writer.finish().unwrap();
        write_json(&mut json, fields).unwrap();
        prop_assert_eq!(as_json(&csv), Ok(String::from_utf8(json).unwrap()));
    }

    #[test]
    fn a_line_splits_as_the_csv_crate_wrote_it(
        cells in prop::collection::vec("[a1µ,;|\" ]{0,5}", 2..6),
        delimiter in prop::sample::select(&dialect::DELIMITERS),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(&cells).unwrap();
        let line = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let line = line.trim_end_matches('\n');
        let trimmed: Vec<&str> = cells.iter().map(|cell| cell.trim()).collect();
        prop_assert_eq!(&split_row(line.as_bytes(), delimiter), &trimmed);
        let in_place = dialect::split_line(line, delimiter, usize::MAX);
        prop_assert_eq!(in_place.iter().map(|cell| &*cell.value).collect::<Vec<_>>(), trimmed);
    }

    #[test]
    fn any_input_gives_valid_json_or_a_located_error(text in "(case|time_ms|[,;\"\n\r{}:]|1|0,5|e|µ){0,24}") {
        match as_json(&text) {
            Ok(json) => prop_assert!(json.lines().all(|line| serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok())),
            Err(error) => prop_assert!(error.starts_with("f:"), "{}", error),
        }
    }
}
