//! `oclshim run`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oclshim_core::base::{Error, Result};
use oclshim_core::cache::report::{Event, RECORD_VARIABLE, TALLY_VARIABLE};
use oclshim_core::cache::settings::{Mode, Settings};
use oclshim_core::os::{library, paths, signals};
use serde_json::json;

use crate::arguments::Run;
use crate::layer::Door;
use crate::output::{self, counted};
use crate::{cache, layer};

/// These three are as for `env` and the shell, so that they stand apart from the command's own.
pub const TROUBLE: u8 = 125;
const CANNOT_BE_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

/// A cache of the application's. It would hide programs from ours, and may serve stale ones.
struct OwnCache {
    owner: &'static str,
    variable: &'static str,
    off: &'static str,
}

const OWN_CACHES: &[OwnCache] = &[
    OwnCache { owner: "OpenCV", variable: "OPENCV_OPENCL_CACHE_ENABLE", off: "0" },
    OwnCache { owner: "PyOpenCL", variable: "PYOPENCL_NO_CACHE", off: "1" },
];

/// What the command was given.
struct Setup {
    library: PathBuf,
    door: Door,
    unreachable: Option<PathBuf>,
    switched_off: Vec<&'static OwnCache>,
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
    let unreachable = layer::unreachable_loader(&arguments.command[0]);
    let switched_off = if unreachable.is_none() { own_caches_to_switch_off(arguments) } else { Vec::new() };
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
    let setup = Setup { library, door, unreachable, switched_off };
    if let Ok(tally) = tally {
        summarise(&io::read_to_string(tally).unwrap_or_default(), &setup, arguments, json);
    }
    signals::die_like(status);
    Ok(status.code().map_or(TROUBLE, |code| code as u8).into())
}

/// None, unless ours can take their place or a recording needs to see every source.
fn own_caches_to_switch_off(arguments: &Run) -> Vec<&'static OwnCache> {
    let ours_stores = Settings::current().is_ok_and(|settings| settings.mode == Mode::On)
        && oclshim_core::cache::check().is_ok();
    let is_wanted = ours_stores || arguments.record.is_some();
    OWN_CACHES.iter().filter(|cache| is_wanted && std::env::var_os(cache.variable).is_none()).collect()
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
    let recorded = recorded.len();
    let pending = oclshim_core::cache::pending().unwrap_or(0);
    if json {
        let report = json!({
            "layer_loaded": layers > 0, "hits": hits, "misses": misses, "bypasses": bypasses,
            "seconds_saved": saved, "recorded": recorded, "not_recorded_because": unrecorded,
            "pending_stores": pending, "door": setup.door.name(),
            "caches_switched_off": setup.switched_off.iter().map(|cache| cache.variable).collect::<Vec<_>>(),
        });
        return output::relay(format!("{report}\n"));
    }
    let builds = hits + misses + bypasses;
    if layers == 0 {
        let why = match &setup.unreachable {
            Some(loader) => format!("the command's RPATH names {}, which runs no layers", loader.display()),
            None => "the command did not use OpenCL, or chose a loader of its own that runs no layers".into(),
        };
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
    }
    if !arguments.quiet && pending > 0 {
        let stores = counted(pending, "store");
        output::say(format_args!(
            "{stores} left to finish in the background; `oclshim cache wait` waits for that"
        ));
    }
    if !arguments.quiet && !setup.switched_off.is_empty() {
        let describe =
            |cache: &&OwnCache| format!("{}'s own cache ({}={})", cache.owner, cache.variable, cache.off);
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
