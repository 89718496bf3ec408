//! A written program, in our format and in OpenCV 3's.
#![no_main]

use oclshim_core::format::LegacyProgram;
use oclshim_core::format::blob::{Blob, FORMAT};

libfuzzer_sys::fuzz_target!(|fields: &[u8]| {
    oclshim_fuzz::check_format(&FORMAT, fields, |file| Blob::decode(file)?.encode());
    assert!(LegacyProgram::parse(fields).is_none_or(|legacy| fields.ends_with(legacy.binary)));
});
