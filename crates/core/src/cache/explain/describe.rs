//! A request, as a history has it.

use std::collections::BTreeMap;

use crate::base::sort::{inserted, sort_by};
use crate::cache::Request;
use crate::format::Writer;
use crate::format::history::{History, Input, PastBuild};
use crate::inputs::{KeyPart, PartKind};
use crate::model::{Flags, Identity, Key, Recipe, Role, Source};
use crate::os::paths;

/// Of one kind. The rest count as one input with no name.
const MOST_INPUTS: usize = 200;
const LONGEST_TEXT: usize = 120;
/// The name of the input that stands for all the `-I` folders.
pub const FOLDERS: &str = "-I";

/// The names of the histories that hold this program's relatives.
pub fn families(recipe: &Recipe) -> Vec<Key> {
    let source = recipe.first_source();
    let step = match recipe {
        Recipe::Build { .. } => "build",
        Recipe::Compile { .. } => "compile",
        Recipe::Link { .. } => "link",
    };
    let family = |by: &str, name: &[u8]| Writer::default().bytes(step).bytes(by).bytes(name).hash();
    let (kernels, file) = (source.outer_kernel_names(), file_name(source));
    let first =
        kernels.map_or_else(|| family("source", source.digest()), |[first, _]| family("kernel", first));
    let second = match file {
        [] => kernels.map(|[_, last]| family("kernel", last)),
        _ => Some(family("file", file)),
    };
    [first].into_iter().chain(second.filter(|second| *second != first)).collect()
}

fn file_name(source: &Source) -> &[u8] {
    source.name().rsplit(paths::is_separator).next().unwrap_or_default()
}

pub struct Described<'a> {
    key: Key,
    name: String,
    identity: &'a Identity,
    /// The parts of the key, and then each flag by itself.
    inputs: Vec<(PartKind, String, Key)>,
}

impl<'a> Described<'a> {
    /// For the target at the position `device`.
    pub fn new(request: &'a Request, device: usize) -> Described<'a> {
        let (recipe, identity) = (&request.recipe, &*request.targets[device].identity);
        let working_dir = request.relocated.as_ref().map(|relocated| &*relocated.original.working_dir);
        let (parts, mut linked) = (request.inputs.key_parts(recipe, identity, working_dir), 0);
        let named = parts.iter().map(|KeyPart { kind, name, digest }| match kind {
            // A part's label may be empty or change, and its position is what counts.
            PartKind::LinkedPart => {
                linked += 1;
                (*kind, linked.to_string(), *digest)
            }
            _ => (*kind, shortened(name), *digest),
        });
        let flags = recipe.flags().parsed().map(each_flag).unwrap_or_default();
        let flags = flags.into_iter().map(|(name, digest)| (PartKind::Flags, name, digest));
        let mut inputs = Vec::new();
        for same_kind in Vec::from_iter(named.chain(flags)).chunk_by(|a, b| a.0 == b.0) {
            let (kept, rest) = same_kind.split_at(same_kind.len().min(MOST_INPUTS));
            inputs.extend_from_slice(kept);
            let digest = || Writer::default().list(rest, |out, (_, _, digest)| _ = out.bytes(digest)).hash();
            inputs.extend(rest.first().map(|(kind, ..)| (*kind, String::new(), digest())));
        }
        let name = shortened(file_name(recipe.first_source()));
        Described { key: request.plan.keys[device], name, identity, inputs }
    }

    pub fn for_history(&self, history: &History, run: u64, changes: u64) -> PastBuild {
        let input = |(kind, name, digest): &(PartKind, String, Key)| {
            let shown = match name.as_str() {
                _ if *kind != PartKind::Device => "",
                "device" => &self.identity.device,
                "driver version" => &self.identity.driver_version,
                "platform" => &self.identity.platform,
                _ => "",
            };
            Input {
                kind: *kind as u64,
                name: name.clone(),
                hash: history.hash(digest),
                shown: shortened(shown.as_bytes()),
            }
        };
        let mut inputs = Vec::from_iter(self.inputs.iter().map(input));
        sort_by(&mut inputs, Ord::cmp);
        PastBuild { key: self.key, name: self.name.clone(), run, changes, inputs }
    }
}

/// Each flag under its name, which leaves out its value.
fn each_flag(flags: &Flags) -> BTreeMap<String, Key> {
    let (mut spellings, mut name) = (BTreeMap::<String, Vec<&[u8]>>::new(), String::new());
    for item in flags.items() {
        match &item.role {
            Role::Macro(defined) => name = format!("-D {}", shortened(defined)),
            Role::IncludeDir(_) => name = FOLDERS.into(),
            // Anything else may be the value of the option before it.
            _ if item.written.starts_with(b"-") && !flags.kept_whole() => {
                name =
                    shortened(item.written.split(|byte| b"= \"'".contains(byte)).next().unwrap_or_default())
            }
            _ => {}
        }
        let all = spellings.entry(name.clone()).or_default();
        all.push(item.canonical());
        all.dedup();
    }
    let digest = |all: &[&[u8]]| Writer::default().list(all, |out, spelling| _ = out.bytes(spelling)).hash();
    inserted(spellings.into_iter().map(|(name, all)| (name, digest(&all))))
}

/// The end of a path says the most.
fn shortened(text: &[u8]) -> String {
    String::from_utf8_lossy(&text[text.len().saturating_sub(LONGEST_TEXT)..]).into()
}
