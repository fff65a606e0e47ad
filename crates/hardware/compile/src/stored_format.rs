//! A store of format 1 must stay readable, or the format needs a new number.

use std::time::Duration;

use crate::digest;
use crate::inputs::{Check, Manifest};
use crate::settings::Settings;
use crate::store::Store;

#[test]
fn a_store_of_format_1_is_read() {
    let copy = tempfile::tempdir().unwrap();
    let mut copying = std::process::Command::new("cp");
    assert!(copying.args(["-r", "tests/store/v1"]).arg(copy.path()).status().unwrap().success());
    let settings = Settings { folder: None, size_limit: 1 << 20, grace: Duration::ZERO, is_shared: true };
    let store = Store::open(copy.path(), &settings).unwrap();
    // Its manifest says that `tests/store/k.h` is as committed, and that there is no `tests/store/absent.h`.
    let holds = |(key, manifest): (digest::Digest, &[u8])| {
        (Manifest::check(manifest, &store) != Check::Broken).then_some(key)
    };
    let entry = store.get(&store.find(&digest::of(b"request"), holds).unwrap()).unwrap();
    assert_eq!(std::fs::read(entry.folder.join("kernel.so")).unwrap(), b"code");
    assert_eq!(
        (entry.notes.log.as_str(), &entry.notes.symbols[..]),
        ("a warning", &[("k<1>".into(), "_Z1k".into())][..])
    );
    assert_eq!((store.statistics().misses, store.statistics().entries), (1, 1));
}
