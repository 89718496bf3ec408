//! Build flags, and all that reads them.
#![no_main]

use oclshim_core::base::status::OCLSHIM_ERROR_INVALID_FLAGS;
use oclshim_core::driver::KNOWN;
use oclshim_core::inputs::search_dirs;
use oclshim_core::model::{Flags, Folders, Role};

/// The search order, which no spelling may change.
fn include_dirs(flags: &Flags) -> Vec<&Role> {
    let roles = flags.items().iter().map(|item| &item.role);
    roles.filter(|role| matches!(role, Role::IncludeDir(_))).collect()
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let flags = match Flags::parse(text) {
        Ok(flags) => flags,
        Err(error) => return assert_eq!(error.status, OCLSHIM_ERROR_INVALID_FLAGS),
    };
    for spelling in [flags.canonical(), flags.tidy()] {
        let again = Flags::parse(spelling).expect("what oclshim sends should parse");
        assert_eq!(again.canonical(), flags.canonical());
        assert_eq!(include_dirs(&again), include_dirs(&flags));
    }
    // These only have to return.
    let _ = (search_dirs(&flags), flags.for_key(text, Folders::ByContents));
    KNOWN.iter().for_each(|profile| _ = (profile.fatal_word)(text));
});
