# code_of PATH... prints the lines of these modules with their places, less comments and tests.
code_of() {
    find "$@" -name '*.rs' ! -name tests.rs -print0 2>/dev/null |
        xargs -0 awk '/^mod tests \{/ { nextfile } { sub("//.*", ""); print FILENAME ":" FNR ": " $0 }'
}

# imports_run_one_way FOLDER: each module names only those that lib.rs declares before it. The
# crate's own exports could come from any, so they are left to the last, but for Error.
imports_run_one_way() {
    local modules module allowed=Error
    mapfile -t modules < <(sed -En 's/^(pub )?mod (\w+);$/\2/p' "$1/lib.rs")
    ((${#modules[@]} > 1)) || fail "$1/lib.rs declares no modules"
    for module in "${modules[@]::${#modules[@]}-1}"; do
        allowed+="|$module"
        ! grep -P "\bcrate::(?!($allowed)\b)" <(code_of "$1/$module"{,.rs}) ||
            fail "$1/$module imports a module that comes after it"
    done
}
