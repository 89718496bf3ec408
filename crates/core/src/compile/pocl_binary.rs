//! Two faults of PoCL's binaries, mended in a copy on its way to the driver. What is stored stays as exported.

use std::borrow::Cow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use crate::opencl::{Device, Info};
use crate::os::{environment, process};

const CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: u32 = 0x1067;

/// `binary`, fit to be loaded once on `device`. Another driver's is left as it is.
pub fn mended(binary: &[u8], device: Device) -> Cow<'_, [u8]> {
    let mut binary = Cow::Borrowed(binary);
    if binary.starts_with(b"poclbin") {
        give_own_folder(&mut binary);
        restore_preferred_multiples(&mut binary, device);
    }
    binary
}

/// PoCL unpacks a binary into a folder that the binary names. With its cache off it removes the
/// folder with the program, under whoever else uses it.
fn give_own_folder(binary: &mut Cow<[u8]>) {
    const NAME_SIZE: usize = 40;
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let switch = environment::variables_where(|name| name == b"POCL_KERNEL_CACHE");
    if switch.iter().all(|(_, value)| value.as_encoded_bytes().starts_with(b"1")) {
        return;
    }
    let is_name = |name: &[u8]| {
        name.starts_with(b"_UNCACHED_") || (name[2] == b'/' && name[3..].iter().all(u8::is_ascii_uppercase))
    };
    // The header has grown between releases.
    if let Some(at) = (24..=48).step_by(4).find(|at| binary.get(*at..at + NAME_SIZE).is_some_and(is_name)) {
        let unique = format!("{} {:?} {}", process::id(), SystemTime::now(), LOADS.fetch_add(1, Relaxed));
        let name = format!("_UNCACHED_{}", blake3::hash(unique.as_bytes()).to_hex());
        binary.to_mut()[at..at + NAME_SIZE].copy_from_slice(&name.as_bytes()[..NAME_SIZE]);
    }
}

/// PoCL 7 writes 0 as the preferred multiple of a kernel that declares local memory, where the built
/// kernel gives the device's. An application that sizes its launch by it then launches nothing.
fn restore_preferred_multiples(binary: &mut Cow<[u8]>, device: Device) {
    let Some(places) = blank_multiples(binary).filter(|places| !places.is_empty()) else { return };
    let Ok(multiple) = device.number(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) else { return };
    for at in places {
        binary.to_mut()[at..at + 4].copy_from_slice(&(multiple as u32).to_le_bytes());
    }
}

/// `None` unless the binary has the layout of version 11, which brought the field.
fn blank_multiples(binary: &[u8]) -> Option<Vec<usize>> {
    const HAS_PROGRAM_VARIABLES: usize = 2;
    const HAS_GROUP_FIELDS: usize = 2;
    const HAS_SUB_GROUP_FIELDS: usize = 4;

    let mut header = Fields { binary, at: 16 };
    (header.short()? == 11).then_some(())?;
    let (kernels, flags, files) = (header.short()?, header.short()?, header.skip(4)?.short()?);
    // The folder's name, and the size of the program's variables.
    header.skip(41)?.skip(if flags & HAS_PROGRAM_VARIABLES != 0 { 8 } else { 0 })?;
    for _ in 0..files {
        let size = header.long()?;
        header.skip(size)?;
    }

    let (mut places, mut next) = (Vec::new(), header.at);
    for _ in 0..kernels {
        let mut kernel = Fields { binary, at: next };
        next = next.checked_add(kernel.long().filter(|size| *size > 0)?)?;
        // Two sizes, the name, and the number of arguments.
        let locals = kernel.skip(12)?.skip_text()?.skip(4)?.short()?;
        // The required group size, each local's size, the attributes, and what is known of the arguments.
        let flags = kernel.skip(24)?.skip(locals.checked_mul(8)?)?.skip_text()?.skip(4)?.short()?;
        if flags & HAS_GROUP_FIELDS != 0 {
            // The largest group comes first.
            let at = kernel.skip(if flags & HAS_SUB_GROUP_FIELDS != 0 { 8 } else { 0 })?.skip(4)?.at;
            places.extend((kernel.short()? == 0).then_some(at));
        }
    }
    (next == binary.len()).then_some(places)
}

struct Fields<'a> {
    binary: &'a [u8],
    at: usize,
}

impl Fields<'_> {
    fn skip(&mut self, size: usize) -> Option<&mut Self> {
        self.at = self.at.checked_add(size)?;
        Some(self)
    }

    fn skip_text(&mut self) -> Option<&mut Self> {
        let size = self.short()?;
        self.skip(size)
    }

    fn take<const SIZE: usize>(&mut self) -> Option<[u8; SIZE]> {
        let bytes = *self.binary.get(self.at..)?.first_chunk()?;
        self.at += SIZE;
        Some(bytes)
    }

    fn short(&mut self) -> Option<usize> {
        u32::from_le_bytes(self.take()?).try_into().ok()
    }

    fn long(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.take()?).try_into().ok()
    }
}
