//! The commits of a search, numbered so that parents come before their children.

/// The commits from the good one to the bad one, which is the last.
pub struct Graph {
    parents: Vec<Vec<usize>>,
    good: usize,
}

impl Graph {
    /// `parents` lists those of each commit, the first parent first. Commits before `good` are its ancestors from
    /// which merged branches start: they can be measured, but never blamed. It is `None` unless every parent
    /// comes before its child, and some commit after `good`.
    pub fn new(parents: Vec<Vec<usize>>, good: usize) -> Option<Self> {
        let is_ordered =
            parents.iter().enumerate().all(|(child, own)| own.iter().all(|&parent| parent < child));
        (is_ordered && good + 1 < parents.len()).then_some(Self { parents, good })
    }

    /// A history without merges: the good commit, and `commits` after it.
    pub fn line(commits: usize) -> Option<Self> {
        Self::new((0..=commits).map(|commit| Vec::from_iter(commit.checked_sub(1))).collect(), 0)
    }

    /// The commit that is known to be good.
    pub fn good(&self) -> usize {
        self.good
    }

    /// The commit that is known to be bad.
    pub fn bad(&self) -> usize {
        self.parents.len() - 1
    }

    pub(crate) fn len(&self) -> usize {
        self.parents.len()
    }

    pub(crate) fn parents(&self, commit: usize) -> &[usize] {
        &self.parents[commit]
    }

    /// For each commit, whether `tip` has its changes.
    pub(crate) fn contained_in(&self, tip: usize) -> Vec<bool> {
        let mut is_contained = vec![false; self.len()];
        is_contained[tip] = true;
        for commit in (0..=tip).rev() {
            if is_contained[commit] {
                for &parent in &self.parents[commit] {
                    is_contained[parent] = true;
                }
            }
        }
        is_contained
    }
}
