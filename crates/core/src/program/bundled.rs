//! Getting a program out of a bundle by its name.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::object::Rebuild;
use super::state::{OriginalBuild, State};
use super::{Call, Context, Made, Options, Program};
use crate::base::sort::sort_by_key;
use crate::base::status::{
    OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_DEVICE_MISMATCH, OCLSHIM_ERROR_DRIVER_MISMATCH,
    OCLSHIM_ERROR_FLAGS_MISMATCH,
};
use crate::base::{Error, Result, quoted};
use crate::cache::{self, RelocatedHeaders, load_entries, read_entry};
use crate::compile::Entries;
use crate::format::bundle::{self, Bundle, PackedProgram};
use crate::format::{Entry, Recorded, Writer};
use crate::inputs;
use crate::model::{Flags, Identity, Kind, Origin, Recipe, SentFlags, opencv};
use crate::opencl::{Target, choose_targets};
use crate::report::counters::{self, Counter};
use crate::report::log;
use crate::settings::Settings;

impl Program {
    /// From its binaries if they fit every device, and otherwise from its source, through the cache.
    pub fn from_bundle(
        context: &Context,
        bundle: &Bundle,
        name: &[u8],
        flags: &[u8],
        options: &Options,
    ) -> Made {
        let (started, flags) = (Instant::now(), Flags::parse(flags)?);
        let (targets, settings) = (
            choose_targets(&context.compiler.targets, &options.devices)?,
            Settings::of_context(&context.settings()),
        );
        let packed = match options.opencv_flags {
            true => with_opencv_flags(bundle, name, flags, &targets[0].identity)?,
            false => bundle.program(name, &flags)?,
        };
        if let Some(recorded) = packed.source.clone().filter(|_| options.bypass_cache) {
            return build(context, recorded, options);
        }
        let loaded =
            load(context, bundle, &packed, targets, options).map_err(|error| error.about(quoted(name)));
        match (loaded, packed.source) {
            (Ok((program, origin)), _) => {
                let subject = || String::from_utf8_lossy(name).into();
                cache::report_outcome(
                    &settings,
                    subject,
                    &origin.into(),
                    true,
                    started.elapsed(),
                    Duration::ZERO,
                );
                Ok(program)
            }
            (Err(why), Some(recorded)) => {
                log(&settings, || format!("bundle gives only source for {why}"));
                build(context, recorded, options)
            }
            (Err(why), None) => Err(why),
        }
    }
}

/// The program with the flags that OpenCV adds for `device`. If it was not packed with them, the result has its
/// source and no binary.
fn with_opencv_flags(bundle: &Bundle, name: &[u8], given: Flags, device: &Identity) -> Result<PackedProgram> {
    let all = bundle.programs_named(name)?;
    let plain_flags: Vec<Flags> =
        all.iter().map(|program| opencv::without_vendor_macros(&program.flags)).collect::<Result<_>>()?;
    // No flags mean the only set that the name has, whichever vendors it was packed for.
    let is_the_only_set = |set: &&Flags| plain_flags.iter().all(|other| other.canonical() == set.canonical());
    let only_set = plain_flags.first().filter(is_the_only_set).filter(|_| given.canonical().is_empty());
    let flags = only_set.cloned().unwrap_or(given);

    let is_text =
        |recorded: &Recorded| recorded.recipe.source().is_some_and(|source| source.kind() == Kind::Text);
    if !all.iter().flat_map(|program| &program.source).all(is_text) {
        return bundle.program(name, &flags);
    }
    let wanted = opencv::extend_flags(flags.clone(), Kind::Text, opencv::vendor_macro(device))?;
    let has_these_flags = |(_, plain): &(_, &Flags)| plain.canonical() == flags.canonical();
    let candidates =
        Vec::from_iter(all.into_iter().zip(&plain_flags).filter(has_these_flags).map(|pair| pair.0));
    if candidates.is_empty() {
        // That also knows other spellings of the flags, and otherwise says which the bundle has.
        return bundle.program(name, &wanted);
    }
    if let Some(exact) = candidates.iter().find(|program| program.flags == wanted.canonical()) {
        return Ok(exact.clone());
    }
    let source_alone = |mut program: PackedProgram| {
        let recorded = program.source.as_mut()?;
        let source = recorded.recipe.source()?.clone();
        recorded.recipe = Arc::new(Recipe::Build { source, flags: SentFlags::canonical(wanted.clone()) });
        program.binaries.clear();
        Some(program)
    };
    candidates.into_iter().find_map(source_alone).ok_or_else(|| {
        let [name, wanted] = [name, wanted.canonical()].map(quoted);
        let message = format!(
            "the bundle has neither the source of {name} nor a binary with the flags {wanted}; \
             pack it for this device with --opencv"
        );
        Error::new(OCLSHIM_ERROR_FLAGS_MISMATCH, message)
    })
}

