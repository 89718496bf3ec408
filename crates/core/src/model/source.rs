//! What a program is made from: text, a driver's binary, SPIR or SPIR-V.

use std::path::Path;

use once_cell::sync::OnceCell;

use super::{Flags, spirv};
use crate::base::limits::{MAX_BLOB_SIZE, MAX_SOURCE_SIZE};
use crate::base::status::OCLSHIM_ERROR_INVALID_SOURCE;
use crate::base::{Error, Result, check_limit};
use crate::os::files;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
pub const BLOB_MAGIC: &[u8; 8] = b"OCLSHIMP";

/// The numbers are those of the stored formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text = 0,
    Binary = 1,
    Spir = 2,
    SpirV = 3,
}

impl Kind {
    pub fn from_code(code: u64) -> Option<Kind> {
        [Kind::Text, Kind::Binary, Kind::Spir, Kind::SpirV].into_iter().find(|k| *k as u64 == code)
    }

    /// What a file holds, by its first bytes. A driver's binary has no mark that we could rely on.
    pub fn of(bytes: &[u8]) -> Kind {
        if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            Kind::Spir
        } else if spirv::has_magic(bytes) {
            Kind::SpirV
        } else {
            Kind::Text
        }
    }

    pub fn size_limit(self) -> usize {
        if self == Kind::Binary { MAX_BLOB_SIZE } else { MAX_SOURCE_SIZE }
    }

    /// Adds what this kind of source needs in its flags.
    pub fn complete(self, mut flags: Flags) -> Result<Flags> {
        if self == Kind::Spir {
            for (option, text) in [("-x", "-x spir"), ("-spir-std=", "-spir-std=1.2")] {
                if !flags.has(option) {
                    flags = flags.and(text.as_bytes())?;
                }
            }
        }
        Ok(flags)
    }

    /// The flags to load the resulting binary with. It is no longer SPIR.
    pub fn flags_for_binary(self, flags: &Flags) -> Vec<u8> {
        if self != Kind::Spir {
            return flags.canonical().to_vec();
        }
        let is_about_spir = |word: &[u8]| matches!(word, b"-x" | b"spir") || word.starts_with(b"-spir-std=");
        let words = flags.items().iter().map(|item| &item.written[..]).filter(|word| !is_about_spir(word));
        words.collect::<Vec<_>>().join(&b' ')
    }
}

/// A named stretch of the source, for messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub name: Vec<u8>,
    pub lines_before: u64,
}

#[derive(Debug)]
pub struct Source {
    kind: Kind,
    bytes: Vec<u8>,
    parts: Vec<Part>,
    digest: OnceCell<[u8; 32]>,
}

impl Source {
    /// An empty `name` means none.
    pub fn new(kind: Kind, bytes: Vec<u8>, name: &[u8]) -> Result<Source> {
        let part = (!name.is_empty()).then(|| Part { name: name.to_vec(), lines_before: 0 });
        Source::with_parts(kind, bytes, part.into_iter().collect())
    }

    pub fn with_parts(kind: Kind, mut bytes: Vec<u8>, parts: Vec<Part>) -> Result<Source> {
        check_limit("the size of the source", bytes.len(), kind.size_limit())?;
        if kind == Kind::Text {
            bytes.truncate(without_terminator(&bytes).len());
        }
        let source = Source { kind, bytes, parts, digest: OnceCell::new() };
        match source.fault() {
            None => Ok(source),
            Some(fault) => Err(Error::new(OCLSHIM_ERROR_INVALID_SOURCE, fault).about(source.label())),
        }
    }

    pub fn from_file(kind: Kind, path: &Path) -> Result<Source> {
        let bytes = files::read(path, kind.size_limit())?;
        Source::new(kind, bytes, path.as_os_str().as_encoded_bytes())
    }

