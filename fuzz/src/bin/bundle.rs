//! A bundle. Its parts have checksums of their own, so the fuzzer varies one named program at a time as well.
#![no_main]

use oclshim_core::base::Result;
use oclshim_core::format::bundle::{Bundle, PROGRAM_FORMAT, PackedProgram};
use oclshim_core::model::Flags;
use twox_hash::{XxHash3_64, XxHash3_128};

/// Gives the header and the slots true checksums, so that false counts, offsets and sizes are followed.
fn with_index_sealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut file = bytes.to_vec();
    let (header, rest) = file.split_first_chunk_mut::<56>()?;
    let checksum = XxHash3_128::oneshot(&header[..40]);
    header[40..].copy_from_slice(&checksum.to_le_bytes());
    let [programs, table] = [3, 4].map(|word| u64::from_le_bytes(header.as_chunks().0[word]));
    for (slot, position) in rest.chunks_exact_mut(32).zip(0..programs.saturating_add(table)) {
        let checksum = XxHash3_64::oneshot_with_seed(position, &slot[..24]);
        slot[24..].copy_from_slice(&checksum.to_le_bytes());
    }
    Some(file)
}

fn rewrite(file: &[u8]) -> Result<Vec<u8>> {
    let bundle = Bundle::in_memory(file.to_vec())?;
    let _ = bundle.program(b"k.cl", &Flags::default());
    Ok(bundle.contents()?.encode())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(written) = rewrite(with_index_sealed(bytes).as_deref().unwrap_or(bytes)) {
        assert_eq!(rewrite(&written), Ok(written));
    }
    oclshim_fuzz::check_format(&PROGRAM_FORMAT, bytes, |file| Ok(PackedProgram::decode(file)?.encode(0)));
});
