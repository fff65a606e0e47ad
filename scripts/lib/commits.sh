#!/usr/bin/env bash
# Builds commits of the current git checkout, each in a work tree of its own, and keeps the builds.

builds_folder=${GPUPIPE_BUILDS:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/gpupipe/builds}

# resolve_commit REVISION: prints the full hash.
resolve_commit() {
    [[ $1 != [-^]* ]] || trouble "$1 is not a commit"
    git rev-parse --verify --quiet "$1^{commit}" || trouble "$1 is not a commit of a git checkout here"
}

# describe_commit HASH FORMAT. Unlike `git log`, this heeds none of the user's settings.
describe_commit() { git rev-list --max-count=1 --format="$2" "$1" -- | tail -n 1; }

# build_commit HASH COMMAND: sets `built` to the build's folder and `build_log` to its log. It returns 1 if
# COMMAND fails, and ends the flow if anything else does.
# shellcheck disable=SC2034 # The flows read `built`.
build_commit() {
    local home lock status=0
    home=$(printf '%s\n' "$2" | git hash-object --stdin) || trouble "cannot run git"
    { mkdir -p -- "$builds_folder" && home=$(readlink -f -- "$builds_folder")/$1-${home:0:12} &&
        exec {lock}>>"$home.lock" && flock "$lock"; } || trouble "cannot write in $builds_folder"
    build_log=$home/log
    [[ -e $home/done ]] || build_afresh "$1" "$2" "$home" {lock}>&- || status=$?
    exec {lock}>&-
    built=$home/tree
    [[ -z $(ls -A "$home/prefix") ]] || built=$home/prefix
    return "$status"
}

# build_afresh HASH COMMAND FOLDER. A clone that borrows its objects leaves no trace in the user's repository,
# as `git worktree` would.
build_afresh() {
    local repository own_git=(env -u GIT_DIR -u GIT_WORK_TREE -u GIT_INDEX_FILE) status=0
    note "building $(describe_commit "$1" '%h %s' | tr -d '\0-\37')"
    { repository=$(readlink -f -- "$(git rev-parse --git-common-dir)") && rm -rf -- "$3" && mkdir -p -- "$3/prefix" &&
        "${own_git[@]}" git clone --quiet --shared --no-checkout -- "$repository" "$3/tree" &&
        "${own_git[@]}" git -C "$3/tree" checkout --quiet --detach "$1"; } || trouble "cannot check out $1 in $3"
    (cd "$3/tree" && PREFIX=$3/prefix "${own_git[@]}" sh -c "$2") </dev/null >"$3/log" 2>&1 || status=$?
    # These statuses are those of a command that was killed from outside, as for want of memory.
    ! is_among "$status" 129 130 137 143 || trouble "the build of $1 was stopped; see $3/log"
    if ((status != 0)); then
        need_room "$3"
        return 1
    fi
    touch "$3/done" || trouble "cannot write in $3"
}

# name_commit SIDE HASH: has drv-run record the commit of that side.
name_commit() {
    export "DRV_RUN_COMMIT_${1^^}=$2" "DRV_RUN_COMMIT_DATE_${1^^}=$(describe_commit "$2" %cI)"
}
