//! Getting a program out of a bundle by its name.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::{Call, Context, Loaded, Made, Options, Program, Rebuild, State};
use crate::base::status::{
    OCLSHIM_ERROR_DEVICE_MISMATCH, OCLSHIM_ERROR_DRIVER_MISMATCH, OCLSHIM_ERROR_FLAGS_MISMATCH,
};
use crate::base::{Error, Result, quoted};
use crate::cache::{Moved, report, tier};
use crate::compile::{Entries, Stored, check_flags};
use crate::format::Recorded;
use crate::format::bundle::{self, Bundle, PackedProgram};
use crate::inputs::{self, Inputs};
use crate::model::{Flags, Identity, Origin, Recipe};
use crate::opencl::{Target, choose_targets};
use crate::os::files::TemporaryDir;
use crate::os::{files, paths};

impl Program {
    /// From its binaries if they fit every device, and otherwise from its source, through the cache.
    pub fn from_bundle(
        context: &Context,
        bundle: &Bundle,
        name: &[u8],
        flags: &[u8],
        options: &Options,
    ) -> Made {
        let (started, packed) = (Instant::now(), bundle.program(name, &Flags::parse(flags)?)?);
        let targets = choose_targets(&context.compiler.targets, &options.devices)?;
        let loaded =
            load(context, bundle, &packed, targets, options).map_err(|error| error.about(quoted(name)));
        match (loaded, &packed.source) {
            (Err(why), Some(recorded)) => {
                report::log(context.own_cache().log.as_ref(), || {
                    format!("bundle gives only source for {why}")
                });
                build(context, recorded, options)
            }
            (loaded, _) => loaded.inspect(|_| {
                let line = || {
                    format!(
                        "hit bundle {:.2} ms {}",
                        started.elapsed().as_secs_f64() * 1e3,
                        String::from_utf8_lossy(name)
                    )
                };
                report::log(context.own_cache().log.as_ref(), line)
            }),
        }
    }
}

fn load(
    context: &Context,
    bundle: &Bundle,
    packed: &PackedProgram,
    targets: Vec<Target>,
    options: &Options,
) -> Made {
    let (family, injected) = (targets[0].identity.family(), inputs::injected_flags(&targets[0].identity));
    let entry_for = |target: &Target| {
        let mut for_device =
            packed.binaries.iter().filter(|binary| binary.device == *target.identity).peekable();
        for_device.peek().ok_or_else(|| no_binary(packed, &target.identity))?;
        let other_flags = || {
            let message = format!(
                "the driver's variables add {} to the flags, and did not when it was packed",
                quoted(&injected)
            );
            Error::new(OCLSHIM_ERROR_FLAGS_MISMATCH, message)
        };
        let binary = for_device.find(|binary| binary.injected_flags == injected).ok_or_else(other_flags)?;
        tier::read(bundle, &binary.key)?
            .map(Arc::new)
            .ok_or_else(|| bundle::FORMAT.damaged("a program's binary is missing"))
    };
    let entries: Entries = targets.iter().map(entry_for).collect::<Result<_>>()?;
    let source = packed.source.as_ref().and_then(|recorded| recorded.recipe.source()).cloned();
    check_flags(packed.load_flags.as_deref().unwrap_or_default(), &targets)?;
    let stored = Stored {
        binaries: entries.iter().map(|entry| entry.binary()).collect(),
        flags: packed.load_flags.clone(),
        is_executable: true,
        source: source.as_deref(),
    };
    let state = State {
        outcome: Origin::Bundle.into(),
        loaded: Some(Loaded::from_entries(family, &entries).into()),
        ..State::built(
            Some(context.compiler.load(&stored, &targets)?),
            Flags::parse(&packed.flags)?,
            injected,
            &targets,
        )
    };
    let rebuild = if options.unshared { Rebuild::Allowed } else { Rebuild::Refused("came from a bundle") };
    Ok(Program::register(&context.compiler, targets, source, rebuild, state))
}

fn no_binary(packed: &PackedProgram, wanted: &Identity) -> Error {
    let describe = |device: &Identity| {
        format!(
            "{} ({}, driver {})",
            quoted(device.device.as_bytes()),
            device.platform,
            device.driver_version
        )
    };
    let held: Vec<String> = packed.binaries.iter().map(|binary| describe(&binary.device)).collect();
    let held = match held.contains(&describe(wanted)) {
        true => held.join(", ") + ", but with other extensions or OpenCL versions",
        false if held.is_empty() => "no device".into(),
        false => held.join(", "),
    };
    let lacks = if packed.source.is_none() { "no source, and no binary" } else { "no binary" };
    let knows_device = packed.binaries.iter().any(|binary| binary.device.same_device(wanted));
    Error::new(
        if knows_device { OCLSHIM_ERROR_DRIVER_MISMATCH } else { OCLSHIM_ERROR_DEVICE_MISMATCH },
        format!("the bundle has {lacks} for {}; it has them for {held}", describe(wanted)),
    )
}

/// This process's working directory is not ours to change, so the headers' copies are named by `-I`.
fn build(context: &Context, recorded: &Recorded, options: &Options) -> Made {
    // Its flags are complete already.
    let options = &Options { opencv_flags: false, ..options.clone() };
    if recorded.headers.is_empty() {
        return Call::new(context, &recorded.recipe, options, None)?.answer();
    }
    let temporary = paths::temporary_dir();
    let scratch = TemporaryDir::new(&temporary, "oclshim-")
        .map_err(|cause| Error::io("write in", &temporary, cause))?;
    let dir_first =
        |step: &Recipe| step.source().map(|_| [b"-I . ", step.flags().text().unwrap_or_default()].concat());
    let recipe = recorded.recipe.with_flags(&dir_first);
    let moved = Moved::beside_this_process(scratch.path(), recorded, &recipe)?;
    // The headers go with the folder, so nothing may be left for a worker, or for later.
    let options = &Options { load_later: false, ..options.clone() };
    let call = Call::new(context, &recipe, options, Some(moved))?;
    check_no_header_is_hidden(recorded, &call.request.inputs)?;
    call.answer()
}

/// Drivers look in the working directory before any `-I` folder, and would build another program.
fn check_no_header_is_hidden(recorded: &Recorded, inputs: &Inputs) -> Result<()> {
    let packed = || {
        let headers = recorded.headers.iter();
        headers.flat_map(|header| {
            header.paths.iter().filter_map(|path| Some((path.file_name()?, &header.contents)))
        })
    };
    let hides = |file: &PathBuf| {
        let mut namesakes = packed().filter(|(name, _)| file.file_name() == Some(name)).peekable();
        let is_same =
            |contents: &Vec<u8>| files::read(file, contents.len()).is_ok_and(|read| read == *contents);
        file.is_relative()
            && namesakes.peek().is_some()
            && files::is_file(file)
            && !namesakes.any(|(_, contents)| is_same(contents))
    };
    let found = inputs.files().unwrap_or_else(|_| packed().map(|(name, _)| name.into()).collect());
    found.into_iter().find(hides).map_or(Ok(()), |file| {
        Err(Error::unsupported(format!(
            "no binary in the bundle fits, and its source would include {} in the working directory, \
             in place of its own header of that name; run from another folder",
            file.display()
        )))
    })
}
