//! `oclshim pack`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use oclshim_core::base::{Error, Result, quoted};
use oclshim_core::driver::{CAUTIOUS, all_profiles, profile_of};
use oclshim_core::format::bundle::{Bundle, Contents, PackedProgram};
use oclshim_core::format::{Entry, Recorded, recording};
use oclshim_core::inputs::Inputs;
use oclshim_core::jobs::Job;
use oclshim_core::model::{Bypass, Flags, Identity, Kind, Recipe, SentFlags, Source, opencv};
use oclshim_core::os::paths;
use oclshim_core::settings::Settings;
use oclshim_core::{cache, inputs, jobs};
use serde_json::json;

use crate::arguments::Pack;
use crate::output::{self, counted};
use crate::progress::{Ending, Progress};
use crate::{build, depfile, flags, verdict, warm};

/// The programs that are still to be built, and what is known without a build.
#[derive(Default)]
struct Gathered {
    contents: Contents,
    jobs: Vec<Job>,
    /// For each job, what messages call it, and its program unless it is only a part of one.
    programs: Vec<(String, Option<PackedProgram>)>,
    /// The jobs that are only for some devices, with the macro that OpenCV defines for those.
    vendor_macros: BTreeMap<usize, Option<&'static str>>,
    /// Every file that was read.
    read: BTreeSet<PathBuf>,
}