/// Also gives whether it was loaded from the bundle now, rather than found in the context.
fn load(
    context: &Context,
    bundle: &Bundle,
    packed: &PackedProgram,
    targets: Vec<Target>,
    options: &Options,
) -> Result<(Arc<Program>, Origin)> {
    let injected = inputs::injected_flags(targets[0].profile);
    let count_damage =
        |error: &Error| counters::add(Counter::Damaged, (error.status == OCLSHIM_ERROR_DAMAGED).into());
    let entry_for = |target: &Target| entry_for(bundle, packed, &target.identity, &injected);
    let entries: Entries = targets.iter().map(entry_for).collect::<Result<_>>().inspect_err(count_damage)?;

    let mut fields = Writer::default();
    fields
        .bytes(&packed.name)
        .list(&entries, |out, entry| _ = out.bytes(entry.facts.key).bytes(entry.checksum()));
    fields
        .number(packed.source.is_some().into())
        .list(&targets, |out, target| _ = out.number(target.device.raw() as u64));
    let memo_key = (!options.unshared && !options.bypass_cache).then(|| fields.hash());
    if let Some(program) = memo_key.and_then(|key| context.memo.find(&key)) {
        return Ok((program?, Origin::Memory));
    }

    let source = packed.source.as_ref().and_then(|recorded| recorded.recipe.source()).cloned();
    let native = load_entries(
        &context.compiler,
        &targets,
        &entries,
        Some(packed.load_flags.as_deref()),
        source.as_deref(),
    )?;
    let state = State {
        outcome: Origin::Bundle.into(),
        loaded: Some(OriginalBuild::from_entries(targets[0].profile, &entries).into()),
        entries: if targets[0].profile.export_compiles { entries } else { Entries::new() },
        ..State::built(Some(native), Flags::parse(&packed.flags)?, injected, &targets)
    };
    let rebuild = if options.unshared { Rebuild::Allowed } else { Rebuild::Refused("came from a bundle") };
    let program = Ok(Program::register(&context.compiler, targets, source, rebuild, state));
    Ok((if let Some(key) = memo_key { context.memo.insert(key, program) } else { program }?, Origin::Bundle))
}

fn entry_for(
    bundle: &Bundle,
    packed: &PackedProgram,
    device: &Identity,
    injected: &[u8],
) -> Result<Arc<Entry>> {
    let mut for_device =
        Vec::from_iter(packed.binaries.iter().filter(|binary| binary.device.can_serve(device)));
    sort_by_key(&mut for_device, |binary| (binary.device != *device, binary.device.hardware.is_empty()));
    for_device.first().ok_or_else(|| no_binary(packed, device))?;
    let other_flags = || {
        let message = format!(
            "the driver's variables add {} to the flags, and did not when it was packed",
            quoted(injected)
        );
        Error::new(OCLSHIM_ERROR_FLAGS_MISMATCH, message)
    };
    let key = for_device.iter().find(|binary| binary.injected_flags == injected).ok_or_else(other_flags)?.key;
    let entry = read_entry(&key, bundle.part(&key).map(|part| part.map(Arc::new)))?;
    entry.map(Arc::new).ok_or_else(|| bundle::FORMAT.damaged("a program's binary is missing"))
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
        true => {
            held.join(", ")
                + ", but with other extensions or OpenCL versions, or for other hardware of that name"
        }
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

fn build(context: &Context, recorded: Recorded, options: &Options) -> Made {
    // Its flags are complete already. The headers' copies go after this call, so nothing may be left for later.
    let options = &Options { opencv_flags: false, load_later: false, ..options.clone() };
    if recorded.headers.is_empty() {
        return Call::new(context, &recorded.recipe, options, None)?.answer();
    }
    let (recipe, relocated, _copies) = RelocatedHeaders::in_temporary_dir(recorded.into())?;
    let call = Call::new(context, &recipe, options, Some(relocated))?;
    call.request.check_no_header_is_hidden().map_err(|error| error.about("no binary in the bundle fits"))?;
    call.answer()
}
