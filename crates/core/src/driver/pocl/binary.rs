//! The layout of PoCL's binaries: a header that names a folder, that folder's own files, and a record for
//! each kernel, which ends with the kernel's files. Versions 9 and 11 were run, and 7 to 12 read.

use std::ops::Range;

pub const FOLDER_NAME_SIZE: usize = 40;
/// The first version that counts the folder's own files. Earlier ones have just `program.bc`.
const COUNTS_FILES: usize = 9;

/// A path that starts with a slash, and the file's contents.
pub type File<'a> = (&'a [u8], &'a [u8]);

pub struct Binary<'a> {
    version: usize,
    header: &'a [u8],
    /// Each group is one file, or the files of one folder.
    groups: Vec<Vec<File<'a>>>,
    kernels: Vec<Kernel<'a>>,
}

struct Kernel<'a> {
    /// Where the record starts in the binary.
    start: usize,
    /// All between the record's two sizes and its files.
    description: &'a [u8],
    files: Vec<File<'a>>,
}

/// Where the folder's name is. It needs only the header.
pub fn folder_name_at(bytes: &[u8]) -> Option<Range<usize>> {
    let version = Fields(bytes.strip_prefix(b"poclbin\0")?).skip(8)?.short()?;
    let start = if version >= COUNTS_FILES { 36 } else { 32 };
    Some(start..start + FOLDER_NAME_SIZE).filter(|name| name.end < bytes.len())
}

impl<'a> Binary<'a> {
    /// `None` unless every size in it adds up.
    pub fn parse(bytes: &'a [u8]) -> Option<Binary<'a>> {
        const HAS_VARIABLES_SIZE: usize = 2;
        let name_end = folder_name_at(bytes)?.end + 1;
        let mut fields = Fields(&bytes[16..]);
        let (version, kernel_count, flags) = (fields.short()?, fields.short()?, fields.short()?);
        let header = bytes.get(..name_end + if flags & HAS_VARIABLES_SIZE != 0 { 8 } else { 0 })?;
        let group_count = fields.skip(4)?.short()?;

        let mut fields = Fields(&bytes[header.len()..]);
        let groups = match version >= COUNTS_FILES {
            true => (0..group_count)
                .map(|_| fields.long().and_then(|size| Fields(fields.take(size)?).files()))
                .collect::<Option<_>>()?,
            false => vec![vec![(fields.text()?, fields.text()?)]],
        };
        let kernel = |_| {
            let (start, size, files_size) = (bytes.len() - fields.0.len(), fields.long()?, fields.long()?);
            let description = fields.take(size.checked_sub(files_size)?.checked_sub(16)?)?;
            Some(Kernel { start, description, files: Fields(fields.take(files_size)?).files()? })
        };
        let kernels = (0..kernel_count).map(kernel).collect::<Option<_>>()?;
        fields.0.is_empty().then_some(Binary { version, header, groups, kernels })
    }

    pub fn files(&self) -> impl Iterator<Item = &File<'a>> {
        self.groups.iter().chain(self.kernels.iter().map(|kernel| &kernel.files)).flatten()
    }

    /// The same binary, with only the files whose paths are wanted.
    pub fn encode(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let text = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
        let encode = |files: &[File]| -> Vec<u8> {
            let wanted = files.iter().filter(|(path, _)| is_wanted(path));
            wanted.flat_map(|(path, contents)| [text(path), text(contents)]).collect::<Vec<_>>().concat()
        };
        let mut out = self.header.to_vec();
        let groups: Vec<_> =
            self.groups.iter().map(|files| encode(files)).filter(|files| !files.is_empty()).collect();
        if self.version >= COUNTS_FILES {
            out[32..36].copy_from_slice(&(groups.len() as u32).to_le_bytes());
        }
        for files in groups {
            out.extend(
                (self.version >= COUNTS_FILES).then(|| (files.len() as u64).to_le_bytes()).iter().flatten(),
            );
            out.extend(files);
        }
        for Kernel { description, files, .. } in &self.kernels {
            let files = encode(files);
            out.extend(((16 + description.len() + files.len()) as u64).to_le_bytes());
            out.extend((files.len() as u64).to_le_bytes());
            out.extend([description, &files[..]].concat());
        }
        out
    }

