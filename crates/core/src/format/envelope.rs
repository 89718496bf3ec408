//! The wrapping that every format shares: magic, version, fields, checksum.
//!
//! It is the same for all versions, so damage is never mistaken for a newer format.

use twox_hash::XxHash3_128;

use crate::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_NEWER_FORMAT};
use crate::base::{Error, Result};
use crate::model::{Key, Kind, Part, Source};

pub struct Format {
    pub magic: &'static [u8; 8],
    pub version: u64,
    /// What messages call it.
    pub noun: &'static str,
}

impl Format {
    pub fn damaged(&self, fault: &str) -> Error {
        Error::new(OCLSHIM_ERROR_DAMAGED, format!("the {} is damaged: {fault}", self.noun))
    }

    pub fn writer(&self) -> Writer {
        let mut out = Writer(self.magic.to_vec());
        out.number(self.version);
        out
    }

    /// For fields that [`Format::decode`] has checked already.
    pub fn reader<'a>(&'static self, body: &'a [u8], position: usize) -> Reader<'a> {
        Reader { format: self, body, position }
    }

    /// Checks the envelope, lets `read` take the fields, and checks that it took them all.
    pub fn decode<'a, T>(
        &'static self,
        bytes: &'a [u8],
        read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
    ) -> Result<T> {
        if !bytes.starts_with(self.magic) {
            let message = format!("the data is not an oclshim {}, or its start is damaged", self.noun);
            return Err(Error::new(OCLSHIM_ERROR_DAMAGED, message));
        }
        let intact = |(body, sum): &(&[u8], &[u8; 16])| XxHash3_128::oneshot(body).to_le_bytes() == **sum;
        let (body, _) = (bytes.split_last_chunk().filter(intact))
            .ok_or_else(|| self.damaged("it is cut short or altered, and fails its checksum"))?;
        let mut input = self.reader(body, self.magic.len());
        match input.number()? {
            0 => return Err(self.damaged("it has no version")),
            version if version > self.version => {
                let (noun, known) = (self.noun, self.version);
                let message =
                    format!("the {noun} has format version {version}, and this oclshim reads up to {known}");
                return Err(Error::new(OCLSHIM_ERROR_NEWER_FORMAT, message));
            }
            _ => {}
        }
        let value = read(&mut input)?;
        if input.position != body.len() {
            return Err(self.damaged("it has bytes left over"));
        }
        Ok(value)
    }
}

/// Fields are length-prefixed, so different field lists never give the same bytes.
#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.extend(number.to_le_bytes());
        self
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len() as u64).0.extend(bytes.as_ref());
        self
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) -> &mut Self {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
        self
    }

    pub fn optional<T>(&mut self, item: Option<T>, write: impl FnMut(&mut Self, &T)) -> &mut Self {
        self.list(item.as_slice(), write)
    }

    pub fn optional_bytes(&mut self, bytes: Option<&[u8]>) -> &mut Self {
        self.optional(bytes, |out, bytes| _ = out.bytes(bytes))
    }

    pub fn source(&mut self, source: &Source) -> &mut Self {
        self.number(source.kind() as u64).bytes(source.bytes());
        self.list(source.parts(), |out, part| _ = out.bytes(&part.name).number(part.lines_before))
    }

    pub fn position(&self) -> usize {
        self.0.len()
    }

    /// For keys, which are lists of fields too.
    pub fn hash(&self) -> [u8; 32] {
        blake3::hash(&self.0).into()
    }

    pub fn finish(mut self) -> Vec<u8> {
        let checksum = XxHash3_128::oneshot(&self.0);
        self.0.extend(checksum.to_le_bytes());
        self.0
    }
}

pub struct Reader<'a> {
    format: &'static Format,
    body: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    /// Of the format that is being read.
    pub fn version(&self) -> u64 {
        u64::from_le_bytes(self.body.as_chunks().0[1])
    }

    /// The offset of the next field in the whole input.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn damaged(&self, fault: &str) -> Error {
        self.format.damaged(fault)
    }

    fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        let rest = self.body.get(self.position..).unwrap_or_default();
        let field = usize::try_from(size).ok().and_then(|size| rest.get(..size));
        let field = field.ok_or_else(|| self.damaged("a field runs past its end"))?;
        self.position += field.len();
        Ok(field)
    }

    pub fn number(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.take(8)?.as_chunks().0[0]))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let size = self.number()?;
        self.take(size)
    }

    pub fn key(&mut self) -> Result<Key> {
        self.bytes()?.try_into().map_err(|_| self.damaged("its key is malformed"))
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    /// Every item takes some bytes, so a false count ends at the end of the input.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }

    pub fn optional<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Option<T>> {
        Ok(self.list(read)?.pop())
    }

    pub fn optional_bytes(&mut self) -> Result<Option<Vec<u8>>> {
        self.optional(|input| Ok(input.bytes()?.to_vec()))
    }

    pub fn source(&mut self) -> Result<Source> {
        let kind =
            Kind::from_code(self.number()?).ok_or_else(|| self.damaged("its source is of no known kind"))?;
        let bytes = self.bytes()?.to_vec();
        let parts =
            self.list(|input| Ok(Part { name: input.bytes()?.to_vec(), lines_before: input.number()? }))?;
        Source::with_parts(kind, bytes, parts).map_err(|error| self.damaged(&error.message))
    }
}

/// Lets a message between processes hold a stored format, in its own encoding.
macro_rules! sent_as_encoded {
    ($type:ty, |$value:ident| $encode:expr, $decode:expr) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                out.serialize_bytes(&$encode)
            }
        }

        impl<'a> serde::Deserialize<'a> for $type {
            fn deserialize<D: serde::Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
                $decode(serde_bytes::ByteBuf::deserialize(input)?.into_vec())
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use sent_as_encoded;
