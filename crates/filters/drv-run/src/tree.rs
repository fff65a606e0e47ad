//! `--tree`: a side that runs in its own copy of the user's checkout.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::invocation::Invocation;

const PYTHON_HOOK: &str = include_str!("own_tree.py");

/// The user's checkout, of which each side has a copy.
pub struct Checkout {
    /// Its top, without links.
    pub top: PathBuf,
    /// The folder below the top in which commands run.
    subfolder: PathBuf,
    /// This holds [`PYTHON_HOOK`].
    hook_folder: TempDir,
}

impl Checkout {
    pub fn new(top: &Path, subfolder: &Path) -> Result<Self> {
        let hook_folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        fs::write(hook_folder.path().join("sitecustomize.py"), PYTHON_HOOK)
            .context("cannot write in the temporary folder")?;
        let top = top.canonicalize().with_context(|| format!("cannot read {}", top.display()))?;
        Ok(Self { top, subfolder: subfolder.into(), hook_folder })
    }

    /// The folder of `tree` in which commands run.
    pub fn working_folder(&self, tree: &Path) -> PathBuf {
        tree.join(&self.subfolder).components().collect()
    }

    /// Makes `invocation` run in `tree`. A path that leads out of the checkout, such as `../data`, keeps its meaning.
    pub fn enter(&self, tree: &Path, invocation: &mut Invocation) {
        let outside = |word: &Path| {
            let path = self.top.join(&self.subfolder).join(word);
            let is_outside = path.parent()?.canonicalize().is_ok_and(|folder| !folder.starts_with(&self.top));
            (word.starts_with("..") && is_outside).then_some(path)
        };
        if let Some(path) = outside(&invocation.program) {
            invocation.program = path;
        }
        for word in
            invocation.wrapper.iter_mut().chain(&mut invocation.arguments).chain(&mut invocation.appended)
        {
            let value_start = word.find('=').filter(|_| word.starts_with('-')).map_or(0, |equals| equals + 1);
            if let Some(path) = outside(&cli::paths::from_text(&word[value_start..])) {
                word.replace_range(value_start.., &cli::paths::to_text(path));
            }
        }
        invocation.folder = Some(self.working_folder(tree));
    }

    /// Sets the variables of a run in `tree`. It comes after the user's own, whose `PYTHONPATH` it extends.
    pub fn set_variables(&self, tree: &Path, invocation: &mut Invocation) {
        let inherited = invocation.variable("PYTHONPATH").filter(|paths| !paths.is_empty());
        let hook = std::path::absolute(self.hook_folder.path()).unwrap_or_default();
        let paths = [hook].into_iter().chain(inherited.iter().flat_map(env::split_paths));
        invocation.environment.extend([
            ("PYTHONPATH".into(), env::join_paths(paths).unwrap_or_default()),
            ("PWD".into(), self.working_folder(tree).into()),
            ("DRV_RUN_CHECKOUT".into(), self.top.clone().into()),
            ("DRV_RUN_TREE".into(), tree.into()),
        ]);
    }
}
