//! The variables and files that change each driver's code.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use once_cell::sync::{Lazy, OnceCell};

use super::places::remember_places;
use super::texts::{self, Proof};
use super::watch::Stamp;
use crate::model::{Bypass, Identity, Reason};
use crate::os::files::FileKind;
use crate::os::{environment, files, library};

/// The drivers whose inputs differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Pocl,
    Rusticl,
    Oclgrind,
    IntelCpu,
    IntelGpu,
    Nvidia,
    Amd,
    Clvk,
    Other,
}

use Driver::*;

use crate::base::Result;

/// The starts of the names of variables that may change a driver's code. One that we do not know may
/// descend from any that we do. A start that is added changes the keys of all who have such a variable.
const VARIABLES: &[(&[Driver], &[&str])] = &[
    (&[Pocl, Clvk, Other], &["POCL_"]),
    (&[Rusticl, Clvk, Other], &["RUSTICL_", "CLC_", "LP_", "GALLIVM_", "NIR_", "AMD_DEBUG", "INTEL_DEBUG"]),
    (&[Rusticl], &["MESA_SPIRV_", "ACO_DEBUG", "GALLIUM_OVERRIDE_CPU_CAPS", "GALLIUM_NOSSE"]),
    (&[Oclgrind, Clvk, Other], &["OCLGRIND_"]),
    (
        &[IntelCpu, IntelGpu, Clvk, Other],
        &["CL_CONFIG_", "VOLCANO_", "IGC_", "NEO_", READ_DEBUG_KEYS, "Override", "Inject"],
    ),
    (&[IntelCpu], &["OPENCL_PROGRAM_COMPILE_OPTIONS", "DISABLE_INFER_AS", "OCLBACKEND_PLUGINS"]),
    (&[Nvidia, Clvk, Other], &["CUDA_FORCE_", "CUDA_DISABLE_", "__NV_CL", "NV_OPENCL"]),
    (&[Amd, Clvk, Other], &["AMD_OCL_", "AMD_COMGR_", "HSA_OVERRIDE_", "HSA_XNACK"]),
    (&[Clvk, Other], &["GPU_"]),
    (&[Amd], &["GPU_ENABLE_", "GPU_FORCE_", "GPU_IMAGE_", "GPU_MAX_WORKGROUP_", "GPU_MIPMAP", "GPU_WAVE"]),
    (&[Amd], &["AMD_GPU_FORCE_", "OCL_STUB_PROGRAMS", "LLVM_PATH", "ROCM_PATH"]),
    (&[Clvk, Other], &["CLOVER_", "CLVK_"]),
];

/// With this set, Intel's GPU driver reads hundreds of variables whose names share only their style.
const READ_DEBUG_KEYS: &str = "NEOReadDebugKeys";

/// Those among them that only choose devices, threads, logging or the driver's own cache.
const HARMLESS_VARIABLES: &[&str] = &[
    "POCL_AFFINITY",
    "POCL_BINARY_SPECIALIZE_WG",
    "POCL_CACHE_DIR",
    "POCL_CPU_MAX_CU_COUNT",
    "POCL_DEBUG",
    "POCL_DEVICES",
    "POCL_KERNEL_CACHE",
    "POCL_MAX_PTHREAD_COUNT",
    "POCL_MEMORY_LIMIT",
    "RUSTICL_ENABLE",
    "LP_NUM_THREADS",
    "OCLGRIND_NUM_THREADS",
    "GPU_DEVICE_ORDINAL",
];

/// Settings whose value the driver adds to every build's flags.
const FLAG_SETTINGS: &[&str] = &[
    "AMD_COMGR_DRIVER_OPTIONS_APPEND",
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "CLVK_CLSPV_OPTIONS",
    "IGC_ExtraOCLInternalOptions",
    "IGC_ExtraOCLOptions",
    "InjectApiBuildOptions",
    "InjectInternalBuildOptions",
    "OCLGRIND_BUILD_OPTIONS",
    "OPENCL_PROGRAM_COMPILE_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
    "clspv_options",
];

/// Settings with which the driver takes code from files of the user's.
const REPLACING_SETTINGS: &[&str] = &[
    "AMD_OCL_SUBST_OBJFILE",
    "CL_CONFIG_REPLACE_IR_AFTER_OPTIMIZER",
    "CL_CONFIG_REPLACE_IR_BEFORE_OPTIMIZER",
    "IGC_ShaderOverride",
    "OCLBACKEND_PLUGINS",
];

