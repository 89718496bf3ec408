//! From a built program to cache entries.

use std::sync::Arc;
use std::time::Duration;

use cl_sys::*;

use crate::base::{Result, until_nul};
use crate::format::{Entry, Facts, KernelFacts};
use crate::model::{Key, Recipe};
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
}

impl Export<'_> {
    pub fn entries_of(&self, native: &NativeProgram) -> Result<Entries> {
        let binaries = native.binaries(&devices_of(self.targets))?;
        let has_argument_info = self.targets[0].device.platform()?.version()? >= (1, 2);
        let kernels = if self.recipe.is_executable() { native.kernels()? } else { Vec::new() };
        let describe = |kernel: &NativeKernel| kernel_facts(kernel, has_argument_info);
        let kernels = kernels.iter().map(describe).collect::<Result<Vec<_>>>()?;
        let entry = |((target, key), binary): ((&Target, &Key), Vec<u8>)| {
            let facts = Facts {
                key: *key,
                name: self.name(&kernels),
                device: target.identity.device.clone(),
                flags: self.recipe.flags().text().unwrap_or_default().into(),
                build_time: self.build_time,
                log: without_root(native.build_text(target.device, CL_PROGRAM_BUILD_LOG)?, self.root_in_logs),
            };
            Ok(Arc::new(Entry::new(facts, &kernels, &binary)))
        };
        self.targets.iter().zip(self.keys).zip(binaries).map(entry).collect()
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

fn kernel_facts(kernel: &NativeKernel, has_argument_info: bool) -> Result<KernelFacts> {
    let argument = |index: u64| {
        let queries = CL_KERNEL_ARG_ADDRESS_QUALIFIER..=CL_KERNEL_ARG_NAME;
        queries
            .map(|name| kernel.argument_info(index as cl_uint, name).map_err(|error| error.status))
            .collect()
    };
    let count = if has_argument_info { kernel.number(CL_KERNEL_NUM_ARGS)? } else { 0 };
    Ok(KernelFacts {
        name: until_nul(&kernel.info(CL_KERNEL_FUNCTION_NAME)?).to_vec(),
        attributes: kernel.info(CL_KERNEL_ATTRIBUTES).map_err(|error| error.status),
        arguments: (0..count).map(argument).collect(),
    })
}
