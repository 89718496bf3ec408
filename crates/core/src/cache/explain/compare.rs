//! What differs between two builds, and how to say it.

use super::describe::FOLDERS;
use crate::base::quoted;
use crate::format::history::{Input, PastBuild};
use crate::inputs::PartKind::{self, *};
use crate::model::{Cause, Miss};

/// Of one kind in a message.
const MOST_NAMED: usize = 3;

/// An input that one build lacks, or that both have with different hashes.
struct Difference<'a> {
    kind: u64,
    name: &'a str,
    then: Option<&'a Input>,
    now: Option<&'a Input>,
}

pub struct Differences<'a> {
    all: Vec<Difference<'a>>,
    has_same_key: bool,
}

impl<'a> Differences<'a> {
    /// `None` if they are different programs that only share a kernel's name.
    pub fn between(then: &'a PastBuild, now: &'a PastBuild) -> Option<Differences<'a>> {
        let (mut all, mut old, mut new) =
            (Vec::new(), then.inputs.iter().peekable(), now.inputs.iter().peekable());
        let place = |input: &'a Input| (input.kind, input.name.as_str());
        while let Some((kind, name)) =
            [old.peek(), new.peek()].into_iter().flatten().map(|input| place(input)).min()
        {
            let [then, now] =
                [&mut old, &mut new].map(|side| side.next_if(|input| place(input) == (kind, name)));
            if then.map(|input| input.hash) != now.map(|input| input.hash) {
                all.push(Difference { kind, name, then, now });
            }
        }
        let differences = Differences { all, has_same_key: then.key == now.key };
        let are_other_files = !then.name.is_empty() && !now.name.is_empty() && then.name != now.name;
        (!are_other_files || !differences.are_in_source()).then_some(differences)
    }

    fn of(&self, kinds: &'static [PartKind]) -> impl Iterator<Item = &Difference<'a>> {
        self.all.iter().filter(|one| kinds.iter().any(|kind| *kind as u64 == one.kind))
    }

    fn has(&self, kinds: &'static [PartKind]) -> bool {
        self.of(kinds).next().is_some()
    }

    fn device_field(&self, name: &str) -> Option<&Difference<'a>> {
        self.of(&[Device]).find(|one| one.name == name)
    }

    /// The input with no name is the flags as the key has them. Without it, a flag's spelling made no difference.
    fn are_in_flags(&self) -> bool {
        self.of(&[Flags]).any(|one| one.name.is_empty())
    }

    pub fn are_in_source(&self) -> bool {
        self.has(&[Source])
    }

    /// Devices and flags tell apart the variants that an application builds side by side, so they weigh the most.
    pub fn distance(&self) -> usize {
        let weights = [
            (self.device_field("device").is_some(), 60),
            (self.are_in_flags(), 20 + self.of(&[Flags]).count().min(20)),
            (self.has(&[Source, LinkedPart]), 8),
            (self.has(&[Header, HeaderInMemory]), 1 + self.of(&[Header, HeaderInMemory]).count().min(3)),
            (self.has(&[Setting]), 2),
            (self.device_field("driver version").is_some(), 1),
            (self.has(&[Device, DriverBuild, HeaderSearch, WorkingDir]), 1),
            (!self.has_same_key, 1),
        ];
        weights.iter().filter(|(differs, _)| *differs).map(|(_, weight)| weight).sum()
    }

    pub fn describe(&self) -> Miss {
        if self.has_same_key {
            return Miss::new(
                Cause::Removed,
                "it was built before, but its entry was removed or never written",
            );
        }
        let found = [
            (Cause::Source, self.in_source()),
            (Cause::Flags, self.in_flags()),
            (Cause::Header, self.in_headers()),
            (Cause::Variable, named("the driver's setting", self.of(&[Setting]))),
            self.in_device(),
        ];
        let found = Vec::from_iter(found.into_iter().filter_map(|(cause, text)| Some((cause, text?))));
        match found.first() {
            Some((cause, _)) => {
                Miss::new(*cause, Vec::from_iter(found.iter().map(|(_, text)| &text[..])).join("; "))
            }
            None => Miss::new(Cause::New, "it differs from a similar program in a way that was not noted"),
        }
    }

    fn in_source(&self) -> Option<String> {
        let changed = self.are_in_source().then(|| "the source changed".into());
        // A new driver or setting changes the key of every part.
        let linked = || named("the linked part", self.of(&[LinkedPart]));
        changed.or_else(|| linked().filter(|_| !self.has(&[Setting, Device, DriverBuild])))
    }

    fn in_flags(&self) -> Option<String> {
        self.are_in_flags().then_some(())?;
        // The folders' paths rarely count, so they are blamed last.
        let others = self.of(&[Flags]).filter(|one| !one.name.is_empty() && one.name != FOLDERS);
        named("the flag", others).or_else(|| match self.of(&[Flags]).any(|one| one.name == FOLDERS) {
            true => Some("the `-I` folders changed".into()),
            // The source and the headers decide how the folders count.
            false if self.has(&[Source, Header, HeaderInMemory]) => None,
            false => Some("the order or the spelling of the flags changed".into()),
        })
    }

    fn in_headers(&self) -> Option<String> {
        // A header that comes or goes is mostly the effect of another change.
        let headers = || self.of(&[Header, HeaderInMemory]);
        let edited = named("the header", headers().filter(|one| one.then.is_some() && one.now.is_some()));
        if edited.is_some() || self.are_in_source() || self.in_flags().is_some() {
            return edited;
        }
        named("the header", headers())
            .or_else(|| {
                self.has(&[HeaderSearch]).then(|| "an include finds its header in another place".into())
            })
            .or_else(|| {
                self.has(&[WorkingDir])
                    .then(|| "the working directory changed, and `__FILE__` shows it".into())
            })
    }

    fn in_device(&self) -> (Cause, Option<String>) {
        let from_to = |name: &str| {
            let field = self.device_field(name)?;
            let [then, now] = [field.then?, field.now?].map(|input| quoted(input.shown.as_bytes()));
            Some(format!("the {name} changed from {then} to {now}"))
        };
        let (device, version) =
            (from_to("platform").or_else(|| from_to("device")), from_to("driver version"));
        let is_hardware =
            self.of(&[Device]).any(|one| ["hardware", "vendor", "address bits"].contains(&one.name));
        let other = || self.of(&[Device]).next().map(|one| format!("the reported {} changed", one.name));
        let rebuilt = || {
            self.has(&[DriverBuild]).then(|| "the driver's files changed, though its version did not".into())
        };
        match (device, version) {
            (Some(device), Some(version)) => (Cause::Device, Some(format!("{device}; {version}"))),
            (Some(device), None) => (Cause::Device, Some(device)),
            (None, None) if is_hardware => (Cause::Device, other()),
            (None, version) => (Cause::Driver, version.or_else(other).or_else(rebuilt)),
        }
    }
}

/// Such as "the flag `-D A` changed, the flag `-w` was added".
fn named<'a>(noun: &str, differences: impl Iterator<Item = &'a Difference<'a>>) -> Option<String> {
    let describe = |one: &Difference| {
        let name = if one.name.is_empty() {
            "(one of too many to name)".into()
        } else {
            quoted(one.name.as_bytes())
        };
        let what = match (one.then, one.now) {
            (None, _) => "was added",
            (_, None) => "was removed",
            _ => "changed",
        };
        format!("{noun} {name} {what}")
    };
    let all = Vec::from_iter(differences);
    let mut texts = Vec::from_iter(all.iter().take(MOST_NAMED).map(|one| describe(one)));
    texts.extend((all.len() > MOST_NAMED).then(|| format!("and {} more", all.len() - MOST_NAMED)));
    (!all.is_empty()).then(|| texts.join(", "))
}
