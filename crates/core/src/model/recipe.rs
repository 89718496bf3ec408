//! What to make, and from what.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::{Flags, Kind, Source};
use crate::base::Result;

/// Flags exactly as the driver gets them. An application under the layer may send any that it likes.
#[derive(Clone, Debug)]
pub struct SentFlags {
    /// `None` is NULL.
    text: Option<Vec<u8>>,
    parsed: Result<Flags>,
}

impl SentFlags {
    pub fn verbatim(text: Option<&[u8]>) -> SentFlags {
        SentFlags { text: text.map(Vec::from), parsed: Flags::parse(text.unwrap_or_default()) }
    }

    pub fn canonical(flags: Flags) -> SentFlags {
        let text = or_null(flags.canonical()).map(Vec::from);
        SentFlags { text, parsed: Ok(flags) }
    }

    pub fn text(&self) -> Option<&[u8]> {
        self.text.as_deref()
    }

    pub fn parsed(&self) -> Result<&Flags> {
        self.parsed.as_ref().map_err(Clone::clone)
    }

    /// Whether an option is, or starts with, `prefix`.
    pub fn has(&self, prefix: &str) -> bool {
        self.parsed.as_ref().is_ok_and(|flags| flags.has(prefix))
    }
}

#[derive(Clone, Debug)]
pub enum Recipe {
    Build {
        source: Arc<Source>,
        flags: SentFlags,
    },
    /// Each header is text, and is included by its name.
    Compile {
        source: Arc<Source>,
        flags: SentFlags,
        headers: Vec<Arc<Source>>,
    },
    /// Each part is a compile, or a link that gives a library. There is at least one.
    Link {
        parts: Vec<Arc<Recipe>>,
        flags: SentFlags,
    },
}

impl Recipe {
    /// How deeply libraries may be linked into libraries.
    pub const MAX_DEPTH: usize = 32;

    pub fn flags(&self) -> &SentFlags {
        let (Recipe::Build { flags, .. } | Recipe::Compile { flags, .. } | Recipe::Link { flags, .. }) = self;
        flags
    }

    /// `None` for a link.
    pub fn source(&self) -> Option<&Arc<Source>> {
        match self {
            Recipe::Build { source, .. } | Recipe::Compile { source, .. } => Some(source),
            Recipe::Link { .. } => None,
        }
    }

    /// Its source, or for a link its first part's.
    pub fn first_source(&self) -> &Arc<Source> {
        match self {
            Recipe::Build { source, .. } | Recipe::Compile { source, .. } => source,
            Recipe::Link { parts, .. } => parts[0].first_source(),
        }
    }

    pub fn parts(&self) -> &[Arc<Recipe>] {
        if let Recipe::Link { parts, .. } = self { parts } else { &[] }
    }

    pub fn headers(&self) -> &[Arc<Source>] {
        if let Recipe::Compile { headers, .. } = self { headers } else { &[] }
    }

    pub fn depth(&self) -> usize {
        1 + self.parts().iter().map(|part| part.depth()).max().unwrap_or(0)
    }

    /// Itself, and its parts at every depth.
    pub fn steps(&self) -> Vec<&Recipe> {
        [self].into_iter().chain(self.parts().iter().flat_map(|part| part.steps())).collect()
    }

    /// Whether it gives kernels, rather than something to link.
    pub fn is_executable(&self) -> bool {
        match self {
            Recipe::Build { .. } => true,
            Recipe::Compile { .. } => false,
            Recipe::Link { flags, .. } => !flags.has("-create-library"),
        }
    }

    /// The flags to load its binary with. They go in again, since PoCL applies some only then.
    pub fn flags_for_binary(&self) -> Option<Vec<u8>> {
        match (self.source().map(|source| source.kind()), self.flags().parsed()) {
            (Some(Kind::Spir), Ok(flags)) => Some(Kind::Spir.flags_for_binary(flags)),
            _ => self.flags().text.clone(),
        }
    }

    /// The same with other flags, wherever `edit` gives some, in its parts too.
    pub fn with_flags(&self, edit: &impl Fn(&Recipe) -> Option<Vec<u8>>) -> Recipe {
        let flags = edit(self).map_or_else(|| self.flags().clone(), |text| SentFlags::verbatim(Some(&text)));
        match self.clone() {
            Recipe::Build { source, .. } => Recipe::Build { source, flags },
            Recipe::Compile { source, headers, .. } => Recipe::Compile { source, flags, headers },
            Recipe::Link { parts, .. } => {
                Recipe::Link { parts: parts.iter().map(|part| part.with_flags(edit).into()).collect(), flags }
            }
        }
    }

    /// What logs call it.
    pub fn label(&self) -> String {
        match self {
            Recipe::Build { source, .. } => source.label(),
            Recipe::Compile { source, .. } => format!("compile({})", source.label()),
            Recipe::Link { parts, .. } => {
                let names: Vec<String> = parts.iter().map(|part| part.first_source().label()).collect();
                format!("link({})", names.join(", "))
            }
        }
    }
}

/// Something that a driver is asked to do to a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Build,
    Compile,
    Link,
    /// A build of a stored binary.
    Load,
}

impl Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Step::Build => "building",
            Step::Compile => "compiling",
            Step::Link => "linking",
            Step::Load => "loading",
        })
    }
}

/// No flags are sent as NULL, for which PoCL keeps the names of kernel arguments.
pub(crate) fn or_null(flags: &[u8]) -> Option<&[u8]> {
    (!flags.is_empty()).then_some(flags)
}
