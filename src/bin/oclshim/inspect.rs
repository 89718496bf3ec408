//! `oclshim inspect`. It needs no OpenCL.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use cl_sys::{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY};
use oclshim::constants::OCLSHIM_MAX_BLOB_SIZE;
use oclshim::error::{Error, Result};
use oclshim::files;
use oclshim::format::blob::{self, Blob, DeviceBinary};
use oclshim::format::entry::{self, Entry};
use oclshim::format::recording::{self, Recorded};
use oclshim::opencv::LegacyProgram;
use oclshim::source::{Kind, Source};
use serde_json::{Value, json};

use crate::output::{self, text};
use crate::verdict;

pub fn inspect(file: &Path, only_source: bool, json: bool) -> Result<ExitCode> {
    let bytes = files::read(file, OCLSHIM_MAX_BLOB_SIZE)?;
    let printed = match only_source {
        true => source_in(&bytes).map(|source| output::print(source.bytes())),
        false => describe(bytes).map(|report| output::report(&report, json)),
    };
    let printed = printed.map_err(|fault| output::say(fault.about(file.display()))).ok();
    Ok(verdict(printed.transpose()?.is_some()))
}

fn source_in(bytes: &[u8]) -> Result<Arc<Source>> {
    let source = if bytes.starts_with(recording::FORMAT.magic) {
        Some(Recorded::decode(bytes)?.source)
    } else if bytes.starts_with(entry::FORMAT.magic) || LegacyProgram::parse(bytes).is_some() {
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

pub fn describe_entry(entry: &Entry) -> Value {
    let facts = &entry.facts;
    json!({
        "key": entry::hex(&facts.key),
        "name": facts.name,
        "device": facts.device,
        "flags": text(&facts.flags),
        "build_seconds": facts.build_time.as_secs_f64(),
        "kernels": entry.kernels().iter().map(|kernel| text(&kernel.name)).collect::<Value>(),
        "log": text(&facts.log),
    })
}

fn describe_recorded(recorded: &Recorded) -> Value {
    let paths = recorded.headers.iter().flat_map(|header| &header.paths);
    json!({
        "flags": recorded.flags.as_ref().map(text),
        "source": describe_source(&recorded.source),
        "working_folder": recorded.working_dir.to_string_lossy(),
        "headers": paths.map(|path| path.to_string_lossy()).collect::<Value>(),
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
