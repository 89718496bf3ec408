//! PoCL's own cache. A program's folder holds `program.bc`, and a `<kernel>/<shape>/<kernel>.so` for each
//! shape of launch, such as `16-16-1-goffs0-smallgrid`. PoCL compiles a missing one at the launch.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use once_cell::sync::Lazy;

use super::binary::{Binary, FOLDER_NAME_SIZE, folder_name_at};
use crate::base::sort::inserted;
use crate::driver::archive::{Archive, Loading};
use crate::model::{Launch, Launches};
use crate::os::{environment, files, library, paths, process};

const CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: u32 = 0x1067;
const DIR_VARIABLE: &str = "POCL_CACHE_DIR";
const SWITCH_VARIABLE: &str = "POCL_KERNEL_CACHE";
/// Lists the shapes that an export compiles, for every kernel.
const SHAPES_VARIABLE: &str = "POCL_BINARY_SPECIALIZE_WG";
/// An export also compiles this one, which a PoCL with a compiler never runs.
const ANY_SHAPE: &str = "0-0-0";
const SMALL_GRID: &str = "-smallgrid";
/// The start of a sealed binary's folder.
const SEALED: &str = "oclshim/";
/// The code that gives the program's variables their initial values.
const INITIALISER: &[u8] = b"/pocl.gvar.init/";

/// PoCL reads its variables as it starts, which is before the first load.
static DIR: Lazy<Option<PathBuf>> = Lazy::new(|| {
    let switch = environment::variables_where(|name| name == SWITCH_VARIABLE.as_bytes());
    let is_on = switch.iter().all(|(_, value)| value.as_encoded_bytes().starts_with(b"1"));
    let dir = |name| environment::drivers_variable(name).map(PathBuf::from);
    let caches =
        || dir("XDG_CACHE_HOME").or_else(|| Some(dir("HOME")?.join(".cache"))).unwrap_or("/tmp".into());
    paths::absolute(dir(DIR_VARIABLE).unwrap_or_else(|| caches().join("pocl/kcache"))).filter(|_| is_on)
});

pub struct Cache;

impl Archive for Cache {
    fn seal(&self, binary: &[u8], launches: &Launches) -> Option<Vec<u8>> {
        let parsed = Binary::parse(binary)?;
        // PoCL 3.1 exports an empty `program.bc` while another process rewrites that file.
        parsed.files().all(|(path, contents)| is_machine_code(path) || !contents.is_empty()).then_some(())?;
        let mut sealed = parsed.encode(|path| match launch_at(path) {
            Some(launch) => launches.contains(&launch),
            None => !is_machine_code(path) || (path.starts_with(INITIALISER) && !launches.is_empty()),
        });
        name_folder_after_contents(&mut sealed);
        Some(sealed)
    }

