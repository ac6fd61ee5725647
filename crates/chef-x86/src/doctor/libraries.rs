//! Whether Z3 and the interpreters are there, and load on this system.

use super::{Point, Verdict, quoted};
use crate::terminal;
use chef_setup::{Cache, Descriptor, Distribution, has_downloader, loading_trouble};
use std::path::Path;

pub fn z3(cache: &Cache, fetch: bool) -> Point {
    let found = match chef_setup::z3_at_hand(cache) {
        Err(error) => {
            return Verdict::Fails
                .on("Z3", error.to_string())
                .mend("unset CHEF_X86_Z3");
        }
        Ok(None) if fetch => chef_setup::z3_library(&mut terminal::setup_progress),
        Ok(None) if has_downloader() => {
            let point = Verdict::Note.on("Z3", "not here yet; the first run downloads it");
            return point.mend("chef-x86 doctor --fetch");
        }
        Ok(None) => {
            let point = Verdict::Fails.on("Z3", "not here, and neither pip nor curl can fetch it");
            return point.mend(Distribution::of_host().advice(&["curl".into()]));
        }
        Ok(Some(library)) => Ok(library),
    };
    let library = match found {
        Ok(library) => library,
        Err(error) => {
            let remedy = "chef-x86 interp unpack FILE, with a pack from another machine";
            return Verdict::Fails.on("Z3", error.to_string()).mend(remedy);
        }
    };
    let Some(trouble) = z3_trouble(&library) else {
        return Verdict::Sound.on("Z3", library.display().to_string());
    };
    let remedy = match library
        .parent()
        .filter(|entry| entry.starts_with(cache.root()))
    {
        Some(entry) => format!("rm -r {} && chef-x86 doctor --fetch", quoted(entry)),
        None => "unset CHEF_X86_Z3".into(),
    };
    Verdict::Fails.on("Z3", trouble).mend(remedy)
}

fn z3_trouble(library: &Path) -> Option<String> {
    // The loader goes first, in a process of its own: a file that is cut short would kill this one.
    if let Some(trouble) = loading_trouble(library) {
        return Some(format!("cannot load {}: {trouble}", library.display()));
    }
    let mut pool = chef_expr::Pool::new();
    let truth = pool.boolean(true);
    let script = chef_solver::smtlib_script(library.into(), &pool, &[truth]);
    script.err().map(|error| error.to_string())
}

pub fn build(build: &Descriptor, cache: &Cache) -> Point {
    let (name, executable) = (build.name(), build.executable_in(cache));
    let command = format!(
        "chef-x86 interp build {}",
        quoted(build.reference().as_ref())
    );
    if !build.is_ready_in(cache) {
        let text = match build.is_built_in(cache) {
            true => format!("{name} lacks its test library; the first run makes it"),
            false => format!("{name} is not built yet; the first run builds it"),
        };
        return Verdict::Note.on("builds", text).mend(command);
    }
    let Some(trouble) = loading_trouble(&executable) else {
        return Verdict::Sound.on("builds", name);
    };
    let point = Verdict::Fails.on("builds", format!("{name} cannot start: {trouble}"));
    match cache
        .entries()
        .iter()
        .find(|entry| executable.starts_with(entry))
    {
        Some(entry) => point.mend(format!("rm -r {} && {command}", quoted(entry))),
        None => point.mend(format!(
            "build {} again on this system",
            quoted(&executable)
        )),
    }
}
