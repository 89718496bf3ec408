//! One program to get, and the driver's part in getting it: build, export, load.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cl_sys::*;

use crate::context::ContextCore;
use crate::driver::{Info, NativeKernel, NativeProgram, Platform, until_nul};
use crate::error::{Error, Result};
use crate::flags::Flags;
use crate::format::entry::{Entry, Facts, KernelFacts, Key};
use crate::identity::{Target, devices_of};
use crate::source::{Kind, Source};

/// One for each target.
pub type Entries = Vec<Arc<Entry>>;

pub struct Job {
    pub core: Arc<ContextCore>,
    /// Never empty.
    pub targets: Vec<Target>,
    pub source: Arc<Source>,
    /// The flags, exactly as the driver gets them; `None` is NULL.
    pub sent: Option<Vec<u8>>,
    /// The program will not be shared, so keep its entries in memory for the next caller.
    pub remember: bool,
    /// The caller answers kernel queries from the entry, so a binary may lose what it likes.
    pub answers_kernel_queries: bool,
    /// The caller's program has been through a build or a compile, whose traces must not be stored.
    pub is_rebuild: bool,
    /// What was put before absolute include folders for this build, and must not show in its log.
    pub root_in_logs: Option<Vec<u8>>,
    pub started: Instant,
}

impl Job {
    pub fn new(
        core: Arc<ContextCore>,
        targets: Vec<Target>,
        source: Arc<Source>,
        sent: Option<Vec<u8>>,
    ) -> Job {
        Job {
            core,
            targets,
            source,
            sent,
            remember: false,
            answers_kernel_queries: false,
            is_rebuild: false,
            root_in_logs: None,
            started: Instant::now(),
        }
    }

    pub fn platform(&self) -> Result<Platform> {
        self.targets[0].device.platform()
    }

    pub fn build(&self) -> Result<NativeProgram> {
        self.core.build_native(&self.source, &self.targets, self.sent.as_deref())
    }

    pub fn load(&self, entries: &[Arc<Entry>]) -> Result<NativeProgram> {
        let binaries: Vec<_> = self.targets.iter().zip(entries.iter().map(|entry| entry.binary())).collect();
        let native = self.core.native_from_binaries(&binaries, &mut vec![0; binaries.len()])?;
        // The flags go in again: PoCL applies -cl-denorms-are-zero only now.
        let flags = match self.source.kind() {
            Kind::Spir => {
                Some(Kind::Spir.flags_for_binary(&Flags::parse(self.sent.as_deref().unwrap_or_default())?))
            }
            _ => self.sent.clone(),
        };
        match native.build(&devices_of(&self.targets), flags.as_deref())? {
            CL_SUCCESS => Ok(native),
            code => Err(Error::driver(code, "loading the binary")),
        }
    }

    pub fn export(&self, native: &NativeProgram, keys: &[Key], build_time: Duration) -> Result<Entries> {
        let devices = devices_of(&self.targets);
        let binaries = native.binaries(&devices)?;
        let has_argument_info = self.platform()?.version()? >= (1, 2);
        let describe = |kernel: &NativeKernel| kernel_facts(kernel, has_argument_info);
        let kernels = native.kernels()?.iter().map(describe).collect::<Result<Vec<_>>>()?;
        let mut entries = Vec::new();
        for ((target, key), binary) in self.targets.iter().zip(keys).zip(binaries) {
            let names: Vec<_> =
                kernels.iter().take(3).map(|kernel| String::from_utf8_lossy(&kernel.name)).collect();
            let facts = Facts {
                key: *key,
                name: if self.source.name().is_empty() {
                    format!("<{}>", names.join(", "))
                } else {
                    self.source.label()
                },
                device: target.identity.device.clone(),
                flags: self.sent.clone().unwrap_or_default(),
                build_time,
                log: without_root(
                    native.build_text(target.device, CL_PROGRAM_BUILD_LOG)?,
                    self.root_in_logs.as_deref(),
                ),
            };
            entries.push(Arc::new(Entry::new(facts, &kernels, &binary)));
        }
        Ok(entries)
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
