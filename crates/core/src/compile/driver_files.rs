//! Takes a binary's machine code out of the driver's own cache, and puts it back on another machine.

use std::cmp::Reverse;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crate::base::Result;
use crate::base::sort::sort_by;
use crate::driver::{FileOwner, HEAD_SIZE, OwnCache, PrivateCompile};
use crate::format::DriverFile;
use crate::opencl::{NativeProgram, Target};
use crate::os::files::{self, Draft, OpenFile};
use crate::os::process;

/// For one entry.
const MOST_BYTES: u64 = 32 << 20;
const MOST_KERNELS: usize = 256;
/// Builds whose flags differ may give one binary, and a file for each.
const MOST_NAMED_FILES: usize = 3;
/// A search of a large cache must cost far less than a build.
const MOST_FILES_TO_OPEN: usize = 1000;
/// The driver writes its files on a thread of its own.
const TIME_FOR_A_FILE: Duration = Duration::from_secs(1);

/// The path of every file, relative to the cache. Those in the folders that changed last come first.
fn paths_in(cache: &OwnCache, dir: &Path) -> impl Iterator<Item = String> {
    let below = move |folder: String| {
        let names = files::names_in(&dir.join(&folder)).unwrap_or_default().into_iter();
        names.filter_map(move |name| Some(format!("{folder}{}", name.to_str()?)))
    };
    let mut folders = vec![String::new()];
    for _ in 0..cache.depth {
        folders = folders.into_iter().flat_map(below).map(|folder| folder + "/").collect();
    }
    let modified = |folder: &String| files::info(&dir.join(folder)).ok().flatten().map(|info| info.modified);
    folders.sort_by_cached_key(|folder| Reverse(modified(folder)));
    folders.into_iter().flat_map(below).filter(|path| cache.is_own_path(path))
}

/// The files that name this binary, which the driver has compiled or found since `started`.
/// `None` if its files name none, or its cache is off.
pub fn named_files(target: &Target, binary: &[u8], started: SystemTime) -> Option<Vec<DriverFile>> {
    let cache = target.profile.own_cache?;
    let (FileOwner::Named { may_be_for, is_for }, dir) = (&cache.owner, (cache.dir)()?) else { return None };
    let read = |path: String| {
        let (file, mut head) = (OpenFile::open(&dir.join(&path)).ok()??, [0; HEAD_SIZE]);
        file.read_at(&mut head, 0).ok()?;
        let is_ours = file.info.owner == process::user() && file.info.size <= MOST_BYTES;
        (is_ours && may_be_for(&head, file.info.size, binary)).then_some(())?;
        let bytes = file.read().ok().filter(|bytes| is_for(bytes, binary))?;
        Some((DriverFile { path, bytes }, file.info.modified))
    };
    let mut found = Vec::new();
    for (file, modified) in
        paths_in(cache, &dir).take(MOST_FILES_TO_OPEN).filter_map(read).take(MOST_NAMED_FILES)
    {
        if modified >= started {
            return Some(vec![file]);
        }
        found.push(file);
    }
    Some(found)
}

/// What [`compile_privately`] gave.
#[derive(Default)]
pub struct Compiled {
    pub files: Vec<DriverFile>,
    /// Files may yet come, and be taken for another program's.
    pub may_lack_files: bool,
}

/// Has the driver compile every kernel of a program, which may crash it. For a worker whose cache is private.
pub fn compile_privately(program: &NativeProgram, target: &Target) -> Result<Compiled> {
    let private = |cache: &'static OwnCache| Some((cache, cache.private_compile()?, (cache.dir)()?));
    let Some((cache, how, dir)) = target.profile.own_cache.and_then(private) else {
        return Ok(Compiled::default());
    };
    paths_in(cache, &dir).for_each(|path| _ = files::remove(&dir.join(path)));
    // Creating a kernel leaves one file, and launching it another.
    let mut expected = 0;
    for name in program.kernel_names()?.iter().take(MOST_KERNELS) {
        let launched = program.kernel(name)?.launch_without_running(target.device, how.empty_launch);
        expected += 1 + usize::from(launched.is_ok());
    }
    let (mut files, mut last_change) = (Vec::new(), Instant::now());
    while files.len() < expected && last_change.elapsed() < TIME_FOR_A_FILE {
        thread::sleep(Duration::from_millis(10));
        let now = needed_files(cache, how, &dir);
        if now.len() > files.len() {
            (files, last_change) = (now, Instant::now());
        }
    }
    let may_lack_files = files.len() < expected;
    if files.iter().map(|file| file.bytes.len() as u64).sum::<u64>() > MOST_BYTES {
        files.clear();
    }
    Ok(Compiled { files, may_lack_files })
}

fn needed_files(cache: &OwnCache, how: &PrivateCompile, dir: &Path) -> Vec<DriverFile> {
    let read = |path: String| {
        let bytes = files::read(&dir.join(&path), MOST_BYTES as usize).ok()?;
        (how.is_needed)(&bytes).then_some(DriverFile { path, bytes })
    };
    let mut files = Vec::from_iter(paths_in(cache, dir).filter_map(read));
    sort_by(&mut files, Ord::cmp);
    files
}

/// Puts back the files that are missing. Whatever fails, the driver compiles as it would have.
pub fn put_back(target: &Target, binary: &[u8], carried: &[DriverFile]) {
    let Some(cache) = target.profile.own_cache.filter(|_| !carried.is_empty()) else { return };
    let Some(dir) = (cache.dir)() else { return };
    let is_missing =
        |file: &&DriverFile| cache.is_own_path(&file.path) && files::is_vacant(&dir.join(&file.path));
    let is_for_binary = |file: &&DriverFile| match &cache.owner {
        FileOwner::Named { is_for, .. } => is_for(&file.bytes, binary),
        FileOwner::Unnamed(_) => true,
    };
    for file in carried.iter().filter(is_missing).filter(is_for_binary) {
        put_file(&dir, file);
    }
}

/// The driver makes `dir` as it starts. If that is missing or another user's, it is not the one in use.
fn put_file(dir: &Path, file: &DriverFile) -> Option<()> {
    files::info(dir).ok()?.filter(|info| info.owner == process::user())?;
    let (folders, name) = file.path.rsplit_once('/')?;
    let mut folder = dir.to_path_buf();
    for name in folders.split('/') {
        folder.push(name);
        files::make_private_dirs(&folder).ok().filter(|()| files::is_plain_folder(&folder))?;
    }
    Draft::write(&folder, ".oclshim-", &file.bytes).ok()?.put_if_vacant(&folder.join(name)).ok()
}
