//! `oclshim build`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use oclshim_core::base::{Error, Result};
use oclshim_core::compile::{check_flags, missing_header};
use oclshim_core::jobs::batch;
use oclshim_core::model::{Kind, Source};
use oclshim_core::os::{files, paths, signals};
use oclshim_core::program::{Context, Made, Options};
use serde_json::{Value, json};

use crate::arguments::Build;
use crate::progress::{Ending, Progress};
use crate::{depfile, flags, output, verdict};

pub fn build(arguments: &Build, json: bool) -> Result<ExitCode> {
    let flags = flags::parse(&arguments.flags)?;
    let sources = arguments.files.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?;
    let outputs = name_outputs(arguments);
    let context = Context::create(&[arguments.device.or_default()?])?;
    let profile = context.compiler.targets[0].profile;
    check_flags(flags.canonical(), &context.compiler.targets)?;
    if !arguments.no_cache {
        crate::cache::warn_if_unusable();
    }
    let headers: Vec<_> = sources.iter().map(|source| depfile::headers(source, &flags, profile)).collect();
    let inputs = arguments.files.iter().chain(headers.iter().flatten().flatten());
    check_nothing_is_lost(inputs, outputs.iter().chain(&arguments.depfile))?;

    let mut progress = Progress::start(sources.len(), arguments.work.quiet);
    let mut programs = vec![Value::Null; sources.len()];
    let items: Vec<_> = sources.iter().map(|source| (source.clone(), flags.tidy().to_vec())).collect();
    let options = Options { bypass_cache: arguments.no_cache, ..Options::default() };
    let batch = batch::build(&context, &items, &options, &arguments.work.pool(), |ended| {
        if let Some((index, outcome)) = ended {
            let ending = ending(&sources[index], outcome);
            progress.ended(&ending);
            hint_at_folder(&arguments.files[index], &ending, &progress);
            programs[index] = ending.to_json();
        }
        progress.goes_on()
    })?;
    let time = progress.finish();
    if signals::interruption().is_some() {
        return Ok(verdict(false));
    }
    if let Some(why) = &batch.fallback {
        output::say(format_args!("warning: compiled in this process, because {why}"));
    }

    for ((outcome, path), entry) in batch.outcomes.iter().zip(&outputs).zip(&mut programs) {
        if let Ok(program) = outcome {
            match arguments.raw {
                true => program.with_binary(None, |binary| write(path, binary))?,
                false => write(path, &program.write()?)?,
            }
            entry["output"] = path.to_string_lossy().into();
        }
    }
    let all_built = batch.outcomes.iter().all(Result::is_ok);
    if let Some(path) = arguments.depfile.as_ref().filter(|_| all_built) {
        let targets = match &arguments.depfile_target {
            None if !outputs.is_empty() => &outputs[..],
            named => std::slice::from_ref(named.as_ref().unwrap_or(path)),
        };
        write(path, &depfile::rule(targets, &depfile::dependencies(&arguments.files, headers))?)?;
    }
    let report = json!({
        "device": context.compiler.targets[0].identity.device,
        "flags": output::text(flags.canonical()),
        "workers": batch.workers,
        "seconds": time.as_secs_f64(),
        "programs": programs,
    });
    output::report_as(&report, json, String::new)?;
    Ok(verdict(all_built))
}

pub fn read(file: &Path) -> Result<Arc<Source>> {
    let bytes = files::read(file, Kind::Text.size_limit())?;
    Source::new(Kind::of(&bytes), bytes, paths::to_bytes(file)).map(Arc::new)
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let dir = path.parent().unwrap_or(path);
    fs::create_dir_all(dir).map_err(|cause| Error::io("create", dir, cause))?;
    files::write(path, bytes)
}

fn ending(source: &Source, outcome: &Made) -> Ending {
    let (result, log) = match outcome {
        Ok(program) => (Ok(program.outcome()), program.log(None).unwrap_or_default()),
        Err(error) => (Err(error.clone()), error.log.clone()),
    };
    Ending { name: source.label(), result, log }
}

/// A C compiler finds headers beside the source file. A driver does not, since it never learns the file's path.
fn hint_at_folder(file: &Path, ending: &Ending, progress: &Progress) {
    let missing = missing_header(&ending.log).filter(|_| ending.hint().is_none());
    if let Some((header, dir)) = missing.zip(file.parent()).filter(|(header, dir)| dir.join(header).is_file())
    {
        progress.say(format_args!(
            "note: {} is in {}, which OpenCL searches only if -I names it",
            header.display(),
            dir.display()
        ));
    }
}

/// An output path for each source file, or none if nothing is to be written.
fn name_outputs(arguments: &Build) -> Vec<PathBuf> {
    match &arguments.output {
        None => Vec::new(),
        Some(path)
            if arguments.files.len() == 1
                && !path.is_dir()
                && !paths::to_bytes(path).last().is_some_and(paths::is_separator) =>
        {
            vec![path.clone()]
        }
        Some(dir) => {
            let extension = if arguments.raw { "bin" } else { "blob" };
            let inside =
                |file: &PathBuf| dir.join(file.file_name().unwrap_or_default()).with_extension(extension);
            arguments.files.iter().map(inside).collect()
        }
    }
}

pub fn check_nothing_is_lost<'a>(
    inputs: impl Iterator<Item = &'a PathBuf>,
    outputs: impl Iterator<Item = &'a PathBuf>,
) -> Result<()> {
    let real =
        |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
    let mut taken: HashMap<PathBuf, &str> = inputs.map(|file| (real(file), "is an input")).collect();
    for path in outputs {
        // The shell expands `-o *.cl` so that the first kernel would be overwritten.
        let is_source =
            path.is_file() && path.extension().is_some_and(|extension| extension == "cl" || extension == "h");
        if let Some(clash) =
            taken.insert(real(path), "would be written twice").or(is_source.then_some("is source code"))
        {
            return Err(Error::argument(format!("{} {clash}; give another name or folder", path.display())));
        }
    }
    Ok(())
}
