//! Finds every name that `#include MACRO` could give.
//!
//! No condition is evaluated, so at the directive each macro may have any of the definitions that
//! stand anywhere in the program, or none. The line is expanded once for each such combination.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::definitions::Definitions;
use super::scan;
use super::tokens::{Kind, Token, tokenize, trimmed};
use crate::base::sort::inserted;
use crate::driver::{CAUTIOUS, Predefined, Profile};

/// For one directive.
const MAX_COMBINATIONS: usize = 4096;
/// For all the directives of a program, in bytes of tokens.
const MAX_WORK: usize = 16 << 20;
/// Of calls within arguments.
const MAX_NESTING: usize = 64;

/// The names that a text's own macros can give its includes, if they are known. It reads no file.
pub fn computed_names(text: &[u8]) -> Option<BTreeSet<Vec<u8>>> {
    let (flags, own, mut work) = (Definitions::default(), scan::definitions(text), 0);
    let texts = [&own];
    let mut expander = Expander::new(&flags, &texts, &CAUTIOUS, &mut work);
    scan::scan(text)
        .computed
        .iter()
        .try_fold(BTreeSet::new(), |all, line| Some(&all | &expander.names(&line.name)?))
}

struct Macro {
    /// `None` if it takes no parentheses.
    parameters: Option<Vec<Vec<u8>>>,
    is_variadic: bool,
    body: Vec<Token>,
}

impl Macro {
    fn parse(after_name: &[u8]) -> Option<Macro> {
        // Such as `-DNAME=\"v.h\"`, to a driver that leaves the backslashes in. A paste could make a letter of one.
        let may_paste = after_name.iter().any(|byte| b"#%".contains(byte));
        if !may_paste && starts_with_no_name(after_name) {
            let body = vec![Token { kind: Kind::NoName, text: Vec::new() }];
            return Some(Macro { parameters: None, is_variadic: false, body });
        }
        let tokens =
            tokenize(after_name).filter(|tokens| !tokens.iter().any(|token| token.is("__VA_OPT__")))?;
        if !after_name.starts_with(b"(") {
            return Some(Macro { parameters: None, is_variadic: false, body: trimmed(&tokens).into() });
        }
        let close = tokens.iter().position(|token| token.is(")"))?;
        let list = trimmed(&tokens[1..close]);
        let parameters = list.split(|token| token.is(",")).filter(|_| !list.is_empty()).map(|parameter| {
            let name = trimmed(parameter).first()?;
            Some(if name.is("...") { b"__VA_ARGS__".to_vec() } else { name.text.clone() })
        });
        Some(Macro {
            parameters: Some(parameters.collect::<Option<_>>()?),
            is_variadic: list.last().is_some_and(|token| token.is("...")),
            body: trimmed(&tokens[close + 1..]).into(),
        })
    }

    fn parameter(&self, token: &Token) -> Option<usize> {
        self.parameters.as_ref()?.iter().position(|name| *name == token.text)
    }
}

/// Whether a body starts with an apostrophe, or with a backslash that spells no letter.
fn starts_with_no_name(after_name: &[u8]) -> bool {
    match after_name.strip_prefix(b" ").unwrap_or_default().trim_ascii_start() {
        [b'\\', b'u' | b'U' | b'N', next, ..] => !next.is_ascii_hexdigit() && *next != b'{',
        rest => matches!(rest, [b'\\' | b'\'', ..]),
    }
}

/// Counts through all combinations of choices, where each choice may depend on those before it.
#[derive(Default)]
struct Choices {
    /// What was taken, and out of how many.
    made: Vec<(usize, usize)>,
    replayed: usize,
}

impl Choices {
    fn choose(&mut self, count: usize) -> usize {
        if self.replayed == self.made.len() {
            self.made.push((0, count));
        }
        self.replayed += 1;
        self.made[self.replayed - 1].0
    }

    /// False once every combination has been tried.
    fn advance(&mut self) -> bool {
        self.replayed = 0;
        while let Some((taken, count)) = self.made.pop() {
            if taken + 1 < count {
                self.made.push((taken + 1, count));
                return true;
            }
        }
        false
    }
}

/// In its methods, `None` means that the result cannot be known for sure.
pub struct Expander<'a> {
    flags: &'a Definitions,
    texts: &'a [&'a Definitions],
    profile: &'a Profile,
    /// Each name's definitions, once it has been met.
    known: HashMap<Vec<u8>, Vec<Rc<Macro>>>,
    choices: Choices,
    /// A name has one meaning throughout a directive.
    chosen: HashMap<Vec<u8>, Option<Rc<Macro>>>,
    /// The macros that are being expanded.
    active: Vec<Vec<u8>>,
    work: &'a mut usize,
}

