//! From stored bytes to an entry, and from entries to a program.

use super::Request;
use crate::base::Result;
use crate::compile::{Compiler, Entries, StoredBinary};
use crate::format::{Entry, entry};
use crate::model::{Key, Source};
use crate::opencl::{NativeProgram, Target};
use crate::report::counters::{self, Counter};
use crate::storage::Bytes;

/// Checks what a tier gave for `key`. Nothing reaches a driver that has not passed this.
pub fn read_entry(key: &Key, stored: Result<Option<Bytes>>) -> Result<Option<Entry>> {
    match stored?.map(Entry::decode).transpose()? {
        Some(entry) if entry.facts.key != *key => {
            Err(entry::FORMAT.damaged("it is filed under another entry's name"))
        }
        entry => Ok(entry),
    }
}

/// Loads an entry for each target. `flags` is `None` for an object or a library, and `source` is for messages.
pub fn load_entries(
    compiler: &Compiler,
    targets: &[Target],
    entries: &Entries,
    flags: Option<Option<&[u8]>>,
    source: Option<&Source>,
) -> Result<NativeProgram> {
    let stored = targets.iter().zip(entries).map(|(target, entry)| StoredBinary {
        target,
        binary: entry.binary(),
        driver_files: entry.facts.carried_files(),
        flags: flags.flatten(),
        is_executable: flags.is_some(),
    });
    compiler.load(&stored.collect::<Vec<_>>(), source).inspect_err(|_| counters::add(Counter::Refused, 1))
}

impl Request {
    pub(crate) fn load(&self, entries: &Entries) -> Result<NativeProgram> {
        let recipe = &self.recipe;
        let flags = recipe.flags_for_binary();
        let flags = recipe.is_executable().then_some(flags.as_deref());
        load_entries(&self.compiler, &self.targets, entries, flags, recipe.source().map(|source| &**source))
    }
}
