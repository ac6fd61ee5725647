//! Provides `libz3.so`, out of the wheel that Z3's makers publish.

use std::env;
use std::path::PathBuf;

use crate::cache::Cache;
use crate::error::SetupError;
use crate::progress::Progress;
use crate::wheel::Wheel;

pub(crate) const Z3: Wheel = Wheel {
    kind: "solvers",
    name: "z3",
    requirement: "z3-solver==5.5.0.0",
    url: "https://files.pythonhosted.org/packages/7e/46/\
          fae38234604627a175c91baa0a02bcb4c42786e33102a0f83cd3604e5965/\
          z3_solver-5.5.0.0-py3-none-manylinux_2_27_x86_64.whl",
    sha256: "fd14a8733748c4e5a6f8aa458ab592753436c97ee0900a17bcfd6f618bc7d060",
    folder: "z3/lib",
    library: "libz3.so",
};

/// The path of `libz3.so`, which is fetched on first use. Its folder also holds the library under
/// its soname. `$CHEF_X86_Z3` overrides it.
pub fn z3_library(progress: &mut dyn FnMut(Progress)) -> Result<PathBuf, SetupError> {
    chosen()?.map_or_else(|| Z3.fetch(progress), Ok)
}

/// As [`z3_library`], but `None` where that would fetch it.
pub fn z3_at_hand(cache: &Cache) -> Result<Option<PathBuf>, SetupError> {
    let entry = Z3.entry(cache);
    Ok(chosen()?.or_else(|| entry.exists().then(|| entry.join(Z3.library))))
}

fn chosen() -> Result<Option<PathBuf>, SetupError> {
    let path = env::var_os("CHEF_X86_Z3").filter(|path| !path.is_empty());
    match path.map(PathBuf::from) {
        Some(path) if !path.is_file() => Err(SetupError::MissingZ3(path)),
        path => Ok(path),
    }
}
