//! What oclshim needs to know about its process. None of it installs a hook.

use std::ffi::{CStr, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, Ordering::*};

/// The process that started OpenCL, or 0.
static STARTER: AtomicU32 = AtomicU32::new(0);
/// A byte that the kernel clears in a forked child, where it can.
static WIPED_BY_FORK: AtomicPtr<AtomicU8> = AtomicPtr::new(ptr::null_mut());

pub fn note_opencl_started() {
    if STARTER.load(Relaxed) == 0 && STARTER.compare_exchange(0, std::process::id(), Relaxed, Relaxed).is_ok()
    {
        WIPED_BY_FORK.store(page_wiped_by_fork(), Release);
    }
}

/// Whether OpenCL was started by a parent. Its threads are gone, and its locks may be held.
#[inline]
pub fn is_forked_child() -> bool {
    // SAFETY: the pointer is null, or a page that is never unmapped.
    match unsafe { WIPED_BY_FORK.load(Acquire).as_ref() } {
        Some(byte) => byte.load(Relaxed) == 0,
        None => ![0, std::process::id()].contains(&STARTER.load(Relaxed)),
    }
}

#[cfg(target_os = "linux")]
fn page_wiped_by_fork() -> *mut AtomicU8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh anonymous page, written only after it is known to be mapped.
    unsafe {
        let page = libc::mmap(ptr::null_mut(), 1, access, kind, -1, 0);
        if page == libc::MAP_FAILED || libc::madvise(page, 1, libc::MADV_WIPEONFORK) != 0 {
            return ptr::null_mut();
        }
        page.cast::<u8>().write(1);
        page.cast()
    }
}

#[cfg(not(target_os = "linux"))]
fn page_wiped_by_fork() -> *mut AtomicU8 {
    ptr::null_mut()
}

struct ExitSentinel;

impl Drop for ExitSentinel {
    fn drop(&mut self) {}
}

thread_local! {
    // `exit` destroys thread-locals before it runs static destructors and exit handlers.
    static EXIT_SENTINEL: ExitSentinel = const { ExitSentinel };
}

/// Lets [`is_exiting`] work on this thread later.
pub fn watch_for_exit() {
    let _ = EXIT_SENTINEL.try_with(|_| ());
}

/// Whether the main thread is inside `exit`, when a driver may have torn itself down.
pub fn is_exiting() -> bool {
    EXIT_SENTINEL.try_with(|_| ()).is_err() && is_main_thread()
}

#[cfg(target_os = "linux")]
fn is_main_thread() -> bool {
    // SAFETY: gettid takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) == std::process::id() as libc::c_long }
}

#[cfg(not(target_os = "linux"))]
fn is_main_thread() -> bool {
    true
}

/// Unlike the standard library's, it can be had while thread-locals are being destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(usize);

impl ThreadId {
    pub fn current() -> ThreadId {
        // SAFETY: pthread_self takes no arguments and cannot fail.
        ThreadId(unsafe { libc::pthread_self() } as usize)
    }
}

/// The shared library or the executable that this code is in.
pub fn own_file() -> Option<PathBuf> {
    let name = file_at(own_file as *const c_void)?;
    // An executable has the name that it was started by, which may be no path at all.
    let is_library = name.file_name()?.as_bytes().starts_with(b"lib");
    if is_library { name.canonicalize().ok() } else { std::env::current_exe().ok() }
}

/// The file that the dynamic linker opens for `name`, if it can, and if that is a layer.
pub fn find_layer(name: &OsStr) -> Option<PathBuf> {
    // SAFETY: the user means this library to be loaded, and its symbol is read as a plain address.
    unsafe {
        let library = libloading::Library::new(name).ok()?;
        file_at(*library.get::<*const c_void>("clInitLayer").ok()?)?.canonicalize().ok()
    }
}

fn file_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: dladdr fills the struct, whose name is a C string for as long as the file is loaded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null();
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

/// Whether a child has ended, or `None` if someone has reaped it. It is left to be reaped.
pub fn has_ended(child: &Child) -> Option<bool> {
    let how = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: waitid fills in the record, or leaves it zeroed.
    unsafe {
        let mut ended: libc::siginfo_t = std::mem::zeroed();
        (libc::waitid(libc::P_PID, child.id(), &mut ended, how) == 0).then(|| ended.si_pid() != 0)
    }
}

/// Ends a child that leads a process group, with all that it started, and reaps it.
/// A host that reaps every child, or ignores SIGCHLD, leaves no status to give.
pub fn end_group(mut child: Child) -> Option<ExitStatus> {
    // Once it has been reaped, its number may be another's.
    has_ended(&child)?;
    // SAFETY: kill takes plain numbers.
    unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGKILL) };
    child.wait().ok()
}

/// Ends this process, and its group if it leads one. A compiler may be running, so no destructor does.
pub fn end_own_group() -> ! {
    // SAFETY: both take plain numbers.
    unsafe {
        libc::kill(-libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}

/// The effective user.
pub fn user() -> u32 {
    // SAFETY: geteuid takes no arguments and cannot fail.
    unsafe { libc::geteuid() }
}

/// Writing a file past this size ends the process with a signal.
pub fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: getrlimit only fills in the struct.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur as _
}

/// Whether the process has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: getauxval only reads what the kernel passed at start-up.
    return unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    #[cfg(not(target_os = "linux"))]
    // SAFETY: these take no arguments and cannot fail.
    return unsafe { (libc::getuid(), libc::getgid()) != (user(), libc::getegid()) };
}

/// One of our variables. Empty counts as unset, and a set-user-ID program sees none.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty() && !is_privileged())
}

/// Visits the address of each `NAME=value`.
#[inline]
fn for_each_variable(mut visit: impl FnMut(*const c_char)) {
    unsafe extern "C" {
        static mut environ: *const *const c_char;
    }
    // SAFETY: `environ` is null or a null-terminated array. As with getenv, the
    // host must not change its environment while another thread reads it.
    unsafe {
        let mut entry = environ;
        while !entry.is_null() && !(*entry).is_null() {
            visit(*entry);
            entry = entry.add(1);
        }
    }
}

/// Copies only those that are wanted; `vars_os` copies them all, which shows in a hit's time.
pub fn variables_where(is_wanted: impl Fn(&[u8]) -> bool) -> Vec<(String, OsString)> {
    let mut found = Vec::new();
    for_each_variable(|entry| {
        // SAFETY: the environment holds C strings.
        let entry = unsafe { CStr::from_ptr(entry) }.to_bytes();
        if let Some(equals) = memchr::memchr(b'=', entry).filter(|equals| is_wanted(&entry[..*equals])) {
            found.push((
                String::from_utf8_lossy(&entry[..equals]).into(),
                OsStr::from_bytes(&entry[equals + 1..]).into(),
            ));
        }
    });
    found
}

/// Changes when any variable is set or unset. It reads only the addresses of
/// the environment's strings, which makes it far cheaper than one `getenv`.
#[inline]
pub fn environment_stamp() -> u64 {
    let mut stamp = 0u64;
    for_each_variable(|entry| stamp = stamp.wrapping_add(mix(entry as u64)));
    stamp
}

/// Not linear, so that two changes cannot cancel in the sum.
#[inline]
fn mix(address: u64) -> u64 {
    address.wrapping_mul(address ^ 0x9E37_79B9_7F4A_7C15)
}
