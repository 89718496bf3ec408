//! Writing a program to a blob, and reading one back. Every check comes before the driver sees a byte.

use std::sync::Arc;

use cl_sys::CL_PROGRAM_BINARY_TYPE_EXECUTABLE;

use super::object::Rebuild;
use super::state::{OriginalBuild, State};
use super::{Options, Program};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::{
    OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_DEVICE_MISMATCH, OCLSHIM_ERROR_DRIVER_MISMATCH,
    OCLSHIM_ERROR_FLAGS_MISMATCH,
};
use crate::base::{Error, Result, check_limit, quoted};
use crate::compile::{Compiler, StoredBinary};
use crate::format::{Blob, DeviceBinary, Entry, Facts, LegacyProgram};
use crate::inputs::injected_flags;
use crate::model::{Flags, Identity, Kind, Origin, opencv, or_null};
use crate::opencl::{Target, choose_targets};

impl Program {
    pub fn write(&self) -> Result<Vec<u8>> {
        let _no_build = self.replaced.write();
        let state = self.state();
        let built = self.binaries(&state)?;
        let binary_type = match state.deferred {
            Some(_) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE as u32,
            None => self.native()?.binary_type(built[0].0.device),
        };
        let mut binaries = Vec::new();
        for (target, binary) in built {
            binaries.push(DeviceBinary {
                log: self.raw_log(target.device)?,
                identity: Identity::clone(&target.identity),
                binary: binary.into(),
            });
        }
        let source = self.source.clone().filter(|source| source.kind() != Kind::Binary);
        let injected_flags = state
            .last_build()
            .map_or_else(|| injected_flags(self.targets[0].profile), |b| b.injected_flags.clone());
        Blob { flags: self.flags()?, injected_flags, binary_type, source, binaries }.encode()
    }

    pub fn read(
        compiler: &Arc<Compiler>,
        bytes: &[u8],
        flags: &[u8],
        options: &Options,
    ) -> Result<Arc<Program>> {
        check_limit("the size of the blob", bytes.len(), MAX_BLOB_SIZE)?;
        let (wanted, given) = (choose_targets(&compiler.targets, &options.devices)?, Flags::parse(flags)?);
        let legacy = LegacyProgram::parse(bytes);
        let blob = legacy.as_ref().map_or_else(|| Blob::decode(bytes), |legacy| upgrade(legacy, &wanted))?;

        let binary_for =
            |target: &Identity| blob.binaries.iter().find(|stored| stored.identity.can_serve(target));
        let matched: Vec<(&Target, &DeviceBinary)> =
            wanted.iter().filter_map(|target| Some((target, binary_for(&target.identity)?))).collect();
        let all_asked_for = options.devices.is_empty() || matched.len() == wanted.len();
        if matched.is_empty() || !all_asked_for {
            return Err(mismatch(
                &blob,
                wanted.iter().map(|t| &*t.identity).filter(|t| binary_for(t).is_none()),
            ));
        }
        let targets: Vec<Target> = matched.iter().map(|(target, _)| Target::clone(target)).collect();

        let kind = blob.source.as_ref().map_or(Kind::Binary, |source| source.kind());
        // OpenCV 3 recorded the flags with or without its own additions, by version. `oclshim build` makes none.
        let may_lack_additions = legacy.is_some()
            || (options.opencv_flags
                && opencv::ignores_additions(blob.source.as_deref(), &targets[0].identity));
        if !may_lack_additions || given.canonical() != blob.flags.canonical() {
            let kind = if legacy.is_some() { Kind::Text } else { kind };
            let expected = options.full_flags(given, kind, &targets)?;
            check_same("flags", blob.flags.canonical(), expected.canonical())?;
        }
        check_same(
            "driver variables that add the flags",
            &blob.injected_flags,
            &injected_flags(targets[0].profile),
        )?;

        let load_flags = kind.flags_for_binary(&blob.flags);
        let is_executable = u64::from(blob.binary_type) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
        let stored = matched.iter().map(|(target, stored)| StoredBinary {
            target,
            binary: &stored.binary,
            driver_files: &[],
            flags: or_null(&load_flags),
            is_executable,
        });
        let native = compiler.load(&stored.collect::<Vec<_>>(), blob.source.as_deref())?;
        let logs = matched.iter().map(|(_, stored)| stored.log.clone()).collect();
        let state = State {
            loaded: Some(OriginalBuild { logs, ..OriginalBuild::default() }.into()),
            outcome: Origin::Blob.into(),
            entries: (matched.iter().filter(|(target, _)| target.profile.export_compiles))
                .map(|(_, stored)| Entry::new(Facts::default(), &[], &stored.binary).into())
                .collect(),
            ..State::built(Some(native), blob.flags.clone(), blob.injected_flags.clone(), &targets)
        };
        let rebuild =
            if options.unshared { Rebuild::Allowed } else { Rebuild::Refused("was read from a blob") };
        Ok(Program::register(compiler, targets, blob.source.clone(), rebuild, state))
    }
}

