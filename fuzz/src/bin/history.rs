//! A history, which explains misses.
#![no_main]

use oclshim_core::format::history::{FORMAT, History};

libfuzzer_sys::fuzz_target!(|fields: &[u8]| {
    oclshim_fuzz::check_format(&FORMAT, fields, |file| Ok(History::decode(file)?.encode()));
});
