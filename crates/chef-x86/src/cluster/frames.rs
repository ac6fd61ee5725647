//! Messages on a pipe, each after its length.

use std::io::{self, ErrorKind, Read, Write};

pub fn write(pipe: &mut impl Write, message: &[u8]) -> io::Result<()> {
    pipe.write_all(&(message.len() as u64).to_le_bytes())?;
    pipe.write_all(message)?;
    pipe.flush()
}

pub fn read(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut length, mut message) = ([0; 8], Vec::new());
    pipe.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    match pipe.take(length).read_to_end(&mut message)? as u64 == length {
        true => Ok(message),
        false => Err(ErrorKind::UnexpectedEof.into()),
    }
}