    /// Strings run together, as `clCreateProgramWithSource` runs them together.
    /// Strings past the limit are not asked for, since finding their ends takes time.
    pub fn from_strings<'a>(strings: impl Iterator<Item = Result<&'a [u8]>>) -> Result<Source> {
        let (mut texts, mut size) = (Vec::new(), 0);
        for text in strings {
            let text = text?;
            size += text.len();
            check_limit("the size of the source", size, MAX_SOURCE_SIZE)?;
            texts.push(text);
        }
        let mut bytes = Vec::with_capacity(size);
        texts.iter().for_each(|text| append(&mut bytes, without_terminator(text)));
        Source::new(Kind::Text, bytes, b"")
    }

    /// Text files one after another, each starting on a line of its own.
    pub fn from_files(paths: &[&Path]) -> Result<Source> {
        let (mut bytes, mut parts, mut lines_before) = (Vec::new(), Vec::new(), 0);
        for path in paths {
            let file = Source::from_file(Kind::Text, path)?;
            if let Some(&last) = bytes.last().filter(|last| **last != b'\n') {
                bytes.push(b'\n');
                lines_before += u64::from(last != b'\r');
            }
            parts.push(Part { name: file.name().to_vec(), lines_before });
            lines_before += line_ends(&file.bytes);
            append(&mut bytes, &file.bytes);
            check_limit("the size of the source", bytes.len(), MAX_SOURCE_SIZE)?;
        }
        Source::with_parts(Kind::Text, bytes, parts)
    }

    fn fault(&self) -> Option<String> {
        let bytes = &self.bytes;
        match self.kind {
            Kind::Text => memchr::memchr(0, bytes).map(|offset| {
                let line = line_ends(&bytes[..offset]) + 1;
                format!(
                    "line {line} holds a NUL byte (offset {offset}), where drivers would cut the \
                     text; if it is UTF-16, save it as UTF-8"
                )
            }),
            Kind::Binary => binary_fault(bytes).map(String::from),
            Kind::Spir => {
                (Kind::of(bytes) != Kind::Spir).then(|| "SPIR is LLVM bitcode, and this is not".into())
            }
            Kind::SpirV => spirv::check(bytes).err().map(String::from),
        }
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Empty for an anonymous source.
    pub fn name(&self) -> &[u8] {
        self.parts.first().map_or(&[], |part| &part.name)
    }

    /// What messages call this source.
    pub fn label(&self) -> String {
        String::from_utf8_lossy(self.locate(1).0).into_owned()
    }

    /// The user's name and line number for a line of the whole text.
    pub fn locate(&self, line: u64) -> (&[u8], u64) {
        match self.parts.iter().rfind(|part| part.lines_before < line.max(1)) {
            Some(part) => (&part.name, line - part.lines_before),
            None => (b"<source>", line),
        }
    }

    /// A hash of the bytes alone.
    pub fn digest(&self) -> &[u8; 32] {
        self.digest.get_or_init(|| blake3::hash(&self.bytes).into())
    }

    /// Whether [`Source::digest`] is ready. A large source takes a while.
    pub fn is_hashed(&self) -> bool {
        self.digest.get().is_some()
    }

    pub fn short_digest(&self) -> u64 {
        u64::from_le_bytes(self.digest().as_chunks().0[0])
    }
}

/// Recognises things that are surely not a driver's binary; some drivers abort on them.
pub fn binary_fault(bytes: &[u8]) -> Option<&'static str> {
    if bytes.is_empty() {
        Some("the binary is empty")
    } else if bytes.starts_with(BLOB_MAGIC) {
        Some("this is a written program, not a raw binary: load it with oclshim_program_read")
    } else {
        None
    }
}

/// Compilers end a line at LF, CRLF or CR.
fn line_ends(text: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|at| !text[*at..].starts_with(b"\r\n")).count() as u64
}

fn without_terminator(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1)]
}

/// Compilers accept a byte order mark only at the very start.
fn append(bytes: &mut Vec<u8>, text: &[u8]) {
    let unmarked = text.strip_prefix(BYTE_ORDER_MARK).filter(|_| !bytes.is_empty());
    bytes.extend_from_slice(unmarked.unwrap_or(text));
}
