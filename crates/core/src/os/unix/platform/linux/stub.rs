//! The smallest shared library that the dynamic linker accepts.

/// One in which `dlsym` finds `symbol`, which must never be called. `None` on other processors.
pub fn stub_with_symbol(symbol: &str) -> Option<Vec<u8>> {
    let machine: u64 = match std::env::consts::ARCH {
        "x86_64" => 62,
        "aarch64" if cfg!(target_endian = "little") => 183,
        _ => return None,
    };
    // The offset of each table, which is its address too.
    let (segments, dynamic, hash, symbols, names) = (64, 232, 328, 352, 400);
    let names_size = symbol.len() as u64 + 2;
    let size = names + names_size;
    let segment = |kind: u32, at: u64, size: u64, alignment: u64| {
        [u64::from(kind) | u64::from(libc::PF_R | libc::PF_W) << 32, at, at, at, size, size, alignment]
    };
    let words: [&[u64]; 7] = [
        // A 64-bit, little-endian shared object, with three segments and no sections.
        &[0x0001_0102_464C_457F, 0, 3 | machine << 16 | 1 << 32, 0, segments, 0, 64 << 32 | 56 << 48, 3],
        &segment(libc::PT_LOAD, 0, size, 1 << 16),
        &segment(libc::PT_DYNAMIC, dynamic, hash - dynamic, 8),
        &segment(libc::PT_GNU_STACK, 0, 0, 16),
        // DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT and DT_NULL.
        &[4, hash, 5, names, 6, symbols, 10, names_size, 11, 24, 0, 0],
        // One bucket, which leads to the second of two symbols.
        &[1 | 2 << 32, 1, 0],
        // The null symbol, and a global function.
        &[0, 0, 0, 1 | 0x12 << 32 | 1 << 48, dynamic, 0],
    ];
    let tables = words.into_iter().flatten().flat_map(|word| word.to_le_bytes());
    Some(tables.chain([0]).chain(symbol.bytes()).chain([0]).collect())
}
