//! Tells builds of a library apart without loading it, with the same answer once it is loaded.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use once_cell::unsync::Lazy;

use super::elf::{Elf, PT_NOTE, build_id_in};
use crate::os::files::is_file;

struct Loaded {
    path: PathBuf,
    build_id: Option<Vec<u8>>,
}

fn loaded() -> Vec<Loaded> {
    unsafe extern "C" fn note(object: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: `all` is the vector below. The linker describes an object that stays loaded during this
        // call: its name is null or a C string, and its notes are mapped where its headers say.
        unsafe {
            let object = &*object;
            if object.dlpi_name.is_null() || object.dlpi_phdr.is_null() {
                return 0;
            }
            let segments = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            let is_mapped = |start, size| {
                let mut mapped = segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD);
                mapped.any(|segment| {
                    segment.p_vaddr <= start && start + size <= segment.p_vaddr + segment.p_memsz
                })
            };
            let mut notes =
                segments.iter().filter(|one| one.p_type == PT_NOTE && is_mapped(one.p_vaddr, one.p_memsz));
            let build_id = notes.find_map(|notes| {
                let start =
                    std::ptr::with_exposed_provenance(object.dlpi_addr.wrapping_add(notes.p_vaddr) as usize);
                build_id_in(std::slice::from_raw_parts(start, notes.p_memsz as usize))
            });
            let path = OsStr::from_bytes(CStr::from_ptr(object.dlpi_name).to_bytes()).into();
            (*all.cast::<Vec<Loaded>>()).push(Loaded { path, build_id });
        }
        0
    }
    let mut all: Vec<Loaded> = Vec::new();
    // SAFETY: `note` takes the pointer for what it is, and does not keep it.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut all).cast()) };
    all
}

fn name_of(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// The libraries in this process whose names start so.
pub(crate) fn loaded_files(start: &str) -> Vec<PathBuf> {
    let paths = loaded().into_iter().map(|library| library.path);
    paths.filter(|path| name_of(path).starts_with(start.as_bytes())).collect()
}

/// One for each of `programs`, for each library in `opened` that they would find, and for each that any of
/// these links to whose name starts with one of `parts`. They hold no path or time, so machines agree.
pub(crate) fn identities(programs: &[PathBuf], opened: &[&str], parts: &[&str]) -> Vec<Vec<u8>> {
    let loaded = loaded();
    let cache = Lazy::new(|| fs::read("/etc/ld.so.cache").unwrap_or_default());
    let find = |name: &[u8], from: &Path, elf: &Elf| {
        let in_process = loaded.iter().find(|library| name_of(&library.path) == name);
        in_process.map(|library| library.path.clone()).or_else(|| search(name, from, elf, &cache))
    };
    let opened: Vec<Vec<u8>> = opened.iter().map(|name| name.as_bytes().into()).collect();
    let mut pending: Vec<(PathBuf, &[Vec<u8>])> =
        programs.iter().map(|path| (path.clone(), &opened[..])).collect();
    if programs.is_empty() {
        let found = opened.iter().filter_map(|name| find(name, Path::new(""), &Elf::default()));
        pending.extend(found.map(|path| (path, &[][..])));
    }
    let (mut seen, mut identities) = (BTreeSet::new(), BTreeSet::new());
    while let Some((path, opened)) = pending.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let file = open(&path);
        let elf = file.as_ref().and_then(Elf::read).unwrap_or_default();
        identities.extend(file.and_then(|file| identity(file, &elf)));
        // After an upgrade, a running process has the old code and sees the new file.
        let running = loaded.iter().find(|library| library.path == path).and_then(|one| one.build_id.clone());
        identities.extend(running.filter(|id| Some(id) != elf.build_id.as_ref()));
        let linked =
            elf.needed.iter().filter(|name| parts.iter().any(|part| name.starts_with(part.as_bytes())));
        pending.extend(linked.chain(opened).filter_map(|name| Some((find(name, &path, &elf)?, &[][..]))));
    }
    identities.into_iter().collect()
}

fn open(path: &Path) -> Option<File> {
    is_file(path).then(|| File::open(path).ok())?
}

/// The build ID and the size, or for lack of an ID, a hash of the whole.
fn identity(file: File, elf: &Elf) -> Option<Vec<u8>> {
    Some(match &elf.build_id {
        Some(id) => [id, &file.metadata().ok()?.len().to_le_bytes()[..]].concat(),
        None => blake3::Hasher::new().update_reader(file).ok()?.finalize().as_bytes().to_vec(),
    })
}

/// Where the dynamic linker would find `name`, when `from` asks for it.
fn search(
    name: &[u8],
    from: &Path,
    elf: &Elf,
    cache: &Lazy<Vec<u8>, impl FnOnce() -> Vec<u8>>,
) -> Option<PathBuf> {
    let origin = from.parent().unwrap_or(from).as_os_str().as_bytes();
    let variable = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let in_list = |list: &[u8]| {
        let dirs = list.split(|byte| *byte == b':').filter(|_| !list.is_empty()).map(|dir| {
            let below = dir.strip_prefix(b"$ORIGIN").or(dir.strip_prefix(b"${ORIGIN}"));
            below.map_or(dir.to_vec(), |below| [origin, below].concat())
        });
        dirs.map(|dir| Path::new(OsStr::from_bytes(&dir)).join(OsStr::from_bytes(name)))
            .find(|path| is_loadable(path))
    };
    // The cache's strings are the libraries' full paths.
    let in_cache = || {
        let paths =
            cache.split(|byte| *byte == 0).filter(|text| text.starts_with(b"/") && text.ends_with(name));
        let mut paths = paths.map(|path| PathBuf::from(OsStr::from_bytes(path)));
        paths.find(|path| name_of(path) == name && is_loadable(path))
    };
    let rpath = if elf.runpath.is_empty() { &elf.rpath[..] } else { &[] };
    let listed = [rpath, variable.as_bytes(), &elf.runpath].into_iter().find_map(in_list);
    listed.or_else(in_cache).or_else(|| in_list(b"/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"))
}

fn is_loadable(path: &Path) -> bool {
    open(path).and_then(|file| Elf::read(&file)).is_some()
}
