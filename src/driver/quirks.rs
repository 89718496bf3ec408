//! What each driver does differently. docs/drivers.md has the observations behind it.

use std::ffi::OsString;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use memchr::memmem;
use once_cell::sync::Lazy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Pocl,
    Rusticl,
    Oclgrind,
    Intel,
    Nvidia,
    Amd,
    Other,
}

/// The starts of the names of variables that may change a driver's code.
const VARIABLES: &[(Family, &[&str])] = &[
    (Family::Pocl, &["POCL_"]),
    (Family::Rusticl, &["RUSTICL_", "CLC_", "LP_", "GALLIVM_", "NIR_", "AMD_DEBUG", "INTEL_DEBUG"]),
    (Family::Oclgrind, &["OCLGRIND_"]),
    (Family::Intel, &["CL_CONFIG_", "VOLCANO_", "IGC_", "NEO", "Override", "Inject"]),
    (Family::Nvidia, &["CUDA_FORCE_", "CUDA_DISABLE_", "__NV_CL", "NV_OPENCL"]),
    (Family::Amd, &["AMD_OCL_", "AMD_COMGR_", "HSA_OVERRIDE_", "HSA_XNACK", "GPU_"]),
    (Family::Other, &["CLOVER_", "CLVK_"]),
];

/// Those among them that only choose devices, threads, logging or the driver's own cache.
const HARMLESS_VARIABLES: &[&str] = &[
    "POCL_AFFINITY",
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

/// Those whose value the driver adds to every build's flags.
const FLAG_VARIABLES: &[&str] = &[
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",
    "OCLGRIND_BUILD_OPTIONS",
    "POCL_EXTRA_BUILD_FLAGS",
];

/// Names and values, sorted by name.
pub type Variables = Vec<(String, OsString)>;

static VARIABLES_AT_START: Lazy<Variables> = Lazy::new(|| Family::Other.read_variables());
/// A bit for each family whose variables have been seen with other values than at the start.
static VARIABLES_CHANGED: AtomicU32 = AtomicU32::new(0);

/// Call as OpenCL starts, which is when a driver may read its variables for good.
pub fn remember_variables() {
    Lazy::force(&VARIABLES_AT_START);
}

impl Family {
    pub fn of(platform_name: &str) -> Family {
        const MARKS: &[(&str, Family)] = &[
            ("Portable Computing Language", Family::Pocl),
            ("rusticl", Family::Rusticl),
            ("Oclgrind", Family::Oclgrind),
            ("Intel", Family::Intel),
            ("NVIDIA", Family::Nvidia),
            ("AMD", Family::Amd),
        ];
        MARKS.iter().find(|(mark, _)| platform_name.starts_with(mark)).map_or(Family::Other, |found| found.1)
    }

    /// A driver that we do not know may descend from any that we do.
    fn reads(self, name: &[u8]) -> bool {
        let lists = VARIABLES.iter().filter(|(family, _)| self == *family || self == Family::Other);
        lists.flat_map(|(_, starts)| *starts).any(|start| name.starts_with(start.as_bytes()))
            && !HARMLESS_VARIABLES.iter().any(|harmless| harmless.as_bytes() == name)
    }

    /// The variables that may change this driver's code.
    pub fn variables(self) -> Variables {
        let variables = self.read_variables();
        if !VARIABLES_AT_START.iter().filter(|(name, _)| self.reads(name.as_bytes())).eq(&variables) {
            VARIABLES_CHANGED.fetch_or(1 << self as u32, SeqCst);
        }
        variables
    }

    fn read_variables(self) -> Variables {
        let mut variables = super::process::variables_where(|name| self.reads(name));
        variables.sort();
        variables
    }

    /// Whether [`Family::variables`] has ever differed from the start. Changing a variable
    /// back does not undo that: PoCL 3.1 keeps the first value that it finds.
    pub fn variables_have_changed(self) -> bool {
        VARIABLES_CHANGED.load(SeqCst) & (1 << self as u32) != 0
    }

    /// Where the driver looks for a header after every `-I` folder.
    pub fn system_include_dirs(self) -> &'static [&'static str] {
        match self {
            Family::Pocl | Family::Oclgrind => &[],
            _ => &["/usr/local/include", "/usr/include"],
        }
    }

    /// The specification promises argument names only to programs built from source.
    pub fn binaries_keep_argument_info(self) -> bool {
        matches!(self, Family::Pocl | Family::Rusticl | Family::Oclgrind | Family::Nvidia)
    }

    /// Whether, after a build from source, `clGetKernelArgInfo` fails only with `CL_INVALID_VALUE`.
    pub fn always_has_argument_info(self) -> bool {
        self == Family::Intel
    }

    /// Whether `CL_PROGRAM_BUILD_OPTIONS` is empty for a program that was made from a binary.
    pub fn binaries_forget_flags(self) -> bool {
        self == Family::Rusticl
    }

    /// Whether a program that is built again lists the kernels of both builds.
    pub fn rebuilds_add_kernels(self) -> bool {
        self == Family::Rusticl
    }

    /// Whether it builds a program again while its kernels live, which the specification forbids.
    pub fn rebuilds_under_live_kernels(self) -> bool {
        self == Family::Oclgrind
    }

    /// The same for compiling.
    pub fn compiles_under_live_kernels(self) -> bool {
        matches!(self, Family::Oclgrind | Family::Nvidia)
    }

    /// Whether a program whose build has failed fails every later build too, with the old log.
    pub fn failures_are_final(self) -> bool {
        self == Family::Intel
    }

    /// Whether it crashes if asked for the kernels of an object, a library or a binary that is not built.
    pub fn crashes_without_executable(self) -> bool {
        self == Family::Intel
    }

    /// Whether building for some devices discards what was built for the others.
    pub fn builds_discard_other_devices(self) -> bool {
        self == Family::Pocl
    }

    /// A word in `flags` that this driver would take for a second input file, and crash on.
    pub fn fatal_word(self, flags: &[u8]) -> Option<Vec<u8>> {
        const TAKES_ARGUMENT: &[&[u8]] = &[
            b"-D",
            b"-I",
            b"-x",
            b"-include",
            b"-imacros",
            b"-isystem",
            b"-iquote",
            b"-idirafter",
            b"-mllvm",
        ];
        let words = match self {
            Family::Rusticl => rusticl_words(flags),
            Family::Oclgrind => oclgrind_words(flags),
            _ => return None,
        };
        let mut words = words.into_iter().filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            if TAKES_ARGUMENT.contains(&&word[..]) || (word == b"-U" && self == Family::Oclgrind) {
                words.next();
            } else if !word.starts_with(b"-") || word == b"-" {
                return Some(word);
            }
        }
        None
    }

    /// Whether the driver is known to abort, rather than fail, on being given `binary`.
    pub fn aborts_on(self, driver_version: &str, binary: &[u8]) -> bool {
        // Mesa 22 asserts that it has a version, a length, a type, and that much SPIR-V.
        let payload = binary.len().wrapping_sub(12) as u32;
        let header = [1u32.to_ne_bytes(), payload.to_ne_bytes()].concat();
        self == Family::Rusticl && driver_version.starts_with("22.") && !binary.starts_with(&header)
    }
}

