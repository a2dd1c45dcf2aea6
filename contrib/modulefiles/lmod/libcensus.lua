-- For Lmod. It is sticky, so that `module purge` does not end tracking.
local bin = "@BINDIR@"

whatis("Tells the centre which libraries and programs are used")
add_property("lmod", "sticky")

if isFile(bin .. "/libcensus") then
    append_path("PATH", bin)
    local lines = subprocess(
        "LD_LIBRARY_PATH= LD_PRELOAD= '" .. bin .. "/libcensus' env --shell modules 2>/dev/null")
    for action, name, value in lines:gmatch("(%a+) (%S+) ([^\n]*)") do
        if action == "prepend" then
            prepend_path(name, value)
        else
            setenv(name, value)
        end
    end
end
