//! `oclshim warm`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cl_sys::CL_DEVICE_TYPE_ALL;
use oclshim_core::base::limits::MAX_BLOB_SIZE;
use oclshim_core::base::status::OCLSHIM_ERROR_NOT_FOUND;
use oclshim_core::base::{Error, Result};
use oclshim_core::cache;
use oclshim_core::format::{Recorded, recording};
use oclshim_core::jobs::Job;
use oclshim_core::model::Identity;
use oclshim_core::opencl::{Target, distinct_identities, platform};
use oclshim_core::os::files;
use oclshim_core::settings;
use oclshim_core::settings::{Mode, Settings};
use serde_json::json;

use crate::arguments::{DeviceChoice, Warm};
use crate::progress::{Ending, Progress};
use crate::{output, verdict};

pub fn warm(arguments: &Warm, json: bool) -> Result<ExitCode> {
    let (mut names, mut requests, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
    for file in list(&arguments.dir)? {
        match read(&file) {
            Ok(recorded) => {
                names.push(file.display().to_string());
                requests.push(Job::Replay(recorded));
            }
            Err(error) => {
                output::say(&error);
                unreadable.push(json!({ "file": file.to_string_lossy(), "message": error.message }));
            }
        }
    }
    let devices = devices(&arguments.device)?;
    // A program that a read-only cache has must still be stored in this one.
    settings::change(|set| set.path = Some("".into()));
    let settings = Settings::current()?;
    if settings.mode != Mode::On {
        return Err(Error::argument(format!(
            "OCLSHIM_CACHE is {}, so nothing can be stored",
            settings.mode.name()
        )));
    }
    cache::check()?;

    let mut progress = Progress::start(requests.len() * devices.len(), arguments.work.quiet);
    let (mut reports, mut all_is_stored, mut keys) = (Vec::new(), unreadable.is_empty(), Vec::new());
    for device in &devices {
        if devices.len() > 1 && !arguments.work.quiet {
            progress.say(format_args!("for {}", device.device));
        }
        let mut programs = vec![json!(null); requests.len()];
        let ran = arguments.work.pool().run(std::slice::from_ref(device), &requests, |heard| {
            if let Some((index, reply)) = heard {
                let ending = Ending::in_worker(names[index].clone(), reply.map(|built| built.outcome));
                progress.ended(&ending);
                match &ending.result {
                    Ok(stored) if stored.bypass.is_none() => keys.extend(stored.keys.clone()),
                    _ => all_is_stored = false,
                }
                programs[index] = ending.to_json();
            }
            progress.goes_on()
        });
        reports.push(json!({ "device": device.device, "workers": ran.workers, "programs": programs }));
        if let Some(why) = ran.shortfall {
            progress.say(format_args!("nothing more can be built for {}: {why}", device.device));
            all_is_stored = false;
        }
        if !progress.goes_on() {
            break;
        }
    }
    let time = progress.finish();
    // Also sweeps what a worker that was stopped left behind.
    cache::prune(settings.size)?;
    if keys.iter().any(|key| cache::contains(key) != Ok(true)) {
        output::say("the cache is too small to hold all of the recording; raise OCLSHIM_CACHE_SIZE");
        all_is_stored = false;
    }
    let report = json!({ "seconds": time.as_secs_f64(), "devices": reports, "unreadable": unreadable });
    output::report_as(&report, json, String::new)?;
    Ok(verdict(all_is_stored))
}

pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(dir).and_then(|files| files.map(|file| Ok(file?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|cause| Error::io("read the recording", dir, cause))?;
    // An archive made on macOS has a hidden `._` twin for each file.
    let is_hidden =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension == recording::EXTENSION) && !is_hidden(path)
    });
    paths.sort();
    if paths.is_empty() {
        let message =
            format!("{} holds no recorded program; `oclshim run --record` makes them", dir.display());
        return Err(Error::new(OCLSHIM_ERROR_NOT_FOUND, message));
    }
    Ok(paths)
}

pub fn read(file: &Path) -> Result<Recorded> {
    // Opening a pipe would wait for ever.
    if !file.is_file() {
        return Err(recording::FORMAT.damaged("it is not a regular file").about(file.display()));
    }
    Recorded::decode(&files::read(file, MAX_BLOB_SIZE)?).map_err(|error| error.about(file.display()))
}

pub fn devices(choice: &DeviceChoice) -> Result<Vec<Identity>> {
    let mut devices = vec![choice.or_default()?];
    for platform in platform::all()?.iter().filter(|_| !choice.is_made()) {
        devices.extend(platform.devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    }
    Ok(distinct_identities(&Target::all(&devices)?))
}
