//! A cache folder that a later release uses too. Only Rust can make that release's entry.

use std::fs;
use std::time::Duration;

use oclshim::cache::disk::Folder;
use oclshim::format::entry::{Entry, FORMAT, Facts};
use oclshim::format::envelope::Format;
use oclshim::status::OCLSHIM_ERROR_NEWER_FORMAT;

#[test]
fn a_later_releases_entry_is_neither_damage_nor_replaced() -> Result<(), Box<dyn std::error::Error>> {
    let root = tempfile::tempdir()?;
    let (folder, key) = (Folder::create(&root.path().join("cache"))?, [7; 32]);
    let facts = Facts {
        key,
        name: "k.cl".into(),
        device: "Toy".into(),
        flags: Vec::new(),
        build_time: Duration::ZERO,
        log: Vec::new(),
    };
    let ours = Entry::new(facts, &[], b"code");
    folder.store(&ours, u64::MAX)?;
    let theirs = Format { version: FORMAT.version + 1, ..FORMAT }.writer().finish();
    fs::write(folder.entry_path(&key), &theirs)?;

    for refusal in [folder.read(&key, true).err(), folder.store(&ours, u64::MAX).err()] {
        assert_eq!(refusal.map(|error| error.status), Some(OCLSHIM_ERROR_NEWER_FORMAT));
    }
    assert_eq!(fs::read(folder.entry_path(&key))?, theirs);
    assert_eq!(folder.prune(0)?, 1);
    Ok(())
}
