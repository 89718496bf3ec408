//! Finds the branches of `#if` that the compiler cannot take, so that their headers stay out of keys and bundles.
//!
//! The order of lines is ignored. A macro's state is known only if no line that may be reached changes it.

use std::collections::HashSet;

use super::definitions::{Branch, Definitions};
use super::tokens::{Kind, Token, tokenize};
use crate::driver::{Predefined, Profile};
use crate::model::{Flags, Role};

/// Of parentheses in a condition, and of macros that are defined only if another one is.
const MAX_DEPTH: usize = 32;

enum State<'a> {
    Undefined,
    /// With its value, unless that is a number that only the driver knows.
    Defined(Option<&'a [u8]>),
    Unknown,
}

/// What is known of a program's macros. It starts with the flags, and knows less as it is shown more texts.
pub struct KnownMacros<'a> {
    flags: &'a Flags,
    /// These may or may not reach the preprocessor.
    injected_flags: &'a [u8],
    profile: &'a Profile,
    changed: HashSet<Vec<u8>>,
    /// The driver, or a header of the driver's, may define any name.
    pub any_may_be_defined: bool,
    /// Every branch may be taken.
    pub knows_nothing: bool,
}

impl<'a> KnownMacros<'a> {
    pub fn new(flags: &'a Flags, injected_flags: &'a [u8], profile: &'a Profile) -> KnownMacros<'a> {
        // Options such as `-O2` define only reserved names, but these may choose another language.
        let knows_nothing =
            flags.kept_whole() || flags.mentions("++") || flags.has("-x") || flags.mentions("/*");
        let any_may_be_defined = profile.may_predefine_any_macro;
        KnownMacros {
            flags,
            injected_flags,
            profile,
            changed: HashSet::new(),
            any_may_be_defined,
            knows_nothing,
        }
    }

    /// Forgets each macro that one of these texts may define or undefine.
    pub fn learn(&mut self, texts: &[&Definitions]) {
        self.knows_nothing |= texts.iter().any(|text| text.are_incomplete);
        for _ in 0..MAX_DEPTH {
            let count = self.changed.len();
            for text in texts {
                let taken = self.may_be_taken(&text.branches);
                let reached =
                    text.changes.iter().filter(|(_, branch)| branch.is_none_or(|index| taken[index]));
                self.changed.extend(reached.map(|(name, _)| name.clone()));
            }
            if self.changed.len() == count {
                return;
            }
        }
        self.knows_nothing = true;
    }

    /// One answer for each branch.
    pub fn may_be_taken(&self, branches: &[Branch]) -> Vec<bool> {
        // For each branch, also whether the `#elif` or `#else` after it may be reached.
        let (mut taken, mut passed) = (Vec::<bool>::new(), Vec::<bool>::new());
        for Branch { parent, previous, condition } in branches {
            let is_reached = previous.map_or(parent.is_none_or(|index| taken[index]), |index| passed[index]);
            let value = (is_reached && !self.knows_nothing).then(|| self.evaluate(condition)).flatten();
            taken.push(is_reached && value != Some(0));
            passed.push(is_reached && value.is_none_or(|value| value == 0));
        }
        taken
    }

    fn state(&self, name: &[u8]) -> State<'a> {
        let mentions = |text: &[u8]| {
            let unquoted: Vec<u8> = text.iter().copied().filter(|byte| !b"\"'\\".contains(byte)).collect();
            memchr::memmem::find(&unquoted, name).is_some()
        };
        if self.changed.contains(name) || mentions(self.injected_flags) {
            return State::Unknown;
        }
        let mut in_flags = None;
        for item in self.flags.items().iter().filter(|item| mentions(&item.written)) {
            match (&item.role, item.plain_value()) {
                (Role::Macro(own), Some(value))
                    if own == name && in_flags.is_none_or(|earlier| earlier == value) =>
                {
                    in_flags = Some(value)
                }
                (Role::Macro(own), Some(_)) if own != name => {}
                (Role::IncludeDir(_) | Role::Standard, _) if self.flags.are_plain() => {}
                _ => return State::Unknown,
            }
        }
        match (self.profile.predefined(name), in_flags) {
            (Predefined::No | Predefined::Never, Some(value)) => State::Defined(Some(value)),
            (Predefined::Number, None) => State::Defined(None),
            (Predefined::Never, None) => State::Undefined,
            (Predefined::No, None) if !self.any_may_be_defined => State::Undefined,
            _ => State::Unknown,
        }
    }

    /// `None` if the value is not known.
    fn evaluate(&self, condition: &[u8]) -> Value {
        let tokens: Vec<Token> = tokenize(condition)?.into_iter().filter(|token| !token.is_space()).collect();
        let mut parser = Parser { macros: self, rest: &tokens, depth: 0 };
        parser.expression(0).filter(|_| parser.rest.is_empty())?
    }
}

/// `None` is a number that is not known.
type Value = Option<u32>;

/// From the loosest to the tightest. Arithmetic is left out, so no value is negative.
const OPERATORS: [&[&str]; 4] = [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"]];

/// Its methods fail on all that they do not understand. That includes a macro of unknown text, which could
/// hold operators.
struct Parser<'a> {
    macros: &'a KnownMacros<'a>,
    rest: &'a [Token],
    depth: usize,
}

impl Parser<'_> {
    /// Each character of an operator is a token of its own.
    fn take(&mut self, operator: &str) -> bool {
        let Some((start, rest)) = self.rest.split_at_checked(operator.len()) else { return false };
        let is_next = start.iter().zip(operator.bytes()).all(|(token, byte)| token.text == [byte]);
        self.rest = if is_next { rest } else { self.rest };
        is_next
    }

    fn expression(&mut self, level: usize) -> Option<Value> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            let right = self.expression(level + 1)?;
            let either_is = |truth: bool| [left, right].iter().flatten().any(|value| (*value != 0) == truth);
            let compare = |(left, right): (u32, u32)| match *operator {
                "||" => false,
                "&&" => true,
                "==" => left == right,
                "!=" => left != right,
                "<=" => left <= right,
                ">=" => left >= right,
                "<" => left < right,
                _ => left > right,
            };
            left = match *operator {
                "||" if either_is(true) => Some(1),
                "&&" if either_is(false) => Some(0),
                _ => left.zip(right).map(compare).map(u32::from),
            };
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Value> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        let value = if self.take("!") {
            self.operand()?.map(|value| (value == 0).into())
        } else if self.take("(") {
            self.expression(0).filter(|_| self.take(")"))?
        } else {
            self.word_or_number()?
        };
        self.depth -= 1;
        Some(value)
    }

    fn word_or_number(&mut self) -> Option<Value> {
        let token = self.rest.split_off_first()?;
        if token.kind != Kind::Word {
            return decimal(&token.text).map(Some);
        }
        if token.is("defined") {
            let has_parentheses = self.take("(");
            let name = self.rest.split_off_first().filter(|name| name.kind == Kind::Word)?;
            return (!has_parentheses || self.take(")")).then(|| match self.macros.state(&name.text) {
                State::Undefined => Some(0),
                State::Defined(_) => Some(1),
                State::Unknown => None,
            });
        }
        match self.macros.state(&token.text) {
            State::Undefined => Some(Some(0)),
            State::Defined(None) => Some(None),
            State::Defined(Some(text)) => decimal(text).map(Some),
            State::Unknown => None,
        }
    }
}

/// A leading 0 would make it octal.
fn decimal(text: &[u8]) -> Option<u32> {
    matches!(text, [b'0'] | [b'1'..=b'9', ..]).then(|| str::from_utf8(text).ok()?.parse().ok())?
}
