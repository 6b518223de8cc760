# Clean builds of the last commit, in a folder outside the checkout.
needs git
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
unset CARGO_TARGET_DIR

git init --quiet --bare "$WORK/exoflow.git"
git push --quiet "$WORK/exoflow.git" HEAD:refs/heads/main
git -C "$WORK/exoflow.git" symbolic-ref HEAD refs/heads/main
GIT_URL=file://$WORK/exoflow.git
