//! Decides whether a job can be cached, and under which keys.

use std::path::PathBuf;

use super::includes::{self, Tree};
use super::lock::Turn;
use super::settings::{Mode, Settings};
use super::{Bypass, Job, report};
use crate::constants::*;
use crate::driver::quirks::{self, Family, Variables};
use crate::flags::Flags;
use crate::format::entry::Key;
use crate::format::envelope::Writer;
use crate::source::Kind;

/// Everything outside the job that its result depends on.
#[derive(PartialEq, Eq)]
pub struct Inputs {
    variables: Variables,
    search_dirs: Option<Vec<PathBuf>>,
    pub tree: Tree,
    /// Only where `__FILE__` could show it: Intel's runtime makes a header's path absolute.
    working_dir: Option<PathBuf>,
}

impl Inputs {
    pub fn gather(job: &Job, flags: &Flags) -> Result<Inputs, Bypass> {
        let family = job.targets[0].identity.family();
        let variables = family.variables();
        // A driver may read a variable once or at every build, so the value that counts is unknown.
        if family.variables_have_changed() {
            return Err(Bypass::new(OCLSHIM_BYPASS_VARIABLES_CHANGED, ""));
        }
        let mut inputs = Inputs { search_dirs: None, tree: Tree::default(), working_dir: None, variables };
        if job.source.kind() == Kind::Text {
            let all_flags = flags.clone().and(&quirks::injected_flags(&inputs.variables));
            let all_flags = all_flags.map_err(|error| Bypass::new(OCLSHIM_BYPASS_UNKNOWN_FLAG, error))?;
            inputs.search_dirs = includes::search_dirs(&all_flags)?;
            inputs.tree = Tree::gather(
                job.source.bytes(),
                inputs.search_dirs.as_deref(),
                family.system_include_dirs(),
            )?;
            let tree = &mut inputs.tree;
            let flags_name_file = ["__FILE__", "__builtin_FILE"].iter().any(|word| all_flags.mentions(word));
            tree.header_names_itself |= flags_name_file && !tree.headers.is_empty();
            let mut paths = tree.headers.iter().flat_map(|header| &header.paths);
            if tree.header_names_itself && paths.any(|path| path.is_relative()) {
                inputs.working_dir = std::env::current_dir().ok();
            }
        }
        Ok(inputs)
    }

    /// One key for each target. Devices that are alike get the same key.
    pub fn keys(&self, job: &Job, sent: Option<&[u8]>, flags: &Flags) -> Vec<Key> {
        let keyed_flags = sent.map(|sent| if flags.means_canonical(sent) { flags.canonical() } else { sent });
        let key = |target: &crate::identity::Target| {
            let mut fields = Writer::default();
            fields.bytes("oclshim key 1").number(job.source.kind() as u64).bytes(job.source.digest());
            fields
                .optional_bytes(keyed_flags)
                .optional_bytes(self.tree.digest.as_ref().map(|digest| &digest[..]));
            fields.optional_bytes(self.working_dir.as_ref().map(|dir| dir.as_os_str().as_encoded_bytes()));
            fields.list(&self.variables, |out, (name, value)| {
                _ = out.bytes(name).bytes(value.as_encoded_bytes())
            });
            target.identity.write(&mut fields);
            fields.hash()
        };
        job.targets.iter().map(key).collect()
    }
}

pub struct Cacheable {
    pub settings: Settings,
    /// What memory holds answers only requests of the same scope; see [`Settings::scope`].
    pub scope: Key,
    pub keys: Vec<Key>,
    pub inputs: Inputs,
    flags: Flags,
    /// Why the built program may be shared, but not stored as a binary.
    pub unstorable: Option<Bypass>,
}

impl Cacheable {
    pub fn inputs_are_unchanged(&self, job: &Job) -> bool {
        Inputs::gather(job, &self.flags).is_ok_and(|now| now == self.inputs)
    }
}

pub struct Plan(pub Result<Cacheable, Bypass>);

impl Plan {
    /// `flags` are the job's, parsed.
    pub fn new(job: &Job, flags: &Flags) -> Plan {
        let plan = || {
            let settings =
                Settings::current().map_err(|error| Bypass::new(OCLSHIM_BYPASS_INVALID_SETTING, error))?;
            if settings.mode == Mode::Off {
                return Err(Bypass::new(OCLSHIM_BYPASS_DISABLED, ""));
            }
            let inputs = Inputs::gather(job, flags)?;
            let keys = inputs.keys(job, job.sent.as_deref(), flags);
            let (scope, unstorable) = (settings.scope(), unstorable(job, flags));
            Ok(Cacheable { settings, scope, keys, inputs, flags: flags.clone(), unstorable })
        };
        Plan(plan())
    }

    pub fn bypassing(reason: u32, detail: impl std::fmt::Display) -> Plan {
        Plan(Err(Bypass::new(reason, detail)))
    }

    pub fn keys(&self) -> Option<&[Key]> {
        self.0.as_ref().ok().map(|cacheable| &cacheable.keys[..])
    }

    /// The plan, if binaries may be stored and loaded.
    pub fn storable(&self) -> Result<&Cacheable, Bypass> {
        let cacheable = self.0.as_ref().map_err(Bypass::clone)?;
        cacheable.unstorable.clone().map_or(Ok(cacheable), Err)
    }

    pub fn take_turn(&self) -> Turn {
        let cacheable = self.0.as_ref().ok();
        Turn::take(
            cacheable.map(|plan| &plan.keys[0]),
            cacheable.map(|plan| plan.settings.wait).unwrap_or_default(),
        )
    }

    /// Whether a repeat of the request needs no plan: no file to check, and no line to log.
    pub fn may_be_skipped(&self) -> bool {
        self.0.as_ref().is_ok_and(|plan| plan.inputs.tree.digest.is_none()) && !report::is_watched()
    }
}

/// Why no binary can stand for this program, if none can.
pub fn unstorable(job: &Job, flags: &Flags) -> Option<Bypass> {
    let family: Family = job.targets[0].identity.family();
    let loses_argument_info = !family.binaries_keep_argument_info() && !job.answers_kernel_queries;
    if job.source.kind() == Kind::Binary {
        Some(Bypass::new(OCLSHIM_BYPASS_ALREADY_BINARY, ""))
    } else if flags.has("-g") {
        Some(Bypass::new(
            OCLSHIM_BYPASS_LOST_IN_BINARY,
            "`-g`: a debugger needs the driver's copy of the source",
        ))
    } else if flags.has("-cl-kernel-arg-info") && loses_argument_info {
        Some(Bypass::new(OCLSHIM_BYPASS_LOST_IN_BINARY, "`-cl-kernel-arg-info`"))
    } else {
        None
    }
}
