//! All that a build depends on besides its recipe, and the key that follows from both.

mod compilers;
mod drivers;
mod includes;
mod macros;
mod options;
mod own_caches;
mod places;
mod predefined;
mod readings;
mod scan;
mod sweep;
mod texts;
mod tokens;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use drivers::{Driver, DriverSettings};
pub use drivers::{injected_flags, remember_variables};
pub(crate) use drivers::{is_variable_of_driver, variables_of_driver};
use includes::Tree;
pub use macros::computed_names;
pub use options::search_dirs;
pub use scan::scan;
use texts::Proof;
pub(crate) use watch::{Snapshot, Watch};

use crate::base::{Error, Result};
use crate::format::{Header, Recorded, Writer};
use crate::model::{Bypass, Identity, Key, Kind, Reason, Recipe, Source};
use crate::os::paths;

/// Resolved once for a request, and then keyed, checked again, listed or recorded.
#[derive(Default, PartialEq)]
pub struct Inputs {
    settings: DriverSettings,
    compiler: Option<[u8; 32]>,
    tree: Tree,
    /// Only where `__FILE__` could show it: Intel's runtime makes a header's path absolute.
    working_dir: Option<PathBuf>,
    /// For a link, those of each part.
    parts: Vec<Inputs>,
    /// Why the rest may not be all.
    doubt: Option<Bypass>,
}

impl Inputs {
    /// Any device of the platform will do.
    pub fn resolve(recipe: &Recipe, device: &Identity) -> Inputs {
        Inputs::resolve_by(Proof::Stamp, recipe, Driver::of(device))
    }

    fn resolve_by(proof: Proof, recipe: &Recipe, driver: Driver) -> Inputs {
        let settings = driver.settings();
        let mut inputs =
            Inputs { compiler: compilers::identity(driver, &settings), settings, ..Inputs::default() };
        inputs.parts = recipe.parts().iter().map(|part| Inputs::resolve_by(proof, part, driver)).collect();
        if let Err(why) = inputs.find_headers(recipe, driver, proof) {
            inputs.tree = Tree::unknown(why);
        }
        // A driver may read a setting once or at every build, so the value that counts is unknown.
        let changed = driver.settings_have_changed().then(|| Bypass::new(Reason::VariablesChanged, ""));
        inputs.doubt = changed.or_else(|| inputs.trees().iter().find_map(|tree| tree.doubt.clone()));
        inputs
    }

    fn find_headers(&mut self, recipe: &Recipe, driver: Driver, proof: Proof) -> Result<(), Bypass> {
        self.settings.check_nothing_is_replaced()?;
        let unknown = |error: Error| Bypass::new(Reason::UnknownFlag, error);
        let flags = recipe.flags().parsed().map_err(unknown)?;
        let Some(source) = recipe.source().filter(|source| source.kind() == Kind::Text) else {
            return Ok(());
        };
        let flags = flags.clone().and(&self.settings.flags()).map_err(unknown)?;
        let texts: Vec<&Source> = [source].into_iter().chain(recipe.headers()).map(Arc::as_ref).collect();
        self.tree = Tree::gather(&texts, &flags, driver, proof);

        let tree = &mut self.tree;
        let flags_name_file = || ["__FILE__", "__builtin_FILE"].iter().any(|word| flags.mentions(word));
        tree.header_names_itself |= !tree.headers.is_empty() && flags_name_file();
        let mut paths = tree.headers.iter().flat_map(|header| &header.paths);
        if tree.header_names_itself && paths.any(|path| path.is_relative()) {
            self.working_dir = paths::working_dir().ok();
        }
        Ok(())
    }

    /// Why they cannot be known for sure, if they cannot. Nothing may then be stored under their key.
    pub fn doubt(&self) -> Option<&Bypass> {
        self.doubt.as_ref()
    }

    /// Whether resolving them again gives the same, and no header was edited and put back.
    pub fn are_unchanged(&self, recipe: &Recipe, device: &Identity) -> bool {
        Inputs::resolve_by(Proof::Contents, recipe, Driver::of(device)) == *self
    }

