//! A guess at the kernels of a source, without preprocessing it. It is good only for telling programs apart.

use memchr::memmem;

use super::{Kind, Source};

/// How far a kernel's name may lie behind the word `kernel`.
const REACH: usize = 400;

impl Source {
    /// The names of its first kernel and its last. Where macros hide the word `kernel`, those of its `void` functions.
    pub fn outer_kernel_names(&self) -> Option<[&[u8]; 2]> {
        let text = (self.kind() == Kind::Text).then(|| self.bytes())?;
        let after = |at: usize| &text[at..text.len().min(at + REACH)];
        let starts_word = |at: usize| text[..at].last().is_none_or(|byte| !byte.is_ascii_alphanumeric());
        let is_commented_out = |at: usize| {
            let line = text[at.saturating_sub(REACH)..at].rsplit(|byte| *byte == b'\n').next();
            line.is_some_and(|line| memmem::find(line, b"//").is_some())
        };
        let kernel_at = |at: usize| {
            let rest = after(at).strip_prefix(b"kernel").filter(|_| starts_word(at))?;
            void_function(past_attributes(rest)).filter(|_| !is_commented_out(at))
        };
        let function_at = |at: usize| void_function(after(at)).filter(|_| starts_word(at));
        let outer = |word: &str, name_at: &dyn Fn(usize) -> Option<_>| {
            Some([
                memmem::find_iter(text, word).find_map(name_at)?,
                memmem::rfind_iter(text, word).find_map(name_at)?,
            ])
        };
        outer("kernel", &kernel_at).or_else(|| outer("void", &function_at))
    }
}

/// The name in `void name(`.
fn void_function(text: &[u8]) -> Option<&[u8]> {
    let rest = text.strip_prefix(b"void").filter(|rest| rest.first().is_some_and(u8::is_ascii_whitespace))?;
    let rest = past_attributes(rest);
    let (name, rest) =
        rest.split_at(rest.iter().position(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')?);
    (!name.is_empty() && rest.trim_ascii_start().starts_with(b"(")).then_some(name)
}

fn past_attributes(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.trim_ascii_start().strip_prefix(b"__attribute__") {
        let mut depth = 0;
        let closes = |byte: &u8| {
            depth += i32::from(*byte == b'(') - i32::from(*byte == b')');
            *byte == b')' && depth == 0
        };
        text = rest.iter().position(closes).map_or(&[], |end| &rest[end + 1..]);
    }
    text.trim_ascii_start()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_and_last_kernels_are_found() {
        for (text, wanted) in [
            (
                "// a kernel\nvoid f() {} __kernel void\na (int) {} kernel void b() {} kernel void c(){}",
                "a c",
            ),
            ("kernel __attribute__((reqd_work_group_size(1, 1, 1)))\nvoid a(global void *p) {}", "a a"),
            ("kernel void __attribute__ ((x)) a() {} subkernel void b() {}", "a a"),
            ("KERNEL void a(global void *p) {} KERNEL void b(void) {}", "a b"),
            ("#include \"kernel.cl\"\nkernel __attribute__((", ""),
        ] {
            let source = Source::new(Kind::Text, text.into(), b"").unwrap();
            let found = source.outer_kernel_names().map(|names| names.join(&b' ')).unwrap_or_default();
            assert_eq!(String::from_utf8_lossy(&found), wanted, "{text}");
        }
    }
}
