//! `oclshim run`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oclshim_core::base::{Error, Result};
use oclshim_core::format::Recorded;
use oclshim_core::jobs;
use oclshim_core::model::{add_launches, from_hex};
use oclshim_core::os::{files, library, paths, process, signals};
use oclshim_core::report::Event;
use oclshim_core::settings::{Mode, RECORD_VARIABLE, Settings, TALLY_VARIABLE};
use serde_json::json;

use crate::arguments::Run;
use crate::layer::Door;
use crate::miss_causes::MissCauses;
use crate::output::{self, counted};
use crate::{cache, layer, pending, warm};

/// These three are as for `env` and the shell, so that they stand apart from the command's own.
pub const TROUBLE: u8 = 125;
const CANNOT_BE_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

/// A cache of the application's. It would hide programs from ours, and may serve stale ones.
pub struct ApplicationCache {
    owner: &'static str,
    pub variable: &'static str,
    pub off: &'static str,
}

const APPLICATION_CACHES: &[ApplicationCache] = &[
    ApplicationCache { owner: "OpenCV", variable: "OPENCV_OPENCL_CACHE_ENABLE", off: "0" },
    ApplicationCache { owner: "PyOpenCL", variable: "PYOPENCL_NO_CACHE", off: "1" },
];

/// What the command was given.
struct Setup {
    library: PathBuf,
    door: Door,
    /// Why the command will not get the cache, if that is known in advance.
    obstacle: Option<String>,
    switched_off: Vec<&'static ApplicationCache>,
}

pub fn run(arguments: &Run, json: bool) -> Result<ExitCode> {
    // `$ORIGIN` in a setting means the command's folder, not ours.
    if let Some(file) = layer::executable_of(&arguments.command[0]) {
        paths::stand_for_executable(file);
    }
    let mut command = Command::new(&arguments.command[0]);
    let (library, door) = (layer::find_library()?, Door::for_command(Some(&arguments.command[0]))?);
    let door = if layer::forwarder_folder(&library).is_some() { door } else { Door::Layer };
    layer::put_under(command.args(&arguments.command[1..]), &library, door)?;
    let obstacle = layer::obstacle(&arguments.command[0], &library, door);
    let switched_off =
        if obstacle.is_none() { caches_to_switch_off(arguments.record.is_some()) } else { Vec::new() };
    command.envs(switched_off.iter().map(|cache| (cache.variable, cache.off)));
    if let Some(dir) = &arguments.record {
        command.env(
            RECORD_VARIABLE,
            prepare_recording(dir).map_err(|cause| Error::io("record into", dir, cause))?,
        );
    }
    let tally = tempfile::Builder::new().prefix("oclshim-run-").tempfile();
    match &tally {
        Ok(tally) => _ = command.env(TALLY_VARIABLE, tally.path()),
        Err(cause) => {
            let error = Error::io("write in", &std::env::temp_dir(), cause.kind().into());
            output::say(format_args!("warning: there will be no summary: {error}"));
        }
    }
    cache::warn_if_unusable();

    let status = match signals::run_in_our_place(&mut command) {
        Ok(status) => status,
        Err(cause) => {
            let status = if cause.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_BE_RUN };
            output::say(Error::io("run", arguments.command[0].as_ref(), cause));
            return Ok(status.into());
        }
    };
    let setup = Setup { library, door, obstacle, switched_off };
    let tally = tally.map(|tally| io::read_to_string(tally).unwrap_or_default());
    // Whoever stops the command wants it all to stop. The stores stay pending.
    if status.code().is_some() && signals::interruption().is_none() {
        see_to_pending_stores(arguments, json);
    }
    if let Ok(tally) = tally {
        arguments.record.as_ref().inspect(|dir| add_launches_to_recording(dir, &tally));
        summarise(&tally, &setup, arguments, json);
    }
    signals::die_like(status);
    Ok(status.code().map_or(TROUBLE, |code| code as u8).into())
}

/// Workers finish them after this process, unless they would not outlive it or a recording needs their results.
fn see_to_pending_stores(arguments: &Run, json: bool) {
    let must_finish = arguments.record.is_some() || process::exit_ends_workers();
    if !must_finish && jobs::hand_over_pending() != Ok(false) {
        return;
    }
    if let (Ok(count @ 1..), false) = (jobs::count_pending(), arguments.quiet || json) {
        let (stores, most) = (counted(count, "store"), arguments.finish_timeout.as_secs_f64());
        output::say(format_args!("finishing {stores}, for at most {most} s (--finish-timeout)"));
    }
    // A cache that cannot be used has been warned of.
    let _ = pending::finish(Some(arguments.finish_timeout));
}

