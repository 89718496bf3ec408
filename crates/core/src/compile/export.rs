//! From a built program to cache entries.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cl_sys::*;

use super::diagnostics::folders_named_in;
use super::driver_files::named_files;
use crate::base::sort::inserted;
use crate::base::{Error, Result};
use crate::driver::Archive;
use crate::format::{Entry, Facts, KernelDetails, KernelFacts};
use crate::model::{Key, Launches, Recipe, add_launches};
use crate::opencl::{Info, NativeKernel, NativeProgram, Target, devices_of};

/// One for each device.
pub type Entries = Vec<Arc<Entry>>;

/// What goes into entries besides what the driver gives.
pub(crate) struct Export<'a> {
    pub recipe: &'a Recipe,
    pub targets: &'a [Target],
    pub keys: &'a [Key],
    pub build_time: Duration,
    /// What was put before absolute include folders for this build, and must not show in its log.
    pub root_in_logs: Option<&'a [u8]>,
    /// Set in a worker, whose driver's cache holds only this program: the launches to compile, and the
    /// application's own driver cache, in which its build of the same source shows more of them.
    pub in_worker: Option<(&'a Launches, Option<&'a PathBuf>)>,
}

/// The binary of each of `targets`. The machine code in the application's driver cache may be damaged, or of
/// another build, so none of it is taken.
pub fn export_in_application(native: &NativeProgram, targets: &[Target]) -> Result<Vec<Vec<u8>>> {
    let binaries = native.binaries(&devices_of(targets))?;
    let Some(archive) = targets[0].profile.archive else { return Ok(binaries) };
    binaries.iter().map(|binary| seal(archive, binary, &Launches::new())).collect()
}

fn seal(archive: &dyn Archive, binary: &[u8], launches: &Launches) -> Result<Vec<u8>> {
    let incomplete = || Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the driver gave an incomplete binary");
    archive.seal(binary, launches).ok_or_else(incomplete)
}

/// Whether it has variables in the global address space.
pub(crate) fn has_variables(native: &NativeProgram, targets: &[Target]) -> bool {
    let size =
        |target: &Target| native.build_info(target.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    targets.iter().filter_map(|target| size(target).ok()).flatten().any(|byte| byte != 0)
}

impl Export<'_> {
    pub fn entries_of(&self, native: &NativeProgram) -> Result<Entries> {
        let kernels = self.kernels_of(native)?;
        let binaries = self.binaries_of(native, &kernels)?;
        let entry = |((target, key), binary): ((&Target, &Key), Vec<u8>)| {
            let log =
                without_root(native.build_text(target.device, CL_PROGRAM_BUILD_LOG)?, self.root_in_logs);
            let facts = Facts {
                key: *key,
                name: self.name(&kernels),
                device: target.identity.device.clone(),
                flags: self.recipe.flags().text().unwrap_or_default().into(),
                build_time: self.build_time,
                log_folders: folders_named_in(&log, self.recipe),
                log,
                launches: target
                    .profile
                    .archive
                    .map(|archive| archive.launches_in_binary(&binary))
                    .unwrap_or_default(),
                driver_files: match self.recipe.is_executable() {
                    true => named_files(target, &binary, SystemTime::now() - self.build_time),
                    false => None,
                },
            };
            Ok(Arc::new(Entry::new(facts, &kernels, &binary)))
        };
        self.targets.iter().zip(self.keys).zip(binaries).map(entry).collect()
    }

    fn kernels_of(&self, native: &NativeProgram) -> Result<Vec<KernelFacts>> {
        let target = &self.targets[0];
        if !self.recipe.is_executable() {
            Ok(Vec::new())
        } else if !target.profile.creating_kernels_compiles {
            native.kernels()?.iter().map(|kernel| describe_kernel(kernel, target)).collect()
        } else if target.device.platform()?.version()? >= (1, 2) {
            Ok(native.kernel_names()?.into_iter().map(|name| KernelFacts { name, details: None }).collect())
        } else {
            // OpenCL 1.1 cannot name kernels without creating them.
            Ok(Vec::new())
        }
    }

    fn binaries_of(&self, native: &NativeProgram, kernels: &[KernelFacts]) -> Result<Vec<Vec<u8>>> {
        let (Some(archive), Some((launches, application_cache))) =
            (self.targets[0].profile.archive, self.in_worker)
        else {
            return export_in_application(native, self.targets);
        };
        let (cache, names) = (
            archive.cache_dir().unwrap_or_default(),
            Vec::from_iter(kernels.iter().map(|kernel| &*kernel.name)),
        );
        let folders = archive.folders_in(&cache);
        let seen =
            folders.iter().filter_map(|folder| archive.launches_in_folder(&application_cache?.join(folder)));
        let mut wanted = Launches::new();
        let offered = launches.iter().cloned().chain(seen.flatten());
        add_launches(&mut wanted, offered.filter(|launch| names.contains(&launch.kernel.as_bytes())));
        archive.prepare_export(
            &Vec::from_iter(folders.iter().map(|folder| cache.join(folder))),
            &names,
            &wanted,
        );
        let sealed = |binary: &Vec<u8>| {
            let is_private = archive.folder_of(binary).is_some_and(|folder| folders.contains(&folder));
            seal(archive, binary, &inserted(wanted.iter().filter(|_| is_private).cloned()))
        };
        native.binaries(&devices_of(self.targets))?.iter().map(sealed).collect()
    }

    /// A program with no name goes by its first kernels.
    fn name(&self, kernels: &[KernelFacts]) -> String {
        if !self.recipe.first_source().name().is_empty() || !self.recipe.is_executable() {
            return self.recipe.label();
        }
        let names: Vec<_> =
            kernels.iter().take(3).map(|kernel| String::from_utf8_lossy(&kernel.name)).collect();
        format!("<{}>", names.join(", "))
    }
}

fn without_root(log: Vec<u8>, root: Option<&[u8]>) -> Vec<u8> {
    let Some(root) = root else { return log };
    let (mut result, mut copied) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(&log, &[root, b"/"].concat()) {
        result.extend(&log[copied..at]);
        copied = at + root.len();
    }
    [&result, &log[copied..]].concat()
}

/// What a kernel of a program that was built from source answers, and one from a binary may not.
pub fn describe_kernel(kernel: &NativeKernel, target: &Target) -> Result<KernelFacts> {
    let has_argument_info = target.device.platform()?.version()? >= (1, 2);
    let argument = |index: u64| {
        let queries = CL_KERNEL_ARG_ADDRESS_QUALIFIER..=CL_KERNEL_ARG_NAME;
        queries
            .map(|name| kernel.argument_info(index as cl_uint, name).map_err(|error| error.status))
            .collect()
    };
    let count = if has_argument_info { kernel.number(CL_KERNEL_NUM_ARGS)? } else { 0 };
    let attributes = kernel.info(CL_KERNEL_ATTRIBUTES).map_err(|error| error.status);
    let details = KernelDetails { attributes, arguments: (0..count).map(argument).collect() };
    Ok(KernelFacts { name: kernel.name()?, details: Some(details) })
}
