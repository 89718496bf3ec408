//! The cache's settings and counters. A setting holds for the whole process, and wins over its variable.

use std::ffi::c_char;
use std::time::Duration;

use super::arguments;
use super::guard::{Buffer, guard, produce, produce_pair};
use crate::cache::outcome::BYPASS_REASONS;
use crate::cache::settings::{self, Mode, Settings};
use crate::cache::{self, counters};
use crate::constants::OCLSHIM_CACHE_DEFAULT;
use crate::error::Error;
use crate::status::Status;

fn unknown(value: u32, family: &str) -> Error {
    Error::argument(format!("{value} is not an OCLSHIM_{family}_* value"))
}

/// Sets the `OCLSHIM_CACHE_*` mode for the process, in place of `OCLSHIM_CACHE`. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_set_mode(mode: u32) -> Status {
    guard(|| match Mode::ALL.into_iter().find(|known| *known as u32 == mode) {
        None if mode != OCLSHIM_CACHE_DEFAULT => Err(unknown(mode, "CACHE")),
        mode => {
            settings::change(|set| set.mode = mode);
            Ok(())
        }
    })
}

/// Gives the mode in force. Like the other getters, it reports a malformed variable. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_mode(mode: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(mode, || Ok(Settings::current()?.mode as u32)) }
}

/// Sets the cache folder, in place of `OCLSHIM_CACHE_DIR`; NULL or "" undoes that. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_set_dir(dir: *const c_char) -> Status {
    // SAFETY: the caller's string.
    let path = unsafe { arguments::optional_name(dir, "the path") };
    guard(|| {
        path.map(|path| {
            settings::change(|set| set.dir = path.and_then(|path| std::path::absolute(path).ok()))
        })
    })
}

/// Copies out the cache folder in force. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_dir(
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(Settings::current()?.dir?.into_os_string().into_encoded_bytes()))
}

/// Sets the most bytes in the cache folder, in place of `OCLSHIM_CACHE_SIZE`; 0 undoes that.
/// Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_set_size_limit(bytes: u64) -> Status {
    guard(|| {
        settings::change(|set| set.size = (bytes != 0).then_some(bytes));
        Ok(())
    })
}

/// Gives the size limit in force. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_size_limit(bytes: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(bytes, || Ok(Settings::current()?.size)) }
}

/// Sets the further, read-only caches, separated by colons, in place of `OCLSHIM_CACHE_PATH`;
/// NULL undoes that. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_set_search_path(folders: *const c_char) -> Status {
    // SAFETY: the caller's string.
    let folders = unsafe { arguments::optional_name(folders, "the list of folders") };
    guard(|| folders.map(|folders| settings::change(|set| set.path = folders.map(Into::into))))
}

/// Copies out the further caches in force, separated by colons. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_search_path(
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(std::env::join_paths(Settings::current()?.path).unwrap_or_default().into_encoded_bytes()))
}

/// Sets how long to wait for another builder of the same program before building it too, in
/// place of `OCLSHIM_CACHE_WAIT`; a negative time undoes that. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_set_wait_limit(milliseconds: i64) -> Status {
    guard(|| {
        settings::change(|set| set.wait = milliseconds.try_into().ok().map(Duration::from_millis));
        Ok(())
    })
}

/// Gives the wait limit in force. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_wait_limit(milliseconds: *mut i64) -> Status {
    // SAFETY: the caller's output.
    unsafe {
        produce(milliseconds, || Ok(Settings::current()?.wait.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

/// Sets where a line for each request goes, in place of `OCLSHIM_LOG`: "stderr", a file, or ""
/// for nowhere; NULL undoes that. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_set_log(destination: *const c_char) -> Status {
    // SAFETY: the caller's string.
    let destination = unsafe { arguments::optional_name(destination, "the destination") };
    guard(|| destination.map(|destination| settings::change(|set| set.log = destination.map(Into::into))))
}

/// Copies out the log's destination in force, or "". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_log(
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(settings::log_destination().unwrap_or_default().into_encoded_bytes()))
}

/// Reports what builds would work around in silence: a malformed setting, or a folder or log
/// that cannot be used. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_check() -> Status {
    guard(cache::check)
}

/// Gives this process's count for an `OCLSHIM_COUNTER_*`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_counter(counter: u32, count: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || counters::get(counter).ok_or_else(|| unknown(counter, "COUNTER"))) }
}

/// Gives this process's count of bypasses for an `OCLSHIM_BYPASS_*` reason. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_bypass_count(reason: u32, count: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || counters::bypasses(reason).ok_or_else(|| unknown(reason, "BYPASS"))) }
}

/// Copies out the short name that the log gives an `OCLSHIM_BYPASS_*` reason. It never
/// changes. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_bypass_name(
    reason: u32,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| {
        BYPASS_REASONS.get(reason as usize).map(|(name, _)| *name).ok_or_else(|| unknown(reason, "BYPASS"))
    })
}

/// Sets every count to 0. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_reset_counters() -> Status {
    guard(|| {
        counters::reset();
        Ok(())
    })
}

/// Gives the number of entries in the cache folder, and their size. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_usage(entries: *mut u64, bytes: *mut u64) -> Status {
    // SAFETY: the caller's outputs.
    unsafe { produce_pair(entries, bytes, cache::usage) }
}

/// Empties the cache in memory. Programs that you hold go on working. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_clear_memory() -> Status {
    guard(|| {
        cache::clear_memory();
        Ok(())
    })
}

/// Empties the cache in memory and in its folder, removing only oclshim's own files. Programs
/// that you hold go on working. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_clear() -> Status {
    guard(|| {
        cache::clear_memory();
        cache::prune(0).map(drop)
    })
}
