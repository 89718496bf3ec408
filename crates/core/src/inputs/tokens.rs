//! The preprocessor's tokens, as far as they matter to the name of a file.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A word that was met within its own expansion, and is never expanded.
    Unexpandable,
    String,
    /// A place where the compiler may or may not see white space. Both are tried.
    Space,
    /// The end of a macro's expansion.
    End,
    /// A macro's body that cannot be split into tokens, but that surely does not start with a file's name.
    NoName,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub text: Vec<u8>,
}

impl Token {
    pub const SPACE: Token = Token { kind: Kind::Space, text: Vec::new() };
    pub const END: Token = Token { kind: Kind::End, text: Vec::new() };

    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    pub fn is_space(&self) -> bool {
        self.kind == Kind::Space
    }
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn trimmed(tokens: &[Token]) -> &[Token] {
    let start = tokens.iter().take_while(|token| token.is_space()).count();
    let end = tokens.iter().rposition(|token| !token.is_space()).map_or(start, |last| last + 1);
    &tokens[start..end]
}

/// How many bytes at the start of `text` are letters, of any script, digits and underscores.
pub fn word_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += text[length..].iter().take_while(|byte| is_word(**byte)).count();
        let next = text[length..text.len().min(length + 4)].utf8_chunks().next();
        match next.and_then(|chunk| chunk.valid().chars().next()) {
            Some(letter) if letter.is_alphabetic() => length += letter.len_utf8(),
            _ => return length,
        }
    }
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += word_length(&text[length..]);
        match (text[length - 1], text.get(length)) {
            (_, Some(b'.')) | (b'e' | b'E', Some(b'+' | b'-')) => length += 1,
            _ => return length,
        }
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    while *text.get(length)? != b'"' {
        length += 1 + usize::from(text[length] == b'\\');
    }
    Some(length + 1)
}

/// `text` holds no comment. `None` if compilers or dialects may split it in different ways.
pub fn tokenize(mut text: &[u8]) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    loop {
        let (kind, length) = match text {
            [] => return Some(tokens),
            [b' ' | b'\t' | 0x0b | 0x0c, ..] => (Kind::Space, 1),
            [b'"', ..] => (Kind::String, string_length(text)?),
            [b'.', b'.', b'.', ..] => (Kind::Other, 3),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => match text.split_at(number_length(text)) {
                // Only some dialects take this sign into the number.
                ([.., b'p' | b'P'], [b'+' | b'-', ..]) => return None,
                (number, _) => (Kind::Other, number.len()),
            },
            [b'%', b':', b'%', b':', ..] => (Kind::Other, 4),
            [b'#', b'#', ..] | [b'%', b':', ..] => (Kind::Other, 2),
            _ if word_length(text) > 0 => (Kind::Word, word_length(text)),
            [b'\'' | b'\\' | b'$' | ..b' ' | 0x7f.., ..] => return None,
            _ => (Kind::Other, 1),
        };
        tokens.push(if kind == Kind::Space {
            Token::SPACE
        } else {
            Token { kind, text: text[..length].into() }
        });
        text = &text[length..];
    }
}
