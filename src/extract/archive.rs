//! Gives the files in a tar or a zip. Nothing is written to disk, and no size that an archive
//! declares is believed.

use std::io::{self, Cursor, Read};

use tar::EntryType;
use zip::ZipArchive;

use super::Members;

/// A zip is read in memory.
pub(crate) const MAX_ZIP_MB: u64 = 100;
const MAX_LONG_NAME_BYTES: u64 = 4_096;
const TAR_BLOCK_BYTES: u64 = 512;

pub(super) struct Zip(ZipArchive<Cursor<Vec<u8>>>);

impl Zip {
    pub fn read(file: impl Read) -> io::Result<Self> {
        Ok(Self(ZipArchive::new(Cursor::new(zip_in_memory(file)?))?))
    }
}

impl Members for Zip {
    fn names(&self) -> Vec<String> {
        let name_at = |index| self.0.name_for_index(index).and_then(Result::ok);
        let names = (0..self.0.len()).map(|index| name_at(index).unwrap_or_default().into_owned());
        names.collect()
    }

    fn open(&mut self, index: usize) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.0.by_index(index)?))
    }
}

/// Gives each entry's name and bytes to `add`, until that fails. A folder or a link has no bytes.
pub(super) fn read_tar(
    file: &mut dyn Read,
    mut add: impl FnMut(&str, Option<io::Result<&mut dyn Read>>) -> io::Result<()>,
) -> io::Result<()> {
    let mut archive = tar::Archive::new(file);
    let mut long_name = Vec::new();
    // Raw entries, since the reader would otherwise hold a long name of any size in memory.
    for entry in archive.entries()?.raw(true) {
        let mut entry = entry?;
        let mut name = std::mem::take(&mut long_name);
        if name.is_empty() {
            name = entry.path_bytes().into_owned();
        }
        let name = String::from_utf8_lossy(&name);
        let name = name.trim_end_matches('\0');
        match entry.header().entry_type() {
            EntryType::GNULongName => {
                entry
                    .take(MAX_LONG_NAME_BYTES)
                    .read_to_end(&mut long_name)?;
                add(name, None)?;
            }
            EntryType::GNUSparse => add(name, Some(Err(io::Error::other("it is a sparse file"))))?,
            EntryType::Regular | EntryType::Continuous => add(name, Some(Ok(&mut entry)))?,
            _ => add(name, None)?,
        }
    }
    check_end_of_tar(archive.into_inner())
}

pub(super) fn zip_in_memory(file: impl Read) -> io::Result<Vec<u8>> {
    let mut zip = Vec::new();
    file.take((MAX_ZIP_MB << 20) + 1).read_to_end(&mut zip)?;
    if zip.len() as u64 > MAX_ZIP_MB << 20 {
        return Err(io::Error::other(format!(
            "a zip may have {MAX_ZIP_MB} MB at most, so unpack it first"
        )));
    }
    Ok(zip)
}

/// A tar ends with two blocks of zeros, and its reader stops at the first or where the bytes do.
/// Reading on also has a gzip around it check its sum.
fn check_end_of_tar(rest: impl Read) -> io::Result<()> {
    let mut zeros = 0;
    for byte in io::BufReader::new(rest).bytes() {
        if byte? != 0 {
            return Err(io::Error::other("the tar has more data after its end"));
        }
        zeros += 1;
    }
    if zeros < TAR_BLOCK_BYTES {
        return Err(io::Error::other("the tar is cut short"));
    }
    Ok(())
}
