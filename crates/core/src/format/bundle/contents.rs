//! A bundle while it is put together. Its bytes depend on what was added, never on the order.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::index::{FORMAT, HEADER_SIZE, SLOT_SIZE, Slot, program_key, tag};
use super::strip::Private;
use super::{PackedBinary, PackedProgram};
use crate::base::{Error, Result, quoted};
use crate::format::{Entry, Facts, Writer};
use crate::model::{Identity, Key};

#[derive(Default)]
pub struct Contents {
    /// By name and flags.
    programs: BTreeMap<(Vec<u8>, Vec<u8>), PackedProgram>,
    entries: BTreeMap<Key, Entry>,
}

impl Contents {
    pub fn programs(&self) -> impl Iterator<Item = &PackedProgram> {
        self.programs.values()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn entry(&self, key: &Key) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// Files it under `key`, or else its own. The build time is dropped, because it differs from run to run.
    pub fn add_entry(&mut self, entry: &Entry, key: Option<Key>) {
        let facts =
            Facts { key: key.unwrap_or(entry.facts.key), build_time: Duration::ZERO, ..entry.facts.clone() };
        let entry = entry.with_facts(facts);
        // Two entries with one key serve the same machines. The one with more machine code serves them better.
        let rank = |entry: &Entry| {
            (Reverse(entry.facts.launches.len() + entry.facts.carried_files().len()), entry.encoded().clone())
        };
        if self.entries.get(&entry.facts.key).is_none_or(|other| rank(&entry) < rank(other)) {
            self.entries.insert(entry.facts.key, entry);
        }
    }

    /// Adds the entry that was built for `device`, and makes it one of `program`'s binaries.
    pub fn add_binary(
        &mut self,
        program: &mut PackedProgram,
        device: &Identity,
        injected_flags: Vec<u8>,
        entry: &Entry,
    ) {
        // A program that the cache bypasses has a blank key. No request will find this one.
        let mut fields = Writer::default();
        device.write(
            fields
                .bytes("oclshim bundle binary 1")
                .bytes(program.digest)
                .bytes(&program.flags)
                .bytes(&injected_flags),
        );
        device.write_details(&mut fields);
        let key = if entry.facts.key == Key::default() { fields.hash() } else { entry.facts.key };
        self.add_entry(entry, Some(key));
        program.binaries.push(PackedBinary { device: device.clone(), injected_flags, key });
    }

    /// If the bundle has the program already, it keeps the binaries of both.
    pub fn add_program(&mut self, mut program: PackedProgram) -> Result<()> {
        let id = (program.name.clone(), program.flags.clone());
        if let Some(other) = self.programs.remove(&id) {
            if other.digest != program.digest {
                let name = quoted(&program.name);
                return Err(Error::argument(format!(
                    "two programs are named {name} and have the same flags, but not the same source"
                )));
            }
            program.absorb(other);
        }
        program.binaries.sort_by_key(|binary| binary.key);
        program.binaries.dedup();
        self.programs.insert(id, program);
        Ok(())
    }

    pub fn merge(&mut self, other: Contents) -> Result<()> {
        other.entries().for_each(|entry| self.add_entry(entry, None));
        other.programs.into_values().try_for_each(|program| self.add_program(program))
    }

    /// Leaves out the sources, the logs and the builder's paths. Fails if a binary or a flag holds any of them.
    pub fn strip_source(&mut self) -> Result<()> {
        let mut private = Private::of_this_process();
        for mut program in std::mem::take(&mut self.programs).into_values() {
            private.strip_program(&mut program);
            self.add_program(program)?;
        }
        self.entries.values_mut().for_each(|entry| *entry = private.strip_entry(entry));
        for program in self.programs() {
            private.check_paths(&format!("a flag of {}", quoted(&program.name)), &program.encode(0))?;
        }
        self.entries().try_for_each(|entry| private.check_binary(entry))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut by_name: BTreeMap<&[u8], Vec<&PackedProgram>> = BTreeMap::new();
        self.programs().for_each(|program| by_name.entry(&program.name).or_default().push(program));
        // Half empty, so that a search soon meets an empty slot.
        let table_slots = 2 * (self.programs.len() + by_name.len() + self.entries.len()) + 1;
        let (mut listed, mut table, mut parts) = (Vec::new(), vec![Slot::default(); table_slots], Vec::new());
        let start = HEADER_SIZE + (self.programs.len() + table_slots) as u64 * SLOT_SIZE;
        let mut add_part = |keys: &[Key], bytes: &[u8]| {
            let slot = Slot { tag: 0, offset: start + parts.len() as u64, size: bytes.len() as u64 };
            parts.extend(bytes);
            for tag in keys.iter().map(tag) {
                let mut free = ((tag % table_slots as u64) as usize..).map(|position| position % table_slots);
                let position =
                    free.find(|position| table[*position].size == 0).expect("the table is half empty");
                table[position] = Slot { tag, ..slot };
            }
            slot
        };
        for (name, programs) in by_name {
            // Programs that differ only in their `-I` folders are also filed as one, for a request with no flags.
            let (first, others) = (programs[0], &programs[1..]);
            let are_one = !others.is_empty() && others.iter().all(|other| other.is_like(first));
            if are_one {
                let mut one = first.clone();
                others.iter().for_each(|other| one.absorb((*other).clone()));
                add_part(&[program_key(name, None)], &one.encode(0));
            }
            for (index, program) in programs.iter().enumerate() {
                let keys = [program_key(name, Some(&program.flags)), program_key(name, None)];
                listed.push(add_part(
                    if index == 0 && !are_one { &keys } else { &keys[..1] },
                    &program.encode(programs.len() as u64 - 1),
                ));
            }
        }
        self.entries.iter().for_each(|(key, entry)| _ = add_part(&[*key], entry.encoded()));

        let mut header = FORMAT.writer();
        header.number(start + parts.len() as u64).number(listed.len() as u64).number(table_slots as u64);
        let slots = listed.iter().chain(&table).zip(0..).flat_map(|(slot, position)| slot.encode(position));
        header.finish().into_iter().chain(slots).chain(parts).collect()
    }
}
