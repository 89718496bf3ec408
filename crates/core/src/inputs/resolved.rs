//! A recipe's inputs, as they are at one moment.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use super::in_memory::Program;
use super::includes::Rules;
use super::settings::DriverSettings;
use super::stamp::FolderStamps;
use super::tree::Tree;
use crate::base::Error;
use crate::driver::{OtherInputs, Profile};
use crate::format::{Header, Recorded};
use crate::model::{Bypass, Kind, Reason, Recipe, Source};
use crate::os::paths;

/// They are resolved once for a request, and then keyed, checked again, listed or recorded.
pub struct Inputs {
    profile: &'static Profile,
    pub(super) settings: Arc<DriverSettings>,
    pub(super) tree: Tree,
    /// Set only if `__FILE__` could show it, as it does where a driver makes a header's path absolute.
    pub(super) working_dir: Option<PathBuf>,
    /// For a link, those of each part.
    pub(super) parts: Vec<Inputs>,
    folder_changed_in_build: AtomicBool,
}

impl Inputs {
    pub fn resolve(recipe: &Recipe, profile: &'static Profile) -> Inputs {
        Inputs::resolve_by(Rules::Current, recipe, profile)
    }

    pub(super) fn resolve_by(rules: Rules, recipe: &Recipe, profile: &'static Profile) -> Inputs {
        let settings = DriverSettings::of(profile);
        let tree = find_headers(rules, recipe, profile, &settings).unwrap_or_else(Tree::unknown);
        let has_relative_path =
            || tree.headers.iter().flat_map(|header| &header.paths).any(|path| path.is_relative());
        let working_dir =
            (tree.uses_file_macro && has_relative_path()).then(paths::working_dir).and_then(Result::ok);
        let parts = recipe.parts().iter().map(|part| Inputs::resolve_by(rules, part, profile)).collect();
        Inputs { profile, settings, tree, working_dir, parts, folder_changed_in_build: false.into() }
    }

    /// Why they cannot be known for sure, if they cannot. Nothing may then be stored under their key.
    pub fn uncacheable_reason(&self) -> Option<&Bypass> {
        let own = self.settings.uncacheable_reason.as_ref().or(self.tree.uncacheable_reason.as_ref());
        own.or_else(|| self.parts.iter().find_map(Inputs::uncacheable_reason))
    }

    /// Runs a build, and notes whether a header could have appeared and gone again meanwhile.
    pub(crate) fn watch_during<T>(&self, build: impl FnOnce() -> T) -> T {
        /// Only a file system with coarse times has stamps that are still unsettled after so long.
        const SHORTEST_BUILD: Duration = Duration::from_millis(100);
        let mut folders = FolderStamps::default();
        self.trees().iter().flat_map(|tree| &tree.missing).for_each(|path| _ = folders.add_for_missing(path));
        let can_tell = folders.were_settled(SystemTime::now() + SHORTEST_BUILD);
        let built = build();
        self.folder_changed_in_build.fetch_or(!can_tell || !folders.are_current(), SeqCst);
        built
    }

    /// Whether resolving them again gives the same, and no header was edited and put back.
    pub(crate) fn resolve_the_same(&self, recipe: &Recipe) -> bool {
        self.is_same(&Inputs::resolve(recipe, self.profile))
    }

    /// The same, and also that a build surely read no other header.
    pub fn are_unchanged(&self, recipe: &Recipe) -> bool {
        !self.folder_changed_in_build.load(SeqCst) && self.resolve_the_same(recipe)
    }

    fn is_same(&self, other: &Inputs) -> bool {
        (&self.settings, &self.tree, &self.working_dir) == (&other.settings, &other.tree, &other.working_dir)
            && self.parts.iter().zip(&other.parts).all(|(own, other)| own.is_same(other))
    }

    /// What the driver's settings add to the flags.
    pub(crate) fn injected_flags(&self) -> Vec<u8> {
        self.settings.injected_flags.clone()
    }

    pub(super) fn trees(&self) -> Vec<&Tree> {
        [&self.tree].into_iter().chain(self.parts.iter().flat_map(Inputs::trees)).collect()
    }

    pub(super) fn working_dirs(&self) -> Vec<&Path> {
        self.working_dir
            .as_deref()
            .into_iter()
            .chain(self.parts.iter().flat_map(Inputs::working_dirs))
            .collect()
    }

    /// Whether the compiler surely looks for no file.
    pub(crate) fn are_self_contained(&self) -> bool {
        self.uncacheable_reason().is_none()
            && self.tree.digest.is_none()
            && self.parts.iter().all(Inputs::are_self_contained)
    }

    /// Whether a header's path may reach the code.
    pub(crate) fn depend_on_paths(&self) -> bool {
        self.trees().iter().any(|tree| tree.uses_file_macro)
    }

    /// Every file that could be included.
    pub fn files(&self) -> Result<Vec<PathBuf>, Bypass> {
        self.uncacheable_reason().cloned().map_or(Ok(()), Err)?;
        Ok(self.trees().iter().flat_map(|tree| &tree.headers).map(|header| header.file.clone()).collect())
    }

    /// `recipe` with flags that give the same program, and that keep the driver's own cache from answering with
    /// the code of other inputs. `None` if its own flags will do.
    pub(crate) fn past_own_cache(&self, recipe: &Recipe) -> Option<Recipe> {
        let headers = (!self.are_self_contained()).then(|| self.tree.digest.unwrap_or_default());
        let option = |step: &Recipe| {
            let option = (self.profile.own_cache_option)(
                step,
                &OtherInputs { headers, settings: &self.settings.values },
            )?;
            Some([option.as_bytes(), b" ", step.flags().text().unwrap_or_default()].concat())
        };
        recipe.steps().into_iter().any(|step| option(step).is_some()).then(|| recipe.with_flags(&option))
    }

    /// All that it takes to build `recipe` somewhere else.
    pub fn record(&self, recipe: &Arc<Recipe>) -> Result<Recorded, String> {
        self.uncacheable_reason().map_or(Ok(()), |why| Err(why.to_string()))?;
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
            let paths = header.paths.iter().map(|path| paths::portable(path)).collect();
            let header = Header { paths, contents: header.text.contents.clone() };
            headers.extend((!headers.contains(&header)).then_some(header));
        }
        Ok(Recorded { working_dir, headers, ..Recorded::without_headers(recipe.clone()) })
    }
}

fn find_headers(
    rules: Rules,
    recipe: &Recipe,
    profile: &Profile,
    settings: &DriverSettings,
) -> Result<Tree, Bypass> {
    let takes_code_from_files = |why: &&Bypass| why.reason != Reason::VariablesChanged;
    settings.uncacheable_reason.as_ref().filter(takes_code_from_files).cloned().map_or(Ok(()), Err)?;
    let unknown = |error: Error| Bypass::new(Reason::UnknownFlag, error);
    let flags = recipe.flags().parsed().map_err(unknown)?;
    let Some(source) = recipe.source().filter(|source| source.kind() == Kind::Text) else {
        return Ok(Tree::default());
    };
    let injected_flags = &settings.injected_flags;
    let flags = &flags.clone().and(injected_flags).map_err(unknown)?;
    let texts: Vec<&Source> = [source].into_iter().chain(recipe.headers()).map(Arc::as_ref).collect();
    let may_lose_options = recipe.flags().text().unwrap_or_default().iter().any(u8::is_ascii_control);
    Tree::gather(&Program { texts: &texts, flags, injected_flags, may_lose_options, profile }, rules)
}
