//! Tells builds of a program or library apart by its contents, for a file that has no build ID.

use std::path::Path;

use super::files::OpenFile;

/// Hashing a whole compiler would take longer than many hits together.
const LARGEST_HASHED_WHOLE: u64 = 512 << 10;
const SAMPLES: u64 = 16;
const SAMPLE_SIZE: u64 = 4096;

/// A hash of a small file, or of a large one's size and of samples from its start to its end. The first and the
/// last sample hold the headers and the table of sections, which have the size and address of each part.
pub fn fingerprint(path: &Path) -> Option<Vec<u8>> {
    let file = OpenFile::open(path).ok()??;
    let (size, mut hasher) = (file.info.size, blake3::Hasher::new());
    if size <= LARGEST_HASHED_WHOLE {
        hasher.update(&file.read().ok()?);
    } else {
        let mut sample = [0; SAMPLE_SIZE as usize];
        for index in 0..SAMPLES {
            file.read_at(&mut sample, (size - SAMPLE_SIZE) * index / (SAMPLES - 1)).ok()?;
            hasher.update(&sample);
        }
        hasher.update(&size.to_le_bytes());
    }
    Some(hasher.finalize().as_bytes().into())
}
