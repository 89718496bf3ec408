//! `oclshim inspect`. It needs no OpenCL.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use cl_sys::{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY};
use oclshim_core::base::limits::MAX_BLOB_SIZE;
use oclshim_core::base::{Error, Result};
use oclshim_core::format::bundle::{self, Bundle, PackedBinary, PackedProgram};
use oclshim_core::format::history::{self, History, PastBuild};
use oclshim_core::format::signed::{self, Signed};
use oclshim_core::format::{Blob, DeviceBinary, Entry, LegacyProgram, Recorded, blob, entry, recording};
use oclshim_core::model::{Kind, Launches, Recipe, Source, hex};
use oclshim_core::os::files;
use oclshim_core::settings::remote::spell;
use serde_json::{Value, json};

use crate::output::{self, text};
use crate::verdict;

pub fn inspect(file: &Path, only_source: bool, json: bool) -> Result<ExitCode> {
    let about = |fault: Error| fault.about(file.display());
    let report = |report: Value| output::report(&report, json);
    let printed = match (Bundle::is_at(file), only_source) {
        (true, true) => {
            return Err(about(Error::argument("--source needs a file of one program, and this is a bundle")));
        }
        (true, false) => {
            Bundle::open(file).and_then(|bundle| describe_bundle(&bundle).map_err(about)).map(report)
        }
        (false, true) => source_in(&files::read(file, MAX_BLOB_SIZE)?)
            .map(|source| output::print(source.bytes()))
            .map_err(about),
        (false, false) => describe(files::read(file, MAX_BLOB_SIZE)?).map(report).map_err(about),
    };
    let printed = printed.map_err(output::say).ok();
    Ok(verdict(printed.transpose()?.is_some()))
}

fn source_in(bytes: &[u8]) -> Result<Arc<Source>> {
    let source = if bytes.starts_with(recording::FORMAT.magic) {
        Some(Recorded::decode(bytes)?.recipe.first_source().clone())
    } else if [&entry::FORMAT, &signed::FORMAT, &history::FORMAT]
        .iter()
        .any(|format| bytes.starts_with(format.magic))
        || LegacyProgram::parse(bytes).is_some()
    {
        None
    } else {
        Blob::decode(bytes)?.source
    };
    source.ok_or_else(|| Error::argument("it holds no source"))
}

fn describe(bytes: Vec<u8>) -> Result<Value> {
    let mut report = json!({ "format": null, "format_version": null, "size_bytes": bytes.len() });
    if let Some(legacy) = LegacyProgram::parse(&bytes) {
        report["format"] = "OpenCV 3 program, which has no checksum".into();
        report["flags"] = text(legacy.flags).into();
        report["binaries"] = json!([{ "device": text(legacy.device), "driver": text(legacy.driver_version), "size_bytes": legacy.binary.len() }]);
        return Ok(report);
    }
    let version = bytes.as_chunks().0.get(1).copied().map(u64::from_le_bytes);
    let (format, fields) = if bytes.starts_with(entry::FORMAT.magic) {
        (&entry::FORMAT, describe_entry(&Entry::decode(bytes)?))
    } else if bytes.starts_with(signed::FORMAT.magic) {
        (&signed::FORMAT, describe_signed(&Signed::decode(&bytes)?)?)
    } else if bytes.starts_with(history::FORMAT.magic) {
        (&history::FORMAT, describe_history(&History::decode(&bytes)?))
    } else if bytes.starts_with(recording::FORMAT.magic) {
        (&recording::FORMAT, describe_recorded(&Recorded::decode(&bytes)?))
    } else {
        (&blob::FORMAT, describe_blob(&Blob::decode(&bytes)?))
    };
    report["format"] = format.noun.into();
    report["format_version"] = version.into();
    for (name, value) in fields.as_object().into_iter().flatten() {
        report[name] = value.clone();
    }
    Ok(report)
}

fn describe_history(history: &History) -> Value {
    let build = |build: &PastBuild| {
        let names = build.inputs.iter().map(|input| input.name.as_str()).filter(|name| !name.is_empty());
        json!({ "key": hex(&build.key), "name": build.name, "inputs": Vec::from_iter(names).join(", ") })
    };
    json!({ "builds": history.builds.iter().map(build).collect::<Value>(), "evicted_keys": history.evicted.len() })
}

