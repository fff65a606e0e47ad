//! What only a user of the library can see.

use std::fs;
use std::path::Path;
use std::time::Duration;

use gpupipe_compile::{Artifact, Cache, Failure, Settings};

fn cache(folder: &Path, size_limit: u64) -> Cache {
    Cache::new(&Settings { folder: Some(folder.into()), size_limit, grace: Duration::ZERO, is_shared: false })
        .unwrap()
}

fn made(cache: &Cache, key_parts: &[&[u8]]) -> Artifact {
    let make = |folder: &Path| {
        fs::create_dir(folder.join("sub"))?;
        fs::write(folder.join("sub/k.ptx"), "code")?;
        Ok(Ok(("a warning".into(), Ok(Vec::new()))))
    };
    cache.folder(key_parts, None, make).unwrap().unwrap()
}

#[test]
fn a_folder_is_made_once_checked_and_kept_while_it_is_held() {
    let store = tempfile::tempdir().unwrap();
    let (cache, full) = (cache(store.path(), 1 << 30), cache(store.path(), 1));
    let failed = cache.folder(&[b"ab", b"c"], None, |_| Ok(Err(Failure::new("it failed", String::new()))));
    assert_eq!(failed.unwrap().unwrap_err().reason, "it failed");
    let held = made(&cache, &[b"ab", b"c"]);
    assert!(!held.hit && !made(&cache, &[b"a", b"bc"]).hit);
    let again = made(&cache, &[b"ab", b"c"]);
    assert_eq!((again.hit, again.log.as_str()), (true, "a warning"));

    fs::write(held.path.join("sub/k.ptx"), "edoc").unwrap();
    let mended = made(&cache, &[b"ab", b"c"]);
    assert_eq!(
        (mended.hit, fs::read_to_string(mended.path.join("sub/k.ptx")).unwrap()),
        (false, "code".into())
    );
    cache.discard(&mended);
    let held = made(&cache, &[b"ab", b"c"]);
    full.trim().unwrap();
    assert!(!held.hit && held.path.join("sub/k.ptx").exists());
    assert_eq!(full.statistics().entries, 1);
}
