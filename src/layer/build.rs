//! The hooks that build, compile and link.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;
use std::time::Duration;
use std::{slice, thread};

use cl_sys::*;

use super::callback::{Held, Notice};
use super::tracked::{self, History, StandIn, Tracked};
use super::{api, optionally};
use crate::cache::{self, Job, Obtained, Plan};
use crate::constants::*;
use crate::context::ContextCore;
use crate::driver::NativeProgram;
use crate::driver::quirks::Family;
use crate::driver::table::ProgramCallback;
use crate::error::{Error, Result};
use crate::flags::Flags;

/// A build or compile of a tracked program, while its history is locked.
struct Step<'a> {
    tracked: &'a Tracked,
    history: &'a mut History,
    program: cl_program,
    notice: Notice,
    /// Makes the application's call on a program, with a callback and its data.
    call: &'a dyn Fn(cl_program, ProgramCallback, *mut c_void) -> cl_int,
    /// The code for the application, once it is known.
    code: Option<cl_int>,
    /// The driver's callback, unless it was the cache that answered.
    held: Option<Held>,
}

impl Step<'_> {
    /// Lets `cached` try, has the driver do whatever is left, and calls the application back.
    fn run(
        program: cl_program,
        (callback, user_data): (ProgramCallback, *mut c_void),
        call: &dyn Fn(cl_program, ProgramCallback, *mut c_void) -> cl_int,
        ignores_live_kernels: fn(Family) -> bool,
        cached: impl FnOnce(&mut Step) -> Option<()>,
    ) -> cl_int {
        let Some(tracked) = tracked::program(program) else { return call(program, callback, user_data) };
        let notice = Notice { callback, user_data: user_data as usize, program: program as usize };
        let mut history = tracked.history.lock();
        let mut step =
            Step { tracked: &tracked, history: &mut history, program, notice, call, code: None, held: None };
        // The hidden program has the live kernels, so it draws the refusal that the driver would give.
        match tracked::stand_in_with_kernels(program) {
            Some(stand_in) if ignores_live_kernels(stand_in.family) => {}
            Some(stand_in) => step.ask_hidden(&stand_in),
            None if callback.is_none() && !user_data.is_null() => {}
            None => _ = optionally(|| cached(&mut step)),
        }
        let code = step.code.unwrap_or_else(|| step.ask_driver());
        let held = step.held;
        drop(history);
        held.map_or_else(|| notice.deliver(), |held| held.finish(code));
        code
    }

    fn ask_hidden(&mut self, stand_in: &StandIn) {
        let (held, callback, data) = Held::new(self.notice);
        let code = (self.call)(stand_in.hidden.raw(), callback, data);
        match code {
            // The application's own call follows, and brings its own callback.
            CL_SUCCESS => held.abandon(),
            _ => (self.code, self.held) = (Some(code), Some(held)),
        }
    }

    /// Makes the application's own call. The build that a stand-in spared the driver comes
    /// first, since what a failure leaves of an earlier build differs between drivers.
    fn ask_driver(&mut self) -> cl_int {
        if let Some(stand_in) = self.tracked.stand_in() {
            let _ = stand_in.original.build(&[], stand_in.options.as_deref());
            self.tracked.set_stand_in(None);
        }
        *self.history = History::Built.max(*self.history);
        let (held, callback, data) = Held::new(self.notice);
        self.held = Some(held);
        *self.code.insert((self.call)(self.program, callback, data))
    }

    /// `devices` is the application's list, which is empty for all.
    fn through_cache(&mut self, devices: &[cl_device_id], options: Option<&[u8]>) -> Option<()> {
        // SAFETY: a tracked program is live.
        let original = unsafe { NativeProgram::retain(api(), self.program) }.ok()?;
        let core = ContextCore::new(original.context().ok()?).ok()?;
        let job =
            Job::new(core.clone(), core.targets.clone(), self.tracked.source.clone(), options.map(Vec::from));
        let is_rebuild = *self.history != History::Untouched || self.tracked.stand_in().is_some();
        let job = Job { answers_kernel_queries: true, is_rebuild, ..job };
        if *self.history == History::Specialized || job.platform().ok()?.is_layered() {
            return None;
        }
        let lists_each_once = devices.len() == job.targets.len()
            && job.targets.iter().all(|target| devices.contains(&target.device.raw()));
        let plan = match Flags::parse(options.unwrap_or_default()) {
            _ if !devices.is_empty() && !lists_each_once => Plan::bypassing(OCLSHIM_BYPASS_SOME_DEVICES, ""),
            Ok(flags) => Plan::new(&job, &flags),
            Err(error) => Plan::bypassing(OCLSHIM_BYPASS_UNKNOWN_FLAG, error),
        };
        let rebuild_shows =
            self.tracked.stand_in().is_some_and(|earlier| earlier.family.rebuilds_add_kernels());
        let may_load = *self.history == History::Untouched && !rebuild_shows;
        let obtain = if may_load { cache::obtain } else { cache::build_for_later };
        let build = || finished(&job, &original, self.ask_driver());
        if let Obtained { native: hidden, loaded: Some(entries), .. } =
            obtain(&job, &plan, &plan.take_turn(), build).ok()?
        {
            let devices = job.targets.iter().map(|target| target.device.raw().addr());
            self.tracked.set_stand_in(Some(StandIn {
                hidden,
                original,
                family: job.targets[0].identity.family(),
                logs: devices.zip(entries.iter().map(|entry| entry.facts.log.clone())).collect(),
                kernels: entries[0].kernels(),
                options: job.sent,
            }));
            self.code = Some(CL_SUCCESS);
        }
        Some(())
    }
}

