//! A named program in a bundle. Its binaries are the bundle's entries.

use std::path::{Path, PathBuf};

use crate::base::Result;
use crate::format::{Format, Reader, Recorded, Writer};
use crate::model::{Flags, Identity, Key, Recipe, Role};
use crate::os::paths;

pub static FORMAT: Format = Format { magic: b"OCLSHIMN", version: 2, noun: "bundle" };

#[derive(Clone)]
pub struct PackedProgram {
    pub name: Vec<u8>,
    /// Canonical.
    pub flags: Vec<u8>,
    /// Of its source and headers. It tells two programs of one name apart when those are stripped.
    pub(super) digest: Key,
    /// To load a binary with; `None` is NULL.
    pub(crate) load_flags: Option<Vec<u8>>,
    /// How many other programs have its name.
    pub(super) namesakes: u64,
    pub source: Option<Recorded>,
    pub binaries: Vec<PackedBinary>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct PackedBinary {
    pub device: Identity,
    /// What the driver's variables added to the flags.
    pub(crate) injected_flags: Vec<u8>,
    /// Of its entry.
    pub key: Key,
}

impl PackedProgram {
    /// `recorded` has no headers unless `is_whole`, and is then not kept.
    pub fn new(name: &[u8], mut recorded: Recorded, is_whole: bool) -> Result<PackedProgram> {
        // So that the bundle does not depend on where it was made.
        let climbs = |step: &Recipe| step.flags().parsed().is_ok_and(|flags| flags.mentions(".."));
        if recorded.headers.iter().flat_map(|header| &header.paths).all(|path| paths::stays_below(path))
            && !recorded.recipe.steps().into_iter().any(climbs)
        {
            recorded.working_dir = PathBuf::new();
        }
        let mut fields = Writer::default();
        for step in recorded.recipe.steps() {
            step.source()
                .into_iter()
                .chain(step.headers())
                .for_each(|source| _ = fields.bytes(source.digest()));
        }
        let flags = recorded.recipe.flags().parsed()?.canonical().to_vec();
        if !is_whole {
            // Only they tell which headers it may have had.
            fields.bytes(&flags);
        }
        Ok(PackedProgram {
            name: name.into(),
            flags,
            digest: fields.list(&recorded.headers, |out, header| _ = out.bytes(&header.contents)).hash(),
            load_flags: recorded.recipe.flags_for_binary(),
            namesakes: 0,
            source: is_whole.then_some(recorded),
            binaries: Vec::new(),
        })
    }

    /// The first path of each header that it holds.
    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.source
            .iter()
            .flat_map(|source| &source.headers)
            .filter_map(|header| Some(&**header.paths.first()?))
    }

    /// Whether it is the same program, perhaps with its headers in other folders.
    pub(super) fn is_like(&self, other: &PackedProgram) -> bool {
        let without_folders = |program: &PackedProgram| {
            let flags = Flags::parse(&program.flags).ok().filter(|flags| !flags.kept_whole())?;
            let rest = flags.items().iter().filter(|item| !matches!(item.role, Role::IncludeDir(_)));
            Some(rest.map(|item| item.written.clone()).collect::<Vec<_>>())
        };
        self.digest == other.digest
            && without_folders(self).is_some_and(|flags| Some(flags) == without_folders(other))
    }

    /// Takes the binaries of one that is like it.
    pub(super) fn absorb(&mut self, other: PackedProgram) {
        self.binaries.extend(other.binaries);
        self.source = self.source.take().into_iter().chain(other.source).min_by_key(Recorded::encode);
    }

    pub fn encode(&self, namesakes: u64) -> Vec<u8> {
        let mut out = FORMAT.writer();
        out.bytes(&self.name)
            .bytes(&self.flags)
            .bytes(self.digest)
            .optional_bytes(self.load_flags.as_deref());
        out.number(namesakes).optional(self.source.as_ref(), |out, source| _ = out.bytes(source.encode()));
        out.list(&self.binaries, |out, binary| {
            binary.device.write(out);
            binary.device.write_details(out);
            out.bytes(&binary.injected_flags).bytes(binary.key);
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<PackedProgram> {
        let binary = |input: &mut Reader| {
            let device = Identity::read(input)?;
            Ok(PackedBinary {
                device: if input.version() == 1 { device } else { device.read_details(input)? },
                injected_flags: input.bytes()?.into(),
                key: input.key()?,
            })
        };
        FORMAT.decode(bytes, |input| {
            Ok(PackedProgram {
                name: input.bytes()?.into(),
                flags: input.bytes()?.into(),
                digest: input.key()?,
                load_flags: input.optional_bytes()?,
                namesakes: input.number()?,
                source: input.optional(|input| Recorded::decode(input.bytes()?))?,
                binaries: input.list(binary)?,
            })
        })
    }
}