/// What the variables add to the flags of every build.
pub fn injected_flags(variables: &Variables) -> Vec<u8> {
    let injecting = variables.iter().filter(|(name, _)| FLAG_VARIABLES.contains(&name.as_str()));
    injecting.map(|(_, value)| value.as_encoded_bytes()).collect::<Vec<_>>().join(&b' ')
}

/// PoCL can report success with an empty `program.bc` inside, while another process rewrites it.
pub(super) fn is_whole_export(binary: &[u8]) -> bool {
    let head = &binary[..binary.len().min(256)];
    let hollow = head.starts_with(b"poclbin") && memmem::find(head, b"/program.bc\0\0\0\0").is_some();
    !binary.is_empty() && !hollow
}

/// rusticl ends a word at every double quote, and at spaces outside them.
fn rusticl_words(flags: &[u8]) -> Vec<Vec<u8>> {
    let mut in_quotes = false;
    let ends_word = |byte: &u8| {
        in_quotes ^= *byte == b'"';
        *byte == b'"' || (*byte == b' ' && !in_quotes)
    };
    flags.split(ends_word).map(<[u8]>::to_vec).collect()
}

/// Oclgrind drops double quotes, and lets a backslash hide a space and nothing else.
fn oclgrind_words(flags: &[u8]) -> Vec<Vec<u8>> {
    let (mut in_quotes, mut previous) = (false, 0);
    let ends_word = |byte: &u8| {
        in_quotes ^= *byte == b'"';
        let escaped = std::mem::replace(&mut previous, *byte) == b'\\';
        *byte == b' ' && !in_quotes && !escaped
    };
    let unquoted = |word: &[u8]| word.iter().copied().filter(|byte| *byte != b'"').collect();
    flags.split(ends_word).map(unquoted).collect()
}