pub fn pack(arguments: &Pack, json: bool) -> Result<ExitCode> {
    let flags = flags::parse(&arguments.flags)?;
    let is_ready = |input: &PathBuf| Bundle::is_at(input) || input.join("entries").is_dir();
    let builds = !arguments.source_only && !arguments.inputs.iter().all(is_ready);
    let devices = if builds { warm::devices(&arguments.device)? } else { Vec::new() };
    let mut gathered = Gathered::default();
    for input in &arguments.inputs {
        gathered.add(input, &flags, &devices, arguments)?;
    }
    // A bundle may be merged into itself.
    let sources = gathered.read.iter().filter(|file| !Bundle::is_at(file));
    build::check_nothing_is_lost(sources, [&arguments.output].into_iter().chain(&arguments.depfile))?;
    if builds && !gathered.build_for(&devices, arguments)? {
        return Ok(verdict(false));
    }

    let Gathered { mut contents, programs, read, .. } = gathered;
    programs
        .into_iter()
        .filter_map(|(_, program)| program)
        .try_for_each(|program| contents.add_program(program))?;
    if arguments.strip_source {
        contents.strip_source()?;
        if let Some(Entry { facts, .. }) = contents.entries().find(|entry| names_builders_cache(entry)) {
            return Err(Error::argument(format!(
                "--strip-source cannot be met: the binary of {} for {} holds the path of its builder's cache; \
                 pack it again from its source",
                facts.name, facts.device
            )));
        }
    }
    if let Some(empty) =
        contents.programs().find(|program| program.source.is_none() && program.binaries.is_empty())
    {
        return Err(Error::argument(format!(
            "{} would have neither a binary nor its source",
            quoted(&empty.name)
        )));
    }
    let bytes = contents.encode();
    build::write(&arguments.output, &bytes)?;
    if let Some(path) = &arguments.depfile {
        build::write(path, &depfile::rule(std::slice::from_ref(&arguments.output), &read)?)?;
    }
    let (programs, binaries) = (contents.programs().count(), contents.entries().count());
    let headers =
        BTreeSet::from_iter(contents.programs().flat_map(PackedProgram::headers).map(Path::to_string_lossy));
    let report = json!({
        "output": arguments.output.to_string_lossy(), "programs": programs, "binaries": binaries, "size_bytes": bytes.len(),
        "headers": headers,
    });
    output::report_as(&report, json, || match arguments.work.quiet {
        true => String::new(),
        false => format!(
            "{} and {} in {}\n{}",
            counted(programs, "named program"),
            counted(binaries, "binary"),
            arguments.output.display(),
            String::from_iter(headers.iter().map(|header| format!("it holds the header {header}\n")))
        ),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn names_builders_cache(entry: &Entry) -> bool {
    all_profiles()
        .filter_map(|profile| profile.archive)
        .any(|archive| archive.names_cache_dir(entry.binary()))
}

impl Gathered {
    fn add(&mut self, input: &Path, flags: &Flags, devices: &[Identity], arguments: &Pack) -> Result<()> {
        let mut read = vec![input.to_owned()];
        let mut headers = Ok(Vec::new());
        if Bundle::is_at(input) {
            let contents = Bundle::open(input)?.contents();
            contents
                .and_then(|contents| self.contents.merge(contents))
                .map_err(|error| error.about(input.display()))?;
        } else if input.join("entries").is_dir() {
            self.add_cache(input)?;
        } else if input.is_dir() {
            read = warm::list(input).map_err(|mut error| {
                error.message += "; a folder must be a recording or a cache, so name each source file";
                error
            })?;
            read.iter().try_for_each(|file| self.add_recorded(file))?;
        } else if input.extension().is_some_and(|extension| extension == recording::EXTENSION) {
            self.add_recorded(input)?;
        } else {
            headers = self.add_source(input, flags, devices, arguments)?;
        }
        let mut headers = vec![headers];
        headers.resize(read.len(), Ok(Vec::new()));
        self.read.extend(depfile::dependencies(&read, headers));
        Ok(())
    }

    fn add_cache(&mut self, dir: &Path) -> Result<()> {
        let mut is_empty = true;
        let pending = jobs::count_pending_in(dir)?;
        let settings = Settings::even_if_malformed();
        cache::for_each_entry_in(dir, |entry| match settings.check_signer(&entry) {
            Ok(()) => {
                is_empty = false;
                self.contents.add_entry(&entry, None)
            }
            Err(error) => output::say(format_args!("warning: {} is left out: {error}", entry.facts.name)),
        })?;
        let fault = match (pending, is_empty) {
            (0, false) => return Ok(()),
            (0, true) => "holds no entry".into(),
            _ => format!("has {} pending; run `oclshim cache wait` first", counted(pending, "store")),
        };
        Err(Error::argument(format!("the cache {} {fault}", dir.display())))
    }

    /// A program that an application made from a string goes by the name of its file in the recording.
    fn add_recorded(&mut self, file: &Path) -> Result<()> {
        let recorded = warm::read(file)?;
        let named =
            recorded.recipe.source().map(|source| paths::from_bytes(source.name())).and_then(Path::file_name);
        let name = named.or(file.file_stem()).unwrap_or_default().as_encoded_bytes();
        let program =
            recorded.recipe.is_executable().then(|| PackedProgram::new(name, recorded.clone(), true));
        self.programs.push((file.display().to_string(), program.transpose()?));
        self.jobs.push(Job::Replay(recorded));
        Ok(())
    }

    /// Gives its headers.
    fn add_source(
        &mut self,
        file: &Path,
        flags: &Flags,
        devices: &[Identity],
        arguments: &Pack,
    ) -> Result<Result<Vec<PathBuf>, Bypass>> {
        let name = file.file_name().unwrap_or_default().as_encoded_bytes();
        let read = build::read(file)?;
        let flags = read.kind().complete(flags.clone())?;
        let source: Arc<Source> = Source::new(read.kind(), read.bytes().into(), name)?.into();
        let resolve = |flags| {
            let recipe =
                Arc::new(Recipe::Build { source: source.clone(), flags: SentFlags::canonical(flags) });
            (Inputs::resolve(&recipe, devices.first().map_or(&CAUTIOUS, profile_of)), recipe)
        };
        if !arguments.opencv || read.kind() != Kind::Text {
            let (inputs, recipe) = resolve(flags);
            self.add_build(file, recipe, &inputs)?;
            return Ok(inputs.files());
        }

        // One program for each vendor that is here. Other vendors can build its source, unless their macro
        // leads to other headers.
        let (mut packed_headers, mut variants) = (Vec::new(), Vec::new());
        for vendor_macro in [None].into_iter().chain(opencv::VENDOR_MACROS.map(Some)) {
            let is_here = devices.iter().any(|device| opencv::vendor_macro(device) == vendor_macro);
            variants.push((
                is_here,
                vendor_macro,
                resolve(opencv::extend_flags(flags.clone(), Kind::Text, vendor_macro)?),
            ));
        }
        let plain_headers = variants[0].2.0.files();
        for (is_here, vendor_macro, (inputs, recipe)) in variants {
            let headers = inputs.files();
            let gives_source = !arguments.strip_source
                && headers.is_ok()
                && (vendor_macro.is_none() || headers.as_ref().ok() != plain_headers.as_ref().ok());
            if is_here || gives_source || (devices.is_empty() && vendor_macro.is_none()) {
                self.vendor_macros.insert(self.jobs.len(), vendor_macro);
                self.add_build(file, recipe, &inputs)?;
                packed_headers.push(headers);
            }
        }
        Ok(packed_headers.into_iter().collect::<Result<Vec<_>, _>>().map(|lists| lists.concat()))
    }

    fn add_build(&mut self, file: &Path, recipe: Arc<Recipe>, inputs: &Inputs) -> Result<()> {
        let name = file.file_name().unwrap_or_default().as_encoded_bytes();
        let program = match inputs.record(&recipe) {
            Ok(recorded) => PackedProgram::new(name, recorded, true),
            Err(why) => {
                output::say(format_args!(
                    "warning: {} is packed without its source, because {why}",
                    file.display()
                ));
                PackedProgram::new(name, Recorded::without_headers(recipe.clone()), false)
            }
        };
        self.programs.push((file.display().to_string(), Some(program?)));
        self.jobs.push(Job::Build { recipe, bypass_cache: false });
        Ok(())
    }

    /// The jobs to build on `device`, and the index of each among all the jobs.
    fn jobs_for(&self, device: &Identity) -> (Vec<usize>, Vec<Job>) {
        let fits =
            |index| self.vendor_macros.get(&index).is_none_or(|name| *name == opencv::vendor_macro(device));
        self.jobs.iter().cloned().enumerate().filter(|(index, _)| fits(*index)).unzip()
    }

    /// Removes the entries for these programs that an application exported itself, so that a worker replaces them.
    fn forget_entries_with_paths(&self, device: &Identity, arguments: &Pack) -> Result<()> {
        let mut keys = Vec::new();
        arguments.work.pool().run(std::slice::from_ref(device), &self.jobs_for(device).1, |heard| {
            let entries = heard.into_iter().flat_map(|(_, reply)| reply).flat_map(|built| built.entries);
            keys.extend(entries.filter(|entry| names_builders_cache(entry)).map(|entry| entry.facts.key));
            true
        });
        cache::remove(&keys, &*Settings::current()?)
    }

    /// Gives whether every program built on every device.
    fn build_for(&mut self, devices: &[Identity], arguments: &Pack) -> Result<bool> {
        let total = devices.iter().map(|device| self.jobs_for(device).0.len()).sum();
        let mut progress = Progress::start(total, arguments.work.quiet);
        let mut all_built = true;
        for device in devices {
            if !progress.goes_on() {
                break;
            }
            if arguments.strip_source && profile_of(device).archive.is_some() {
                self.forget_entries_with_paths(device, arguments)?;
            }
            let (indexes, jobs) = self.jobs_for(device);
            let ran = arguments.work.pool().run(std::slice::from_ref(device), &jobs, |heard| {
                if let Some((index, reply)) = heard {
                    let (name, program) = &mut self.programs[indexes[index]];
                    match (reply.as_ref().ok().and_then(|built| built.entries.first()), program) {
                        (Some(entry), Some(program)) => self.contents.add_binary(
                            program,
                            device,
                            inputs::injected_flags(profile_of(device)),
                            entry,
                        ),
                        (Some(entry), None) => self.contents.add_entry(entry, None),
                        (None, _) if reply.is_ok() => {
                            progress.say(format_args!("warning: {name} has no binary for {}", device.device))
                        }
                        (None, _) => all_built = false,
                    }
                    progress.ended(&Ending::in_worker(name.clone(), reply.map(|built| built.outcome)));
                }
                progress.goes_on()
            });
            ran.shortfall.map_or(Ok(()), |why| {
                Err(why.about(format_args!("nothing can be built for {}", device.device)))
            })?;
        }
        all_built &= progress.goes_on();
        progress.finish();
        Ok(all_built)
    }
}
