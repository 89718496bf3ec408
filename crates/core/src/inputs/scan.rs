//! Finds every file that a text could include.
//!
//! It finds too much rather than too little. Where it cannot be sure even so, it notes why, and goes on.
//! Conditions are left to `conditions`, and names that macros make to `macros`.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memmem};
use once_cell::sync::Lazy;

use super::definitions::{Branch, Definitions};
use super::pasting::{PATH_MACROS, has_first_piece, has_paste, is_piece};
use super::tokens::is_word;
use crate::base::{Result, quoted};
use crate::model::{Bypass, Reason};

pub const MAX_LOOKUPS: usize = 200_000;

pub fn check_count(what: &str, count: usize, limit: usize) -> Result<(), Bypass> {
    if count <= limit {
        return Ok(());
    }
    Err(Bypass::new(Reason::IncludeLimit, format!("more than {limit} {what}")))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Include {
    pub name: Vec<u8>,
    /// `#include_next`, which may look past the first file of that name.
    pub next: bool,
    /// The position in [`Scan::branches`] of the branch that it stands in.
    pub branch: Option<usize>,
}

impl Include {
    /// For a name that may be looked for in any place.
    pub fn anywhere(name: &[u8]) -> Include {
        Include { name: name.into(), next: true, branch: None }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Scan {
    pub includes: Vec<Include>,
    /// Those whose `name` has yet to be expanded.
    pub computed: Vec<Include>,
    pub branches: Vec<Branch>,
    pub uses_file_macro: bool,
    pub has_paste: bool,
    /// It has a word that `##` could extend to a special name.
    pub has_first_piece: bool,
    /// The first reason why the text and its includes may not decide the code.
    pub uncacheable_reason: Option<Bypass>,
    /// The text may look for a file whose name is in neither list.
    pub hides_names: bool,
}

/// Every way to name a file or the time has one of these in it. Most kernels have none,
/// and a search for them all is several times faster than the lexer.
static NOTABLE: Lazy<Vec<memmem::Finder>> = Lazy::new(|| {
    let words = ["include", "import", "embed", "incbin", "dependency", "module", "__DATE__", "__TIME"];
    words.into_iter().chain(PATH_MACROS).map(memmem::Finder::new).collect()
});

fn is_notable(text: &[u8]) -> bool {
    NOTABLE.iter().any(|word| word.find(text).is_some())
}

pub fn scan(text: &[u8]) -> Scan {
    let mut found = Scan::default();
    for_each_reading(text, |text| {
        found.has_paste |= has_paste(text);
        found.has_first_piece |= has_first_piece(text);
        if is_notable(text) && !Lexer::new(text, &mut found, None).run() {
            found.includes.extend(likely_names(text).take(MAX_LOOKUPS));
        }
    });
    let last_needed = found.includes.iter().chain(&found.computed).filter_map(|include| include.branch).max();
    found.branches.truncate(last_needed.map_or(0, |last| last + 1));
    found
}

/// Every `#define` in the text. Few programs need them, so [`scan`] does not collect them.
pub(super) fn definitions(text: &[u8]) -> Definitions {
    let (mut definitions, mut found) = (Definitions::default(), Scan::default());
    for_each_reading(text, |text| {
        let is_sure = Lexer::new(text, &mut found, Some(&mut definitions)).run();
        definitions.are_incomplete |= !is_sure;
    });
    definitions.branches = found.branches;
    definitions
}

/// Compilers differ on whether trigraphs count, so the text is read both ways.
fn for_each_reading(text: &[u8], mut read: impl FnMut(&[u8])) {
    read(&splice(text));
    if let Some(translated) = replace_trigraphs(text) {
        read(&splice(&translated));
    }
}

/// For a text that the lexer may have misread: all that looks like a file's name on a notable line.
fn likely_names(text: &[u8]) -> impl Iterator<Item = Include> {
    let lines = text.split(|byte| b"\n\r".contains(byte)).filter(|line| is_notable(line));
    lines
        .flat_map(|line| {
            let words =
                line.split(|byte| b"\"'<>()\\; \t".contains(byte)).filter(|word| word.contains(&b'.'));
            words.chain(line.split(|byte| b"\"<>".contains(byte)).skip(1).step_by(2))
        })
        .filter(|name| !name.is_empty() && !name.contains(&0))
        .map(Include::anywhere)
}

fn replace_trigraphs(text: &[u8]) -> Option<Vec<u8>> {
    let (mut result, mut copied, mut from) = (Vec::new(), 0, 0);
    let finder = memmem::Finder::new(b"??");
    while let Some(at) = finder.find(&text[from..]).map(|offset| from + offset) {
        from = at + 1;
        if let Some(index) = text.get(at + 2).and_then(|third| memchr(*third, b"=/'()!<>-")) {
            result.extend(&text[copied..at]);
            result.push(b"#\\^[]|{}~"[index]);
            (copied, from) = (at + 3, at + 3);
        }
    }
    (copied > 0).then(|| [&result, &text[copied..]].concat())
}

/// Joins lines that end in a backslash. Like clang, allows blanks after it.
fn splice(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for at in memchr::memchr_iter(b'\\', text) {
        let end = at + 1 + text[at + 1..].iter().take_while(|byte| b" \t\x0b\x0c".contains(byte)).count();
        let newline = match text[end..] {
            [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => continue,
        };
        result.extend(&text[copied..at]);
        copied = end + newline;
    }
    if copied == 0 {
        return Cow::Borrowed(text);
    }
    result.extend(&text[copied..]);
    Cow::Owned(result)
}

fn uncertain(what: &str) -> Bypass {
    Bypass::new(Reason::UncertainSource, what)
}

struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    /// The name of this line's directive, if any.
    directive: &'a [u8],
    /// The last word on this line.
    previous: &'a [u8],
    /// The innermost branch that is open, and the one that this line stands in. They differ on an `#if` line.
    open_branch: Option<usize>,
    line_branch: Option<usize>,
    /// A compiler may nest the branches in another way.
    branches_are_unsure: bool,
    found: &'a mut Scan,
    definitions: Option<&'a mut Definitions>,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a [u8], found: &'a mut Scan, definitions: Option<&'a mut Definitions>) -> Lexer<'a> {
        Lexer {
            text,
            at: 0,
            directive: b"",
            previous: b"",
            open_branch: None,
            line_branch: None,
            branches_are_unsure: false,
            found,
            definitions,
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn line(&self) -> &'a [u8] {
        &self.rest()[..memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len())]
    }

    /// Gives whether it read the text as every compiler would.
    fn run(&mut self) -> bool {
        let (mut is_sure, first_branch) = (true, self.found.branches.len());
        while let Some(&byte) = self.rest().first() {
            let Err(why) = self.step(byte) else { continue };
            if why.reason != Reason::TimeMacro {
                is_sure = false;
                self.at += self.line().len();
            }
            self.found.uncacheable_reason.get_or_insert(why);
        }
        if !is_sure || self.branches_are_unsure || self.open_branch.is_some() {
            self.found.branches[first_branch..].iter_mut().for_each(|branch| branch.condition.clear());
        }
        is_sure
    }

    #[inline]
    fn step(&mut self, byte: u8) -> Result<(), Bypass> {
        match (byte, self.rest().get(1)) {
            (b'\n' | b'\r', _) => {
                (self.directive, self.previous, self.line_branch) = (b"", b"", self.open_branch);
                self.at += 1;
            }
            (b'/', Some(b'/')) => self.at += self.line().len(),
            (b'/', Some(b'*')) => self.skip_block_comment()?,
            (b'"' | b'\'', _) => self.skip_literal(byte)?,
            // A directive must start its line. Taking any `#` for one spares us
            // knowing everything that a compiler may count as blank.
            (b'#', _) | (b'%', Some(b':')) => {
                let hash = self.at;
                self.at += if byte == b'#' { 1 } else { 2 };
                self.previous = self.read_directive(hash)?;
            }
            _ if is_word(byte) => {
                let word = self.word();
                let previous = std::mem::replace(&mut self.previous, word);
                self.check_word(word, previous)?;
            }
            _ => self.at += 1,
        }
        Ok(())
    }

    /// The rest of this directive, with a tab for each comment. The lexer stays where it is.
    fn peek_directive(&mut self) -> Result<Vec<u8>, Bypass> {
        let (start, mut text) = (self.at, Vec::new());
        loop {
            let from = self.at;
            match self.rest() {
                [] | [b'\n' | b'\r', ..] | [b'/', b'/', ..] => break,
                [b'/', b'*', ..] => {
                    self.skip_block_comment()?;
                    text.push(b'\t');
                    continue;
                }
                [quote @ (b'"' | b'\''), ..] => self.skip_literal(*quote)?,
                _ => self.at += 1,
            }
            text.extend(&self.text[from..self.at]);
        }
        self.at = start;
        Ok(text)
    }

    fn word(&mut self) -> &'a [u8] {
        let word = &self.rest()[..self.rest().iter().take_while(|byte| is_word(**byte)).count()];
        self.at += word.len();
        word
    }

    fn skip_block_comment(&mut self) -> Result<(), Bypass> {
        let length = memmem::find(&self.rest()[2..], b"*/").map_or(self.rest().len(), |end| end + 4);
        // These read the rest of their line as plain text, unless they are skipped.
        let is_prose = matches!(self.directive, b"error" | b"warning" | b"pragma");
        if is_prose && memchr2(b'\n', b'\r', &self.rest()[..length]).is_some() {
            return Err(uncertain("a comment starts inside #error, #warning or #pragma"));
        }
        self.at += length;
        Ok(())
    }

    /// Skips spaces, comments, NULs, and Unicode's spaces along with all else outside ASCII.
    fn skip_blanks(&mut self) -> Result<(), Bypass> {
        loop {
            match self.rest() {
                [b' ' | b'\t' | 0x0b | 0x0c | 0 | 0x80.., ..] => self.at += 1,
                [b'/', b'*', ..] => self.skip_block_comment()?,
                _ => return Ok(()),
            }
        }
    }

    /// As [`Lexer::skip_blanks`], where a word that starts outside ASCII may follow.
    fn skip_spaces(&mut self) -> Result<(), Bypass> {
        let start = self.at;
        self.skip_blanks()?;
        self.at -= self.text[start..self.at].iter().rev().take_while(|byte| !byte.is_ascii()).count();
        Ok(())
    }

    /// An unclosed literal ends with its line, as in the prose of an `#if 0`.
    fn skip_literal(&mut self, quote: u8) -> Result<(), Bypass> {
        let start = self.at;
        self.at += 1;
        loop {
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => break,
                [b'\\', next, ..] if !b"\n\r".contains(next) => self.at += 2,
                [byte, ..] => {
                    self.at += 1;
                    if *byte == quote {
                        break;
                    }
                }
            }
        }
        let literal = &self.text[start..self.at];
        let has = |part: &[u8]| literal.windows(part.len()).any(|window| window == part);
        if has(b".incbin") || has(b".include") {
            return Err(uncertain("assembly may read a file"));
        }
        if has(b"GCC dependency") || has(b"clang dependency") {
            return Err(uncertain("a pragma names a file"));
        }
        Ok(())
    }

    /// Follows a directive that opens or closes a branch. The lexer is just after its name.
    fn read_conditional(&mut self, hash: usize, name: &[u8]) -> Result<(), Bypass> {
        // Unlike an include, this must not be taken for a directive unless it surely is one.
        let before = self.text[..hash].strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&self.text[..hash]);
        let starts_line =
            before.iter().rfind(|byte| !b" \t".contains(byte)).is_none_or(|byte| b"\n\r".contains(byte));
        let name_ends = self.rest().first().is_none_or(|byte| b" \t\n\r(!/".contains(byte));
        let open = self.open_branch.map(|index| (index, self.found.branches[index].parent));
        // Older compilers do not know `#elifdef`.
        self.branches_are_unsure |= !starts_line
            || !name_ends
            || !self.text[hash..self.at].iter().all(|byte| matches!(byte, b'\t' | b' '..=b'~'))
            || matches!(name, b"elifdef" | b"elifndef")
            || (open.is_none() && !name.starts_with(b"if"));
        let (previous, parent) = match open {
            Some((index, parent)) if !name.starts_with(b"if") => (Some(index), parent),
            _ => (None, self.open_branch),
        };
        (self.open_branch, self.line_branch) = (parent, parent);
        let condition = match name {
            b"endif" => return Ok(()),
            b"else" => b"1".into(),
            b"ifdef" => [b"defined ", &self.peek_directive()?[..]].concat(),
            b"ifndef" => [b"!defined ", &self.peek_directive()?[..]].concat(),
            _ => self.peek_directive()?,
        };
        // A compiler ignores whatever follows the name in `#ifdef`.
        let is_one_word = |rest: &[u8]| rest.trim_ascii().iter().all(|byte| is_word(*byte));
        let is_understood =
            !matches!(name, b"ifdef" | b"ifndef") || is_one_word(&condition["defined ".len()..]);
        self.open_branch = Some(self.found.branches.len());
        self.found.branches.push(Branch {
            parent,
            previous,
            condition: if is_understood { condition } else { Vec::new() },
        });
        Ok(())
    }

    /// Reads what follows the `#` at `hash`, and gives its name.
    fn read_directive(&mut self, hash: usize) -> Result<&'a [u8], Bypass> {
        self.skip_blanks()?;
        if self.rest().starts_with(b"\\u") || self.rest().starts_with(b"\\U") {
            return Err(uncertain("a universal character name follows #"));
        }
        // Inside a macro, `#` and `##` are operators, and what follows is an ordinary word.
        if !self.directive.is_empty() {
            return Ok(b"");
        }
        let start = self.at;
        let name = self.word();
        self.directive = name;
        if matches!(
            name,
            b"if" | b"ifdef" | b"ifndef" | b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif"
        ) {
            self.read_conditional(hash, name)?;
        }
        match name {
            b"include" | b"import" | b"include_next" | b"__include_macros" => {
                self.header_name(name == b"include_next", false)?
            }
            b"define" | b"undef" if self.definitions.is_some() => {
                self.skip_spaces()?;
                let text = self.peek_directive()?;
                self.definitions
                    .iter_mut()
                    .for_each(|all| all.add(&text, name == b"define", self.line_branch));
            }
            b"embed" => return Err(uncertain("#embed")),
            b"define" | b"error" | b"warning" | b"pragma" | b"ifdef" | b"ifndef" | b"elifdef"
            | b"elifndef" => {}
            _ => self.at = start,
        }
        Ok(name)
    }

    fn computed_name(&mut self, next: bool, is_in_parentheses: bool) -> Result<(), Bypass> {
        let mut name = self.peek_directive()?;
        // After a macro that gives nothing, clang still reads `<...>` as it stands.
        let angled = memchr(b'<', &name).map_or(&[][..], |at| &name[at..]);
        let is_open = !angled.is_empty() && !angled.contains(&b'>');
        let inside = &angled[..memchr(b'>', angled).unwrap_or(0)];
        if (is_open && !is_in_parentheses) || inside.iter().any(|byte| *byte <= b' ') {
            self.found.hides_names = true;
            return Err(Bypass::new(Reason::MacroInclude, quoted(&name)));
        }
        if is_in_parentheses {
            let (mut depth, mut in_string) = (1, false);
            let closes = |byte: &u8| {
                in_string ^= *byte == b'"';
                depth += i32::from(!in_string) * (i32::from(*byte == b'(') - i32::from(*byte == b')'));
                depth == 0
            };
            name.truncate(name.iter().position(closes).unwrap_or(name.len()));
        }
        self.found.computed.push(Include { name, next, branch: self.line_branch });
        check_count("places to look", self.found.computed.len(), MAX_LOOKUPS)
    }

    fn header_name(&mut self, next: bool, is_in_parentheses: bool) -> Result<(), Bypass> {
        let start = self.at;
        self.skip_blanks()?;
        let line = self.rest();
        let close = match line.first() {
            Some(b'"') => b'"',
            Some(b'<') => b'>',
            _ => {
                self.at = start;
                return self.computed_name(next, is_in_parentheses);
            }
        };
        let length = memchr3(close, b'\n', b'\r', &line[1..]).filter(|length| line[length + 1] == close);
        let length = length.ok_or_else(|| uncertain("an included name is not closed"))?;
        let name = &line[1..=length];
        // Where the directive is skipped, these are read as comments, quotes and escapes.
        let has = |part: &[u8]| memmem::find(name, part).is_some();
        if name.ends_with(b"\\")
            || has(b"\0")
            || (close == b'>' && (has(b"/*") || has(b"//") || has(b"'") || has(b"\"")))
        {
            return Err(uncertain("an included name holds a comment, a quote or an escape"));
        }
        self.found.includes.push(Include { name: name.to_vec(), next, branch: self.line_branch });
        self.at += length + 2;
        check_count("places to look", self.found.includes.len(), MAX_LOOKUPS)
    }

    fn check_word(&mut self, word: &[u8], previous: &[u8]) -> Result<(), Bypass> {
        let (following, directive) = (self.rest().first(), self.directive);
        if let Some(definitions) =
            self.definitions.as_mut().filter(|all| is_piece(word) && !all.pieces.contains(word))
        {
            definitions.pieces.insert(word.into());
        }
        match word {
            b"__DATE__" | b"__TIME__" | b"__TIMESTAMP__" => {
                return Err(Bypass::new(Reason::TimeMacro, quoted(word)));
            }
            _ if PATH_MACROS.iter().any(|name| name.as_bytes() == word) => self.found.uses_file_macro = true,
            b"__has_include" | b"__has_include_next" | b"__has_embed" => {
                let take_a_name = [&b"ifdef"[..], b"ifndef", b"elifdef", b"elifndef", b"define", b"undef"];
                let follows_directive = std::ptr::eq(previous, directive);
                if previous == b"defined" || (follows_directive && take_a_name.contains(&directive)) {
                    return Ok(());
                }
                self.skip_blanks()?;
                // In a macro it would look beside whichever file uses the macro.
                if word == b"__has_embed" || directive == b"define" || !self.rest().starts_with(b"(") {
                    self.found.hides_names = true;
                    return Err(uncertain("__has_include is used through a macro"));
                }
                self.at += 1;
                self.header_name(word == b"__has_include_next", true)?;
            }
            b"dependency" | b"include_alias" | b"module" if directive == b"pragma" => {
                return Err(uncertain("a pragma names a file"));
            }
            b"R" | b"LR" | b"uR" | b"UR" | b"u8R" if following == Some(&b'"') => {
                return Err(uncertain("a raw string"));
            }
            // In C++ this quote separates digits; in C it opens a literal.
            [b'0'..=b'9', ..] if following == Some(&b'\'') => {
                let line = self.line();
                if memmem::find(line, b"/*").is_some() || memmem::find(line, b"__").is_some() {
                    return Err(uncertain("a quote follows a number"));
                }
                self.at += line.len();
            }
            _ => {}
        }
        Ok(())
    }
}
