//! The cache's settings and counters. A setting holds for the whole process, and wins over its variable.

use std::ffi::c_char;
use std::time::Duration;

use oclshim_core::base::Status;
use oclshim_core::cache;
use oclshim_core::model::{Cause, Reason};
use oclshim_core::os::paths;
use oclshim_core::program::clear_memory;
use oclshim_core::report::counters;
use oclshim_core::report::counters::Counter;
use oclshim_core::settings;
use oclshim_core::settings::{Mode, Settings, StoreTime};

use super::arguments;
use super::constants::*;
use super::enums::{Constant, cause_from_c, reason_from_c};
use super::guard::{Buffer, guard, produce, produce_pair};

/// Sets the `OCLSHIM_CACHE_*` mode for the process, in place of `OCLSHIM_CACHE`. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_set_mode(mode: u32) -> Status {
    let mode = (mode != OCLSHIM_CACHE_DEFAULT).then(|| Mode::from_c(mode)).transpose();
    guard(|| mode.map(|mode| settings::change(|set| set.mode = mode)))
}

/// Gives the mode in force. Like the other getters, it reports a malformed variable. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_mode(mode: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(mode, || Ok(Settings::current()?.mode.to_c())) }
}

/// Sets the cache folder, in place of `OCLSHIM_CACHE_DIR`; NULL or "" undoes that. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_set_dir(dir: *const c_char) -> Status {
    // SAFETY: the caller's string.
    let path = unsafe { arguments::optional_name(dir, "the path") };
    guard(|| {
        let dir = path?.filter(|path| !path.is_empty()).map(settings::folder_named).transpose()?;
        settings::change(|set| set.dir = dir);
        Ok(())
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
        .fill(|| Ok(paths::to_bytes(Settings::current()?.dir()?).to_vec()))
}

/// Sets the cache folder's size limit in bytes, in place of `OCLSHIM_CACHE_SIZE`; 0 undoes that.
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

/// Sets the further, read-only caches and bundles, in place of `OCLSHIM_CACHE_PATH`; NULL undoes
/// that. They are separated by colons, or on Windows by semicolons. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_set_search_path(folders: *const c_char) -> Status {
    // SAFETY: the caller's string.
    let folders = unsafe { arguments::optional_name(folders, "the list of folders") };
    guard(|| folders.map(|folders| settings::change(|set| set.path = folders.map(Into::into))))
}

/// Copies out the further caches in force, separated in the same way. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_search_path(
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(paths::join_list(&Settings::current()?.path).unwrap_or_default().into_encoded_bytes()))
}

/// Sets when a new entry is stored, as an `OCLSHIM_STORE_*`, in place of `OCLSHIM_CACHE_STORE`.
/// Thread-safe. Since 1.1.0.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_set_store(when: u32) -> Status {
    let when = (when != OCLSHIM_STORE_DEFAULT).then(|| StoreTime::from_c(when)).transpose();
    guard(|| when.map(|when| settings::change(|set| set.store = when)))
}

/// Gives the `OCLSHIM_STORE_*` in force. Thread-safe. Since 1.1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_store(when: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(when, || Ok(Settings::current()?.store.map_or(OCLSHIM_STORE_DEFAULT, Constant::to_c))) }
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
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| {
        Ok(Settings::even_if_malformed()
            .log
            .clone()
            .transpose()?
            .map(settings::Log::name)
            .unwrap_or_default()
            .into_encoded_bytes())
    })
}

/// Fails on a problem that builds would silently work around: a malformed setting, or a folder or
/// log that cannot be used. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_check() -> Status {
    guard(cache::check)
}

/// Gives this process's count for an `OCLSHIM_COUNTER_*`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_counter(counter: u32, count: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Counter::from_c(counter).map(counters::get)) }
}

/// Gives this process's count of bypasses for an `OCLSHIM_BYPASS_*` reason. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_bypass_count(reason: u32, count: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Ok(reason_from_c(reason)?.map_or(0, counters::bypasses))) }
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
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(reason_from_c(reason)?.map_or("none", Reason::name)))
}

/// Gives this process's count of misses for an `OCLSHIM_MISS_*` cause. Thread-safe. Since 1.2.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_miss_count(cause: u32, count: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Ok(cause_from_c(cause)?.map_or(0, counters::misses))) }
}

/// Copies out the short name that the log gives an `OCLSHIM_MISS_*` cause. It never changes.
/// Thread-safe. Since 1.2.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_cache_miss_name(
    cause: u32,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(cause_from_c(cause)?.map_or("none", Cause::name)))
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
    unsafe { produce_pair(entries, bytes, || cache::usage().map(|usage| (usage.entries, usage.entry_bytes))) }
}

/// Empties the cache in memory. Programs that you hold go on working. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_clear_memory() -> Status {
    guard(|| {
        clear_memory();
        Ok(())
    })
}

/// Empties the cache in memory and in its folder, removing only oclshim's own files. Programs
/// that you hold go on working. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_cache_clear() -> Status {
    guard(|| {
        clear_memory();
        cache::prune(0).map(drop)
    })
}
