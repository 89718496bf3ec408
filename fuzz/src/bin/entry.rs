//! A cache entry.
#![no_main]

use oclshim_core::format::entry::{Entry, FORMAT};

libfuzzer_sys::fuzz_target!(|fields: &[u8]| {
    oclshim_fuzz::check_format(&FORMAT, fields, |file| {
        let entry = Entry::decode(file.to_vec())?;
        assert!(fields.ends_with(entry.binary()) && !entry.binary().is_empty());
        Ok(Entry::new(entry.facts.clone(), &entry.kernels(), entry.binary()).encoded().to_vec())
    });
});
