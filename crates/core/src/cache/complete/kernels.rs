//! Adds the kernels that the application creates.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::Result;
use crate::cache::store::replace;
use crate::cache::{Provenance, Request};
use crate::compile::{Entries, describe_kernel, export_in_application};
use crate::format::Entry;
use crate::model::{Origin, Outcome};
use crate::opencl::{NativeKernel, NativeProgram, Target};
use crate::settings::Settings;
use crate::storage::memory;

/// Where creating a kernel may compile it, an entry is stored with no kernel created. This adds those that the
/// application creates.
pub struct KernelCollector {
    settings: Arc<Settings>,
    targets: Vec<Target>,
    entries: Entries,
    provenance: Provenance,
    /// The kernels of loaded programs that have been dealt with.
    seen: BTreeSet<Vec<u8>>,
}

impl KernelCollector {
    /// `None` if there is nothing to add, or no entry to add it to.
    pub fn new(request: &Request, outcome: &Outcome, entries: &Entries) -> Option<KernelCollector> {
        let profile = request.profile();
        let gains = profile.binaries_gain_kernels
            || profile.binaries_lose_attributes
            || profile.binaries_lose_argument_info;
        let is_ours = outcome.bypass.is_none() && outcome.origin != Origin::CachePath && !entries.is_empty();
        (profile.creating_kernels_compiles && gains && is_ours && request.recipe.is_executable()).then(|| {
            KernelCollector {
                settings: request.plan.settings.clone(),
                targets: request.targets.clone(),
                entries: entries.clone(),
                provenance: Provenance::of(request),
                seen: BTreeSet::new(),
            }
        })
    }

    /// These were just created from `program`. Unless that was built from source, its kernels may have
    /// lost their details, and only their machine code is taken.
    pub fn add(
        &mut self,
        program: &NativeProgram,
        is_from_source: bool,
        created: &[&NativeKernel],
    ) -> Result<()> {
        let (target, mut kernels) = (&self.targets[0], self.entries[0].kernels());
        let (mut has_details, mut may_have_code) = (false, false);
        for kernel in created {
            let name = kernel.name()?;
            match kernels.iter_mut().find(|known| known.name == name) {
                Some(known) if known.details.is_some() => continue,
                _ if !is_from_source => {
                    may_have_code |= self.seen.insert(name) && target.profile.binaries_gain_kernels
                }
                Some(known) => *known = describe_kernel(kernel, target)?,
                None => kernels.push(describe_kernel(kernel, target)?),
            }
            has_details |= is_from_source;
        }
        // After an edit of a header, the application may have built it again where we cannot see.
        if !(has_details || may_have_code) || !self.provenance.inputs_are_unchanged() {
            return Ok(());
        }
        let exported = export_in_application(program, &self.targets)?;
        // An earlier run may have created more kernels than this program has.
        let has_more_code = |(entry, binary): (&Arc<Entry>, &Vec<u8>)| binary.len() > entry.binary().len();
        if !has_details && !self.entries.iter().zip(&exported).any(has_more_code) {
            return Ok(());
        }
        for (entry, binary) in self.entries.iter_mut().zip(&exported) {
            let binary = if has_more_code((entry, binary)) { binary } else { entry.binary() };
            *entry = entry.with_more(entry.facts.clone(), &kernels, binary)?.into();
            if memory::get(&self.settings, &entry.facts.key).is_some() {
                memory::put(&self.settings, &entry.facts.key, entry.encoded());
            }
        }
        replace(&self.settings, &self.entries)
    }
}
