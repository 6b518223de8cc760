# The crate can be packaged, and a Rust project can depend on the repository.
source tests/common/clean_build.sh
export CARGO_TARGET_DIR=$WORK/target
git clone --quiet "$GIT_URL" "$WORK/clone"
(cd "$WORK/clone" && "$CARGO" package --quiet --locked)

"$CARGO" new --quiet --vcs none "$WORK/user"
cp examples/k2_111b.rs "$WORK/user/src/main.rs"
cd "$WORK/user"
"$CARGO" add --quiet exoflow --git "$GIT_URL"
run_example "$CARGO" run --quiet --release