/// A relative path starts from the working directory.
const FILES: &[(Driver, &[&str])] = &[
    (IntelCpu, &["./cl.cfg"]),
    (IntelGpu, &["./igdrcl.config", "./neo.config", "/tmp/IntelIGC/debugFlags/Options.txt"]),
    (Clvk, &["./clvk.conf", "/etc/clvk.conf", "/usr/local/etc/clvk.conf"]),
];

/// What the cl.cfg that is installed with Intel's CPU runtime says, until someone edits it.
const INTEL_CPU_DEFAULTS: &[(&str, &str)] = &[
    ("CL_CONFIG_CPU_STREAMING_ALWAYS", "False"),
    ("CL_CONFIG_CPU_TARGET_ARCH", "auto"),
    ("CL_CONFIG_DUMP_BIN", "False"),
    ("CL_CONFIG_DUMP_DISASSEMBLY", "False"),
    ("CL_CONFIG_USE_FAST_RELAXED_MATH", "False"),
    ("CL_CONFIG_USE_ITT_API", "False"),
    ("CL_CONFIG_USE_TRAPPING", "False"),
    ("CL_CONFIG_USE_VECTORIZER", "True"),
    ("CL_CONFIG_USE_VTUNE", "False"),
];

const MAX_FILE_SIZE: u64 = 1 << 20;

/// A driver's variables, sorted by name, then its files by path. Only a path holds a slash.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct DriverSettings(pub Vec<(String, Vec<u8>)>);

static AT_START: Lazy<Vec<DriverSettings>> = Lazy::new(|| Driver::ALL.map(Driver::read_settings).into());
/// A bit for each driver whose settings have been seen with other values than at the start.
static CHANGED: AtomicU32 = AtomicU32::new(0);

/// Call as OpenCL starts, which is when a driver may read its variables and files for good.
pub fn remember_variables() {
    Lazy::force(&AT_START);
    remember_places();
}

impl Driver {
    pub const ALL: [Driver; 9] = [Pocl, Rusticl, Oclgrind, IntelCpu, IntelGpu, Nvidia, Amd, Clvk, Other];

    pub fn of(device: &Identity) -> Driver {
        match crate::driver::profile_of(device).name {
            "PoCL" => Pocl,
            "rusticl" => Rusticl,
            "Oclgrind" => Oclgrind,
            "Intel GPU" => IntelGpu,
            "Intel CPU" => IntelCpu,
            "NVIDIA" => Nvidia,
            "AMD" => Amd,
            "clvk" => Clvk,
            _ => Other,
        }
    }

    fn reads(self, name: &[u8]) -> bool {
        // Every request asks this of every variable.
        static STARTS: Lazy<[Vec<&[u8]>; Driver::ALL.len()]> = Lazy::new(|| {
            Driver::ALL.map(|driver| {
                let lists = VARIABLES.iter().filter(|(drivers, _)| drivers.contains(&driver));
                lists.flat_map(|(_, starts)| *starts).map(|start| start.as_bytes()).collect()
            })
        });
        STARTS[self as usize].iter().any(|start| name.first() == start.first() && name.starts_with(start))
            && !HARMLESS_VARIABLES.iter().any(|harmless| harmless.as_bytes() == name)
    }

    fn read_settings(self) -> DriverSettings {
        let reads_debug_keys = self == IntelGpu
            && environment::drivers_variable(READ_DEBUG_KEYS).is_some_and(|value| value != "0");
        let variables =
            environment::variables_where(|name| self.reads(name) || (reads_debug_keys && is_debug_key(name)));
        let mut all: Vec<_> =
            variables.into_iter().map(|(name, value)| (name, value.into_encoded_bytes())).collect();
        all.sort();
        let files = FILES.iter().filter(|(driver, _)| *driver == self).flat_map(|(_, paths)| *paths);
        all.extend(files.filter_map(|path| Some((path.to_string(), contents(Path::new(path))?))));
        if let Some(named) =
            (self == Clvk).then(|| environment::drivers_variable("CLVK_CONFIG_FILE")).flatten()
        {
            all.extend(contents(named.as_ref()).map(|text| ("named/clvk.conf".into(), text)));
        }
        DriverSettings(all)
    }

    /// All that may change this driver's code now.
    pub fn settings(self) -> DriverSettings {
        let mut settings = self.read_settings();
        let mut has_changed = settings != AT_START[self as usize];
        // This file cannot be found before the driver is loaded.
        if self == IntelCpu {
            static AT_FIRST: OnceCell<Vec<u8>> = OnceCell::new();
            let edits = edits_to_intel_cpu_defaults();
            has_changed |= *AT_FIRST.get_or_init(|| edits.clone()) != edits;
            settings.0.extend((!edits.is_empty()).then(|| ("installed/cl.cfg".into(), edits)));
        }
        if has_changed {
            CHANGED.fetch_or(1 << self as u32, SeqCst);
        }
        settings
    }

