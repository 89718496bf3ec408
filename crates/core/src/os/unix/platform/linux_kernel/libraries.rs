//! Asks the dynamic linker about libraries, and tells their builds apart.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{ptr, slice};

use elf::ElfBytes;
use elf::abi::{DT_NEEDED, PT_NOTE, SHT_DYNAMIC};
use elf::endian::NativeEndian;
use elf::file::Class;
use elf::note::{Note, NoteIterator};
use libloading::os::unix::Library;
use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};

use crate::base::is_listed;
use crate::os::files::is_file;
use crate::os::fingerprint::fingerprint;

struct Loaded {
    path: PathBuf,
    addresses: Range<usize>,
    build_id: Option<Vec<u8>>,
}

fn build_id_in(notes: &[u8], alignment: usize) -> Option<Vec<u8>> {
    let class = if cfg!(target_pointer_width = "64") { Class::ELF64 } else { Class::ELF32 };
    NoteIterator::new(NativeEndian, class, alignment.max(4), notes)
        .find_map(|note| if let Note::GnuBuildId(id) = note { Some(id.0.into()) } else { None })
}

fn loaded() -> Vec<Loaded> {
    unsafe extern "C" fn add(object: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
        // SAFETY: `all` is the vector below. The linker describes an object that stays loaded during this
        // call: its name is null or a C string, and each segment is mapped where its header says.
        unsafe {
            let object = &*object;
            if object.dlpi_name.is_null() || object.dlpi_phdr.is_null() {
                return 0;
            }
            let segments =
                slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()).iter().map(|one| {
                    let start = object.dlpi_addr.wrapping_add(one.p_vaddr) as usize;
                    (one.p_type, start..start.wrapping_add(one.p_memsz as usize), one.p_align as usize)
                });
            let mapped = segments.clone().filter(|one| one.0 == libc::PT_LOAD).map(|one| one.1);
            let is_mapped = |part: &Range<usize>| {
                mapped.clone().any(|all| all.start <= part.start && part.end <= all.end)
            };
            let build_id = segments.filter(|one| one.0 == PT_NOTE && is_mapped(&one.1)).find_map(
                |(_, notes, alignment)| {
                    build_id_in(
                        slice::from_raw_parts(ptr::with_exposed_provenance(notes.start), notes.len()),
                        alignment,
                    )
                },
            );
            let addresses = mapped.reduce(|first, next| first.start..next.end).unwrap_or_default();
            let path = OsStr::from_bytes(CStr::from_ptr(object.dlpi_name).to_bytes()).into();
            (*all.cast::<Vec<Loaded>>()).push(Loaded { path, addresses, build_id });
        }
        0
    }
    let mut all: Vec<Loaded> = Vec::new();
    // SAFETY: `add` takes the pointer for what it is, and does not keep it.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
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

/// The library that holds this address. `dladdr` would also search all of its symbols.
pub(crate) fn library_at(address: usize) -> Option<PathBuf> {
    loaded().into_iter().find(|library| library.addresses.contains(&address)).map(|library| library.path)
}

/// Identifies the build of each of `files`, of the libraries that the first of them loads under the names
/// `opened`, and of those that any of these link to and that are in the list `linked`. The result holds no path
/// or time, so that machines agree.
pub(crate) fn build_ids(files: &[PathBuf], opened: &[&str], linked: &str) -> BTreeSet<Vec<u8>> {
    let (loaded, driver) = (loaded(), files.first().map_or(Path::new(""), PathBuf::as_path));
    let find = |name: &[u8]| {
        let in_process = loaded.iter().find(|library| name_of(&library.path) == name);
        in_process.map(|library| library.path.clone()).or_else(|| ask_linker(OsStr::from_bytes(name), driver))
    };
    let mut pending = files.to_vec();
    pending.extend(opened.iter().filter_map(|name| find(name.as_bytes())));
    let (mut seen, mut ids) = (BTreeSet::new(), BTreeSet::new());
    while let Some(path) = pending.pop() {
        if !seen.insert(path.clone()) || !is_file(&path) {
            continue;
        }
        let (size, build_id, needed) = read_elf(&path).unwrap_or_default();
        ids.extend(
            build_id.as_ref().map(|id| [id, &size.to_le_bytes()[..]].concat()).or_else(|| fingerprint(&path)),
        );
        pending.extend(needed.iter().filter(|name| is_listed(linked, name)).filter_map(|name| find(name)));
    }
    // After an upgrade, a running process has the old code and sees the new file.
    for running in loaded.into_iter().filter(|one| seen.contains(&one.path)).filter_map(|one| one.build_id) {
        ids.extend((!ids.iter().any(|id| id.starts_with(&running))).then_some(running));
    }
    ids
}