impl<'a> Expander<'a> {
    pub fn new(
        flags: &'a Definitions,
        texts: &'a [&'a Definitions],
        profile: &'a Profile,
        work: &'a mut usize,
    ) -> Expander<'a> {
        let (known, choices, chosen, active) = Default::default();
        Expander { flags, texts, profile, known, choices, chosen, active, work }
    }

    /// A combination that gives no name fails the build, if it is reached, and so needs no file.
    pub fn names(&mut self, line: &[u8]) -> Option<BTreeSet<Vec<u8>>> {
        if self.texts.iter().chain([&self.flags]).any(|definitions| definitions.are_incomplete) {
            return None;
        }
        let (tokens, mut names) = (tokenize(line)?, BTreeSet::new());
        self.choices = Choices::default();
        for _ in 0..MAX_COMBINATIONS {
            self.chosen.clear();
            self.active.clear();
            let line = self.join_angled(&tokens)?;
            let expanded = self.expand(&line, 0)?;
            match trimmed(&expanded) {
                [Token { kind: Kind::String, text }, ..] => {
                    _ = names.insert(text[1..text.len() - 1].to_vec())
                }
                [open, rest @ ..] if open.is("<") => {
                    // The first `>` may be part of another token, such as `->`.
                    let mut ends = (0..rest.len()).filter(|at| rest[*at].is(">")).peekable();
                    ends.peek()?;
                    for end in ends {
                        names.insert(self.spell(&rest[..end], false)?);
                    }
                }
                _ => {}
            }
            if !self.choices.advance() {
                names.retain(|name| !name.is_empty());
                return names.iter().all(|name| !name.contains(&0)).then_some(names);
            }
        }
        None
    }

    /// Until it has the name, clang reads a `<...>` in the directive itself as one token, even in an argument.
    fn join_angled(&mut self, mut tokens: &[Token]) -> Option<Vec<Token>> {
        let mut joined = Vec::new();
        while let [first, rest @ ..] = tokens {
            let end = first.is("<").then(|| tokens.iter().position(|token| token.is(">"))).flatten();
            if let Some(end) = end.filter(|_| self.choices.choose(2) == 0) {
                joined.push(Token { kind: Kind::String, text: self.spell(&tokens[..=end], false)? });
                tokens = &tokens[end + 1..];
            } else {
                joined.push(first.clone());
                tokens = rest;
            }
        }
        Some(joined)
    }

    fn spend(&mut self, tokens: &[Token]) -> Option<()> {
        *self.work += tokens.iter().map(|token| size_of::<Token>() + token.text.len()).sum::<usize>();
        (*self.work <= MAX_WORK).then_some(())
    }

    fn definitions(&self, name: &[u8]) -> Option<Vec<Rc<Macro>>> {
        let mut all: BTreeSet<&[u8]> = inserted(self.texts.iter().flat_map(|text| text.of(name)));
        // A driver has no reason to define a helper, or a file's name, under the name that the program uses.
        let is_own = |rest: &&[u8]| rest.starts_with(b"(") || matches!(rest.trim_ascii(), [b'"' | b'<', ..]);
        let of_driver = match self.profile.predefined(name) {
            Predefined::Perhaps(rest) => Some(rest),
            Predefined::No => None,
            _ if self.flags.of(name).next().is_some() || all.iter().any(is_own) => None,
            _ => return None,
        };
        all.extend(self.flags.of(name).chain(of_driver.as_deref()));
        all.into_iter().map(|rest| Macro::parse(rest).map(Rc::new)).collect()
    }

    fn meaning(&mut self, name: &[u8]) -> Option<Option<Rc<Macro>>> {
        if !self.chosen.contains_key(name) {
            if !self.known.contains_key(name) {
                self.known.insert(name.into(), self.definitions(name)?);
            }
            let all = &self.known[name];
            self.chosen.insert(name.into(), all.get(self.choices.choose(all.len() + 1)).cloned());
        }
        self.chosen.get(name).cloned()
    }

    fn expand(&mut self, tokens: &[Token], nesting: usize) -> Option<Vec<Token>> {
        self.spend(tokens).filter(|()| nesting < MAX_NESTING)?;
        // The next token is the last.
        let mut input: Vec<Token> = tokens.iter().rev().cloned().collect();
        let mut output = Vec::new();
        while let Some(mut token) = input.pop() {
            if token.kind == Kind::End {
                self.active.pop();
                continue;
            }
            // Anywhere but at the very start, it may become part of a name.
            if token.kind == Kind::NoName {
                return (nesting == 0 && trimmed(&output).is_empty()).then(Vec::new);
            }
            if token.kind == Kind::Word && self.active.contains(&token.text) {
                token.kind = Kind::Unexpandable;
            }
            let meaning = if token.kind == Kind::Word { self.meaning(&token.text)? } else { None };
            let mut following =
                input.iter().rev().filter(|next| !matches!(next.kind, Kind::Space | Kind::End));
            let applies = |found: &Rc<Macro>| {
                found.parameters.is_none() || following.next().is_some_and(|next| next.is("("))
            };
            let Some(found) = meaning.filter(applies) else {
                output.push(token);
                continue;
            };
            let arguments = self.take_arguments(&found, &mut input)?;
            let body = self.substitute(&found, &arguments, nesting)?;
            self.active.push(token.text);
            input.push(Token::END);
            input.extend(body.into_iter().rev());
            (self.active.len() < MAX_NESTING).then_some(())?;
        }
        Some(output)
    }

    fn take_arguments(&mut self, of: &Macro, input: &mut Vec<Token>) -> Option<Vec<Vec<Token>>> {
        let Some(count) = of.parameters.as_ref().map(Vec::len) else { return Some(Vec::new()) };
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = input.pop()?;
            let takes_commas = of.is_variadic && arguments.len() + 1 == count;
            match (&token.text[..], depth) {
                _ if token.kind == Kind::End => _ = self.active.pop(),
                (b"(", 0) => depth = 1,
                (_, 0) => {}
                (b")", 1) => break,
                (b",", 1) if !takes_commas => arguments.push(std::mem::take(&mut current)),
                (text, _) => {
                    depth += i32::from(text == b"(") - i32::from(text == b")");
                    current.push(token);
                }
            }
        }
        arguments.extend((count > 0 || !trimmed(&current).is_empty()).then_some(current));
        arguments.extend((of.is_variadic && arguments.len() + 1 == count).then(Vec::new));
        (arguments.len() == count).then_some(arguments)
    }

    fn substitute(&mut self, of: &Macro, arguments: &[Vec<Token>], nesting: usize) -> Option<Vec<Token>> {
        let is_paste = |token: &Token| token.is("##") || token.is("%:%:");
        self.spend(&of.body)?;
        let (mut output, mut rest) = (Vec::<Token>::new(), &of.body[..]);
        // After `##`: whether its left side was empty.
        let (mut pasting, mut was_empty) = (None, false);
        while let [token, after @ ..] = rest {
            rest = after;
            let is_pasted = pasting.is_some() || trimmed(rest).first().is_some_and(is_paste);
            if is_paste(token) {
                pasting = Some(was_empty);
                continue;
            } else if token.is_space() {
                output.extend((!is_pasted).then_some(Token::SPACE));
                continue;
            }
            let mut piece = match of.parameter(token) {
                // GNU's `, ## __VA_ARGS__` is no paste.
                Some(_) if pasting.is_some() && output.last().is_some_and(|last| last.is(",")) => {
                    return None;
                }
                Some(index) if is_pasted => trimmed(&arguments[index]).into(),
                Some(index) => self.expand(&arguments[index], nesting + 1)?,
                None if of.parameters.is_some() && (token.is("#") || token.is("%:")) => {
                    let (parameter, after) = trimmed(rest).split_first()?;
                    rest = after;
                    let inside = self.spell(trimmed(&arguments[of.parameter(parameter)?]), true)?;
                    vec![Token { kind: Kind::String, text: [b"\"", &inside[..], b"\""].concat() }]
                }
                None => vec![token.clone()],
            };
            self.spend(&piece)?;
            was_empty = piece.is_empty() && pasting != Some(false);
            match pasting.take() {
                Some(false) if !piece.is_empty() => {
                    let joined = [output.pop()?.text, piece.remove(0).text].concat();
                    output.extend(tokenize(&joined)?);
                }
                // An empty side may leave a space behind.
                Some(true) => output.push(Token::SPACE),
                Some(false) if !trimmed(rest).first().is_some_and(is_paste) => piece.push(Token::SPACE),
                _ => {}
            }
            output.extend(piece);
        }
        Some(output)
    }

    fn spell(&mut self, tokens: &[Token], escapes: bool) -> Option<Vec<u8>> {
        self.spend(tokens)?;
        let mut text = Vec::new();
        for run in tokens.chunk_by(|one, next| one.is_space() && next.is_space()) {
            if run[0].is_space() && self.choices.choose(2) == 1 {
                text.push(b' ');
            }
            for &byte in &run[0].text {
                text.extend((escapes && b"\"\\".contains(&byte)).then_some(b'\\'));
                text.push(byte);
            }
        }
        Some(text)
    }
}