/// OpenCV 3 names only the device and the driver's version, so the rest is taken to match.
fn upgrade(legacy: &LegacyProgram, wanted: &[Target]) -> Result<Blob> {
    let named = wanted.iter().find(|target| target.identity.device.as_bytes() == legacy.device);
    let identity = Identity {
        device: String::from_utf8_lossy(legacy.device).into(),
        driver_version: String::from_utf8_lossy(legacy.driver_version).into(),
        ..Identity::clone(&named.unwrap_or(&wanted[0]).identity)
    };
    Ok(Blob {
        flags: Flags::parse(legacy.flags)
            .map_err(|error| Error::new(OCLSHIM_ERROR_DAMAGED, error.to_string()))?,
        injected_flags: injected_flags(wanted[0].profile),
        binary_type: CL_PROGRAM_BINARY_TYPE_EXECUTABLE as u32,
        source: None,
        binaries: vec![DeviceBinary { identity, log: Vec::new(), binary: legacy.binary.to_vec() }],
    })
}

fn check_same(what: &str, stored: &[u8], expected: &[u8]) -> Result<()> {
    if stored == expected {
        return Ok(());
    }
    let message = format!("the program was built with {what} {}, not {}", quoted(stored), quoted(expected));
    Err(Error::new(OCLSHIM_ERROR_FLAGS_MISMATCH, message))
}

fn mismatch<'a>(blob: &Blob, unmatched: impl Iterator<Item = &'a Identity>) -> Error {
    let mut here = Vec::new();
    for own in unmatched {
        if let Some(stored) =
            blob.binaries.iter().map(|binary| &binary.identity).find(|stored| stored.same_device(own))
        {
            let facets = |id: &Identity| {
                [&id.platform, &id.driver_version, &id.platform_version, &id.device_version]
                    .map(|text| quoted(text.as_bytes()))
            };
            let difference = facets(stored).into_iter().zip(facets(own)).find(|(then, now)| then != now);
            let message = match difference {
                Some((then, now)) => {
                    format!("the program was built by driver {then}, and {} now has {now}", own.device)
                }
                None => format!("the program was built when {} had other extensions", own.device),
            };
            return Error::new(OCLSHIM_ERROR_DRIVER_MISMATCH, message);
        }
        here.push(describe(own));
    }
    let there: Vec<String> = blob.binaries.iter().map(|binary| describe(&binary.identity)).collect();
    let message = format!("the program was built for {}, not for {}", there.join(" and "), here.join(" or "));
    Error::new(OCLSHIM_ERROR_DEVICE_MISMATCH, message)
}

fn describe(identity: &Identity) -> String {
    format!("{} ({}, {}-bit)", quoted(identity.device.as_bytes()), identity.vendor, identity.address_bits)
}
