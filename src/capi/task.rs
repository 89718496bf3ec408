//! `oclshim_task`: a build, compile or link that runs on a thread of its own.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use oclshim_core::base::status::OCLSHIM_OK;
use oclshim_core::base::{Result, Status};
use oclshim_core::program::{Made, Program, Task};

use super::context::oclshim_context;
use super::device::oclshim_device;
use super::guard::{self, guard, produce};
use super::handles::{Counted, HandleKind};
use super::program::{PROGRAMS, oclshim_program};
use super::program_steps::{building, compiling, linking};
use super::source::oclshim_source;

static TASKS: Counted<Task> = Counted::new(HandleKind::Task);

/// Work that an `_async` call started. Wait for it before the process exits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_task {
    pub id: u64,
}

/// Called exactly once, on the task's thread, if the `_async` call succeeded. `status` is the
/// work's, and `oclshim_last_error` describes a failure. `program` is borrowed, and is none after
/// a failed link. It may call oclshim; it must not throw.
pub type oclshim_task_callback =
    Option<unsafe extern "C" fn(status: Status, program: oclshim_program, user_data: *mut c_void)>;

/// `prepare` gives the work, and the program that a failure is about.
///
/// # Safety
/// `callback` may be called with `user_data` on another thread, and `out` is null or writable.
unsafe fn start<W: FnOnce() -> Made + Send + 'static>(
    prepare: impl FnOnce() -> Result<(W, Option<Arc<Program>>)>,
    callback: oclshim_task_callback,
    user_data: *mut c_void,
    out: *mut oclshim_task,
) -> Status {
    let user_data = user_data.expose_provenance();
    let begin = || {
        let (work, subject) = prepare()?;
        let notify = move |outcome: &Made| {
            let Some(callback) = callback else { return };
            let program =
                outcome.clone().ok().or(subject).and_then(|program| oclshim_program::of(program).ok());
            let program = program.unwrap_or(oclshim_program { id: 0 });
            let status = outcome.as_ref().map_or_else(guard::remember, |_| OCLSHIM_OK);
            // SAFETY: by the contract above.
            unsafe { callback(status, program, std::ptr::with_exposed_provenance_mut(user_data)) };
            let _ = PROGRAMS.release(program.id);
        };
        let task = Arc::new(Task::default());
        let id = if out.is_null() { 0 } else { TASKS.insert(task.clone())? };
        task.start(work, notify).inspect_err(|_| _ = TASKS.release(id))?;
        Ok(oclshim_task { id })
    };
    // SAFETY: by the contract above.
    if out.is_null() { guard(|| begin().map(drop)) } else { unsafe { produce(out, begin) } }
}

/// Starts `oclshim_program_build` on a new thread, and returns at once. `callback` and `task`
/// may each be NULL; the task is owned. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_build_async(
    program: oclshim_program,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    callback: oclshim_task_callback,
    user_data: *mut c_void,
    task: *mut oclshim_task,
) -> Status {
    // SAFETY: the caller's array, string, callback and output.
    unsafe {
        let prepare = || Ok((building(program, devices, device_count, flags)?, Some(program.get()?)));
        start(prepare, callback, user_data, task)
    }
}

/// Starts `oclshim_program_compile` on a new thread, and returns at once. `callback` and `task`
/// may each be NULL; the task is owned. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_compile_async(
    program: oclshim_program,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    headers: *const oclshim_source,
    header_count: usize,
    callback: oclshim_task_callback,
    user_data: *mut c_void,
    task: *mut oclshim_task,
) -> Status {
    // SAFETY: the caller's arrays, string, callback and output.
    unsafe {
        let prepare = || {
            Ok((
                compiling(program, devices, device_count, flags, headers, header_count)?,
                Some(program.get()?),
            ))
        };
        start(prepare, callback, user_data, task)
    }
}

/// Starts `oclshim_program_link` on a new thread, and returns at once. `callback` and `task`
/// may each be NULL; the task is owned. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_link_async(
    context: oclshim_context,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    inputs: *const oclshim_program,
    input_count: usize,
    callback: oclshim_task_callback,
    user_data: *mut c_void,
    task: *mut oclshim_task,
) -> Status {
    // SAFETY: the caller's arrays, string, callback and output.
    unsafe {
        let prepare = || Ok((linking(context, devices, device_count, flags, inputs, input_count)?, None));
        start(prepare, callback, user_data, task)
    }
}

/// Waits until the work has ended and its callback has returned, and returns the work's status.
/// From that callback, it returns at once. Thread-safe, and may be called more than once.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_task_wait(task: oclshim_task) -> Status {
    guard(|| TASKS.get(task.id)?.wait().map(drop))
}

/// Gives 1 if `oclshim_task_wait` would return at once, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_task_is_done(task: oclshim_task, done: *mut i32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(done, || Ok(TASKS.get(task.id)?.is_done().into())) }
}

/// Waits as `oclshim_task_wait` does, and on success gives the program, owned. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_task_wait_for_program(
    task: oclshim_task,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(program, || oclshim_program::of(TASKS.get(task.id)?.wait()?)) }
}

/// Adds a reference, which you release. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_task_retain(task: oclshim_task) -> Status {
    guard(|| TASKS.retain(task.id))
}

/// Gives up a reference. Releasing none does nothing. The work goes on. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_task_release(task: oclshim_task) -> Status {
    guard(|| TASKS.release(task.id))
}