/// The program, if its build succeeded. With a callback, a driver may return success early.
fn finished(job: &Job, program: &NativeProgram, code: cl_int) -> Result<NativeProgram> {
    let failed = |code| Err(Error::driver(code, "clBuildProgram"));
    if code != CL_SUCCESS {
        return failed(code);
    }
    for target in &job.targets {
        while program.build_state(target.device)? == CL_BUILD_IN_PROGRESS {
            thread::sleep(Duration::from_millis(1));
        }
        if program.build_state(target.device)? == CL_BUILD_ERROR {
            return failed(CL_BUILD_PROGRAM_FAILURE);
        }
    }
    program.duplicate()
}

pub unsafe extern "C" fn clBuildProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    callback: ProgramCallback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the application's call, passed on; its list and its string are read as the driver would.
    unsafe {
        let call = |program, callback, data| {
            below!(clBuildProgram(program, count, devices, options, callback, data))
        };
        Step::run(program, (callback, user_data), &call, Family::rebuilds_under_live_kernels, |step| {
            let devices = match (count, devices.is_null()) {
                (0, true) => &[],
                (1.., false) => slice::from_raw_parts(devices, count as usize),
                _ => return None,
            };
            step.through_cache(devices, (!options.is_null()).then(|| CStr::from_ptr(options).to_bytes()))
        })
    }
}

pub unsafe extern "C" fn clCompileProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    callback: ProgramCallback,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the application's call, passed on.
    let call = |program, callback, data| unsafe {
        below!(clCompileProgram(
            program,
            count,
            devices,
            options,
            header_count,
            headers,
            names,
            callback,
            data
        ))
    };
    Step::run(program, (callback, user_data), &call, Family::compiles_under_live_kernels, |_| None)
}

pub unsafe extern "C" fn clLinkProgram(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    callback: ProgramCallback,
    user_data: *mut c_void,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the application's call, passed on with a list of the same length.
    unsafe {
        let given = if inputs.is_null() { &[] } else { slice::from_raw_parts(inputs, input_count as usize) };
        let stand_ins: Vec<_> = given.iter().map(|input| tracked::stand_in(*input)).collect();
        let built = |(input, stand_in): (&cl_program, &Option<Arc<StandIn>>)| {
            stand_in.as_ref().map_or(*input, |stand_in| stand_in.hidden.raw())
        };
        let translated: Vec<cl_program> = given.iter().zip(&stand_ins).map(built).collect();
        let inputs = if translated.is_empty() { inputs } else { translated.as_ptr() };
        below!(clLinkProgram(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            callback,
            user_data,
            code
        ))
    }
}