    /// The offsets of the preferred work-group multiples that are 0. Version 11 brought the field, and
    /// version 12 adds a word only after it.
    pub fn blank_multiples(&self) -> Vec<usize> {
        const HAS_GROUP_FIELDS: usize = 2;
        const HAS_SUB_GROUP_FIELDS: usize = 4;
        let blank_multiple = |kernel: &Kernel| {
            let mut fields = Fields(kernel.description);
            // The size of the arguments' descriptions, the name, and the number of arguments.
            let locals = fields.skip(4)?.skip_text()?.skip(4)?.short()?;
            // The required group size, each local's size, the attributes, and what is known of the arguments.
            let flags = fields.skip(24)?.skip(locals.checked_mul(8)?)?.skip_text()?.skip(4)?.short()?;
            // The largest group size comes first.
            fields.skip(if flags & HAS_SUB_GROUP_FIELDS != 0 { 8 } else { 0 })?.skip(4)?;
            let offset = kernel.start + 16 + kernel.description.len() - fields.0.len();
            (flags & HAS_GROUP_FIELDS != 0 && fields.short()? == 0).then_some(offset)
        };
        self.kernels.iter().filter(|_| (11..=12).contains(&self.version)).filter_map(blank_multiple).collect()
    }
}

/// The bytes that are still to be read.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        self.0.split_off(..size)
    }

    fn skip(&mut self, size: usize) -> Option<&mut Self> {
        self.take(size).map(|_| self)
    }

    fn short(&mut self) -> Option<usize> {
        u32::from_le_bytes(*self.take(4)?.first_chunk()?).try_into().ok()
    }

    fn long(&mut self) -> Option<usize> {
        u64::from_le_bytes(*self.take(8)?.first_chunk()?).try_into().ok()
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let size = self.short()?;
        self.take(size)
    }

    fn skip_text(&mut self) -> Option<&mut Self> {
        self.text().map(|_| self)
    }

    fn files(mut self) -> Option<Vec<File<'a>>> {
        let mut files = Vec::new();
        while !self.0.is_empty() {
            files.push((self.text()?, self.text()?));
        }
        Some(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One kernel, whose preferred multiple is 0. Version 12 may have one more word after that.
    fn binary(version: u32) -> Vec<u8> {
        let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let text = |text: &str| [&words(&[text.len() as u32]), text.as_bytes()].concat();
        let (bitcode, code) =
            ([text("/program.bc"), text("BC")].concat(), [text("/k/0-0-0/k.so"), text("ELF")].concat());
        let group_fields = words(&[4096, 0, 16, 0, 0, 7][..version as usize - 6]);
        let description = [words(&[0]), text("k"), words(&[0; 10]), words(&[2]), group_fields].concat();
        let sizes = words(&[(16 + description.len() + code.len()) as u32, 0, code.len() as u32, 0]);
        let header = [b"poclbin\0".to_vec(), words(&[0, 0, version, 1, 2, 4, 1]), vec![b'A'; 41]].concat();
        [header, words(&[0, 0, bitcode.len() as u32, 0]), bitcode, sizes, description, code].concat()
    }

    #[test]
    fn versions_11_and_12_are_read_and_written_alike() {
        for bytes in [binary(11), binary(12)] {
            let parsed = Binary::parse(&bytes).unwrap();
            assert_eq!(parsed.encode(|_| true), bytes);
            let [offset] = parsed.blank_multiples()[..] else { panic!("it has one blank multiple") };
            assert_eq!(bytes[offset - 4..offset + 8], [0, 16, 0, 0, 0, 0, 0, 0, 16, 0, 0, 0]);
            let portable = parsed.encode(|path| path == b"/program.bc");
            assert_eq!(Binary::parse(&portable).unwrap().files().count(), 1);
            assert!((0..bytes.len()).all(|size| Binary::parse(&bytes[..size]).is_none()));
        }
    }
}
