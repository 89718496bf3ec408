//! The key: a hash of named parts, each with a digest of its own, so that two requests can be compared.

use std::path::Path;

use super::includes::Rules;
use super::options::may_show_paths;
use super::resolved::Inputs;
use crate::driver::Profile;
use crate::format::Writer;
use crate::model::{Folders, Identity, Key, Recipe, Role};
use crate::os::paths;

/// The order is part of the key, so a new kind goes at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// Named "build" or "compile".
    Source,
    /// Named by the label of its source. Its digest is that part's own key.
    LinkedPart,
    HeaderInMemory,
    Flags,
    /// Named as it is first included.
    Header,
    /// Which header each include finds in each place, and where it finds none.
    HeaderSearch,
    WorkingDir,
    /// A variable or a file of the driver's.
    Setting,
    /// One field of the device's identity.
    Device,
    DriverBuild,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyPart<'a> {
    pub kind: PartKind,
    pub name: &'a [u8],
    pub digest: Key,
}

impl Inputs {
    /// Devices that are alike get the same key. `working_dir` is the one that the application will have, if that
    /// is not this process's.
    pub fn key(&self, recipe: &Recipe, device: &Identity, working_dir: Option<&Path>) -> Key {
        let write = |out: &mut Writer, KeyPart { kind, name, digest }: &KeyPart| {
            // A source's name is only a label.
            out.number(*kind as u64)
                .bytes(if *kind == PartKind::LinkedPart { &[] } else { *name })
                .bytes(digest);
        };
        Writer::default()
            .bytes("oclshim key 2")
            .list(&self.key_parts(recipe, device, working_dir), write)
            .hash()
    }

    /// All that [`Inputs::key`] is a hash of.
    pub fn key_parts<'a>(
        &'a self,
        recipe: &'a Recipe,
        device: &Identity,
        working_dir: Option<&Path>,
    ) -> Vec<KeyPart<'a>> {
        let mut parts = Vec::with_capacity(16 + self.tree.headers.len());
        let mut add = |kind, name: &'a [u8], digest| parts.push(KeyPart { kind, name, digest });
        let hash = |bytes: &[u8]| Key::from(blake3::hash(bytes));

        if let Some(source) = recipe.source() {
            let step: &[u8] = if matches!(recipe, Recipe::Build { .. }) { b"build" } else { b"compile" };
            add(
                PartKind::Source,
                step,
                Writer::default().number(source.kind() as u64).bytes(source.digest()).hash(),
            );
        }
        for (part, inputs) in recipe.parts().iter().zip(&self.parts) {
            add(PartKind::LinkedPart, part.first_source().name(), inputs.key(part, device, working_dir));
        }
        recipe
            .headers()
            .iter()
            .for_each(|header| add(PartKind::HeaderInMemory, header.name(), *header.digest()));
        add(PartKind::Flags, b"", hash(&self.keyed_flags(recipe)));
        self.tree.headers.iter().for_each(|header| add(PartKind::Header, &header.name, header.text.digest));
        add(PartKind::HeaderSearch, b"", self.tree.search_digest);
        if let Some(own) = &self.working_dir {
            add(PartKind::WorkingDir, b"", hash(paths::to_bytes(working_dir.unwrap_or(own))));
        }
        self.settings
            .values
            .iter()
            .for_each(|(name, value)| add(PartKind::Setting, name.as_bytes(), hash(value)));
        for (name, value) in [
            ("platform", device.platform.as_bytes()),
            ("vendor", device.vendor.as_bytes()),
            ("device", device.device.as_bytes()),
            ("address bits", &device.address_bits.to_le_bytes()),
            ("platform version", device.platform_version.as_bytes()),
            ("device version", device.device_version.as_bytes()),
            ("driver version", device.driver_version.as_bytes()),
            ("extensions", device.extensions.as_bytes()),
            ("hardware", device.hardware.as_bytes()),
        ] {
            add(PartKind::Device, name.as_bytes(), hash(value));
        }
        add(PartKind::DriverBuild, b"", device.driver_build.unwrap_or_default());
        parts
    }

    fn keyed_flags(&self, recipe: &Recipe) -> Vec<u8> {
        let text = recipe.flags().text().unwrap_or_default();
        let Ok(flags) = recipe.flags().parsed() else { return text.into() };
        let folders =
            if self.uncacheable_reason().is_some() || self.tree.uses_file_macro || may_show_paths(flags) {
                Folders::ByPath
            } else if self.tree.digest.is_some() {
                Folders::ByContents
            } else {
                Folders::Unused
            };
        flags.for_key(text, folders)
    }

    fn version_1_key(&self, recipe: &Recipe, device: &Identity, has_driver_build: bool) -> Key {
        let mut fields = Writer::default();
        match recipe {
            Recipe::Build { .. } => fields.bytes("oclshim key 1"),
            Recipe::Compile { headers, .. } => fields
                .bytes("oclshim compile key 1")
                .list(headers, |out, header| _ = out.bytes(header.name()).bytes(header.digest())),
            Recipe::Link { parts, .. } => {
                let keys = parts
                    .iter()
                    .zip(&self.parts)
                    .map(|(part, inputs)| inputs.version_1_key(part, device, has_driver_build));
                fields.bytes("oclshim link key 1").list(&Vec::from_iter(keys), |out, key| _ = out.bytes(key))
            }
        };
        if let Some(source) = recipe.source() {
            fields.number(source.kind() as u64).bytes(source.digest());
        }
        let is_plain = |byte: &u8| !matches!(byte, b'\t'..=b'\r' | b'"' | b'\'' | b'\\');
        let flags = recipe.flags().text().map(|text| match recipe.flags().parsed() {
            Ok(flags) if text.iter().all(is_plain) && !flags.items().is_empty() => {
                let keeps_text =
                    flags.has("-U") || flags.items().iter().any(|item| item.role == Role::Unknown);
                if keeps_text { text } else { flags.canonical() }
            }
            _ => text,
        });
        fields.optional_bytes(flags).optional_bytes(self.tree.digest.as_ref().map(|digest| &digest[..]));
        fields.optional_bytes(self.working_dir.as_deref().map(paths::to_bytes));
        device
            .write(fields.list(&self.settings.values, |out, (name, value)| _ = out.bytes(name).bytes(value)));
        if let Some(build) = device.driver_build.filter(|_| has_driver_build) {
            fields.bytes("compiler").bytes(build);
        }
        fields.hash()
    }
}

/// The keys under which a bundle of version 1 may have this program. Only some drivers' builds were in those.
pub(crate) fn version_1_keys(
    recipe: &Recipe,
    device: &Identity,
    profile: &'static Profile,
) -> Option<Vec<Key>> {
    let mut inputs = Inputs::resolve_by(Rules::Version1, recipe, profile);
    inputs.uncacheable_reason().is_none().then_some(())?;
    let sent = inputs.past_own_cache(recipe);
    let recipe = sent.as_ref().unwrap_or(recipe);
    let keys_of =
        |inputs: &Inputs| [false, true].map(|has_build| inputs.version_1_key(recipe, device, has_build));
    let mut keys = keys_of(&inputs).to_vec();
    // Release 1.1.0 put the working directory in the key only for a plain `__FILE__`. A key without it is safe
    // where the driver keeps headers' paths relative.
    if !profile.makes_header_paths_absolute && inputs.working_dir.take().is_some() {
        keys.extend(keys_of(&inputs));
    }
    Some(keys)
}