    /// What the driver's settings add to the flags.
    pub(crate) fn injected_flags(&self) -> Vec<u8> {
        self.settings.flags()
    }

    fn trees(&self) -> Vec<&Tree> {
        [&self.tree].into_iter().chain(self.parts.iter().flat_map(Inputs::trees)).collect()
    }

    fn working_dirs(&self) -> Vec<&Path> {
        self.working_dir
            .as_deref()
            .into_iter()
            .chain(self.parts.iter().flat_map(Inputs::working_dirs))
            .collect()
    }

    /// Whether the compiler surely looks for no file.
    pub(crate) fn are_self_contained(&self) -> bool {
        self.doubt.is_none()
            && self.tree.digest.is_none()
            && self.parts.iter().all(Inputs::are_self_contained)
    }

    /// Whether a header may see its own path, through `__FILE__`.
    pub(crate) fn depend_on_paths(&self) -> bool {
        self.trees().iter().any(|tree| tree.header_names_itself)
    }

    /// Every file that could be included.
    pub fn files(&self) -> Result<Vec<PathBuf>, Bypass> {
        self.doubt.clone().map_or(Ok(()), Err)?;
        Ok(self.trees().iter().flat_map(|tree| &tree.headers).map(|header| header.file.clone()).collect())
    }

    /// Devices that are alike get the same key. What is added to a key comes at its end,
    /// and only when it is present, so that the entries of earlier releases stay hits.
    /// `working_dir` is the one that the application will have, if that is not this process's.
    pub(crate) fn key(&self, recipe: &Recipe, device: &Identity, working_dir: Option<&Path>) -> Key {
        let mut fields = Writer::default();
        match recipe {
            Recipe::Build { .. } => fields.bytes("oclshim key 1"),
            Recipe::Compile { headers, .. } => fields
                .bytes("oclshim compile key 1")
                .list(headers, |out, header| _ = out.bytes(header.name()).bytes(header.digest())),
            Recipe::Link { parts, .. } => {
                let keys: Vec<Key> = parts
                    .iter()
                    .zip(&self.parts)
                    .map(|(part, inputs)| inputs.key(part, device, working_dir))
                    .collect();
                fields.bytes("oclshim link key 1").list(&keys, |out, key| _ = out.bytes(key))
            }
        };
        if let Some(source) = recipe.source() {
            fields.number(source.kind() as u64).bytes(source.digest());
        }
        let sent = recipe.flags();
        let keyed_flags = sent.text().map(|text| match sent.parsed() {
            Ok(flags) if flags.means_canonical(text) => flags.canonical(),
            _ => text,
        });
        fields
            .optional_bytes(keyed_flags)
            .optional_bytes(self.tree.digest.as_ref().map(|digest| &digest[..]));
        fields.optional_bytes(
            self.working_dir.as_deref().map(|own| paths::to_bytes(working_dir.unwrap_or(own))),
        );
        fields.list(&self.settings.0, |out, (name, value)| _ = out.bytes(name).bytes(value));
        device.write(&mut fields);
        if let Some(compiler) = self.compiler {
            fields.bytes("compiler").bytes(compiler);
        }
        fields.hash()
    }

    /// All that it takes to build `recipe` somewhere else.
    pub fn record(&self, recipe: &Arc<Recipe>) -> Result<Recorded, String> {
        self.doubt.as_ref().map_or(Ok(()), |why| Err(why.to_string()))?;
        let working_dir = match self.are_self_contained() {
            true => PathBuf::new(),
            false => {
                paths::working_dir().map_err(|cause| format!("the working directory is unknown: {cause}"))?
            }
        };
        let mut headers: Vec<Header> = Vec::new();
        for header in
            self.trees().iter().flat_map(|tree| &tree.headers).filter(|header| !header.paths.is_empty())
        {
            let header = Header { paths: header.paths.clone(), contents: header.text.contents.clone() };
            headers.extend((!headers.contains(&header)).then_some(header));
        }
        Ok(Recorded { working_dir, headers, ..Recorded::without_headers(recipe.clone()) })
    }
}
