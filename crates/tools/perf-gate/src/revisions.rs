//! The value of `--git`, and the two builds that it stands for.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use builds::Loan;
use compare::Sides;
use git::Repository;

use crate::checkout::{self, Checkout};
use crate::variant::Variant;

const WORKING_TREE: &str = "the working tree";

#[derive(Clone)]
pub struct Revisions {
    old: String,
    /// Without a revision, the new side is the working tree.
    new: Option<String>,
    starts_at_fork: bool,
}

impl Revisions {
    /// As in git, an end that is left out after the dots is HEAD.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (old, rest) = text.split_once("..").map_or((text, None), |(old, rest)| (old, Some(rest)));
        if old.is_empty() {
            return Err("expected OLD..NEW or one revision");
        }
        let new = rest
            .map(|rest| rest.trim_start_matches('.'))
            .map(|new| if new.is_empty() { "HEAD" } else { new });
        let starts_at_fork = rest.is_some_and(|rest| rest.starts_with('.'));
        Ok(Self { old: old.into(), new: new.map(str::to_owned), starts_at_fork })
    }

    /// Builds both sides into `variants`. A resumed run passes the folders that it has `measured`.
    pub fn build(
        &self,
        checkout: &Checkout,
        variants: &mut Sides<Variant>,
        measured: &[PathBuf],
    ) -> Result<Option<Loan>> {
        let repository = &checkout.repository;
        let new_name = self.new.as_deref().unwrap_or("HEAD");
        let old_name =
            if self.starts_at_fork { fork(repository, &self.old, new_name)? } else { self.old.clone() };
        let (old, mut new) = (repository.commit(&old_name)?, repository.commit(new_name)?);
        if self.new.is_none() {
            let edits = checkout.edits(&new)?;
            checkout.build(&mut variants.old, &old_name, &old, measured)?;
            let outcome = if edits.paths.is_empty() {
                checkout.builder.build(&new, measured)?
            } else {
                new.subject = format!("uncommitted edits on top of: {}", new.subject);
                checkout.builder.build_edited(&new, &edits)?
            };
            checkout.set_build(
                &mut variants.new,
                WORKING_TREE,
                &new,
                checkout::require(WORKING_TREE, outcome)?,
            )?;
            return checkout.lend(variants, &edits.paths);
        }
        if repository.commit("HEAD").is_ok_and(|head| head.hash == new.hash)
            && checkout.has_uncommitted_changes()
        {
            let advice =
                format!("your uncommitted edits are not measured; --git {} compares with them", self.old);
            ensure!(old.hash != new.hash, "both sides are one commit, and {advice}");
            cli::note!("{advice}");
        }
        checkout.build(&mut variants.old, &old_name, &old, measured)?;
        checkout.build(&mut variants.new, new_name, &new, measured)?;
        checkout.lend(variants, &[])
    }
}

/// The hash of the commit at which two branches parted.
fn fork(repository: &Repository, old: &str, new: &str) -> Result<String> {
    let fork =
        repository.ask(&["merge-base", &repository.commit(old)?.hash, &repository.commit(new)?.hash]).ok();
    fork.with_context(|| {
        format!("{old} and {new} have no common ancestor; a shallow clone needs more history")
    })
}