    fn prepare_load<'a>(&self, binary: &'a [u8], loading: &Loading) -> Cow<'a, [u8]> {
        let Some(name) = folder_name_at(binary) else { return binary.into() };
        let mut binary = Cow::Borrowed(binary);
        if !binary[name].starts_with(SEALED.as_bytes()) {
            // Releases before 1.2 stored whatever machine code lay in the application's folder.
            match loading.was_stored_by_oclshim.then(|| self.seal(&binary, &Launches::new())).flatten() {
                Some(sealed) => binary = sealed.into(),
                None => name_folder_after_contents(binary.to_mut()),
            }
        }
        // With its cache off, PoCL removes the folder with the program, even while another program uses it.
        if DIR.is_none() {
            static LOADS: AtomicU64 = AtomicU64::new(0);
            let unique = format!("{} {:?} {}", process::id(), SystemTime::now(), LOADS.fetch_add(1, Relaxed));
            name_folder(binary.to_mut(), "_UNCACHED_", blake3::hash(unique.as_bytes()));
        }
        let Some(parsed) = Binary::parse(&binary) else { return binary };
        if let Some((dir, folder)) = DIR.as_ref().zip(self.folder_of(&binary)) {
            repair_unpacked_files(dir, &folder, &parsed);
        }
        // PoCL 7 exports 0 as the preferred multiple of a kernel that declares local memory, where the built
        // kernel gives the device's. An application that sizes its launch by it would launch nothing.
        for offset in parsed.blank_multiples() {
            let multiple = (loading.device_number)(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).unwrap_or(0);
            binary.to_mut()[offset..offset + 4].copy_from_slice(&(multiple as u32).to_le_bytes());
        }
        binary
    }

    fn folder_of(&self, binary: &[u8]) -> Option<PathBuf> {
        Some(paths::from_bytes(&binary[folder_name_at(binary)?]).into())
    }

    /// Its bitcode has the path of the temporary copy of the source.
    fn names_cache_dir(&self, binary: &[u8]) -> bool {
        let is_neutral = |before: &[u8]| {
            let digits = before.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
            before[..before.len() - digits].ends_with(b"/fd/")
        };
        folder_name_at(binary).is_some()
            && memchr::memmem::find_iter(binary, b"/tempfile").any(|at| !is_neutral(&binary[..at]))
    }

    fn launches_in_binary(&self, binary: &[u8]) -> Launches {
        inserted(Binary::parse(binary).iter().flat_map(Binary::files).filter_map(|(path, _)| launch_at(path)))
    }

    fn launches_in_folder(&self, folder: &Path) -> Option<Launches> {
        let of_kernel = |kernel: OsString| {
            let shapes = files::folders_in(&folder.join(&kernel)).unwrap_or_default().into_iter();
            shapes.filter_map(move |shape| launch(kernel.as_encoded_bytes(), shape.as_encoded_bytes()))
        };
        Some(inserted(files::folders_in(folder)?.into_iter().flat_map(of_kernel)))
    }

    fn has_no_other_launch(&self, folder: &Path, launches: &Launches) -> bool {
        let launches = Vec::from_iter(launches);
        let kernels = || launches.chunk_by(|a, b| a.kernel == b.kernel);
        files::count_folders_in(folder) == Some(kernels().count())
            && kernels()
                .all(|shapes| files::count_folders_in(&folder.join(&shapes[0].kernel)) == Some(shapes.len()))
    }

    fn cache_dir(&self) -> Option<PathBuf> {
        DIR.clone()
    }

    fn folders_in(&self, cache_dir: &Path) -> Vec<PathBuf> {
        let below = |first: OsString| {
            let rests = files::folders_in(&cache_dir.join(&first)).unwrap_or_default().into_iter();
            rests.map(move |rest| Path::new(&first).join(rest))
        };
        let firsts = files::folders_in(cache_dir).unwrap_or_default().into_iter();
        firsts.filter(|first| first.len() == 2).flat_map(below).collect()
    }

    fn worker_variables(&self, cache_dir: &Path) -> Vec<(&'static str, OsString)> {
        // It would start a thread for each core, and 192 of them take more memory than a worker may have.
        let ones = [SWITCH_VARIABLE, "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"];
        let others = [(DIR_VARIABLE, cache_dir.into()), (SHAPES_VARIABLE, OsString::new())];
        ones.map(|name| (name, "1".into())).into_iter().chain(others).collect()
    }

    /// PoCL compiles only the files that are missing. So each one that is not wanted gets a stub, which
    /// [`Archive::seal`] removes. An unused kernel then costs no time, and cannot crash the export.
    fn prepare_export(&self, folders: &[PathBuf], kernels: &[&[u8]], launches: &Launches) {
        let launches: Launches =
            inserted(launches.iter().filter_map(|one| launch(one.kernel.as_bytes(), one.shape.as_bytes())));
        let mut missing = Vec::new();
        for (folder, one) in folders.iter().flat_map(|folder| launches.iter().map(move |one| (folder, one))) {
            let (file, stub) = (code_file(folder, one), stub_for(&one.kernel));
            // An earlier export may have left a stub for what is wanted now.
            if stub.is_some_and(|stub| files::read(&file, stub.len()).is_ok_and(|code| code == stub)) {
                files::remove(&file).expect("a stub must never be exported as code");
            }
            // A folder that stays empty marks its launch as postponed.
            let _ = file.parent().map(files::make_private_dirs);
            if !files::is_file(&file) && !missing.contains(&one.shape.as_str()) {
                missing.push(one.shape.as_str());
            }
        }
        // In one process, PoCL takes a kernel's code for small grids and for large ones to be the same.
        let has_small_twin =
            |large: &str| missing.iter().any(|shape| shape.strip_suffix(SMALL_GRID) == Some(large));
        let shapes = Vec::from_iter(missing.iter().copied().filter(|shape| !has_small_twin(shape)));
        environment::set_in_worker(SHAPES_VARIABLE, &shapes.join(","));
        for kernel in kernels.iter().filter_map(|name| str::from_utf8(name).ok()) {
            let Some(stub) = stub_for(kernel) else { return };
            let is_wanted =
                |shape: &&str| launches.iter().any(|one| one.kernel == kernel && one.shape == *shape);
            for shape in shapes.iter().copied().filter(|shape| !is_wanted(shape)).chain([ANY_SHAPE]) {
                for dir in folders.iter().map(|folder| folder.join(kernel).join(shape)) {
                    // Without its stub, the kernel is only compiled in vain.
                    let _ = files::make_private_dirs(&dir)
                        .and_then(|()| files::write_new(&dir.join(format!("{kernel}.so")), &stub));
                }
            }
        }
    }

    fn postponed_launches(&self, folder: &Path) -> Launches {
        inserted(
            self.launches_in_folder(folder)
                .into_iter()
                .flatten()
                .filter(|one| !files::is_file(&code_file(folder, one))),
        )
    }

    /// PoCL makes its cache, and `~/.cache` with it, as it starts.
    fn move_cache_to_own_home(&self) {
        if environment::drivers_variable(DIR_VARIABLE).is_none() {
            environment::point_into_own_home(DIR_VARIABLE, ".cache/pocl/kcache");
        }
    }
}

