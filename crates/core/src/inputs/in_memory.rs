//! The parts of a program that are in no file: its flags, its source and its headers in memory.

use std::sync::Arc;

use once_cell::unsync::OnceCell;

use super::definitions::Definitions;
use super::options;
use super::pasting::{FILE_TESTS, PATH_MACROS, TIME_MACROS, first_pasted};
use super::scan::{self, Scan};
use super::texts::Text;
use super::tree::Tree;
use crate::driver::Profile;
use crate::model::{Bypass, Flags, Reason, Source};

/// What the compiler is given.
pub struct Program<'a> {
    /// The source, then its headers in memory.
    pub texts: &'a [&'a Source],
    /// They end with `injected_flags`.
    pub flags: &'a Flags,
    pub injected_flags: &'a [u8],
    /// The flags have a tab or a newline, after which some drivers lose an option.
    pub may_lose_options: bool,
    pub profile: &'a Profile,
}

/// The flags, and then the program's texts.
pub struct InMemory<'a> {
    pub program: &'a Program<'a>,
    pub scans: &'a [Scan],
    definitions: OnceCell<Vec<Definitions>>,
}

impl<'p> InMemory<'p> {
    pub fn new(program: &'p Program<'p>, scans: &'p [Scan]) -> InMemory<'p> {
        InMemory { program, scans, definitions: OnceCell::new() }
    }

    /// Those of the flags, of each text, and of each of `headers`.
    pub fn definitions_with<'a>(&'a self, headers: &'a [Arc<Text>]) -> Vec<&'a Definitions> {
        let own = self.definitions.get_or_init(|| {
            let of_texts = self.program.texts.iter().map(|text| scan::definitions(text.bytes()));
            [options::definitions(self.program.flags)].into_iter().chain(of_texts).collect()
        });
        own.iter().chain(headers.iter().map(|text| text.definitions())).collect()
    }

    /// Notes the special names that `##` could make. Gives whether one of them looks for files.
    pub fn check_pasting(&self, tree: &mut Tree) -> bool {
        let scans = || self.scans.iter().chain(tree.headers.iter().map(|found| &found.text.scan));
        if !scans().any(|scan| scan.has_paste) || !scans().any(|scan| scan.has_first_piece) {
            return false;
        }
        let headers = tree.texts();
        let all = self.definitions_with(&headers);
        let has_piece =
            |piece: &[u8]| all.iter().any(|text| text.are_incomplete || text.pieces.contains(piece));
        let [time, file_test, path] =
            [&TIME_MACROS[..], &FILE_TESTS, &PATH_MACROS].map(|names| first_pasted(names, &has_piece));
        for (reason, name) in [(Reason::UncertainSource, file_test), (Reason::TimeMacro, time)] {
            name.inspect(|name| tree.note(Bypass::new(reason, format!("`##` could make `{name}`"))));
        }
        tree.uses_file_macro |= path.is_some();
        file_test.is_some()
    }
}
