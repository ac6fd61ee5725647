//! The flags that choose outside inputs, and the real contents that those start from.

use super::{Outside, Word, stdin};
use anyhow::{Context, Result, bail, ensure};
use chef_engine::outside::{MOST_INPUT_BYTES, names, served};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// A native program's loader and libc act on these, so `--auto` does not pass them on.
#[rustfmt::skip]
const LIBC_VARIABLES: [&str; 8] = [
    "GCONV_PATH", "GLIBC_TUNABLES", "LANG", "LANGUAGE", "LOCPATH", "NLSPATH", "TZ", "TZDIR",
];
const LIBC_PREFIXES: [&str; 3] = ["LC_", "LD_", "MALLOC_"];

#[derive(Args)]
#[command(next_help_heading = "Outside inputs, for a program that knows nothing of chef-x86")]
pub struct Choices {
    /// Make the arguments, standard input, and the variables and data files that it reads symbolic
    #[arg(long)]
    auto: bool,
    /// Add an argument of up to N bytes; repeatable
    #[arg(long, value_name = "N", value_parser = size())]
    sym_arg: Vec<usize>,
    /// Give it N bytes of standard input
    #[arg(long, value_name = "N", value_parser = size())]
    sym_stdin: Option<usize>,
    /// Make this variable symbolic, starting from its value; repeatable
    #[arg(long, value_name = "NAME")]
    sym_env: Vec<String>,
    /// Make this file symbolic, starting from its content; repeatable
    #[arg(long, value_name = "PATH")]
    sym_file: Vec<String>,
    /// Serve this file's bytes, symbolic, to its sockets; there is no real network
    #[arg(long, value_name = "FILE")]
    sym_recv: Option<PathBuf>,
}

fn size() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MOST_INPUT_BYTES as u64)
}

impl Choices {
    fn is_empty(&self) -> bool {
        !self.auto
            && self.sym_arg.is_empty()
            && self.sym_stdin.is_none()
            && self.sym_env.is_empty()
            && self.sym_file.is_empty()
            && self.sym_recv.is_none()
    }

    /// `None` if nothing is chosen.
    pub fn gather(&self, args: &[OsString], is_script: bool) -> Result<Option<Outside>> {
        if self.is_empty() {
            return Ok(None);
        }
        let folder = std::env::current_dir().context("cannot find the current folder")?;
        ensure!(
            folder.to_str().is_some(),
            "the current folder's name is not UTF-8, so a run folder cannot hold it"
        );
        if let Some(at) = args.iter().position(|word| word.len() > MOST_INPUT_BYTES) {
            ensure!(!self.auto, "argument {} {}", at + 1, too_large());
        }
        let mut outside = Outside {
            auto: self.auto,
            folder,
            args: args.iter().map(|word| Word::new(word)).collect(),
            sym_args: self.sym_arg.clone(),
            sym_env: Vec::new(),
            auto_env: Vec::new(),
            sizes: BTreeMap::new(),
            contents: BTreeMap::new(),
        };
        self.gather_variables(&mut outside, is_script)?;
        let mut sized = self.read_files()?;
        match self.sym_stdin {
            Some(size) => sized.push((names::STDIN.into(), vec![0; size])),
            None if self.auto => sized.push((names::STDIN.into(), stdin::read()?)),
            None => {}
        }
        for (name, content) in sized {
            outside.sizes.insert(name.clone(), content.len());
            outside.contents.insert(name, content);
        }
        Ok(Some(outside))
    }

    fn gather_variables(&self, outside: &mut Outside, is_script: bool) -> Result<()> {
        for name in &self.sym_env {
            ensure!(
                is_usable(name),
                "--sym-env takes the name of a variable, and `{name}` cannot be one"
            );
            ensure!(
                !outside.sym_env.contains(name),
                "--sym-env names {name} twice"
            );
            let value = std::env::var_os(name).unwrap_or_default().into_vec();
            ensure!(
                !value.is_empty(),
                "--sym-env {name}: the variable is not set, or is empty; \
                 its value is the first one tried, and gives the length"
            );
            ensure!(value.len() <= MOST_INPUT_BYTES, "${name} {}", too_large());
            outside.sym_env.push(name.clone());
            outside.contents.insert(names::variable(name), value);
        }
        let others = std::env::vars_os().filter(|_| self.auto);
        let others = others.filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        for (name, value) in BTreeMap::from_iter(others) {
            let is_libcs = LIBC_VARIABLES.contains(&&*name)
                || LIBC_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let is_wanted = !self.sym_env.contains(&name) && (is_script || !is_libcs);
            if is_wanted && is_usable(&name) && value.len() <= MOST_INPUT_BYTES {
                (outside.contents).insert(names::variable(&name), value.into_vec());
                outside.auto_env.push(name);
            }
        }
        Ok(())
    }

    fn read_files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let (mut inputs, mut seen) = (Vec::new(), Vec::new());
        for path in &self.sym_file {
            let content = read_file(Path::new(path));
            let content = content.with_context(|| format!("cannot use --sym-file {path}"))?;
            let real = Path::new(path).canonicalize()?;
            ensure!(!seen.contains(&real), "--sym-file names {path} twice");
            seen.push(real);
            inputs.push((names::file(path), content));
        }
        if let Some(path) = &self.sym_recv {
            let context = || format!("cannot use --sym-recv {}", path.display());
            inputs.push((names::RECV.into(), read_file(path).with_context(context)?));
        }
        Ok(inputs)
    }
}

fn is_usable(name: &str) -> bool {
    !["", ".", "..", served::MODE_VARIABLE].contains(&name) && !name.contains(['=', '/'])
}

pub(super) fn too_large() -> String {
    let most = MOST_INPUT_BYTES >> 10;
    format!("is over {most} KiB, the most that an input can hold")
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let status = path.metadata()?;
    match status.len() {
        _ if !status.is_file() => bail!("it is not a regular file"),
        0 => bail!("it is empty; its content is the first one tried, and gives the length"),
        len if len > MOST_INPUT_BYTES as u64 => bail!("it {}", too_large()),
        _ => Ok(std::fs::read(path)?),
    }
}
