//! NVIDIA's driver.

use std::path::PathBuf;

use memchr::memmem;
use once_cell::sync::Lazy;

use super::inputs::{HeaderSearch, SettingNames};
use super::own_cache::{FileOwner, OwnCache};
use super::profile::{CAUTIOUS, ONLY_OWN_SETTINGS, Profile};
use crate::base::until_nul;
use crate::os::{environment, paths};

pub const PROFILE: Profile = Profile {
    name: "NVIDIA",
    matches: |device| device.platform.starts_with("NVIDIA"),
    settings: SettingNames {
        change_code: "CUDA_FORCE_* CUDA_DISABLE_* __NV_CL* NV_OPENCL*",
        leave_code_alone: "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_CACHE_*",
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch { path_variables: &[], ..CAUTIOUS.headers },
    harmless_options: "-nv-*",
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    own_cache: Some(&COMPUTE_CACHE),
    binaries_lose_argument_info: false,
    binaries_reorder_kernels: false,
    may_return_early: false,
    compiles_under_live_kernels: true,
    ..CAUTIOUS
};

/// Its binary is PTX text. Each file of its cache has a header, a key and a value. In the ones that we want,
/// the key is the compiler's date, the architecture, the whole PTX and some options, and the value is machine code.
static COMPUTE_CACHE: OwnCache =
    OwnCache { dir: || CACHE_DIR.clone(), depth: 2, owner: FileOwner::Named { may_be_for, is_for } };

/// A version, the sizes of the key and the value, and the value's checksum, which the driver verifies.
const HEADER_SIZE: usize = 28;
const REST_OF_KEY: u64 = 1024;

static CACHE_DIR: Lazy<Option<PathBuf>> = Lazy::new(|| {
    let variable = environment::drivers_variable;
    let is_off = variable("CUDA_CACHE_DISABLE").is_some_and(|value| value != "0")
        || variable("CUDA_CACHE_MAXSIZE").is_some_and(|value| value == "0");
    let in_home = || Some(PathBuf::from(variable("HOME")?).join(".nv/ComputeCache"));
    paths::absolute(variable("CUDA_CACHE_PATH").map(PathBuf::from).or_else(in_home)?).filter(|_| !is_off)
});

/// `None` unless the file has the size that its header says.
fn key_size(head: &[u8], size: u64) -> Option<u64> {
    let number = |at: usize| Some(u64::from_le_bytes(*head.get(at..)?.first_chunk()?));
    let key = number(4)?;
    (key.checked_add(number(12)?)?.checked_add(HEADER_SIZE as u64)? == size).then_some(key)
}

fn may_be_for(head: &[u8], size: u64, binary: &[u8]) -> bool {
    key_size(head, size).is_some_and(|key| key.abs_diff(binary.len() as u64) < REST_OF_KEY)
}

fn is_for(file: &[u8], binary: &[u8]) -> bool {
    let Some(key_size) = key_size(file, file.len() as u64) else { return false };
    let ((key, value), ptx) = (file[HEADER_SIZE..].split_at(key_size as usize), until_nul(binary));
    !ptx.is_empty() && value.starts_with(b"\x7fELF") && memmem::find(key, ptx).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(key: &[u8], value: &[u8]) -> Vec<u8> {
        let sizes = [key, value].map(|part| (part.len() as u64).to_le_bytes());
        [&[0x41, 0, 0, 0], sizes.as_flattened(), &[0; 8], key, value].concat()
    }

    #[test]
    fn a_file_is_for_a_binary_only_if_it_is_whole_and_has_its_ptx_and_machine_code() {
        let (binary, whole) = (b"// the PTX\n\0\0", file(b"Jul  7 sm_90// the PTX\n-m64", b"\x7fELF code"));
        assert!(may_be_for(&whole, whole.len() as u64, binary) && is_for(&whole, binary));
        assert!((0..whole.len()).all(|size| !is_for(&whole[..size], binary)));
        assert!(!is_for(&whole, b"// other PTX\n\0"));
        // This kind of file has the source text.
        assert!(!is_for(&file(b"kernel void k() {} // the PTX\n", b"// the PTX\n"), binary));
    }

    #[test]
    fn no_path_leads_out_of_the_cache() {
        assert!(COMPUTE_CACHE.is_own_path("9/2/7c38033cd608fa"));
        for path in ["index", "9/2", "9/2/", "/9/2/7c", "9/../7c", "9/2/7c/1", "9\\..\\../2/7c", "9/2/7c.tmp"]
        {
            assert!(!COMPUTE_CACHE.is_own_path(path), "{path}");
        }
    }
}
