//! A message between two processes: its size, then its bytes.

use std::io::{self, Read, Write};

pub fn send(mut stream: impl Write, message: &[u8]) -> io::Result<()> {
    stream.write_all(&(message.len() as u64).to_le_bytes())?;
    stream.write_all(message)
}

/// It takes memory only for the bytes that come, whatever size is claimed.
pub fn receive(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let (mut size, mut message) = ([0; 8], Vec::new());
    stream.read_exact(&mut size)?;
    let size = u64::from_le_bytes(size);
    match stream.take(size).read_to_end(&mut message)? as u64 == size {
        true => Ok(message),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
