//! A recorded build.
#![no_main]

use oclshim_core::format::recording::{FORMAT, Recorded};

libfuzzer_sys::fuzz_target!(|fields: &[u8]| {
    oclshim_fuzz::check_format(&FORMAT, fields, |file| Ok(Recorded::decode(file)?.encode()));
});
