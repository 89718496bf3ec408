//! The hook that links. Its result is a new handle, so on a hit the application gets the loaded program itself.

use std::ffi::{CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;
use std::time::Instant;

use cl_sys::*;
use oclshim_core::base::Error;
use oclshim_core::cache::{self, KernelCollector, Provenance, Request};
use oclshim_core::model::{Bypass, Reason, Recipe, SentFlags, Step, Verdict};
use oclshim_core::opencl::table::ProgramCallback;
use oclshim_core::opencl::{Info, NativeProgram, Target, devices_of};

use super::callback::{AppCallback, Held};
use super::request::{BuildArguments, compiler_of, list, result_of};
use super::stand_in::{Share, StandIn};
use super::tracked::{self, LinkPart};
use super::{api, optionally, serves};

struct LinkCall<'a> {
    context: cl_context,
    arguments: BuildArguments,
    inputs: &'a [cl_program],
    /// What the application gets, once that is known.
    result: Option<(cl_program, cl_int)>,
    /// The driver's callback, unless it was the cache that answered.
    held: Option<Held>,
}

fn unknown_part(index: usize) -> Bypass {
    Bypass::new(Reason::UnknownPart, format_args!("program {index}"))
}

/// A view of a tracked program.
fn native(program: cl_program) -> Option<ManuallyDrop<NativeProgram>> {
    // SAFETY: a tracked program is live, and the application keeps a link's inputs so until it returns.
    tracked::program(program).map(|_| unsafe { NativeProgram::borrow(api(), program) })
}

impl LinkCall<'_> {
    /// What `input` was made from, if that is known and the same for all the targets.
    fn part(&self, input: cl_program, targets: &[Target]) -> Option<LinkPart> {
        let (tracked, native) = (tracked::program(input)?, native(input)?);
        let covers = |part: &&LinkPart| targets.iter().all(|target| part.devices.contains(&target.device));
        let part = tracked.history.lock().parts.iter().find(covers)?.clone();
        let is_spared = |target: &Target| {
            tracked
                .stand_in()
                .is_some_and(|own| own.shares.iter().any(|share| share.target.device == target.device))
        };
        let is_ready =
            |target: &Target| is_spared(target) || native.build_state(target.device) == Ok(CL_BUILD_SUCCESS);
        let is_own = native.number(CL_PROGRAM_CONTEXT) == Ok(self.context.addr() as u64);
        (is_own && targets.iter().all(is_ready) && part.provenance.recipe.depth() < Recipe::MAX_DEPTH)
            .then_some(part)
    }

    /// Also gives whether a part had been built or compiled before, which may have affected it.
    fn request(&self) -> Result<(Request, bool), Bypass> {
        let compiler =
            native(self.inputs[0]).and_then(|first| compiler_of(&first)).ok_or_else(|| unknown_part(0))?;
        let targets = self.arguments.targets(&compiler)?;
        let part = |(index, input): (usize, &cl_program)| {
            self.part(*input, &targets).ok_or_else(|| unknown_part(index))
        };
        let parts = self.inputs.iter().enumerate().map(part).collect::<Result<Vec<_>, _>>()?;
        let recipe = Recipe::Link {
            parts: parts.iter().map(|part| part.provenance.recipe.clone()).collect(),
            flags: SentFlags::verbatim(self.arguments.options()),
        };
        let is_traced = parts.iter().any(|part| part.is_traced);
        let policy = self.arguments.policy(!is_traced, is_traced);
        let request = Request::new(compiler, targets, recipe.into(), policy);
        // The parts' headers are checked after the request has read them, to show that it read what each compile
        // read.
        match parts.iter().all(|part| part.provenance.inputs_are_unchanged()) {
            true => Ok((request, is_traced)),
            false => Err(Bypass::new(Reason::InputsChanged, "between a compile and the link")),
        }
    }

    fn through_cache(&mut self, request: Request, is_traced: bool) -> Option<()> {
        let obtained = cache::get(&request, |request| {
            let (program, code) = self.ask_driver(request.sent.flags().text());
            if program.is_null() {
                return Err(Error::driver(code, Step::Link));
            }
            // SAFETY: the driver has just made it, and its callback is held back.
            let result = result_of(request, &*unsafe { NativeProgram::borrow(api(), program) }, code);
            // A library must be tracked before its callback may release it.
            if let (Some(held), true) = (&mut self.held, result.is_ok() && request.recipe.is_executable()) {
                held.stop_holding();
            }
            result
        })
        .ok()?;
        let targets = &request.targets;
        let (provenance, linked) = (Arc::new(Provenance::of(&request)), obtained.native?);
        let is_hit = obtained.outcome.verdict() == Verdict::Hit;
        let collector = KernelCollector::new(&request, &obtained.outcome, &obtained.entries);
        // A callback may have released an executable by now, and then it must not be tracked.
        let may_be_released =
            self.arguments.callback.is_some() && !self.held.as_ref().is_some_and(Held::is_holding);
        if !is_hit && provenance.recipe.is_executable() && (collector.is_none() || may_be_released) {
            return None;
        }
        let stand_in = match is_hit {
            true => {
                let shares = Share::all(targets, obtained.entries, &provenance);
                Some(StandIn::new(&linked, None, shares)?)
            }
            false => None,
        };
        let tracked = tracked::add_program(linked.raw(), Err(Bypass::new(Reason::AlreadyBinary, "")));
        tracked.set_stand_in(stand_in);
        tracked.history.lock().collector = collector;
        if !provenance.recipe.is_executable() {
            tracked.history.lock().parts.push(LinkPart {
                devices: devices_of(targets),
                provenance,
                is_traced,
            });
        }
        if is_hit {
            self.result = Some((ManuallyDrop::new(linked).raw(), CL_SUCCESS));
        }
        Some(())
    }

    fn ask_driver(&mut self, flags: Option<&[u8]>) -> (cl_program, cl_int) {
        let stand_ins: Vec<_> = self.inputs.iter().map(|input| tracked::stand_in(*input)).collect();
        let remade: Vec<_> = stand_ins.iter().map(|each| optionally(|| remade(each.as_ref()?))).collect();
        let mut inputs = self.inputs.to_vec();
        for ((input, stand_in), remade) in inputs.iter_mut().zip(&stand_ins).zip(&remade) {
            let loaded = stand_in.as_ref().filter(|each| self.is_within(each)).map(|each| each.loaded());
            *input = loaded.map_or(*input, |loaded| remade.as_ref().map_or(loaded, NativeProgram::raw));
        }
        let (mut arguments, mut code) = (self.arguments, CL_SUCCESS);
        let flags = flags.and_then(|flags| CString::new(flags).ok());
        self.held = Some(Held::replace(AppCallback::new(&self.arguments, ptr::null_mut()), &mut arguments));
        let BuildArguments { count, devices, options, callback, user_data } = arguments;
        let options = flags.as_ref().map_or(options, |flags| flags.as_ptr());
        let (input_count, inputs) = (inputs.len() as cl_uint, inputs.as_ptr());
        // SAFETY: the application's call, passed on with a list of the same length.
        let program = unsafe {
            below!(clLinkProgram(
                self.context,
                count,
                devices,
                options,
                input_count,
                inputs,
                callback,
                user_data,
                &mut code
            ))
        };
        *self.result.insert((program, code))
    }

    /// Whether the stand-in has any of the link's devices. The application's own program has the others.
    fn is_within(&self, stand_in: &StandIn) -> bool {
        let devices = self.arguments.devices().unwrap_or_default();
        devices.is_empty()
            || stand_in.profile().has_one_build_state
            || stand_in.shares.iter().any(|share| devices.contains(&share.target.device.raw()))
    }
}

