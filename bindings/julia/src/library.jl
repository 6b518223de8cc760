"The C API, one to one."
module C

using Libdl: dlext, find_library

library::String = ""

include("raw.jl")

# The package lies in PREFIX/share/exoflow/julia once installed, and in bindings/julia before.
const FOLDERS_FROM_PACKAGE = ["../../../lib", "../../../lib64", "../../target/release"]

function locate()
    haskey(ENV, "EXOFLOW_LIBRARY") && return ENV["EXOFLOW_LIBRARY"]
    names = ["libexoflow.$dlext.$EXOFLOW_ABI_VERSION", "libexoflow.$dlext"]
    package = dirname(dirname(something(pathof(parentmodule(C)), @__FILE__)))
    nearby = [normpath(package, folder, name) for folder in FOLDERS_FROM_PACKAGE for name in names]
    found = find_library([filter(isfile, nearby); names])
    isempty(found) && error(
        "cannot find $(names[1]); install exoflow, or set EXOFLOW_LIBRARY to the library's path",
    )
    return found
end

function __init__()
    global library = locate()
    exoflow_version() >= EXOFLOW_VERSION_NUMBER ||
        error("$library is older than this package; install the release that matches it")
end

end