    /// Whether [`Driver::settings`] has ever differed from the start. Changing a variable
    /// back does not undo that: PoCL 3.1 keeps the first value that it finds.
    pub fn settings_have_changed(self) -> bool {
        CHANGED.load(SeqCst) & (1 << self as u32) != 0
    }
}

/// Such as `UseBindlessMode` or `CFEFusedEUDispatch`; not `Path`, `NEO4J` or `my_Setting`.
fn is_debug_key(name: &[u8]) -> bool {
    let [b'A'..=b'Z', rest @ ..] = name else { return false };
    rest.iter().all(u8::is_ascii_alphanumeric)
        && rest.iter().any(u8::is_ascii_lowercase)
        && !rest.iter().all(u8::is_ascii_lowercase)
}

/// `None` where the driver could read nothing either.
fn contents(path: &Path) -> Option<Vec<u8>> {
    let stamp = Stamp::at(path).ok()?.filter(|stamp| stamp.kind == FileKind::File)?;
    match stamp.size <= MAX_FILE_SIZE {
        true => Some(texts::read(path, &stamp, Proof::Stamp).ok()?.contents.clone()),
        false => Some(format!("{stamp:?}").into()),
    }
}

/// The `name = value` lines of a driver's file.
fn assignments(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().starts_with(b"#")).filter_map(|line| {
        let (name, value) = line.split_at(memchr::memchr(b'=', line)?);
        Some((name.trim_ascii(), value[1..].trim_ascii()))
    })
}

fn edits_to_intel_cpu_defaults() -> Vec<u8> {
    // The runtime follows links to its library.
    static FILE: Lazy<Option<PathBuf>> = Lazy::new(|| {
        Some(files::real_path(library::loaded_files("libintelocl.so").first()?)?.with_file_name("cl.cfg"))
    });
    let text = FILE.as_deref().and_then(contents).unwrap_or_default();
    let is_edit = |(name, value): &(&[u8], &[u8])| {
        !name.starts_with(b"CL_CONFIG_TBB_")
            && !INTEL_CPU_DEFAULTS
                .iter()
                .any(|usual| (usual.0.as_bytes(), usual.1.as_bytes()) == (name, value))
    };
    assignments(&text).filter(is_edit).flat_map(|(name, value)| [name, b"=", value, b"\n"].concat()).collect()
}

impl DriverSettings {
    /// Those of these names that are set, by a variable or in a file.
    pub fn values_of(&self, names: &[&str]) -> Vec<(&[u8], &[u8])> {
        let mut all = Vec::new();
        for (name, value) in &self.0 {
            match name.contains('/') {
                true => all.extend(assignments(value)),
                false => all.push((name.as_bytes(), &value[..])),
            }
        }
        all.retain(|(name, _)| {
            let prefixed = name.strip_prefix(b"NEO_OCL_").or(name.strip_prefix(b"NEO_"));
            names.iter().any(|wanted| wanted.as_bytes() == prefixed.unwrap_or(name))
        });
        all
    }

    /// What they add to the flags of every build.
    pub fn flags(&self) -> Vec<u8> {
        self.values_of(FLAG_SETTINGS).into_iter().map(|(_, value)| value).collect::<Vec<_>>().join(&b' ')
    }

    pub fn check_nothing_is_replaced(&self) -> Result<(), Bypass> {
        match self.values_of(REPLACING_SETTINGS).iter().find(|(_, value)| !matches!(value, [] | [b'0'])) {
            Some((name, _)) => {
                Err(Bypass::new(Reason::UnknownFlag, format!("{} is set", name.escape_ascii())))
            }
            None => Ok(()),
        }
    }
}

/// What the driver's settings add to the flags of every build now.
pub fn injected_flags(device: &Identity) -> Vec<u8> {
    Driver::of(device).settings().flags()
}

/// The variables that choose this driver, its devices or its code, as this process has them.
pub(crate) fn variables_of_driver(device: &Identity) -> Vec<(String, std::ffi::OsString)> {
    environment::variables_where(|name| is_variable_of_driver(device, name))
}

pub(crate) fn is_variable_of_driver(device: &Identity, name: &[u8]) -> bool {
    let is_path =
        ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].iter().any(|path| path.as_bytes() == name);
    Driver::of(device).reads(name) || is_path || HARMLESS_VARIABLES.iter().any(|one| one.as_bytes() == name)
}