/// Compiles a part from its source again, for drivers on which linking the loaded binary would lose something.
fn remade(stand_in: &StandIn) -> Option<NativeProgram> {
    (stand_in.profile().objects_lose_argument_info && !stand_in.shares[0].is_executable())
        .then(|| stand_in.build_from_source())?
}

pub unsafe extern "system" fn clLinkProgram(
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
    let (started, arguments) =
        (Instant::now(), BuildArguments { count, devices, options, callback, user_data });
    // SAFETY: the application's list, read as the driver would.
    let given = unsafe { list(input_count, inputs) };
    let Some(inputs) = given.filter(|given| !given.is_empty()) else {
        // SAFETY: the application's call, passed on for the driver to refuse.
        return unsafe {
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
        };
    };
    let mut link = LinkCall { context, arguments, inputs, result: None, held: None };
    // A call that is malformed in another way goes to the driver with the built parts, as it would without us.
    let unserved =
        optionally(|| match (serves() && arguments.devices().is_some()).then(|| link.request())? {
            Ok((request, is_traced)) => link.through_cache(request, is_traced).and(None),
            Err(why) => Some(why),
        });
    let (program, status) = link.result.unwrap_or_else(|| link.ask_driver(None));
    arguments.report_unserved(Step::Link, unserved, started);
    if !code.is_null() {
        // SAFETY: the application's place for the code.
        unsafe { code.write(status) };
    }
    match link.held {
        Some(held) => held.finish_link(program, status),
        None => AppCallback::new(&arguments, program).deliver(),
    }
    program
}
