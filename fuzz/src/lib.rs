//! What the targets for stored formats share.

use oclshim_core::base::Result;
use oclshim_core::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_NEWER_FORMAT};
use oclshim_core::format::Format;
use twox_hash::XxHash3_128;

const CHECKSUM_SIZE: usize = 16;

/// What lies between a file's magic and its checksum. That is what the fuzzer varies.
pub fn unsealed<'a>(format: &Format, file: &'a [u8]) -> &'a [u8] {
    &file[format.magic.len()..file.len() - CHECKSUM_SIZE]
}

/// Seals `fields` with a true checksum, so that they reach the parser. They must be refused as
/// damaged or newer, or else give a value that can be written, and read back the same.
/// `rewrite` decodes a file and encodes it again.
pub fn check_format(format: &Format, fields: &[u8], rewrite: impl Fn(&[u8]) -> Result<Vec<u8>>) {
    let mut file = [format.magic, fields].concat();
    file.extend(XxHash3_128::oneshot(&file).to_le_bytes());
    match rewrite(&file) {
        Ok(written) => assert_eq!(rewrite(&written), Ok(written)),
        Err(error) => {
            assert!([OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_NEWER_FORMAT].contains(&error.status), "{error}");
            // A format within this one has a checksum of its own.
            let is_ours = error.message.starts_with(&format.damaged("").message);
            assert!(!(is_ours && error.message.contains("fails its checksum")), "the parser was not reached");
        }
    }
}
