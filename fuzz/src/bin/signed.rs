//! A signed entry, as an untrusted store may send it.
#![no_main]

use oclshim_core::format::signed::{FORMAT, Signed};

libfuzzer_sys::fuzz_target!(|fields: &[u8]| {
    oclshim_fuzz::check_format(&FORMAT, fields, |file| {
        let written = Signed::decode(file)?.encode();
        // Only one spelling of it is taken.
        assert_eq!(written, file);
        Ok(written)
    });
});
