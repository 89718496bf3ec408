//! Starts a process that has no window and inherits no handle of the host's.
//!
//! The standard library passes on every handle that can be inherited. A worker would then keep
//! the host's pipes and files open, and whoever reads the host's output would wait for the worker.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::{io, iter};

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::*;

use super::{check, own, wide};
use crate::os::command::CommandLine;

pub fn nowhere() -> io::Result<OwnedHandle> {
    Ok(File::options().read(true).write(true).open(r"\\.\NUL")?.into())
}

/// Its processes are ended when it is dropped, or when this process dies.
pub struct JobObject(OwnedHandle);

impl JobObject {
    /// `most_memory` is for each process.
    pub fn new(more_limits: JOB_OBJECT_LIMIT, most_memory: Option<usize>) -> io::Result<JobObject> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | more_limits;
        if let Some(most) = most_memory {
            limits.BasicLimitInformation.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
            limits.ProcessMemoryLimit = most;
        }
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the first call makes a handle, and the record is that of the class.
        unsafe {
            let job = own(CreateJobObjectW(null(), null()))?;
            check(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))?;
            Ok(JobObject(job))
        }
    }

    pub fn add(&self, process: BorrowedHandle) -> io::Result<()> {
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process.as_raw_handle()) })
    }
}

/// `standard` has its input, output and errors. It joins `job` before it can start anything.
pub fn spawn(
    command: &CommandLine,
    standard: [OwnedHandle; 3],
    job: Option<&JobObject>,
) -> io::Result<OwnedHandle> {
    // Absolute, so that nothing is searched for.
    let program = std::path::absolute(&command.program)?;
    let words = iter::once(program.as_os_str()).chain(command.arguments.iter().map(OsString::as_os_str));
    let mut line = words.map(quoted).collect::<Vec<_>>().join(&u16::from(b' '));
    line.push(0);
    let (program, variables) = (wide(&program), variables(command));
    let handles: [HANDLE; 3] = standard.each_ref().map(AsRawHandle::as_raw_handle);
    // A console of its own, unseen: the host's Ctrl-C does not reach it, and a linker that it starts opens none.
    let flags =
        CREATE_NO_WINDOW | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;

    // SAFETY: the strings end in NULs, the list is given the room that it asks for, and all that
    // the records point to outlives them.
    unsafe {
        handles.iter().try_for_each(|handle| {
            check(SetHandleInformation(*handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))
        })?;
        let mut size = 0;
        InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size);
        let mut room = vec![0u64; size.div_ceil(8)];
        let (list, only) = (room.as_mut_ptr().cast(), PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize);
        check(InitializeProcThreadAttributeList(list, 1, 0, &mut size))?;

        let mut startup = STARTUPINFOEXW { lpAttributeList: list, ..STARTUPINFOEXW::default() };
        let info = &mut startup.StartupInfo;
        (info.cb, info.dwFlags) =
            (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK);
        [info.hStdInput, info.hStdOutput, info.hStdError] = handles;
        let mut made = PROCESS_INFORMATION::default();
        let (size, variables) = (size_of_val(&handles), variables.as_ptr().cast());
        let started = check(UpdateProcThreadAttribute(
            list,
            0,
            only,
            handles.as_ptr().cast(),
            size,
            null_mut(),
            null(),
        ))
        .and_then(|()| {
            let (line, startup) = (line.as_mut_ptr(), (&raw const startup).cast());
            check(CreateProcessW(
                program.as_ptr(),
                line,
                null(),
                null(),
                1,
                flags,
                variables,
                null(),
                startup,
                &mut made,
            ))
        });
        DeleteProcThreadAttributeList(list);
        started?;

        let (process, thread) = (own(made.hProcess)?, own(made.hThread)?);
        job.map_or(Ok(()), |job| job.add(process.as_handle()))
            .and_then(|()| check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into()))
            .inspect_err(|_| _ = TerminateProcess(process.as_raw_handle(), 1))?;
        Ok(process)
    }
}

/// As the C runtime reads a word: backslashes are doubled only where a quote follows them.
fn quoted(word: &OsStr) -> Vec<u16> {
    const QUOTE: u16 = b'"' as u16;
    const BACKSLASH: u16 = b'\\' as u16;
    let (mut result, mut backslashes) = (vec![QUOTE], 0);
    for unit in word.encode_wide() {
        result
            .extend(iter::repeat_n(BACKSLASH, if unit == QUOTE { backslashes + 1 } else { 0 }).chain([unit]));
        backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
    }
    result.extend(iter::repeat_n(BACKSLASH, backslashes).chain([QUOTE]));
    result
}

/// `NAME=value` strings in a row, sorted without regard to case, and then an empty one.
fn variables(command: &CommandLine) -> Vec<u16> {
    let inherited = std::env::vars_os().map(|(name, value)| (name, Some(value)));
    let given = command.variables.iter().cloned();
    let mut all = BTreeMap::new();
    for (name, value) in inherited.chain(given) {
        all.insert(name.to_ascii_uppercase(), value.map(|value| wide([name, value].join("=".as_ref()))));
    }
    all.into_values().flatten().flatten().chain([0, 0]).collect()
}