fn describe_blob(blob: &Blob) -> Value {
    let binary = |DeviceBinary { identity, log, binary }: &DeviceBinary| {
        json!({
            "device": identity.device,
            "vendor": identity.vendor,
            "address_bits": identity.address_bits,
            "platform": identity.platform,
            "driver": identity.driver_version,
            "size_bytes": binary.len(),
            "log": text(log),
        })
    };
    json!({
        "type": match blob.binary_type.into() {
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT => "object",
            CL_PROGRAM_BINARY_TYPE_LIBRARY => "library",
            _ => "executable",
        },
        "flags": text(blob.flags.canonical()),
        "flags_from_variables": text(&blob.injected_flags),
        "source": blob.source.as_deref().map(describe_source),
        "binaries": blob.binaries.iter().map(binary).collect::<Value>(),
    })
}

fn describe_bundle(bundle: &Bundle) -> Result<Value> {
    let contents = bundle.contents()?;
    let binary = |PackedBinary { device, key, .. }: &PackedBinary| {
        let (size, launches) = contents
            .entry(key)
            .map(|entry| (entry.binary().len(), describe_launches(&entry.facts.launches)))
            .unzip();
        let driver_files = contents.entry(key).map(|entry| entry.facts.carried_files().len());
        json!({
            "device": device.device,
            "platform": device.platform,
            "driver": device.driver_version,
            "size_bytes": size,
            "launches": launches,
            "driver_files": driver_files,
        })
    };
    let program = |program: &PackedProgram| {
        json!({
            "name": text(&program.name),
            "flags": text(&program.flags),
            "has_source": program.source.is_some(),
            "headers": program.headers().map(Path::to_string_lossy).collect::<Value>(),
            "binaries": program.binaries.iter().map(binary).collect::<Value>(),
        })
    };
    let named: BTreeSet<_> =
        contents.programs().flat_map(|program| &program.binaries).map(|binary| binary.key).collect();
    Ok(json!({
        "format": bundle::FORMAT.noun,
        "format_version": bundle.format_version,
        "size_bytes": bundle.size(),
        "programs": contents.programs().map(program).collect::<Value>(),
        "unnamed_entries": contents.entries().filter(|entry| !named.contains(&entry.facts.key)).map(describe_entry).collect::<Value>(),
    }))
}

/// It does not check the signature.
fn describe_signed(signed: &Signed) -> Result<Value> {
    let mut report = describe_entry(&Entry::decode(signed.entry.to_vec())?);
    report["claimed_signer"] = spell(&signed.signer).into();
    Ok(report)
}

pub fn describe_entry(entry: &Entry) -> Value {
    let facts = &entry.facts;
    json!({
        "key": hex(&facts.key),
        "name": facts.name,
        "device": facts.device,
        "flags": text(&facts.flags),
        "build_seconds": facts.build_time.as_secs_f64(),
        "kernels": entry.kernels().iter().map(|kernel| text(&kernel.name)).collect::<Value>(),
        "launches": describe_launches(&facts.launches),
        "driver_files": facts.carried_files().len(),
        "log": text(&facts.log),
    })
}

fn describe_launches(launches: &Launches) -> Value {
    launches.iter().map(|launch| format!("{} {}", launch.kernel, launch.shape)).collect()
}

fn describe_recorded(recorded: &Recorded) -> Value {
    let paths = recorded.headers.iter().flat_map(|header| &header.paths);
    let mut report = describe_recipe(&recorded.recipe);
    report["working_folder"] = recorded.working_dir.to_string_lossy().into();
    report["headers"] = paths.map(|path| path.to_string_lossy()).collect();
    report["launches"] = describe_launches(&recorded.launches);
    report
}

fn describe_recipe(recipe: &Recipe) -> Value {
    json!({
        "step": match recipe {
            Recipe::Build { .. } => "build",
            Recipe::Compile { .. } => "compile",
            Recipe::Link { .. } => "link",
        },
        "flags": recipe.flags().text().map(text),
        "source": recipe.source().map(|source| describe_source(source)),
        "headers_in_memory": recipe.headers().iter().map(|header| text(header.name())).collect::<Value>(),
        "parts": recipe.parts().iter().map(|part| describe_recipe(part)).collect::<Value>(),
    })
}

fn describe_source(source: &Source) -> Value {
    let kind = match source.kind() {
        Kind::Text => "OpenCL C",
        Kind::Binary => "binary",
        Kind::Spir => "SPIR",
        Kind::SpirV => "SPIR-V",
    };
    json!({ "name": text(source.name()), "kind": kind, "size_bytes": source.bytes().len() })
}
