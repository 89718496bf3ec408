//! Reports go to standard output, as JSON or as an outline of the same values. All else goes to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use indicatif::HumanBytes;
use oclshim_core::base::{Error, Result, one_line};
use oclshim_core::os::signals;
use serde_json::Value;

pub fn text(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8_lossy(bytes.as_ref()).into_owned()
}

pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        _ if noun.ends_with('s') => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

/// Prints one message of oclshim's own to standard error.
pub fn say(message: impl Display) {
    relay(format!("oclshim: {}\n", one_line(&message.to_string())));
}

/// With standard error closed, there is nowhere left to complain.
pub fn relay(lines: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(lines.as_ref());
}

pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    io::stdout().write_all(bytes.as_ref()).map_err(|cause| match cause.kind() {
        ErrorKind::BrokenPipe => signals::die_of_broken_pipe(),
        _ => Error::io("write to", Path::new("standard output"), cause),
    })
}

pub fn report(value: &Value, json: bool) -> Result<()> {
    report_as(value, json, || outline(value).join("\n") + "\n")
}

/// For a report that has a better form for people than an outline.
pub fn report_as(value: &Value, json: bool, plain: impl FnOnce() -> String) -> Result<()> {
    print(if json { format!("{value:#}\n") } else { plain() })
}

/// Leaves out what is null or empty, and shows `*_bytes` in larger units.
fn outline(value: &Value) -> Vec<String> {
    let indented = |first: &'static str, lines: Vec<String>| {
        lines
            .into_iter()
            .enumerate()
            .map(move |(index, line)| format!("{}{line}", if index == 0 { first } else { "  " }))
    };
    let field = |(name, value): (&String, &Value)| {
        let (name, lines) = match name.strip_suffix("_bytes").zip(value.as_u64()) {
            Some((name, size)) => (name, vec![HumanBytes(size).to_string()]),
            None => (&name[..], outline(value)),
        };
        let name = name.replace('_', " ");
        match &lines[..] {
            [] => Vec::new(),
            [line] if !value.is_array() && !value.is_object() => vec![format!("{name}: {line}")],
            _ => [format!("{name}:")].into_iter().chain(indented("  ", lines)).collect(),
        }
    };
    match value {
        Value::Null => Vec::new(),
        Value::Bool(is_so) => vec![if *is_so { "yes" } else { "no" }.into()],
        Value::Number(number) => vec![number.to_string()],
        Value::String(text) => text.trim().lines().map(one_line).collect(),
        Value::Array(items) => items.iter().flat_map(|item| indented("- ", outline(item))).collect(),
        Value::Object(fields) => fields.iter().flat_map(field).collect(),
    }
}