/// A file's size, its build ID, and the libraries that it links to.
type ElfFacts = (u64, Option<Vec<u8>>, Vec<Vec<u8>>);

fn read_elf(path: &Path) -> Option<ElfFacts> {
    let parse = |bytes: &[u8]| {
        let elf = ElfBytes::<NativeEndian>::minimal_parse(bytes).ok()?;
        let mut notes = elf.segments()?.iter().filter(|segment| segment.p_type == PT_NOTE);
        let build_id = notes.find_map(|one| build_id_in(elf.segment_data(&one).ok()?, one.p_align as usize));
        let needed = || {
            let sections = elf.section_headers()?;
            let link = sections.iter().find(|section| section.sh_type == SHT_DYNAMIC)?.sh_link;
            let strings = elf.section_data_as_strtab(&sections.get(link as usize).ok()?).ok()?;
            let entries = elf.dynamic().ok()??.into_iter().filter(|entry| entry.d_tag == DT_NEEDED);
            entries
                .map(|entry| Some(strings.get_raw(entry.d_val() as usize).ok()?.to_vec()))
                .collect::<Option<Vec<_>>>()
        };
        Some((bytes.len() as u64, build_id, needed().unwrap_or_default()))
    };
    let file = File::open(path).ok()?;
    let size = usize::try_from(file.metadata().ok()?.len()).ok()?;
    // SAFETY: a fresh mapping, which outlives the slice. The dynamic linker also relies on a library's file
    // not being rewritten in place. Only the few pages that are parsed are read.
    unsafe {
        let start = mmap(ptr::null_mut(), size, ProtFlags::READ, MapFlags::PRIVATE, &file, 0).ok()?;
        let facts = parse(slice::from_raw_parts(start.cast(), size));
        let _ = munmap(start, size);
        facts
    }
}

/// The file that `driver` gets when it loads `name`.
fn ask_linker(name: &OsStr, driver: &Path) -> Option<PathBuf> {
    // The linker consults its cache before the system's folders, and only loading shows what that says.
    let is_systems = |dir: &PathBuf| {
        ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|system| dir.starts_with(system))
    };
    let files = search_path(driver).unwrap_or_default().into_iter().filter(|dir| !is_systems(dir));
    files.map(|dir| dir.join(name)).find(|file| is_file(file)).or_else(|| {
        // SAFETY: the driver loads the same library for its first build, so its initialisers are meant to run.
        Library::into_raw(unsafe { Library::open(Some(name), libc::RTLD_LAZY) }.ok()?);
        loaded().into_iter().map(|library| library.path).find(|path| path.file_name() == Some(name))
    })
}

/// The folders in which the linker looks for what a loaded library needs.
#[cfg(target_env = "gnu")]
fn search_path(library: &Path) -> Option<Vec<PathBuf>> {
    /// `Dl_serinfo` starts with its size and a count. Each `Dl_serpath` after that is a C string and flags.
    #[repr(C)]
    #[derive(Clone, Copy, Default)]
    struct Pair(usize, libc::c_uint);
    // SAFETY: nothing is loaded. `dlinfo` gets a buffer of the size that it asks for, and puts the strings there.
    unsafe {
        let handle = Library::open(Some(library), libc::RTLD_LAZY | libc::RTLD_NOLOAD).ok()?.into_raw();
        let ask = |request, buffer: &mut [Pair]| {
            (libc::dlinfo(handle, request, buffer.as_mut_ptr().cast()) == 0).then_some(())
        };
        let mut buffer = vec![Pair::default(); 2];
        ask(libc::RTLD_DI_SERINFOSIZE, &mut buffer)?;
        buffer.resize(buffer[0].0 / size_of::<Pair>() + 2, Pair::default());
        ask(libc::RTLD_DI_SERINFO, &mut buffer)?;
        let path = |pair: &Pair| {
            OsStr::from_bytes(CStr::from_ptr(ptr::with_exposed_provenance(pair.0)).to_bytes()).into()
        };
        Some(buffer[1..].iter().take(buffer[0].1 as usize).map(path).collect())
    }
}

#[cfg(not(target_env = "gnu"))]
fn search_path(_: &Path) -> Option<Vec<PathBuf>> {
    None
}