/// The entries now hold what the command launched.
fn add_launches_to_recording(dir: &Path, tally: &str) {
    let add = |(key, name): (&str, &str)| {
        let launches = oclshim_core::cache::read(&from_hex(key)?).ok()??.facts.launches;
        let mut recorded: Recorded = warm::read(&dir.join(name)).ok()?;
        add_launches(&mut recorded.launches, launches)
            .then(|| files::write(&dir.join(name), &recorded.encode()))
    };
    let recorded =
        BTreeSet::from_iter(Event::Recorded.details_in(tally).filter_map(|detail| detail.split_once(' ')));
    recorded
        .into_iter()
        .filter_map(|one| add(one)?.err())
        .for_each(|error| output::say(format_args!("warning: {error}")));
}

/// None, unless ours can take their place or a recording needs to see every source.
pub fn caches_to_switch_off(is_recording: bool) -> Vec<&'static ApplicationCache> {
    let ours_stores = Settings::current().is_ok_and(|settings| settings.mode == Mode::On)
        && oclshim_core::cache::check().is_ok();
    let is_wanted = ours_stores || is_recording;
    APPLICATION_CACHES
        .iter()
        .filter(|cache| is_wanted && std::env::var_os(cache.variable).is_none())
        .collect()
}

/// Absolute, since the command may change its working directory.
fn prepare_recording(dir: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    tempfile::tempfile_in(dir).map_err(|cause| cause.kind())?;
    std::path::absolute(dir)
}

fn summarise(tally: &str, setup: &Setup, arguments: &Run, json: bool) {
    let details = |event: Event| event.details_in(tally);
    let [layers, hits, misses, bypasses] =
        [Event::LayerLoaded, Event::Hit, Event::Miss, Event::Bypass].map(|event| details(event).count());
    let saved = details(Event::Hit).filter_map(|microseconds| microseconds.parse::<u64>().ok()).sum::<u64>()
        as f64
        / 1e6;
    let [recorded, unrecorded] =
        [Event::Recorded, Event::Unrecorded].map(|event| details(event).collect::<BTreeSet<_>>());
    let recorded = BTreeSet::from_iter(recorded.iter().map(|detail| detail.split(' ').next_back())).len();
    let (pending, causes) = (jobs::count_pending().unwrap_or(0), MissCauses::in_tally(tally));
    if json {
        let report = json!({
            "layer_loaded": layers > 0, "hits": hits, "misses": misses, "bypasses": bypasses,
            "seconds_saved": saved, "recorded": recorded, "not_recorded_because": unrecorded,
            "miss_causes": causes.to_json(), "pending_stores": pending, "door": setup.door.name(),
            "caches_switched_off": setup.switched_off.iter().map(|cache| cache.variable).collect::<Vec<_>>(),
        });
        return output::relay(format!("{report}\n"));
    }
    let builds = hits + misses + bypasses;
    if layers == 0 {
        let unknown = "the command did not use OpenCL, or chose a loader of its own that runs no layers";
        let why = setup.obstacle.as_deref().unwrap_or(unknown);
        output::say(format_args!(
            "warning: the layer never loaded; {why} ({})",
            library::forwarder_advice(&setup.library)
        ));
    }
    if !arguments.quiet && layers + builds > 0 {
        // What a second build would have taken is unknown, since many drivers have a cache too.
        let saved = match hits {
            0 => String::new(),
            _ => format!(
                "; {saved:.2} s less than their first builds took (a driver's own cache may save some of that too)"
            ),
        };
        let [hits, misses, bypasses] =
            [(hits, "hit"), (misses, "miss"), (bypasses, "bypass")].map(|(count, noun)| counted(count, noun));
        let recorded = arguments
            .record
            .as_ref()
            .map_or(String::new(), |dir| format!("; {recorded} recorded in {}", dir.display()));
        output::say(format_args!("{hits}, {misses}, {bypasses}{saved}{recorded}"));
        causes.lines().iter().for_each(output::say);
    }
    if !arguments.quiet && pending > 0 {
        let stores = counted(pending, "store");
        output::say(format_args!(
            "{stores} left to finish in the background; `oclshim cache wait` finishes them now"
        ));
    }
    if !arguments.quiet && !setup.switched_off.is_empty() {
        let describe = |cache: &&ApplicationCache| {
            format!("{}'s own cache ({}={})", cache.owner, cache.variable, cache.off)
        };
        let caches: Vec<String> = setup.switched_off.iter().map(describe).collect();
        output::say(format_args!("switched off {}; a value that you set is kept", caches.join(" and ")));
    }
    for why in &unrecorded {
        output::say(format_args!("warning: a program was not recorded: {why}"));
    }
    if arguments.record.is_some() && layers > 0 && builds == 0 {
        output::say(
            "warning: the command built nothing from source; if it has a cache of its own, turn that off \
             while recording",
        );
    }
}
