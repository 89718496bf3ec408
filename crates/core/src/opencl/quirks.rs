//! What each driver does differently. docs/drivers.md has the observations behind it.

use memchr::memmem;

use crate::inputs::injected_flags;
use crate::model::{Family, Identity, Recipe, is_library_option, without_quotes};

impl Family {
    /// Whether `CL_PROGRAM_BUILD_OPTIONS` is empty for a program that was made from a binary.
    pub fn binaries_forget_flags(self) -> bool {
        self == Family::Rusticl
    }

    /// Whether a program that was made from a binary may list its kernels in another order.
    pub fn binaries_reorder_kernels(self) -> bool {
        matches!(self, Family::Rusticl | Family::Other)
    }

    /// Whether a program that is built again lists the kernels of both builds.
    pub fn rebuilds_add_kernels(self) -> bool {
        self == Family::Rusticl
    }

    /// Whether it builds a program again while its kernels live, which the specification forbids.
    pub fn rebuilds_under_live_kernels(self) -> bool {
        matches!(self, Family::Oclgrind | Family::Amd)
    }

    /// The same for compiling.
    pub fn compiles_under_live_kernels(self) -> bool {
        matches!(self, Family::Oclgrind | Family::Nvidia)
    }

    /// Whether it refuses to compile a program that has a second reference.
    pub fn compiles_only_unshared(self) -> bool {
        self == Family::Amd
    }

    /// Whether every device has the status, options and binary type of the last build, whichever that was for.
    pub fn has_one_build_state(self) -> bool {
        self == Family::Pocl
    }

    /// Whether building for some devices discards what was built for the others.
    pub fn builds_discard_other_devices(self) -> bool {
        self == Family::Pocl
    }

    /// A word in `flags` that this driver would crash on, mostly by taking it for a second input file.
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
            // Its parser reads past the end of the text.
            Family::Amd => {
                return words(flags).last().filter(|word| matches!(*word, b"-" | b"--")).map(Vec::from);
            }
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

/// Intel's runtime for CPUs and its driver for GPUs are one family, with different faults.
impl Identity {
    fn is_intel_gpu(&self) -> bool {
        self.family() == Family::Intel && self.platform.contains("Graphics")
    }

    fn is_intel_cpu(&self) -> bool {
        self.family() == Family::Intel && !self.is_intel_gpu()
    }

    /// The specification promises argument names only to programs built from source.
    pub fn binaries_keep_argument_info(&self) -> bool {
        self.family() != Family::Other && !self.is_intel_cpu()
    }

    /// Whether a link has no argument names if its parts were made from binaries.
    pub fn objects_lose_argument_info(&self) -> bool {
        self.is_intel_cpu()
    }

    /// Whether, for a kernel that has argument info, `clGetKernelArgInfo` fails only with `CL_INVALID_VALUE`.
    pub fn always_has_argument_info(&self) -> bool {
        self.is_intel_cpu()
    }

    /// Whether a program whose build has failed fails every later build too, with the old log.
    pub fn failures_are_final(&self) -> bool {
        self.is_intel_cpu()
    }

    /// Whether it crashes if asked for the kernels of an object, a library or a binary that is not built.
    pub fn crashes_without_executable(&self) -> bool {
        self.is_intel_cpu() || self.family() == Family::Amd
    }

    /// Whether it reports success for a binary that has not been built.
    pub fn calls_binaries_built(&self) -> bool {
        self.is_intel_cpu()
    }

    /// Whether a build with a callback may return before it has ended. The others are known not to.
    pub fn may_return_early(&self) -> bool {
        matches!(self.family(), Family::Rusticl | Family::Other) || self.is_intel_cpu()
    }

    /// Whether, after a build for some devices, `CL_PROGRAM_BINARIES` has no place for the others.
    pub fn lists_only_built_binaries(&self) -> bool {
        let major = self.driver_version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        self.family() == Family::Pocl && major.is_some_and(|major| major < 4)
    }

    /// What `CL_PROGRAM_BUILD_OPTIONS` gives for a program of this recipe.
    pub fn reported_flags(&self, recipe: &Recipe) -> Vec<u8> {
        let flags = recipe.flags().text().unwrap_or_default();
        match self.family() {
            Family::Pocl => {}
            Family::Rusticl if recipe.source().is_none() => return Vec::new(),
            _ => return flags.into(),
        }
        let injected = injected_flags(self);
        let is_shown = |word: &&[u8]| !is_library_option(word);
        words(flags).chain(words(&injected)).filter(is_shown).collect::<Vec<_>>().join(&b' ')
    }

    /// A word in `flags` that this driver would crash on.
    pub fn fatal_word(&self, flags: &[u8]) -> Option<Vec<u8>> {
        if !self.is_intel_gpu() {
            return self.family().fatal_word(flags);
        }
        let mut words = words(flags);
        while let Some(word) = words.next() {
            if word == b"-x" && words.next() != Some(b"spir") {
                return Some(word.into());
            }
        }
        None
    }
}

fn words(flags: &[u8]) -> impl Iterator<Item = &[u8]> {
    flags.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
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
    flags.split(ends_word).map(without_quotes).collect()
}
