//! Points a command into one build's folder.

use std::path::{Path, PathBuf};

use run_folder::is_program;

use crate::folder::{self, Folder};
use crate::invocation::Invocation;

/// The variable in which a command finds the folder of its build.
pub const PREFIX_VARIABLE: &str = "DRV_RUN_PREFIX";

/// Points the program, the scripts and programs among its arguments, and the search paths of whatever it
/// starts into `own`. `all` are the folders of all builds.
pub fn into_folder(invocation: &mut Invocation, own: &Folder, all: &[&Folder]) {
    // In a side's own tree, a relative path that leads somewhere already leads to the side's own file.
    let tree = invocation.folder.clone();
    let is_at_hand =
        |path: &Path| path.is_relative() && tree.as_ref().is_some_and(|tree| tree.join(path).exists());
    let is_path = invocation.program.components().count() > 1;
    let has_own_program = (is_path && is_at_hand(&invocation.program)) || move_program(invocation, own, all);
    for word in &mut invocation.arguments {
        // To a program of the build, a bare word is more likely a subcommand, and an absolute path a reference.
        let could_be_code = !has_own_program || (word.contains(['/', '.']) && !word.starts_with('/'));
        // A script that only one build has is a harness that both share.
        let is_in_all = |place: &PathBuf| all.iter().all(|folder| is_program(&folder.path.join(place)));
        if could_be_code
            && !is_at_hand(Path::new(word))
            && let Some(place) = places_of(Path::new(word), all).find(is_in_all)
        {
            *word = cli::paths::to_text(join(own, &place));
        }
    }
    for (name, subfolders) in [("PATH", &["bin"][..]), ("LD_LIBRARY_PATH", &["lib", "lib64"])] {
        let inherited = std::env::var_os(name).filter(|paths| !paths.is_empty());
        let paths = subfolders.iter().map(|subfolder| own.path.join(subfolder).into_os_string());
        invocation
            .environment
            .push((name.into(), paths.chain(inherited).collect::<Vec<_>>().join(":".as_ref())));
    }
    invocation.environment.push((PREFIX_VARIABLE.into(), own.path.clone().into()));
}

/// The value of a search path such as `PYTHONPATH=.:tools`, with the relative folders that all builds have taken
/// from `own`.
pub fn search_path(value: &str, own: &Folder, all: &[&Folder]) -> String {
    let moved = value.split(':').map(|entry| {
        let is_in_all = !entry.starts_with('/') && all.iter().all(|folder| folder.path.join(entry).is_dir());
        if is_in_all && !entry.is_empty() {
            join(own, Path::new(entry)).display().to_string()
        } else {
            entry.to_owned()
        }
    });
    moved.collect::<Vec<_>>().join(":")
}

/// A program that one build has must come from each: falling back to another copy would compare that copy with
/// itself.
fn move_program(invocation: &mut Invocation, own: &Folder, all: &[&Folder]) -> bool {
    let in_bin = Path::new("bin").join(invocation.program.file_name().unwrap_or_default());
    let is_in_any = |place: &PathBuf| all.iter().any(|folder| child::is_executable(&folder.path.join(place)));
    let Some(place) = places_of(&invocation.program, all).chain([in_bin]).find(is_in_any) else {
        return false;
    };
    invocation.program = join(own, &place);
    true
}

/// The places within a build that `path` can mean: itself if it is relative, and where it lies in some build.
fn places_of(path: &Path, all: &[&Folder]) -> impl Iterator<Item = PathBuf> + use<> {
    let located = folder::locate(path, all).filter(|_| path.is_file()).map(|(_, place)| place);
    path.is_relative().then(|| path.to_owned()).into_iter().chain(located)
}

fn join(folder: &Folder, place: &Path) -> PathBuf {
    folder.path.join(place).components().collect()
}