/// PoCL keeps a file that an earlier load unpacked, and crashes if that has been damaged since.
fn repair_unpacked_files(cache_dir: &Path, folder: &Path, binary: &Binary) {
    for (path, contents) in binary.files() {
        let below = folder.join(paths::from_bytes(path.strip_prefix(b"/").unwrap_or(path)));
        let file = cache_dir.join(&below);
        let is_intact = || files::read(&file, contents.len()).is_ok_and(|found| found == *contents);
        if paths::stays_below(&below) && files::plain_file_info(&file).is_some() && !is_intact() {
            // It is replaced and not removed, since another process may be about to read it.
            let _ = files::write(&file, contents);
        }
    }
}

fn code_file(folder: &Path, Launch { kernel, shape }: &Launch) -> PathBuf {
    folder.join(kernel).join(shape).join(format!("{kernel}.so"))
}

fn stub_for(kernel: &str) -> Option<Vec<u8>> {
    library::stub_with_symbol(&format!("_pocl_kernel_{kernel}_workgroup"))
}

/// Whether the file is below a kernel's folder.
fn is_machine_code(path: &[u8]) -> bool {
    memchr::memchr_iter(b'/', path).count() > 1
}

fn launch_at(path: &[u8]) -> Option<Launch> {
    let mut parts = path.split(|byte| *byte == b'/').skip(1);
    launch(parts.next()?, parts.next()?)
}

/// `None` unless `shape` is three sizes above 0, and the words that PoCL may add to them.
fn launch(kernel: &[u8], shape: &[u8]) -> Option<Launch> {
    let (kernel, shape) = (str::from_utf8(kernel).ok()?, str::from_utf8(shape).ok()?);
    let sizes = shape.strip_suffix(SMALL_GRID).unwrap_or(shape);
    let sizes: Vec<&str> = sizes.strip_suffix("-goffs0").unwrap_or(sizes).split('-').collect();
    let is_size = |text: &&str| text.parse::<u16>().is_ok_and(|size| size > 0 && size.to_string() == *text);
    (sizes.len() == 3 && sizes.iter().all(is_size))
        .then(|| Launch { kernel: kernel.into(), shape: shape.into() })
}

fn name_folder_after_contents(binary: &mut [u8]) {
    let contents = blake3::hash(&binary[folder_name_at(binary).map_or(0, |name| name.end)..]);
    // Two devices may have the same portable code, and need different machine code.
    name_folder(binary, SEALED, blake3::keyed_hash(contents.as_bytes(), &binary[..32]));
}

fn name_folder(binary: &mut [u8], start: &str, hash: blake3::Hash) {
    if let Some(place) = folder_name_at(binary) {
        binary[place].copy_from_slice(&format!("{start}{hash}").as_bytes()[..FOLDER_NAME_SIZE]);
    }
}
