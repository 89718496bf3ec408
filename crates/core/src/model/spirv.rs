//! A structural check of SPIR-V. Intel's runtime ends the process on a module that is cut short.

use crate::base::Result;
use crate::base::sort::sort_by;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;
const OP_FUNCTION_CALL: u32 = 57;

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// Says what is wrong with the module, if anything.
pub fn check(bytes: &[u8]) -> Result<(), &'static str> {
    const CUT: &str = "the SPIR-V module is cut short";
    if !has_magic(bytes) {
        return Err("it does not start with SPIR-V's magic number");
    }
    let (words, []) = bytes.as_chunks::<4>() else { return Err(CUT) };
    let decode = if words[0] == MAGIC.to_le_bytes() { u32::from_le_bytes } else { u32::from_be_bytes };
    let mut rest = words.get(HEADER_WORDS..).filter(|rest| !rest.is_empty()).ok_or(CUT)?;
    let (mut used, mut defined, mut in_function) = (Vec::new(), Vec::new(), false);
    while let Some(&first) = rest.first() {
        let (length, opcode) = ((decode(first) >> 16) as usize, decode(first) & 0xffff);
        let (instruction, after) = rest.split_at_checked(length).filter(|_| length > 0).ok_or(CUT)?;
        let operand = |index: usize| instruction.get(index).copied().map(decode).ok_or(CUT);
        match opcode {
            OP_ENTRY_POINT => used.push(operand(2)?),
            OP_FUNCTION_CALL => used.push(operand(3)?),
            OP_FUNCTION => {
                defined.push(operand(2)?);
                in_function = true;
            }
            OP_FUNCTION_END => in_function = false,
            _ => {}
        }
        rest = after;
    }
    sort_by(&mut defined, Ord::cmp);
    if in_function || used.iter().any(|function| defined.binary_search(function).is_err()) {
        return Err(CUT);
    }
    Ok(())
}
