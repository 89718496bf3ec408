//! What `pack --strip-source` must keep out of a bundle: the source's text, and the builder's paths.

use std::collections::BTreeSet;

use memchr::memmem;

use super::PackedProgram;
use crate::base::{Error, Result, quoted};
use crate::format::{Entry, Facts};
use crate::model::{Flags, Kind};
use crate::os::paths;

/// A shorter line could be in a binary by chance.
const SHORTEST_TELLING_LINE: usize = 24;
/// Of each text. A driver that keeps a source keeps all of it.
const LINES_TRIED: usize = 8;

/// Whether it tells where the builder keeps things. A folder inside the project does not.
fn is_private(folder: &[u8]) -> bool {
    !paths::stays_below(paths::from_bytes(folder))
}

/// The flags as a stripped bundle has them. A hash stands for each such folder, so that a request with the
/// original flags still finds its program.
pub(super) fn without_private_folders(flags: &[u8]) -> Vec<u8> {
    let stand_in = |folder: &[u8]| {
        is_private(folder).then(|| format!("stripped-{:.16}", blake3::hash(folder).to_hex()).into())
    };
    let parsed =
        Flags::parse(flags).ok().filter(|flags| flags.folders().iter().any(|folder| is_private(folder)));
    parsed.map_or_else(|| flags.into(), |flags| flags.with_folders(stand_in))
}

/// Texts that must not be in a stripped bundle.
#[derive(Default)]
pub(super) struct Private {
    lines: BTreeSet<Vec<u8>>,
    folders: BTreeSet<Vec<u8>>,
}

impl Private {
    pub fn of_this_process() -> Private {
        let mut private = Private::default();
        let own = [paths::working_dir().ok(), paths::home(), paths::user_cache_dir()];
        own.iter().flatten().for_each(|folder| private.add_folder(paths::to_bytes(folder)));
        private
    }

    fn add_folder(&mut self, folder: &[u8]) {
        // `/`, `/tmp` and the system's folders are on every machine, and drivers name them.
        if folder.len() > "/tmp".len() && !folder.starts_with(b"/usr") && paths::from_bytes(folder).has_root()
        {
            let slashed = folder.iter().map(|byte| if paths::is_separator(byte) { b'/' } else { *byte });
            self.folders.extend([folder.into(), slashed.collect()]);
        }
    }

    fn add_folders_of(&mut self, flags: &[u8]) {
        Flags::parse(flags).iter().flat_map(Flags::folders).for_each(|folder| self.add_folder(&folder));
    }

    fn add_text(&mut self, text: &[u8]) {
        // A line with a string, or inside one, may be data that the kernel needs.
        let is_code = |line: &&[u8]| {
            line.len() >= SHORTEST_TELLING_LINE
                && !line.contains(&b'"')
                && (line.starts_with(b"#") || line.last().is_some_and(|last| b";{}".contains(last)))
        };
        let lines = text.split(|byte| b"\n\r".contains(byte)).map(<[u8]>::trim_ascii);
        self.lines.extend(lines.filter(is_code).take(LINES_TRIED).map(Vec::from));
    }

    /// Remembers what it takes out.
    pub fn strip_program(&mut self, program: &mut PackedProgram) {
        if let Some(recorded) = program.source.take() {
            self.add_folder(paths::to_bytes(&recorded.working_dir));
            for step in recorded.recipe.steps() {
                self.add_folders_of(step.flags().text().unwrap_or_default());
                let texts = step.source().into_iter().chain(step.headers());
                texts.filter(|text| text.kind() == Kind::Text).for_each(|text| self.add_text(text.bytes()));
            }
            recorded.headers.iter().for_each(|header| self.add_text(&header.contents));
        }
        self.add_folders_of(&program.flags);
        program.flags = without_private_folders(&program.flags);
        program.load_flags = program.load_flags.as_deref().map(without_private_folders);
    }

    /// Logs go too, since they quote the source.
    pub fn strip_entry(&mut self, entry: &Entry) -> Entry {
        let Facts { name, flags, .. } = &entry.facts;
        self.add_folders_of(flags);
        let name = name.rsplit(['/', '\\']).next().unwrap_or_default().into();
        let flags = without_private_folders(flags);
        entry.with_facts(Facts {
            name,
            flags,
            log: Vec::new(),
            log_folders: Vec::new(),
            ..entry.facts.clone()
        })
    }

    /// Fails if `bytes` have a folder of the builder's. `what` names them for the user.
    pub fn check_paths(&self, what: &str, bytes: &[u8]) -> Result<()> {
        let Some(path) = self.folders.iter().find(|folder| memmem::find(bytes, folder).is_some()) else {
            return Ok(());
        };
        Err(refusal(what, &format!("the path {}", quoted(path)), REMEDY_FOR_PATHS))
    }

    pub fn check_binary(&self, entry: &Entry) -> Result<()> {
        let (Facts { name, device, .. }, binary) = (&entry.facts, entry.binary());
        let what = format!("the binary of {name} for {device}");
        // An entry from a cache comes with no source, but a source declares its kernels in this way.
        let declarations =
            entry.kernels().into_iter().map(|kernel| [b"kernel void ", &kernel.name[..]].concat());
        if self.lines.iter().cloned().chain(declarations).any(|line| memmem::find(binary, &line).is_some()) {
            return Err(refusal(
                &what,
                "the source's text",
                "this driver's binaries cannot be shipped without it",
            ));
        }
        self.check_paths(&what, entry.encoded())
    }
}

const REMEDY_FOR_PATHS: &str =
    "pack it from its source, with an empty cache, relative paths in the flags, and no `__FILE__`";

fn refusal(what: &str, private: &str, remedy: &str) -> Error {
    Error::argument(format!("--strip-source cannot be met: {what} holds {private}; {remedy}"))
}
